//! A spawn, from the call to the execution that it becomes.

use std::time::Duration;

use super::workers::Worker;
use super::{Child, Reply, Session, Spawn};
use crate::plan::{Activity, Diff, Execution, Fact, Mention, Phase, Status};
use crate::text::{brief, gist};
use crate::{ExecutionId, ItemId, PlanId, Timestamp};

/// A spawn whose return has not been seen by then has failed.
const LONGEST_SPAWN: Duration = Duration::from_secs(5 * 60);
/// Likewise, once its turn has ended.
const LATEST_RETURN: Duration = Duration::from_secs(30);

/// A spawn in flight. It holds its item, so that two in one turn cannot take the same one or swap.
#[derive(Clone, Debug)]
pub(super) struct Reservation {
    spawn: Spawn,
    plan: PlanId,
    item: Option<ItemId>,
    /// The subagent that spawns, when it is not the main agent.
    parent: Option<ExecutionId>,
    at: Timestamp,
    /// Its plan was stopped in the meantime.
    called_off: bool,
}

impl Session {
    pub(super) fn own_spawn_asked(&mut self, run: String, spawn: Spawn) -> Reply {
        self.call_began(run, spawn.call.clone());
        self.release(&spawn.call);
        match self.place(&spawn) {
            Ok(None) => Reply::None,
            Ok(Some((index, item))) => {
                self.touch(index);
                self.reserve(spawn, index, item, None);
                if self.plans[index].notes.unattended { Reply::None } else { Reply::SpawnPrivately }
            }
            Err(reason) => {
                self.call_ended(&spawn.call);
                Reply::Refusal(reason)
            }
        }
    }

    pub(super) fn own_spawn_returned(&mut self, spawn: Spawn, child: Option<Child>) {
        if let Some(turn) = self.call_ended(&spawn.call) {
            turn.worked |= child.is_some();
        }
        let reservation = self.release(&spawn.call);
        let Some(child) = child else {
            if reservation.is_some() && self.memory.workers.is_empty() && self.reservations.is_empty() {
                self.remember().refused_spawns += 1;
            }
            return;
        };
        self.remember().refused_spawns = 0;
        // With no reservation, the spawn went ahead while planrail was down.
        let reservation = reservation.or_else(|| {
            let open = || Some((self.plans.iter().rposition(|held| held.is_active())?, None));
            let named = || self.named_item(&spawn).map(|(index, item)| (index, Some(item)));
            let (index, item) = self.place(&spawn).unwrap_or_else(|_| named().or_else(open))?;
            Some(self.reservation(spawn, index, item, None))
        });
        // The host announces the end of a subagent that no plan has as it always does.
        self.memory.announces_aloud |= reservation.is_none() && !child.private;
        self.start(reservation, &child);
    }

    pub(super) fn nested_spawn_returned(&mut self, parent: &ExecutionId, spawn: Spawn, child: Option<Child>) {
        self.release(&spawn.call);
        if let Some((index, child)) = self.plan_of(parent).zip(child) {
            self.start(Some(self.reservation(spawn, index, None, Some(parent.clone()))), &child);
        }
    }

    /// A child can begin before its spawn returns. It is then known by its task.
    pub(super) fn start_early(&mut self, child: &ExecutionId, prompt: &str) {
        let mut fitting = self.reservations.iter().filter(|held| prompt.contains(held.spawn.task.trim()));
        if let (Some(only), None) = (fitting.next(), fitting.next()) {
            let reservation = self.release(&only.spawn.call.clone());
            self.start(reservation, &Child { key: child.as_str().into(), private: true });
        }
    }

    pub(super) fn reserve(&mut self, spawn: Spawn, index: usize, item: Option<ItemId>, parent: Option<ExecutionId>) {
        self.reservations.push(self.reservation(spawn, index, item, parent));
    }

    fn reservation(
        &self,
        spawn: Spawn,
        index: usize,
        item: Option<ItemId>,
        parent: Option<ExecutionId>,
    ) -> Reservation {
        let held = &self.plans[index];
        let called_off = self.memory.halted && held.is_closed();
        Reservation { spawn, plan: held.id.clone(), item, parent, at: self.now, called_off }
    }

    pub(super) fn call_off_spawns(&mut self, index: usize) {
        let plan = &self.plans[index].id;
        self.reservations.iter_mut().for_each(|reservation| reservation.called_off |= reservation.plan == *plan);
    }

    fn release(&mut self, call: &str) -> Option<Reservation> {
        self.reservations.retain(|reservation| self.now.since(reservation.at) < LONGEST_SPAWN);
        let place = self.reservations.iter().position(|reservation| reservation.spawn.call == call)?;
        Some(self.reservations.remove(place))
    }

