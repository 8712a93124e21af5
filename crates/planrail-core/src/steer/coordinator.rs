//! The main agent's own tool calls: which it may make while a plan is open, and how they show on the card.

use super::admission::held_up;
use super::held::Held;
use super::promise::does_work;
use super::turn::Turn;
use super::{Origin, Reply, Session};
use crate::ItemId;
use crate::plan::{Activity, Phase, Pulse, Status, StopReason};
use crate::text::{name, quote};

/// After this many refusals in a row, with room to spare, spawning is taken not to work here.
const REFUSALS_TO_GIVE_UP: u32 = 2;

impl Session {
    pub(super) fn learn_tools(&mut self, can_spawn: bool, can_message: bool) {
        let memory = self.jot();
        (memory.lacks_spawn, memory.lacks_message) = (!can_spawn, !can_message);
    }

    pub(super) fn own_tool_called(&mut self, run: String, call: String, tool: &str) -> Reply {
        self.call_began(run, call.clone());
        if tool.starts_with("plan_") {
            return Reply::None;
        }
        if let Some(turn) = self.turn_mut() {
            turn.yielded = Activity::of_tool(tool) == Activity::Waiting;
            turn.may_have_killed |= matches!(tool, "subagents" | "sessions");
        }
        match self.objection_to(tool) {
            None => self.each_own_work(|pulse| pulse.count(tool)),
            Some(_) if self.spend_side_call() => {}
            Some(reason) => {
                self.call_ended(&call);
                return Reply::Refusal(reason);
            }
        }
        Reply::None
    }

    /// A small unrelated request needs no plan. That is no way round a plan which the person holds up.
    fn spend_side_call(&mut self) -> bool {
        let Some(turn) = self.turn() else { return false };
        let is_held_up = |held: &Held| turn.plans.contains(&held.id) && held_up(held).is_some();
        let allowed = turn.side_calls_left > 0 && !self.plans.iter().any(is_held_up);
        self.turn_mut().filter(|_| allowed).map(|turn| turn.side_calls_left -= 1).is_some()
    }

    pub(super) fn own_tool_returned(&mut self, call: &str, tool: &str, succeeded: bool) {
        if let Some(turn) = self.call_ended(call) {
            turn.worked |= succeeded && does_work(tool);
            self.each_own_work(|pulse| pulse.activity = Activity::Thinking);
            if succeeded && tool == "ask_user" {
                self.answered_in_turn();
            }
        }
    }

    /// The person has answered inside the turn, so its plans wait no longer.
    fn answered_in_turn(&mut self) {
        let taken = self.turn().map(|turn| turn.plans.clone()).unwrap_or_default();
        for held in self.plans.iter_mut().filter(|held| taken.contains(&held.id)) {
            if matches!(held.phase, Phase::Waiting { .. }) {
                held.reopen(self.now);
            }
        }
    }

    /// Real work goes to subagents.
    pub(super) fn coordinates(&self) -> bool {
        self.settings.coordinator_mode && !self.memory.lacks_spawn && self.memory.refused_spawns < REFUSALS_TO_GIVE_UP
    }

    pub(super) fn holds_coordinator(&self) -> bool {
        self.plans.iter().any(|held| self.binds_hands(held))
    }

    fn binds_hands(&self, held: &Held) -> bool {
        let phase_does = match held.phase {
            Phase::Proposed | Phase::Paused => true,
            Phase::Open | Phase::Waiting { .. } => self.coordinates() && !held.notes.unattended,
            _ => false,
        };
        phase_does && held.is_active()
    }

    fn objection_to(&self, tool: &str) -> Option<String> {
        let turn = self.turn()?;
        if self.settings.coordinator_may_use(tool) || (turn.origin.is_scheduled() && turn.plans.is_empty()) {
            return None;
        }
        // A turn that has taken up a plan answers to that one. With coordinator mode off it may then work.
        let (taken, others): (Vec<&Held>, Vec<&Held>) =
            self.plans.iter().filter(|held| held.is_active()).partition(|held| turn.plans.contains(&held.id));
        let others = others.into_iter().filter(|_| taken.is_empty() || self.coordinates());
        let stopped = self.stopped_under(turn).filter(|_| taken.is_empty());
        let held = stopped.or_else(|| taken.iter().copied().chain(others).find(|held| self.binds_hands(held)))?;
        let (tool, title) = (name(tool), quote(&held.title, 200));
        Some(match (held.startable().first(), held_up(held)) {
            (_, Some(why)) => format!("{tool} was not run. {why}"),
            (Some(item), None) => format!(
                "{tool} was not run: while plan {title} is open you coordinate, and subagents do the work. Call \
                 sessions_spawn with label {} for {}.",
                self.label_for(held, &item.id),
                quote(&item.content, 100)
            ),
            (None, None) => format!(
                "{tool} was not run: while plan {title} is open you coordinate, and subagents do the work. No item is \
                 ready. For more work, add an item with plan_write and spawn for it."
            ),
        })
    }

    /// The plan that the person cancelled while this turn worked on it. A button does not end the turn, as `/stop` does.
    fn stopped_under(&self, turn: &Turn) -> Option<&Held> {
        let by_person = |held: &&Held| held.phase == Phase::Stopped { reason: StopReason::Person };
        let mut taken = self.plans.iter().filter(|held| turn.plans.contains(&held.id));
        taken.find(by_person).filter(|_| turn.origin != Origin::Person)
    }

    /// Moves the live line of the item that is in progress with no worker, and starts it if need be.
    pub(super) fn count_own_work(&mut self, index: usize, change: impl Fn(&mut Pulse)) {
        let held = &mut self.plans[index];
        if let Some(record) = own_item(held).and_then(|item| held.tick().items.record_mut(&item)) {
            change(record.own_work.get_or_insert_default());
        }
    }

    /// Only for the plans that this turn has taken up: calls for another subject belong to no item.
    fn each_own_work(&mut self, change: impl Fn(&mut Pulse)) {
        let taken = self.turn().into_iter().flat_map(|turn| &turn.plans);
        for index in taken.filter_map(|id| self.position(id)).collect::<Vec<_>>() {
            self.count_own_work(index, &change);
        }
    }

    /// A live line stops with the turn or the delegate that moved it.
    pub(super) fn end_own_work(&mut self) {
        for index in 0..self.plans.len() {
            let held = &self.plans[index];
            let shown = held.items.iter().filter(|item| item.record.own_work.is_some());
            let shown: Vec<ItemId> = shown.map(|item| item.id.clone()).collect();
            if shown.is_empty() {
                continue;
            }
            let delegated =
                held.executions.iter().any(|run| run.status.is_live() && run.item.is_none() && run.parent.is_none());
            let worked_on = delegated || self.turn().is_some_and(|turn| turn.plans.contains(&held.id));
            let current = own_item(held).filter(|_| worked_on);
            for item in shown.iter().filter(|item| Some(*item) != current.as_ref()) {
                self.plans[index].edit().items.record_mut(item).map(|record| record.own_work.take());
            }
        }
    }
}

fn own_item(held: &Held) -> Option<ItemId> {
    let busy = held.busy_items();
    let item = held.items.iter().find(|item| item.status == Status::InProgress && !busy.contains(&item.id));
    item.filter(|_| held.is_active()).map(|item| item.id.clone())
}
