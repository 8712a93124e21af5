//! Every nudge has a finite budget. Only a person or real progress renews it, and a restart does not.

use std::collections::BTreeMap;

use planrail_core::PlanId;

use super::{Rule, Step, Verdict, require};
use crate::shim::{Cause, Hook};

const TRIES: u32 = 3;
/// By the words of the reason in the history. The other reasons each answer one event from outside.
const GUARDS: [(&str, u32); 4] = [("open items", 2), ("asked leave", 1), ("not delivered", 2), ("promised", 1)];

#[derive(Default)]
pub struct Budget {
    plans: BTreeMap<PlanId, Spent>,
    run: String,
    promise: Spent,
    promises_sent_back: u32,
}

#[derive(Default)]
struct Spent {
    nudges: [u32; GUARDS.len()],
    /// Of the latest nudge, since a pass last began.
    tries: u32,
    /// The latest nudge has been counted, and no other turn has begun.
    counted: bool,
    most_completed: usize,
    workers: u32,
}

impl Rule for Budget {
    fn check(&mut self, step: &Step) -> Verdict {
        self.renew(step);
        require!(Budget, step.wakes <= 1, "two guards asked for a wake at once");
        for (plan, reason) in &step.nudged {
            self.plans.entry((*plan).clone()).or_default().nudge(reason)?;
        }
        if step.wakes == 1 && step.nudged.is_empty() {
            self.promise.nudge("the agent promised")?;
        }
        if let (Some(Hook::Draft { .. }), Some(why)) = (step.own(), &step.answer.refusal) {
            self.promises_sent_back += u32::from(why.contains("Do not promise again"));
            require!(Budget, self.promises_sent_back <= 1, "two promises were sent back for one request");
        }
        Ok(())
    }
}

impl Budget {
    fn renew(&mut self, step: &Step) {
        if let Some(Hook::Prompt { run, cause, .. }) = step.own() {
            let is_new = std::mem::replace(&mut self.run, run.clone()) != *run;
            let woken = step.answer.text.as_ref().is_some_and(|prompt| prompt.contains("<planrail_wake>"));
            let pays = woken || matches!(cause, Cause::Person | Cause::Announce | Cause::Restart);
            for spent in self.plans.values_mut().filter(|_| pays).chain(woken.then_some(&mut self.promise)) {
                (spent.tries, spent.counted) = (0, spent.counted && !is_new);
            }
        }
        if step.writer.is_some() {
            (self.promise, self.promises_sent_back) = (Spent::default(), 0);
        }
        if step.writer.or(step.commander()).is_some() {
            self.plans.values_mut().for_each(|spent| (spent.nudges, spent.tries) = Default::default());
        }
        for (before, plan) in step.changes() {
            let spent = self.plans.entry(plan.id.clone()).or_default();
            spent.workers = plan.runs.iter().filter(|run| run.status.is_live()).count() as u32;
            if before.is_none_or(|before| before.runs != plan.runs) || plan.completed() > spent.most_completed {
                (spent.nudges, spent.tries) = Default::default();
                spent.most_completed = spent.most_completed.max(plan.completed());
            }
        }
    }
}

impl Spent {
    fn nudge(&mut self, reason: &str) -> Verdict {
        self.tries += 1;
        // Each worker that stalls is news of its own.
        require!(Budget, self.tries <= TRIES * (1 + self.workers), "a wake was tried {} times", self.tries);
        let guard = GUARDS.iter().zip(&mut self.nudges).find(|((words, _), _)| reason.contains(words));
        if let Some(((_, most), nudges)) = guard.filter(|_| !self.counted) {
            *nudges += 1;
            require!(Budget, *nudges <= *most, "nudge number {nudges} because {reason}");
        }
        self.counted = true;
        Ok(())
    }
}
