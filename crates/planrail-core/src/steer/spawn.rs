//! Spawns: whether one may go ahead, and the execution that it becomes.

use std::time::Duration;

use super::held::Held;
use super::workers::Worker;
use super::{Child, Origin, Reply, Session, Spawn};
use crate::plan::{Activity, Diff, Execution, Fact, Phase, Status};
use crate::text::{list, name, quote};
use crate::{ExecutionId, ItemId, PlanId, Timestamp};

const PLAN_FIRST: &str = "No subagent was started: there is no open plan. Call plan_write first, with an item for each \
piece of work, so that the person can follow it. Then spawn with the item's id as the label.";
/// A spawn whose return has not been seen by then has failed.
const LONGEST_SPAWN: Duration = Duration::from_secs(5 * 60);

/// A spawn in flight. It holds its item, so that two in one turn cannot take the same one or swap.
#[derive(Clone, Debug)]
pub(super) struct Reservation {
    spawn: Spawn,
    plan: PlanId,
    item: Option<ItemId>,
    /// The subagent that spawns, when it is not the main agent.
    pub parent: Option<ExecutionId>,
    at: Timestamp,
}

impl Session {
    pub(super) fn own_spawn_asked(&mut self, run: String, spawn: Spawn) -> Reply {
        self.call_began(run, spawn.call.clone());
        self.release(&spawn.call);
        match self.place(&spawn) {
            Ok(None) => Reply::None,
            Ok(Some((index, item))) => {
                self.touch(index);
                self.reserve(spawn, index, item, None);
                if self.plans[index].notes.unattended { Reply::None } else { Reply::SpawnPrivately }
            }
            Err(reason) => {
                self.call_ended(&spawn.call);
                Reply::Refusal(reason)
            }
        }
    }

    pub(super) fn own_spawn_returned(&mut self, spawn: Spawn, child: Option<Child>) {
        if let Some(turn) = self.call_ended(&spawn.call) {
            turn.worked |= child.is_some();
        }
        let reservation = self.release(&spawn.call);
        let Some(child) = child else {
            if reservation.is_some() && self.memory.workers.is_empty() && self.reservations.is_empty() {
                self.remember().refused_spawns += 1;
            }
            return;
        };
        self.remember().refused_spawns = 0;
        // With no reservation, the spawn went ahead while planrail was down.
        let reservation = reservation.or_else(|| {
            let open = || Some((self.plans.iter().rposition(|held| held.is_active())?, None));
            let named = || self.named_item(&spawn).map(|(index, item)| (index, Some(item)));
            let (index, item) = self.place(&spawn).unwrap_or_else(|_| named().or_else(open))?;
            Some(Reservation { spawn, plan: self.plans[index].id.clone(), item, parent: None, at: self.now })
        });
        self.start(reservation, &child);
    }

    pub(super) fn nested_spawn_returned(&mut self, parent: &ExecutionId, spawn: Spawn, child: Option<Child>) {
        self.release(&spawn.call);
        if let Some((index, child)) = self.plan_of(parent).zip(child) {
            let plan = self.plans[index].id.clone();
            self.start(
                Some(Reservation { spawn, plan, item: None, parent: Some(parent.clone()), at: self.now }),
                &child,
            );
        }
    }

    /// A child can begin before its spawn returns. It is then known by its task.
    pub(super) fn start_early(&mut self, child: &ExecutionId, prompt: &str) {
        let mut fitting = self.reservations.iter().filter(|held| prompt.contains(held.spawn.task.trim()));
        if let (Some(only), None) = (fitting.next(), fitting.next()) {
            let reservation = self.release(&only.spawn.call.clone());
            self.start(reservation, &Child { key: child.as_str().into(), private: true });
        }
    }

    pub(super) fn reserve(&mut self, spawn: Spawn, index: usize, item: Option<ItemId>, parent: Option<ExecutionId>) {
        self.reservations.push(Reservation { spawn, plan: self.plans[index].id.clone(), item, parent, at: self.now });
    }

