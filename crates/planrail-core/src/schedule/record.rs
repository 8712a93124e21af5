//! The schedule to and from its part of a session's record.

use std::time::Duration;

use super::ends::Poll;
use super::spawns::{Claim, Reservation, Target};
use super::workers::{Attempt, Evidence, Role, Worker};
use super::{Plans, Schedule, Tracked};
use crate::kept::{Kept, Unsaved};
use crate::plan::Plan;
use crate::record::{Launch, Memory, SpawnRecord, WorkerRecord};

impl Schedule {
    pub fn restore(memory: &Memory, plans: Vec<Plan>) -> Self {
        let (due, interval) = memory.poll;
        Schedule {
            plans: Plans(plans.into_iter().map(Tracked::stored).collect()),
            workers: Kept::new(memory.workers.iter().map(|(id, worker)| (id.clone(), worker.clone().into())).collect()),
            reservations: Kept::new(memory.spawns.iter().cloned().map(Into::into).collect()),
            poll: Kept::new(Poll { due, interval: Duration::from_millis(interval) }),
            witness: Kept::new(memory.witness.clone()),
            boot: Kept::new(memory.boot.clone()),
            plans_created: Kept::new(memory.plans_created),
            effects: Vec::new(),
        }
    }

    pub fn write(&self, memory: &mut Memory) {
        memory.held = self.plans().map(|plan| plan.id.clone()).collect();
        memory.workers = self.workers.iter().map(|(id, worker)| (id.clone(), worker.clone().into())).collect();
        memory.spawns = self.reservations.iter().cloned().map(Into::into).collect();
        memory.poll = (self.poll.due, self.poll.interval.as_millis() as u64);
        memory.witness.clone_from(&self.witness);
        memory.boot.clone_from(&self.boot);
        memory.plans_created = *self.plans_created;
    }

    /// How soon its part of the record must be stored. Each plan answers for itself.
    pub fn take_unsaved(&mut self) -> Unsaved {
        let Schedule { plans: _, workers, reservations, poll, witness, boot, plans_created, effects: _ } = self;
        let spawned = workers.take_unsaved().max(reservations.take_unsaved()).max(poll.take_unsaved());
        spawned.max(witness.take_unsaved()).max(boot.take_unsaved()).max(plans_created.take_unsaved())
    }
}

impl From<WorkerRecord> for Worker {
    fn from(record: WorkerRecord) -> Self {
        let WorkerRecord { plan, boot, last_seen, calls_in_flight, last_words, report, stall_told, .. } = record;
        let WorkerRecord { witness, doubt, last_pass, item_changed, .. } = record;
        let role = match (record.parent, record.item_words) {
            (Some(parent), _) => Role::Nested(parent),
            (None, Some(words)) => Role::Item { words },
            (None, None) => Role::Delegate,
        };
        let attempt = match record.stop_tries {
            0 => Attempt::Running(Box::new(Evidence {
                calls_in_flight,
                last_words,
                report,
                stall_told,
                witness,
                doubt,
                last_pass,
                item_changed,
            })),
            tries => Attempt::Stopping { tries },
        };
        let launch = record.launch.unwrap_or(if record.private { Launch::Private } else { Launch::Aloud });
        Worker { plan, role, launch, boot, last_seen, attempt }
    }
}

impl From<Worker> for WorkerRecord {
    fn from(Worker { plan, role, launch, boot, last_seen, attempt }: Worker) -> Self {
        let (item_words, parent) = match role {
            Role::Item { words } => (Some(words), None),
            Role::Delegate => (None, None),
            Role::Nested(parent) => (None, Some(parent)),
        };
        let (evidence, stop_tries) = match attempt {
            Attempt::Running(evidence) => (*evidence, 0),
            Attempt::Stopping { tries } => (Evidence::default(), tries),
        };
        let Evidence { calls_in_flight, last_words, report, stall_told, witness, doubt, last_pass, item_changed } =
            evidence;
        WorkerRecord {
            plan,
            item_words,
            parent,
            launch: Some(launch),
            private: launch != Launch::Aloud,
            boot,
            last_seen,
            calls_in_flight,
            last_words,
            report,
            stall_told,
            stop_tries,
            witness,
            doubt,
            last_pass,
            item_changed,
        }
    }
}

impl From<SpawnRecord> for Reservation {
    fn from(SpawnRecord { call, label, task, plan, item, epoch, parent, at, lapsed, quiet }: SpawnRecord) -> Self {
        let claim = if lapsed { Claim::Lapsed } else { Claim::Holds };
        Reservation { call, label, task, target: Target { plan, item, epoch }, parent, at, claim, quiet }
    }
}

impl From<Reservation> for SpawnRecord {
    fn from(Reservation { call, label, task, target, parent, at, claim, quiet }: Reservation) -> Self {
        let Target { plan, item, epoch } = target;
        SpawnRecord { call, label, task, plan, item, epoch, parent, at, lapsed: claim == Claim::Lapsed, quiet }
    }
}
