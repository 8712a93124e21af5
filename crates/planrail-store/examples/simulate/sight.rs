//! The part of a plan that people and agents rely on, small enough to copy after every event.

use planrail_core::plan::{ExecutionStatus, Phase, Plan, Status};
use planrail_core::steer::Session;
use planrail_core::{ItemId, PlanId};

use crate::story::TITLES;

#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub id: PlanId,
    pub title: usize,
    pub phase: Phase,
    pub items: Vec<SeenItem>,
    pub runs: Vec<SeenRun>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeenItem {
    pub id: u8,
    pub status: Status,
    /// A bit for each dependency.
    pub after: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeenRun {
    pub worker: usize,
    pub item: Option<u8>,
    pub status: ExecutionStatus,
}

pub fn see(session: &Session) -> Vec<Seen> {
    session.plans().map(Seen::of).collect()
}

impl Seen {
    fn of(plan: &Plan) -> Seen {
        let number = |id: &ItemId| id.as_bytes()[0] - b'a';
        let items = plan.items.iter().map(|item| SeenItem {
            id: number(&item.id),
            status: item.status,
            after: item.blocked_by.iter().map(|id| 1 << number(id)).sum(),
        });
        let runs = plan.executions.iter().map(|run| SeenRun {
            worker: run.id.parse().expect("a worker's key is its number"),
            item: run.item.as_ref().map(number),
            status: run.status,
        });
        Seen {
            id: plan.id.clone(),
            title: usize::from(plan.title == TITLES[1]),
            phase: plan.phase.clone(),
            items: items.collect(),
            runs: runs.collect(),
        }
    }

    pub fn status(&self, id: u8) -> Option<Status> {
        self.items.iter().find(|item| item.id == id).map(|item| item.status)
    }

    pub fn is_blocked(&self, id: u8) -> bool {
        let after = self.items.iter().find(|item| item.id == id).map_or(0, |item| item.after);
        self.items.iter().any(|other| after >> other.id & 1 == 1 && other.status != Status::Completed)
    }

    pub fn live_runs(&self, id: u8) -> usize {
        self.runs.iter().filter(|run| run.item == Some(id) && run.status.is_live()).count()
    }

    pub fn has_open_items(&self) -> bool {
        self.items.iter().any(|item| item.status.is_open())
    }

    pub fn completed(&self) -> usize {
        self.items.iter().filter(|item| item.status == Status::Completed).count()
    }
}