    /// Until then, a turn that has ended may still prove to have started a worker.
    pub(super) fn spawns_return_by(&self) -> Option<Timestamp> {
        let own = self.reservations.iter().filter(|reservation| reservation.parent.is_none());
        own.map(|reservation| reservation.at + LATEST_RETURN).max()
    }

    pub(super) fn forget_lost_spawns(&mut self) {
        let now = self.now;
        self.reservations.retain(|reservation| reservation.parent.is_some() || now < reservation.at + LATEST_RETURN);
    }

    pub(super) fn is_reserved(&self, plan: &PlanId, item: &ItemId) -> bool {
        self.reservations.iter().any(|reservation| reservation.plan == *plan && reservation.item.as_ref() == Some(item))
    }

    /// How many more subagents the host would accept.
    pub(super) fn room(&self) -> usize {
        let own = self.memory.workers.values().filter(|worker| worker.parent.is_none() && worker.stop_tries == 0);
        self.settings.slots.saturating_sub(own.count())
    }

    fn start(&mut self, reservation: Option<Reservation>, child: &Child) {
        let id = ExecutionId::from(child.key.as_str());
        if self.plan_of(&id).is_some() {
            self.remember().workers.entry(id).and_modify(|worker| worker.private = child.private);
            return;
        }
        let Some(Reservation { spawn, plan, item, parent, called_off, .. }) = reservation else { return };
        let Some(index) = self.position(&plan) else { return };
        let (held, now) = (&mut self.plans[index], self.now);

        // The plan may have moved on while the spawn was in flight.
        let wanted = item.as_ref().and_then(|item| held.items.get(item));
        let unwanted = called_off
            || held.is_called_off()
            || wanted.is_some_and(|item| item.status == Status::Cancelled)
            || parent.as_ref().and_then(|parent| held.execution(parent)).is_some_and(super::stop::was_stopped);
        let startable = wanted.filter(|item| {
            let to_do = item.status.is_open() || item.status == Status::Failed;
            to_do && !held.busy_items().contains(&item.id) && held.items.waits_for(item).next().is_none()
        });
        let label = [spawn.label.trim(), &spawn.task].into_iter().find(|words| !words.is_empty()).unwrap_or_default();
        let mut execution = Execution::start(id.clone(), label, now);
        execution.pulse.activity = Activity::Queued;
        execution.parent = parent.clone();
        execution.item = startable.filter(|_| !unwanted).map(|item| item.id.clone());
        if let Some(item) = &execution.item {
            execution.attempt = held.failures(item) + 1;
            held.allow_attempt(item, &self.settings);
            held.mark(item, Status::InProgress, now);
            held.clear_strikes();
            let notes = held.note();
            notes.unseen.remove(item);
            notes.queue.retain(|queued| queued != item);
            notes.closed = false;
            held.drop_nudge();
            if held.phase == Phase::Stalled {
                held.enter(Phase::Open, now);
            }
        }
        held.record(Fact::ExecutionStarted { execution: id.clone(), item: execution.item.clone() }, now);
        let words = execution.item.as_ref().and_then(|item| held.items.get(item)).map(|item| words_of(&item.content));
        let worker = Worker::new(plan, words, parent, child.private, &self.memory.boot, now);
        held.edit().executions.push(execution);
        self.remember().workers.insert(id.clone(), worker);
        if unwanted {
            self.stop_worker(index, &id);
        }
    }

    /// An item that a careless write dropped, and the next put back, gets its running worker back.
    pub(super) fn rebind_workers(&mut self, index: usize, diff: &Diff) {
        let held = &mut self.plans[index];
        for (id, worker) in &self.memory.workers {
            let is_its_item = |item: &&Mention| worker.item_words.as_ref() == Some(&words_of(&item.content));
            let back = diff.added.iter().filter(|item| item.status.is_open()).find(is_its_item);
            let is_loose = held.execution(id).is_some_and(|run| run.item.is_none() && run.status.is_live());
            if let Some(item) = back.filter(|item| is_loose && !held.busy_items().contains(&item.id)) {
                let plan = held.edit();
                plan.items.set_status(&item.id, Status::InProgress, self.now);
                plan.execution_mut(id).into_iter().for_each(|run| run.item = Some(item.id.clone()));
            }
        }
    }
}

/// An id will not do to know an item again: a generated one can go to another item, or come back as a new one.
fn words_of(content: &str) -> String {
    brief(&gist(content), 200)
}
