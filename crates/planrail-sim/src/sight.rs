//! The part of a plan that people and agents rely on, small enough to copy after every event.

use std::fmt;

use planrail_core::plan::{Done, ExecutionStatus, Phase, Plan, Remark, Status};
use planrail_core::steer::Session;
use planrail_core::{ItemId, PlanId};

use crate::actors::Worker;
use crate::shim::Person;
use crate::story::{TITLES, item_id};

#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub id: PlanId,
    pub title: usize,
    pub requester: Option<Person>,
    pub phase: Phase,
    pub awaits_approval: bool,
    pub items: Vec<SeenItem>,
    pub runs: Vec<SeenRun>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeenItem {
    pub id: u8,
    pub status: Status,
    /// A bit for each dependency.
    pub after: u8,
    pub has_check: bool,
    pub done: Option<Done>,
    pub outdated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SeenRun {
    pub worker: usize,
    pub item: Option<u8>,
    pub status: ExecutionStatus,
    /// It is shown as stopped, and not as one that stopped to ask.
    pub stopped: bool,
}

pub fn see(session: &Session, workers: &[Worker]) -> Vec<Seen> {
    session.plans().map(|plan| Seen::of(plan, workers)).collect()
}

impl Seen {
    fn of(plan: &Plan, workers: &[Worker]) -> Seen {
        let number = |id: &ItemId| id.as_bytes()[0] - b'a';
        let items = plan.items.iter().map(|item| SeenItem {
            id: number(&item.id),
            status: item.status,
            after: item.blocked_by.iter().map(|id| 1 << number(id)).sum(),
            has_check: plan.check(&item.id).is_some(),
            done: plan.done(item, plan.executions.iter().rfind(|run| run.item.as_ref() == Some(&item.id))),
            outdated: plan.is_outdated(&item.id),
        });
        let runs = plan.executions.iter().map(|run| SeenRun {
            worker: workers.iter().position(|worker| worker.key == *run.id).expect("the gateway has started it"),
            item: run.item.as_ref().map(number),
            status: run.status,
            stopped: run.status == ExecutionStatus::Cancelled && run.remark != Some(Remark::NeedsInput),
        });
        let requester = plan.route.as_ref().and_then(|route| route.requester.as_deref());
        Seen {
            id: plan.id.clone(),
            title: TITLES.iter().position(|title| plan.title == *title).expect("the agent knows no other title"),
            requester: Person::ALL.into_iter().find(|person| Some(person.id()) == requester),
            phase: plan.phase.clone(),
            awaits_approval: !plan.awaiting_approval().is_empty(),
            items: items.collect(),
            runs: runs.collect(),
        }
    }

    pub fn obeys(&self, person: Person) -> bool {
        person == Person::Olga || self.requester == Some(person)
    }

    /// A plan that nobody asked for takes its answers from anybody in its chat.
    pub fn listens_to(&self, person: Person) -> bool {
        self.obeys(person) || self.requester.is_none()
    }

    pub fn is_still(&self) -> bool {
        (self.phase == Phase::Cleared || !self.has_open_items()) && self.runs.iter().all(|run| !run.status.is_live())
    }

    pub fn item(&self, id: u8) -> Option<&SeenItem> {
        self.items.iter().find(|item| item.id == id)
    }

    pub fn status(&self, id: u8) -> Option<Status> {
        self.item(id).map(|item| item.status)
    }

    pub fn is_blocked(&self, id: u8) -> bool {
        let after = self.item(id).map_or(0, |item| item.after);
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

impl fmt::Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, for {:?}) is {:?}:", TITLES[self.title], self.id, self.requester, self.phase)?;
        self.items.iter().try_for_each(|item| {
            let state = item.done.map_or(item.status.as_str(), Done::as_str);
            write!(f, " {} {state}{},", item_id(item.id), if item.outdated { " and out of date" } else { "" })
        })?;
        self.runs.iter().try_for_each(|run| {
            write!(
                f,
                " worker {} on {} {},",
                run.worker,
                run.item.map_or("nothing".into(), item_id),
                run.status.as_str()
            )
        })
    }
}
