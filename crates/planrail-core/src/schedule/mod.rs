//! Scheduling: what may start, the attempts at it, and stopping them. It knows nothing of turns or words.
//!
//! A session's plans live here. Others may read them, and change them only through methods that take a permit.

mod admission;
mod approvals;
mod binding;
mod checks;
mod corrections;
mod ends;
mod holds;
mod lateness;
mod news;
mod record;
mod report;
mod revising;
mod rework;
mod seats;
mod spawns;
mod spending;
mod stalls;
mod stopping;
mod terms;
mod tracked;
mod verdicts;
mod vetting;
mod workers;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use admission::Obstacle;
pub(crate) use checks::Unproven;
pub(crate) use corrections::Objection;
pub(crate) use ends::{Ended, Ending};
pub(crate) use holds::Hold;
pub(crate) use news::News;
pub(crate) use report::Unrecorded;
pub use report::{REPORT_DESCRIPTION, report_schema};
pub(crate) use revising::{Author, Change, Outset};
use spawns::Reservation;
pub(crate) use spawns::Target;
pub(crate) use terms::Sequel;
pub(crate) use tracked::Tracked;
pub(crate) use vetting::Revised;
use workers::Worker;

use crate::grant::Permit;
use crate::host::Effect;
use crate::kept::{Kept, Unsaved};
use crate::plan::Plan;
use crate::record::Witness;
use crate::{ExecutionId, PlanId, SessionKey};

/// Plans that are over stay in memory for a while, so that a late write or result finds them.
const CLOSED_PLANS_HELD: usize = 8;

#[derive(Debug)]
pub(crate) struct Schedule {
    plans: Plans,
    /// Subagents that have not been seen to end.
    workers: Kept<BTreeMap<ExecutionId, Worker>>,
    reservations: Kept<Vec<Reservation>>,
    poll: Kept<ends::Poll>,
    /// Of the checks that the main agent runs.
    witness: Kept<Witness>,
    /// Differs for each start of the host.
    boot: Kept<String>,
    plans_created: Kept<u64>,
    effects: Vec<Effect>,
}

/// Oldest first.
#[derive(Debug)]
struct Plans(Vec<Tracked>);

impl Schedule {
    /// Oldest first.
    pub fn plans(&self) -> impl DoubleEndedIterator<Item = &Tracked> + Clone {
        self.plans.0.iter()
    }

    pub fn plan(&self, id: &PlanId) -> Option<&Tracked> {
        self.plans.get(id)
    }

    pub fn plan_of(&self, execution: &ExecutionId) -> Option<&Tracked> {
        match self.workers.get(execution) {
            Some(worker) => self.plan(&worker.plan),
            None => self.plans().rfind(|plan| plan.execution(execution).is_some()),
        }
    }

    /// Takes over a plan from outside the session's record.
    pub fn adopt(&mut self, plan: Plan, session: &SessionKey) {
        let mut plan = Tracked::from_elsewhere(plan);
        if plan.session != *session {
            plan.edit().session = session.clone();
        }
        let place = self.plans.0.iter().position(|other| other.created_at > plan.created_at);
        self.plans.0.insert(place.unwrap_or(self.plans.0.len()), plan);
    }

    /// Lets go of the oldest closed plans, and returns them.
    pub fn release_closed_plans(&mut self) -> Vec<PlanId> {
        if self.plans.0.len() <= CLOSED_PLANS_HELD {
            return Vec::new();
        }
        let workers = self.workers.values().map(|worker| &worker.plan);
        let in_use: BTreeSet<&PlanId> = workers.chain(self.reservations.iter().map(Reservation::plan)).collect();
        // One that was only just stored counts, so that it makes no difference when a batch is written.
        let over = self.plans().filter(|plan| plan.is_closed() && !in_use.contains(&plan.id));
        let excess = over.clone().count().saturating_sub(CLOSED_PLANS_HELD);
        let stored = over.take(excess).filter(|plan| plan.unsaved() == Unsaved::Nothing);
        let released: Vec<PlanId> = stored.map(|plan| plan.id.clone()).collect();
        self.plans.0.retain(|plan| !released.contains(&plan.id));
        released
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn plans_saved(&mut self) {
        self.plans.0.iter_mut().for_each(Tracked::saved);
    }
}

impl Plans {
    fn get(&self, id: &PlanId) -> Option<&Tracked> {
        self.0.iter().rfind(|plan| plan.id == *id)
    }

    fn get_mut(&mut self, id: &PlanId) -> Option<&mut Tracked> {
        self.0.iter_mut().rfind(|plan| plan.id == *id)
    }

    fn permitted<A>(&mut self, permit: &Permit<A>) -> Option<&mut Tracked> {
        self.get_mut(permit.plan())
    }
}
