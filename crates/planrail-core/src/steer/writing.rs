//! `plan_write` on a steered session.

use serde_json::Value;

use super::corrections::Author;
use super::held::Held;
use super::pushes::{ANNOUNCE_GRACE, Reason};
use super::{ConfirmationGate, Origin, Reply, Session, gate};
use crate::plan::{Diff, Fact, Mode, Phase, Plan, Route, Status, StopReason};
use crate::text::{list, quote};
use crate::write::{Intent, Refusal, Revision, Write, changes, ready_next};
use crate::{ExecutionId, ItemId, PlanId};

const STOPPED: &str = "the person stopped this work. Only they can ask for it again. End your turn.";

/// Whose will a write is.
#[derive(Clone, Copy, PartialEq)]
enum By {
    /// The main agent's, in a turn that the person started.
    Request,
    Agent,
    Delegate,
}

impl Session {
    /// `delegate` is the subagent that writes, when it is not the main agent.
    pub(super) fn write(&mut self, delegate: Option<&ExecutionId>, arguments: &Value, route: Option<Route>) -> Reply {
        let written = Write::read(arguments).and_then(|write| match delegate {
            Some(delegate) => self.write_as_delegate(delegate, &write),
            None => self.write_as_coordinator(&write, route),
        });
        written.unwrap_or_else(|refusal| Reply::Refusal(refusal.to_string()))
    }

    fn write_as_coordinator(&mut self, write: &Write, route: Option<Route>) -> Result<Reply, Refusal> {
        let origin = self.origin();
        let remembered = self.plans().filter(|plan| plan.phase != Phase::Stopped { reason: StopReason::SessionReset });
        let target = write.target(remembered)?.and_then(|plan| self.position(&plan.id));
        let known = target.map(|index| &*self.plans[index]);
        // Only a later request can be for the same job again.
        let may_repeat = known.is_some_and(Plan::is_closed) && (origin == Origin::Person || origin.is_scheduled());
        let stopped = known.is_some_and(|plan| plan.phase == Phase::Stopped { reason: StopReason::Person });
        let unasked = origin != Origin::Person && !origin.is_scheduled();
        let (index, revision) = match (write.intent(known, may_repeat)?, target) {
            (Intent::Clear, Some(index)) => return Ok(self.clear(index)),
            (Intent::Revise(revision), Some(index)) => (index, revision),
            (Intent::Create(_), _) if unasked && (stopped || self.memory.halted) => {
                return Err(Refusal(STOPPED.into()));
            }
            (Intent::Create(revision), _) => {
                let title = write.title.clone().unwrap_or_default();
                let askable = origin == Origin::Person && revision.items.iter().any(|item| item.status.is_open());
                let gated = askable && target.is_none() && self.settings.confirmation_gate == ConfirmationGate::Once;
                if gated && !self.passes_gate(&title, &revision.items) {
                    return Ok(Reply::Refusal(gate::ASK_FIRST.to_owned()));
                }
                (self.create(&title, route), revision)
            }
            (Intent::Clear | Intent::Revise(_), None) => {
                let text = "No plan has that title, so nothing was cleared.".to_owned();
                return Ok(Reply::Answer { text, plans: Vec::new() });
            }
        };
        let reopens = revision.items.iter().any(|item| item.status.is_open());
        let held = &self.plans[index];
        let stopped = held.is_called_off() || (held.is_closed() && self.memory.halted);
        if stopped && reopens && origin != Origin::Person {
            return Err(Refusal(STOPPED.into()));
        }
        self.touch(index);
        let mut lines = self.revise(index, revision, if origin == Origin::Person { By::Request } else { By::Agent });
        self.wait_for_person(index, write.waiting_for.as_ref());

        if self.plans[index].notes.written_in_turn != self.memory.turns {
            self.plans[index].note().written_in_turn = self.memory.turns;
        }
        lines.extend(self.take_news(index));
        lines.extend(self.next_step_after_write(index));
        Ok(Reply::Answer { text: lines.join("\n"), plans: vec![self.plans[index].id.clone()] })
    }

