//! The person outranks every rule, and nothing undoes a stop by accident.

use std::collections::{BTreeMap, BTreeSet};

use planrail_core::PlanId;
use planrail_core::plan::{Phase, StopReason};
use planrail_core::steer::Session;

use super::{Input, Rule, Step, Verdict, require};
use crate::shim::{Cause, Hook, Person, Place};
use crate::sidecar::Sidecar;
use crate::sight::Seen;
use crate::world::Chat;

#[derive(Default)]
pub struct Stops {
    /// The whole session is stopped, and nobody has written or given a command since.
    is_silenced: bool,
    /// By the number of its step.
    last_stops: BTreeMap<PlanId, u32>,
    /// The plans whose stop stands: none of their people has written or given a command since.
    standing: BTreeSet<PlanId>,
    /// The step in which each spawn was allowed.
    spawns: BTreeMap<String, u32>,
    /// Workers that were still running when planrail showed them as stopped.
    doomed: Vec<usize>,
    clock_jumped: bool,
}

impl Rule for Stops {
    fn check(&mut self, step: &Step) -> Verdict {
        self.follow_people(step);
        self.follow_stops(step);
        self.check_silence(step)?;
        check_holds(step)?;
        step.changes().try_for_each(|(before, plan)| {
            self.check_revival(before, plan, step).and_then(|()| self.check_runs(before, plan, step))
        })
    }

    /// A crash can take the request to stop a worker, which may then end before it is asked again.
    fn crashed(&mut self, _: bool) {
        self.doomed.clear();
    }

    fn clock_jumped(&mut self) {
        self.clock_jumped = true;
    }

    fn at_rest(&self, _: &Session, chat: &Chat, _: &Sidecar) -> Verdict {
        let spared = self.doomed.iter().find(|number| !chat.workers[**number].told_to_stop);
        require!(Stop, spared.is_none(), "worker {spared:?} was shown as stopped, and never told to stop");
        Ok(())
    }
}

impl Stops {
    fn follow_people(&mut self, step: &Step) {
        if let Some(person) = step.writer.or(step.commander()) {
            self.is_silenced = false;
            step.after
                .iter()
                .filter(|plan| plan.listens_to(person))
                .for_each(|plan| _ = self.standing.remove(&plan.id));
        }
        self.spawns.extend(step.allowed_call().map(|call| (call.to_owned(), step.number)));
    }

    fn follow_stops(&mut self, step: &Step) {
        let stopper = match step.own() {
            Some(Hook::Stop { sender }) => Some(*sender),
            Some(Hook::Reset {}) => Some(Person::Olga),
            _ => None,
        };
        let told = step.after.iter().filter(|plan| stopper.is_some_and(|person| plan.obeys(person)));
        self.is_silenced |= stopper == Some(Person::Olga) || told.clone().next().is_some();
        let is_news = |(before, plan): &(Option<&Seen>, &Seen)| !before.is_some_and(is_stopped) && is_stopped(plan);
        for plan in told.chain(step.changes().filter(is_news).map(|(_, plan)| plan)) {
            self.last_stops.insert(plan.id.clone(), step.number);
            self.standing.insert(plan.id.clone());
        }
    }

    fn check_silence(&self, step: &Step) -> Verdict {
        for plan in step.after.iter().filter(|plan| self.standing.contains(&plan.id)) {
            require!(Stop, plan.is_still(), "after a stop there is still {plan}");
        }
        if self.is_silenced && step.after.iter().all(|plan| self.standing.contains(&plan.id)) {
            let sent_back = matches!(step.own(), Some(Hook::Draft { .. })) && step.is_refused();
            require!(Stop, step.wakes == 0 && !sent_back, "the agent was nudged after a stop");
            require!(Stop, step.notices == 0, "the person was sent a note after a stop");
            require!(Stop, step.allowed_call().is_none(), "a spawn was allowed after a stop");
        }
        Ok(())
    }

    fn check_revival(&self, before: Option<&Seen>, plan: &Seen, step: &Step) -> Verdict {
        let writers_since =
            |stopped: &Seen| step.turn.writers_since(self.last_stops.get(&stopped.id).map_or(0, |at| *at));
        if let Some(before) = before {
            let is_asked_for = writers_since(before).any(|person| plan.listens_to(person));
            let is_revived = is_stopped(before) && !is_stopped(plan);
            require!(Stop, !is_revived || is_asked_for, "a stopped plan was revived, and not for its requester");
            return Ok(());
        }
        if step.commander().is_some() {
            return Ok(());
        }
        let namesake = step.before.iter().rfind(|other| other.title == plan.title).filter(|other| is_stopped(other));
        let is_asked_for = namesake.is_none_or(|stopped| writers_since(stopped).next().is_some());
        require!(Stop, is_asked_for, "a stopped plan was written anew, and nobody had asked");
        // A wake that seems to be hours old passes for another plugin's.
        let has_own_business =
            step.turn.cause == Some(Cause::Heartbeat) || (step.turn.cause == Some(Cause::Wake) && self.clock_jumped);
        require!(Stop, !self.is_silenced || has_own_business, "a plan was made after a stop");
        Ok(())
    }

    fn check_runs(&mut self, before: Option<&Seen>, plan: &Seen, step: &Step) -> Verdict {
        for (place, run) in plan.runs.iter().enumerate() {
            let (earlier, worker) = (before.and_then(|before| before.runs.get(place)), &step.workers[run.worker]);
            let allowed_at = self.spawns.get(&worker.spawn.id);
            let is_overtaken = allowed_at.is_some() && allowed_at < self.last_stops.get(&plan.id);
            require!(Stop, !is_overtaken || !run.status.is_live(), "worker {} outlived a stop", run.worker);
            let is_news = earlier.is_none_or(|earlier| earlier.status.is_live());
            self.doomed.extend((run.stopped && is_news && worker.state.is_live()).then_some(run.worker));
        }
        Ok(())
    }
}

fn check_holds(step: &Step) -> Verdict {
    if let Some((plan, ..)) = step.allowed_spawn() {
        // Who may end a wait by having something started is for the check of rights.
        let may_start = !matches!(plan.phase, Phase::Proposed | Phase::Stopped { .. } | Phase::Cleared);
        require!(Stop, may_start, "a spawn was allowed for a plan that is {:?}", plan.phase);
    }
    for (plan, ..) in step.own_starts() {
        require!(Stop, plan.phase == Phase::Open, "planrail started an item of a plan that is {:?}", plan.phase);
    }
    for plan in step.after.iter().filter(|plan| step.nudged.iter().any(|(id, _)| **id == plan.id)) {
        let only_owes_result = plan.phase == Phase::Paused && !plan.has_open_items();
        require!(Stop, plan.phase == Phase::Open || only_owes_result, "nudged while {:?}", plan.phase);
    }
    if let Input::Hook(Place::Worker(number), Hook::BeforeTool { .. }) = step.input {
        let is_stopped = step.before.iter().flat_map(|plan| &plan.runs).any(|run| run.worker == number && run.stopped);
        require!(Stop, !is_stopped || step.is_refused(), "stopped worker {number} may use a tool");
    }
    Ok(())
}

fn is_stopped(plan: &Seen) -> bool {
    matches!(plan.phase, Phase::Stopped { reason } if reason != StopReason::Agent)
}
