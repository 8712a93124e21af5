//! Every push has a finite budget. Only the person or real progress renews it, and a restart does not.

use std::collections::BTreeMap;

use planrail_core::PlanId;
use planrail_core::plan::Fact;
use planrail_core::steer::{Effect, Event, Origin, Reply};

use super::{Step, Verdict, require};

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
    pushes: [u32; GUARDS.len()],
    /// Of the latest push, since a pass last began.
    tries: u32,
    /// The latest push has been counted, and no other turn has begun.
    counted: bool,
    most_completed: usize,
    workers: u32,
}

impl Budget {
    pub(super) fn check(&mut self, step: &Step) -> Verdict {
        self.renew(step);
        let wakes = step.after.effects.iter().filter(|effect| matches!(effect, Effect::Wake { .. })).count();
        require!(Budget, wakes <= 1, "two guards pushed at once");
        let mut for_a_plan = false;
        for entry in &step.after.history {
            let Fact::Pushed { reason } = &entry.fact else { continue };
            // A question that was held back is in the history too. If it goes out anyway, a wake follows.
            if wakes == 1 {
                for_a_plan = true;
                self.plans.entry(entry.plan.clone()).or_default().push(reason)?;
            }
        }
        if wakes == 1 && !for_a_plan {
            self.promise.push("the agent promised")?;
        }
        if let (Event::Draft { .. }, Reply::Refusal(why)) = (step.event, &step.after.reply) {
            self.promises_sent_back += u32::from(why.contains("Do not promise again"));
            require!(Budget, self.promises_sent_back <= 1, "two promises were sent back for one request");
        }
        Ok(())
    }

    fn renew(&mut self, step: &Step) {
        let mut by_person = matches!((step.event, &step.after.reply), (Event::Command { .. }, Reply::Answer { .. }));
        if let (true, Event::TurnBegan { run, origin, .. }) = (step.own, step.event) {
            let is_new = std::mem::replace(&mut self.run, run.clone()) != *run;
            let woken = matches!(&step.after.reply, Reply::Context(prompt) if prompt.contains("<planrail_wake>"));
            let pays = woken || matches!(origin, Origin::Person | Origin::Announce | Origin::Host);
            for spent in self.plans.values_mut().filter(|_| pays).chain(woken.then_some(&mut self.promise)) {
                (spent.tries, spent.counted) = (0, spent.counted && !is_new);
            }
            if *origin == Origin::Person {
                (self.promise, self.promises_sent_back, by_person) = (Spent::default(), 0, true);
            }
        }
        for (before, plan) in step.plans() {
            let spent = self.plans.entry(plan.id.clone()).or_default();
            spent.workers = plan.runs.iter().filter(|run| run.status.is_live()).count() as u32;
            let moved = before.is_none_or(|before| before.runs != plan.runs) || plan.completed() > spent.most_completed;
            if moved || by_person {
                (spent.pushes, spent.tries) = Default::default();
                spent.most_completed = spent.most_completed.max(plan.completed());
            }
        }
    }
}

impl Spent {
    fn push(&mut self, reason: &str) -> Verdict {
        self.tries += 1;
        // Each worker that stalls is news of its own.
        require!(Budget, self.tries <= TRIES * (1 + self.workers), "a wake was tried {} times", self.tries);
        let guard = GUARDS.iter().zip(&mut self.pushes).find(|((words, _), _)| reason.contains(words));
        if let Some(((_, most), pushes)) = guard.filter(|_| !self.counted) {
            *pushes += 1;
            require!(Budget, *pushes <= *most, "push number {pushes} because {reason}");
        }
        self.counted = true;
        Ok(())
    }
}