    fn write_as_delegate(&mut self, delegate: &ExecutionId, write: &Write) -> Result<Reply, Refusal> {
        let own = self.plan_of(delegate).ok_or_else(|| Refusal("you have no plan to write to.".into()))?;
        let title = self.plans[own].title.clone();
        let write = Write { title: write.title.clone().or(Some(title.clone())), ..write.clone() };
        let target = write.target(self.plans().filter(|plan| plan.is_active()))?;
        let index = target.and_then(|plan| self.position(&plan.id));
        let (Some(index), Intent::Revise(revision)) = (index, write.intent(target, false)?) else {
            let title = quote(&title, 200);
            return Err(Refusal(if self.plans[own].is_active() {
                format!("you work on your parent's plan, and can only update it. Use the title {title}.")
            } else {
                format!("plan {title} has ended. Give your result as your reply.")
            }));
        };
        let before: Vec<Status> = self.plans[index].items.iter().map(|item| item.status).collect();
        let ids: Vec<ItemId> = self.plans[index].items.iter().map(|item| item.id.clone()).collect();
        let lines = self.revise(index, revision, By::Delegate);
        // The parent has not seen this, so its own stale list must not undo it.
        let held = &mut self.plans[index];
        let ended = |(id, was): &(ItemId, Status)| {
            held.items.get(id).is_some_and(|item| item.status != *was && !item.status.is_open())
        };
        let unseen: Vec<ItemId> = ids.into_iter().zip(before).filter(ended).map(|(id, _)| id).collect();
        held.note().unseen.extend(unseen);
        // Its end will bring a turn only for the plan that it was spawned under.
        if index != own {
            held.push(Reason::WorkerEnded, self.now + ANNOUNCE_GRACE);
        }
        Ok(Reply::Answer { text: lines.join("\n"), plans: Vec::new() })
    }

    fn create(&mut self, title: &str, route: Option<Route>) -> usize {
        self.remember().plans_created += 1;
        // What kept spawns from working may have passed.
        self.memory.refused_spawns = 0;
        let id = PlanId::derive(&[&self.key, &self.now.0.to_string(), &self.memory.plans_created.to_string()]);
        let mut plan = Plan::new(id, self.key.clone(), Mode::Steered, "openclaw", title, self.now);
        let origin = self.origin();
        // A turn that the host started knows the chat at best, and not who asked.
        let asked_on = self.turn().and_then(|turn| turn.route.clone()).or(self.memory.request.route.clone());
        plan.route = match route {
            Some(route) if route.requester.is_some() || origin.is_scheduled() => Some(route),
            _ if origin.is_scheduled() => None,
            Some(route) if origin == Origin::Person => Some(route),
            route => asked_on.filter(|asked| asked.requester.is_some()).or(self.memory.request.route.clone()).or(route),
        };
        plan.display = self.settings.display();
        plan.notes.known_in_epoch = self.memory.epoch;
        plan.notes.unattended = origin == Origin::Unattended;
        plan.notes.pause_ahead = self.memory.request.asks_to_wait && !origin.is_scheduled();
        plan.notes.wants_check_ins = plan.notes.pause_ahead;
        let mut held = Held::new(plan);
        if self.settings.confirmation_gate == ConfirmationGate::Approve && !origin.is_scheduled() {
            held.enter(Phase::Proposed, self.now);
            // Start is the pause that "show me the plan first" asks for.
            held.note().pause_ahead = false;
            held.note().alerted = true;
        }
        self.plans.push(held);
        self.plans.len() - 1
    }

    fn clear(&mut self, index: usize) -> Reply {
        self.touch(index);
        self.stop_workers(index, |_| true);
        let held = &mut self.plans[index];
        let text = if held.is_active() {
            held.enter(Phase::Cleared, self.now);
            changes(held, None)
        } else {
            format!("Plan {} has ended, and its card stays as a receipt.", quote(&held.title, 200))
        };
        Reply::Answer { text, plans: Vec::new() }
    }