    fn release(&mut self, call: &str) -> Option<Reservation> {
        self.reservations.retain(|reservation| self.now.since(reservation.at) < LONGEST_SPAWN);
        let place = self.reservations.iter().position(|reservation| reservation.spawn.call == call)?;
        Some(self.reservations.remove(place))
    }

    pub(super) fn is_reserved(&self, plan: &PlanId, item: &ItemId) -> bool {
        self.reservations.iter().any(|reservation| reservation.plan == *plan && reservation.item.as_ref() == Some(item))
    }

    /// How many more subagents the host would accept.
    pub(super) fn room(&self) -> usize {
        let own = self.memory.workers.values().filter(|worker| worker.parent.is_none() && worker.stop_tries == 0);
        self.settings.slots.saturating_sub(own.count())
    }

    pub(super) fn offers_work(&self, index: usize) -> bool {
        let held = &self.plans[index];
        held.is_active() && matches!(held.phase, Phase::Open | Phase::Waiting { .. } | Phase::Stalled)
    }

    /// The plan and the item that a spawn is for. `None` is a spawn that is no business of any plan.
    fn place(&self, spawn: &Spawn) -> Result<Option<(usize, Option<ItemId>)>, String> {
        let scheduled = self.origin().is_scheduled();
        let taken = |index: usize| self.turn().is_some_and(|turn| turn.plans.contains(&self.plans[index].id));
        let unplanned = scheduled && !(0..self.plans.len()).any(|index| taken(index) && self.plans[index].is_active());
        // A job that runs every day may well repeat the words of yesterday's plan.
        let is_history = |index: usize| unplanned && self.plans[index].is_closed();
        if let Some((index, item)) = self.named_item(spawn).filter(|(index, _)| !is_history(*index)) {
            return match self.obstacle(index, &item) {
                Some(why) => Err(format!("No subagent was started. {why}")),
                None => Ok(Some((index, Some(item)))),
            };
        }
        if unplanned {
            return Ok(None);
        }
        let open = (0..self.plans.len()).filter(|index| self.offers_work(*index)).max_by_key(|index| taken(*index));
        let Some(index) = open else {
            let held_up = self.plans.iter().rev().filter(|held| !held.is_closed()).find_map(held_up);
            return Err(held_up.map_or(PLAN_FIRST.to_owned(), |why| format!("No subagent was started. {why}")));
        };
        if !self.settings.coordinator_mode {
            return Ok(Some((index, None)));
        }
        let nothing_ready = || {
            format!(
                "No subagent was started: no item of plan {} is ready. End your turn to wait for the running ones, or \
                 add an item with plan_write and spawn with its id as the label.",
                quote(&self.plans[index].title, 200)
            )
        };
        self.next_item().map(|(index, item)| Some((index, Some(item)))).ok_or_else(nothing_ready)
    }

    /// Why an item may not start now.
    fn obstacle(&self, index: usize, id: &ItemId) -> Option<String> {
        let held = &self.plans[index];
        let for_person = self.origin() == Origin::Person;
        let waits_for_person = matches!(held.phase, Phase::Interrupted | Phase::Dormant);
        if let Some(why) = held_up(held).filter(|_| !(waits_for_person && for_person)) {
            return Some(why);
        }
        let (item, named) = (held.items.get(id)?, name(id));
        let waits_for: Vec<_> = held
            .items
            .waits_for(item)
            .map(|other| format!("{} ({})", name(&other.id), other.status.as_str()))
            .collect();
        Some(match item.status {
            _ if held.busy_items().contains(id) || self.is_reserved(&held.id, id) => {
                format!("Item {named} already has a worker. End your turn: you will be told when it ends.")
            }
            Status::Completed | Status::Cancelled if held.is_closed() => return Some(PLAN_FIRST.to_owned()),
            Status::Completed | Status::Cancelled => format!("Item {named} is {}.", item.status.as_str()),
            _ if !waits_for.is_empty() => format!("Item {named} is blocked by {}.", list(waits_for.into_iter(), 8)),
            Status::Failed if !for_person && (held.is_closed() || held.attempts_left(id, &self.settings) == 0) => {
                format!("Item {named} has no attempt left. Skip it, plan another way, or tell the person.")
            }
            Status::Pending | Status::InProgress | Status::Failed => return None,
        })
    }

