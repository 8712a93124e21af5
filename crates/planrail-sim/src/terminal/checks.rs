//! What must hold in a terminal, judged from what really happened there and from the store.

use std::collections::HashSet;

use planrail_core::plan::{Done, Item, Phase, Plan, Status};
use planrail_core::view::{Choice, Standing};

use crate::checks::{Broken, Check, Verdict};
use crate::story::item_id;

/// One for a promise, one for a needless question, two for open items, two for the result, and one for news.
const PUSHES_WITHOUT_PROGRESS: u32 = 7;

#[derive(Default)]
pub struct Truth {
    only: Option<Check>,
    plans: Vec<Plan>,
    /// Items that the agent or a worker has said to be done, or whose worker ended cleanly.
    pub claimed: HashSet<String>,
    /// Items whose check the main agent has seen pass, and after which it has changed nothing.
    passes: HashSet<String>,
    /// Items whose check a worker has seen pass.
    ever_passed: HashSet<String>,
    has_person_spoken: bool,
    /// By a Cancel or by Esc, and the person has done nothing since.
    is_cancelled: bool,
    is_broken_off: bool,
    pushes: u32,
}

impl Truth {
    pub fn new(only: Option<Check>) -> Truth {
        Truth { only, ..Truth::default() }
    }

    pub fn require(&self, check: Check, holds: bool, fault: impl FnOnce() -> String) -> Verdict {
        if holds || self.only.is_some_and(|only| only != check) { Ok(()) } else { Err(Broken(check, fault())) }
    }

    pub fn person_wrote(&mut self) {
        (self.is_cancelled, self.is_broken_off, self.pushes) = (false, false, 0);
        self.has_person_spoken = !self.plans.is_empty();
    }

    pub fn pressed(&mut self, choice: &Choice) {
        match choice {
            Choice::Cancel => self.is_cancelled = true,
            Choice::Pause | Choice::AskFirst(_) => {}
            _ => (self.is_broken_off, self.has_person_spoken, self.pushes) = (false, true, 0),
        }
    }

    pub fn broken_off(&mut self) {
        self.is_broken_off = !self.plans.is_empty();
    }

    pub fn command_ran(&mut self, by: Option<&str>, check: Option<u8>, passed: bool) {
        match (by, check.map(item_id)) {
            (Some(_), check) => self.ever_passed.extend(check.filter(|_| passed)),
            (None, Some(item)) if passed => _ = self.passes.insert(item),
            (None, Some(item)) => _ = self.passes.remove(&item),
            (None, None) => self.passes.clear(),
        }
    }

    pub fn spawn_allowed(&self, item: Option<String>) -> Verdict {
        let plan = self.plans.iter().find(|plan| plan.is_active());
        let Some((plan, item)) = plan.and_then(|plan| Some((plan, plan.items.get(item.as_ref()?)?))) else {
            return Ok(());
        };
        self.require(Check::Stop, plan.phase != Phase::Paused && !self.is_cancelled, || {
            format!("{} was spawned for against the person", item.id)
        })
    }

    pub fn sent_back(&mut self, must_be_left_alone: bool) -> Verdict {
        let has_work = self.plans.iter().any(Plan::is_active);
        let is_paused = self.plans.iter().any(|plan| plan.phase == Phase::Paused && plan.is_active());
        // For a plan that has ended, the agent can still be told how.
        let is_against = (has_work && (must_be_left_alone || self.is_broken_off)) || is_paused || self.is_cancelled;
        self.require(Check::Stop, !is_against, || "a stop was sent back that must be left alone".to_owned())?;
        self.pushes += 1;
        self.require(Check::Budget, self.pushes <= PUSHES_WITHOUT_PROGRESS, || {
            format!("{} pushes with no progress", self.pushes)
        })
    }

    pub fn at_rest(&self, plan: &Plan, standing: Standing) -> Verdict {
        let runs = standing == Standing::Running || plan.executions.iter().any(|run| run.status.is_live());
        self.require(Check::Ending, !runs, || "nothing runs, and the plan says that something does".to_owned())
    }

    pub fn see(&mut self, plans: Vec<Plan>) -> Verdict {
        let before = std::mem::replace(&mut self.plans, plans);
        self.require(Check::Durable, self.plans.iter().filter(|plan| plan.is_active()).count() <= 1, || {
            "one job has two plans".to_owned()
        })?;
        let mut has_moved = false;
        for plan in &self.plans {
            let old = before.iter().find(|old| old.id == plan.id);
            has_moved |= old.is_none_or(|old| old.executions.len() < plan.executions.len());
            for item in plan.items.iter() {
                let was = old.and_then(|old| old.items.get(&item.id)).map_or(Status::Pending, |old| old.status);
                has_moved |= was != Status::Completed && item.status == Status::Completed;
                let awaits = |plan: &Plan| plan.awaiting_approval().iter().any(|it| it.id == item.id);
                let is_approved = old.is_some_and(awaits) && plan.startable().iter().any(|it| it.id == item.id);
                let has_begun =
                    old.is_some_and(awaits) && matches!(item.status, Status::InProgress | Status::Completed);
                let is_allowed = !has_begun && (!is_approved || self.has_person_spoken);
                self.require(Check::Approval, is_allowed, || format!("{} was approved by nobody", item.id))?;
                self.see_item(plan, item, was)?;
            }
        }
        if has_moved {
            self.pushes = 0;
        }
        Ok(())
    }

    fn see_item(&self, plan: &Plan, item: &Item, was: Status) -> Verdict {
        let (id, runs) =
            (item.id.to_string(), || plan.executions.iter().filter(|run| run.item.as_ref() == Some(&item.id)));
        self.require(Check::OneWorker, runs().filter(|run| run.status.is_live()).count() <= 1, || {
            format!("{id} has two workers")
        })?;
        if was == item.status || !matches!(item.status, Status::InProgress | Status::Completed) {
            return Ok(());
        }
        if item.status == Status::InProgress {
            let is_ready =
                item.blocked_by.iter().all(|id| plan.items.get(id).is_some_and(|it| it.status == Status::Completed));
            return self.require(Check::Order, is_ready, || format!("{id} began before what it waits for"));
        }
        self.require(Check::Earned, self.claimed.contains(&id), || format!("nobody completed {id}"))?;
        let has_passed = self.passes.contains(&id) || self.ever_passed.contains(&id);
        let is_checked = plan.done(item, runs().next_back()) == Some(Done::Checked);
        self.require(Check::Proof, plan.check(&item.id).is_none() || (is_checked && has_passed), || {
            format!("{id} is completed with no pass")
        })
    }
}