    /// Applies the list, and returns what to tell its author.
    fn revise(&mut self, index: usize, revision: Revision, by: By) -> Vec<String> {
        let (now, author) = (self.now, Author { settings: &self.settings, for_person: by == By::Request });
        let held = &mut self.plans[index];
        if !revision.renamed.is_empty() {
            held.note().rename(&revision.renamed);
        }
        let was_active = held.is_active();
        let mut kept = Vec::new();
        let correct = |plan: &Plan, items: &mut _| kept = author.correct(plan, items, now);
        let diff = held.edit_if(|plan| revision.apply_with(plan, now, correct));
        if let Some(diff) = diff.as_ref().filter(|diff| !diff.is_empty()) {
            held.record(Fact::Revised { revision: held.revision, diff: diff.clone() }, now);
            self.follow_revision(index, diff, was_active);
            self.stop_what_was_given_up(index, diff, was_active && by != By::Delegate);
        }
        let held = &self.plans[index];
        let mut lines = vec![changes(held, diff.as_ref())];
        lines.extend((!kept.is_empty()).then(|| list(kept.into_iter(), 20).replace("., ", ".\n")));
        lines.extend(ready_next(held).filter(|_| matches!(held.phase, Phase::Open | Phase::Stalled)));
        lines
    }

    fn follow_revision(&mut self, index: usize, diff: &Diff, was_active: bool) {
        self.rebind_workers(index, diff);
        let will_be_judged = self.turn().is_some_and(|turn| turn.plans.contains(&self.plans[index].id));
        let (held, now) = (&mut self.plans[index], self.now);
        let mut queue = held.notes.queue.clone();
        queue.retain(|id| held.items.get(id).is_some_and(|item| item.status == Status::InProgress));
        queue.extend(became(diff, Status::InProgress));
        held.note().queue = queue;
        if will_be_judged && held.completed() > held.notes.most_completed {
            held.drop_nudge();
        }
        held.count_progress_by_author();
        for item in diff.moved.iter().filter(|item| item.status.is_open()) {
            held.allow_attempt(&item.id, &self.settings);
        }
        if !was_active && held.revision > 1 && held.items.iter().any(|item| item.status.is_open()) {
            if held.is_called_off() {
                held.reopen(now);
            }
            held.note().closed = false;
        }
    }

    /// `may_stop_plan` is false for a delegate, whose parent still has the result to give.
    fn stop_what_was_given_up(&mut self, index: usize, diff: &Diff, may_stop_plan: bool) {
        let held = &mut self.plans[index];
        let any_became = |status| became(diff, status).next().is_some();
        let cancels_rest = may_stop_plan && !held.is_active() && any_became(Status::Cancelled);
        // Cancelling what proved needless, while ticking off the rest, is a finish.
        if cancels_rest && (held.has_workers() || !any_became(Status::Completed)) {
            return self.stop_plan(index, StopReason::Agent);
        }
        // Otherwise a worker that always hangs could be failed and spawned again for ever.
        for item in became(diff, Status::Failed) {
            if held.busy_items().contains(&item) {
                held.spend_attempt(&item, &self.settings);
            }
        }
        let given_up: Vec<ItemId> = became(diff, Status::Cancelled).chain(became(diff, Status::Failed)).collect();
        self.stop_workers(index, |item| item.is_some_and(|item| given_up.contains(item)));
        self.count_own_work(index, |_| {});
    }

    fn wait_for_person(&mut self, index: usize, question: Option<&String>) {
        let held = &mut self.plans[index];
        let may_wait = held.is_active() && matches!(held.phase, Phase::Open | Phase::Stalled | Phase::Waiting { .. });
        if let Some(question) = question.filter(|_| may_wait) {
            held.enter(Phase::Waiting { question: question.clone() }, self.now);
        }
    }
}

fn became(diff: &Diff, status: Status) -> impl Iterator<Item = ItemId> {
    diff.added.iter().chain(&diff.moved).filter(move |item| item.status == status).map(|item| item.id.clone())
}

impl Held {
    /// Ticking off what was already told to the person is no new work to tell of.
    fn count_progress_by_author(&mut self) {
        let answered = self.notes.answered;
        self.count_progress();
        self.note().answered = answered;
    }
}