    fn start(&mut self, reservation: Option<Reservation>, child: &Child) {
        let id = ExecutionId::from(child.key.as_str());
        if self.plan_of(&id).is_some() {
            self.remember().workers.entry(id).and_modify(|worker| worker.private = child.private);
            return;
        }
        let Some(Reservation { spawn, plan, item, parent, .. }) = reservation else { return };
        let Some(index) = self.position(&plan) else { return };
        let (held, now) = (&mut self.plans[index], self.now);

        // The plan may have moved on while the spawn was in flight.
        let wanted = item.as_ref().and_then(|item| held.items.get(item));
        let unwanted = held.is_called_off()
            || wanted.is_some_and(|item| item.status == Status::Cancelled)
            || parent.as_ref().and_then(|parent| held.execution(parent)).is_some_and(super::stop::was_stopped);
        let startable = wanted.filter(|item| {
            let to_do = item.status.is_open() || item.status == Status::Failed;
            to_do && !held.busy_items().contains(&item.id) && held.items.waits_for(item).next().is_none()
        });
        let label = [spawn.label.trim(), &spawn.task].into_iter().find(|words| !words.is_empty()).unwrap_or_default();
        let mut execution = Execution::start(id.clone(), label, now);
        execution.pulse.activity = Activity::Queued;
        execution.parent = parent.clone();
        execution.item = startable.filter(|_| !unwanted).map(|item| item.id.clone());
        if let Some(item) = &execution.item {
            execution.attempt = held.failures(item) + 1;
            held.allow_attempt(item, &self.settings);
            held.mark(item, Status::InProgress, now);
            held.clear_strikes();
            let notes = held.note();
            notes.unseen.remove(item);
            notes.queue.retain(|queued| queued != item);
            notes.closed = false;
            if held.phase == Phase::Stalled {
                held.enter(Phase::Open, now);
            }
        }
        held.record(Fact::ExecutionStarted { execution: id.clone(), item: execution.item.clone() }, now);
        let worker = Worker::new(plan, execution.item.clone(), parent, child.private, &self.memory.boot, now);
        held.edit().executions.push(execution);
        self.remember().workers.insert(id.clone(), worker);
        if unwanted {
            self.stop_worker(index, &id);
        }
    }

    /// An item that a careless write dropped, and the next put back, gets its running worker back.
    pub(super) fn rebind_workers(&mut self, index: usize, diff: &Diff) {
        let held = &mut self.plans[index];
        for (id, worker) in &self.memory.workers {
            let back = diff.added.iter().find(|item| Some(&item.id) == worker.item.as_ref() && item.status.is_open());
            let is_loose = held.execution(id).is_some_and(|run| run.item.is_none() && run.status.is_live());
            if let Some(item) = back.filter(|item| is_loose && !held.busy_items().contains(&item.id)) {
                let plan = held.edit();
                plan.items.set_status(&item.id, Status::InProgress, self.now);
                plan.execution_mut(id).into_iter().for_each(|run| run.item = Some(item.id.clone()));
            }
        }
    }
}

/// Why nothing may start for a plan.
pub(super) fn held_up(held: &Held) -> Option<String> {
    let why = match held.phase {
        Phase::Proposed => "waits for the person to press Start",
        Phase::Paused => "is paused until the person resumes it",
        Phase::Interrupted | Phase::Dormant => "was interrupted, and waits for the person",
        Phase::Stopped { .. } | Phase::Cleared => {
            "was stopped. Only if the person asks for it, reopen its items with plan_write"
        }
        Phase::Open | Phase::Waiting { .. } | Phase::Stalled => return None,
    };
    Some(format!("Plan {} {why}.", quote(&held.title, 200)))
}
