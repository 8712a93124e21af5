//! The person outranks every rule.

use planrail_core::plan::{ExecutionStatus, Fact, Phase};
use planrail_core::steer::{Effect, Event, Origin, Reply};

use super::{Step, Verdict, require};
use crate::sight::Seen;
use crate::workers::Worker;

#[derive(Default)]
pub struct Stops {
    /// The person has stopped the session, and has neither written nor given a command since.
    halted: bool,
    /// The latest turn is one that the person started, and has not stopped.
    persons_turn: bool,
    /// Workers that were still running when planrail showed them as stopped.
    doomed: Vec<usize>,
}

impl Stops {
    pub(super) fn check(&mut self, step: &Step) -> Verdict {
        match (step.event, &step.after.reply) {
            (Event::StopHeard(_) | Event::Reset, _) => (self.halted, self.persons_turn) = (true, false),
            (Event::TurnBegan { origin, .. }, _) if step.own => {
                self.persons_turn = *origin == Origin::Person;
                self.halted &= !self.persons_turn;
            }
            (Event::Command { .. }, Reply::Answer { .. }) => self.halted = false,
            _ => {}
        }
        if self.halted {
            check_silence(step)?;
        }
        if let Some((plan, ..)) = step.allowed_spawn() {
            let forbids =
                matches!(plan.phase, Phase::Proposed | Phase::Paused | Phase::Stopped { .. } | Phase::Cleared);
            require!(Stop, !forbids, "a spawn was allowed for a plan that is {:?}", plan.phase);
        }
        step.plans().try_for_each(|(before, plan)| self.check_plan(before, plan, step))
    }

    fn check_plan(&mut self, before: Option<&Seen>, plan: &Seen, step: &Step) -> Verdict {
        let pushed =
            step.after.history.iter().any(|entry| entry.plan == plan.id && matches!(entry.fact, Fact::Pushed { .. }));
        let only_owes_result = plan.phase == Phase::Paused && !plan.has_open_items();
        require!(Stop, !pushed || plan.phase == Phase::Open || only_owes_result, "pushed while {:?}", plan.phase);
        if is_stopped(plan) {
            require!(Stop, is_still(plan), "a stopped plan has work under way");
        } else if before.is_some_and(is_stopped) {
            require!(Stop, self.persons_turn, "a stopped plan was revived, and not for the person");
        }
        for (place, run) in plan.runs.iter().enumerate().filter(|(_, run)| run.status == ExecutionStatus::Cancelled) {
            let is_news =
                before.and_then(|before| before.runs.get(place)).is_none_or(|earlier| earlier.status.is_live());
            self.doomed.extend((is_news && step.workers[run.worker].state.is_live()).then_some(run.worker));
        }
        // A crash can take the request. The worker may then end before it is asked again.
        if step.after.crash.is_some() {
            self.doomed.clear();
        }
        Ok(())
    }

    pub(super) fn at_rest(&self, workers: &[Worker]) -> Verdict {
        let spared = self.doomed.iter().find(|number| !workers[**number].told_to_stop);
        require!(Stop, spared.is_none(), "worker {spared:?} was shown as stopped, and never told to stop");
        Ok(())
    }
}

fn check_silence(step: &Step) -> Verdict {
    let woken = step.after.effects.iter().any(|effect| matches!(effect, Effect::Wake { .. }));
    let sent_back = matches!((step.event, &step.after.reply), (Event::Draft { .. }, Reply::Refusal(_)));
    require!(Stop, !woken && !sent_back, "the agent was pushed after a stop");
    require!(Stop, step.after.notices == 0, "the person was sent a note after a stop");
    require!(Stop, step.after.reply != Reply::SpawnPrivately, "a spawn was allowed after a stop");
    let moving = step.after.plans.iter().find(|plan| plan.phase != Phase::Cleared && !is_still(plan));
    require!(Stop, moving.is_none(), "after a stop there is still {moving:?}");
    Ok(())
}

fn is_stopped(plan: &Seen) -> bool {
    matches!(plan.phase, Phase::Stopped { .. })
}

fn is_still(plan: &Seen) -> bool {
    !plan.has_open_items() && plan.runs.iter().all(|run| !run.status.is_live())
}
