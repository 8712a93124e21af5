//! A spawn, from the call to the execution that it becomes.

use std::collections::HashSet;
use std::time::Duration;

use super::Schedule;
use super::tracked::Shown;
use super::workers::{Role, Worker};
use crate::clock::{Moment, Now};
use crate::grant::{Permit, Start};
use crate::host::{Child, Context, Spawn};
use crate::ids::digest;
use crate::plan::{Diff, Epoch, Execution, Fact, Mention, Phase, Status};
use crate::record::{Launch, TaskMark};
use crate::text::{brief, gist};
use crate::{ExecutionId, ItemId, PlanId};

/// A spawn whose return has not been seen by then has failed.
const LONGEST_SPAWN: Duration = Duration::from_secs(5 * 60);
/// Once its turn has ended, it holds its item only this long.
const LATEST_RETURN: Duration = Duration::from_secs(30);
const TASK_START_CHARS: usize = 64;

/// A spawn in flight. It holds its item, so that two in one turn cannot take the same one or swap.
#[derive(Clone, Debug)]
pub(super) struct Reservation {
    pub call: String,
    pub label: String,
    pub task: TaskMark,
    pub target: Target,
    /// The subagent that spawns, when it is not the main agent.
    pub parent: Option<ExecutionId>,
    pub at: Moment,
    pub claim: Claim,
    /// The host was asked not to announce its end.
    pub quiet: bool,
}

/// What a spawn is for, and under which epoch's leave.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub plan: PlanId,
    pub item: Option<ItemId>,
    pub epoch: Epoch,
}

/// What a subagent that has just started is there for.
pub(super) struct Assignment {
    pub label: String,
    pub target: Target,
    pub parent: Option<ExecutionId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Claim {
    Holds,
    /// Its item is free again. A stop still voids it, should it return after all.
    Lapsed,
}

impl Reservation {
    fn new(spawn: &Spawn, target: Target, parent: Option<ExecutionId>, now: Now) -> Self {
        let label = [spawn.label.trim(), &spawn.task].into_iter().find(|words| !words.is_empty()).unwrap_or_default();
        let (call, label, task) = (spawn.call.clone(), brief(label, 200), TaskMark::of(spawn.task.trim()));
        Reservation { call, label, task, target, parent, at: now.steady, claim: Claim::Holds, quiet: false }
    }

    /// `obeyed` says whether the host did as it was asked.
    fn launch(&self, obeyed: bool) -> Launch {
        match (obeyed, self.quiet) {
            (false, _) => Launch::Aloud,
            (true, false) => Launch::Private,
            (true, true) => Launch::Quiet,
        }
    }

    pub fn plan(&self) -> &PlanId {
        &self.target.plan
    }
}

impl From<Reservation> for Assignment {
    fn from(Reservation { label, target, parent, .. }: Reservation) -> Self {
        Assignment { label, target, parent }
    }
}

impl TaskMark {
    fn of(task: &str) -> Self {
        TaskMark { start: task.chars().take(TASK_START_CHARS).collect(), bytes: task.len(), digest: digest(&[task]) }
    }

    fn is_in(&self, prompt: &str) -> bool {
        let places = prompt.match_indices(&self.start).take(16).filter_map(|(at, _)| prompt[at..].get(..self.bytes));
        places.map(|task| digest(&[task])).any(|found| found == self.digest)
    }
}

impl Schedule {
    pub fn reserve(&mut self, cx: Context, permit: &Permit<Start>, item: Option<ItemId>, spawn: &Spawn, quiet: bool) {
        let target = Target { plan: permit.plan().clone(), item, epoch: permit.epoch() };
        self.reservations.edit().push(Reservation { quiet, ..Reservation::new(spawn, target, None, cx.now) });
    }

    /// Returns whether there was such a spawn in flight.
    pub fn cancel_reservation(&mut self, call: &str) -> bool {
        self.take_reservation(call).is_some()
    }

    pub fn has_reservation(&self, call: &str) -> bool {
        self.reservations.iter().any(|reservation| reservation.call == call)
    }

    /// A spawn went ahead while planrail was down. That is a fact, and takes no permit.
    pub fn reserve_in_hindsight(&mut self, cx: Context, target: Target, spawn: &Spawn) {
        self.reservations.edit().push(Reservation::new(spawn, target, None, cx.now));
    }

    pub fn nested_spawn_asked(&mut self, cx: Context, parent: &ExecutionId, spawn: &Spawn) {
        self.take_reservation(&spawn.call);
        let Some(plan) = self.plan_of(parent) else { return };
        // It is stopped with its parent, whatever the epoch. If that has ended, any stop may have come since.
        let epoch = if self.has_worker(parent) { plan.notes.own.stopped_in } else { Epoch::default() };
        let target = Target { plan: plan.id.clone(), item: None, epoch };
        self.reservations.edit().push(Reservation::new(spawn, target, Some(parent.clone()), cx.now));
    }

    pub fn nested_spawn_returned(&mut self, cx: Context, parent: &ExecutionId, spawn: &Spawn, child: Option<&Child>) {
        self.nested_spawn_asked(cx, parent, spawn);
        match child {
            Some(child) => _ = self.spawn_accepted(cx, &spawn.call, child),
            None => _ = self.take_reservation(&spawn.call),
        }
    }

    /// Returns the plan one of whose items has got a worker.
    pub fn spawn_accepted(&mut self, cx: Context, call: &str, child: &Child) -> Option<PlanId> {
        let (id, reservation) = (ExecutionId::from(child.key.as_str()), self.take_reservation(call));
        if self.plan_of(&id).is_some() {
            if let Some(worker) = self.workers.edit().get_mut(&id).filter(|_| !child.private) {
                worker.launch = Launch::Aloud;
            }
            return None;
        }
        let reservation = reservation?;
        let launch = reservation.launch(child.private);
        self.start(cx, reservation.into(), id, launch)
    }

    /// A child can begin before its spawn returns. It is then known by its task.
    pub fn start_early(&mut self, cx: Context, child: &ExecutionId, prompt: &str) -> Option<PlanId> {
        let holding = self.reservations.iter().filter(|reservation| reservation.claim == Claim::Holds);
        let mut fitting = holding.filter(|reservation| reservation.task.is_in(prompt));
        let (Some(only), None) = (fitting.next(), fitting.next()) else { return None };
        let reservation = self.take_reservation(&only.call.clone())?;
        let launch = reservation.launch(cx.host.abilities.rewrites_calls);
        self.start(cx, reservation.into(), child.clone(), launch)
    }

    pub fn has_spawns_in_flight(&self) -> bool {
        !self.reservations.is_empty()
    }

    /// No subagent runs or is about to.
    pub fn is_idle(&self) -> bool {
        self.workers.is_empty() && self.holding().next().is_none()
    }

    /// The plan has a subagent that runs or is about to.
    pub fn is_working_on(&self, plan: &PlanId) -> bool {
        self.workers.values().any(|worker| worker.plan == *plan && worker.evidence().is_some())
            || self.reservations.iter().any(|reservation| reservation.plan() == plan)
    }

    /// Until then, the main agent may still prove to have started a worker.
    pub fn spawns_return_by(&self) -> Option<Moment> {
        let own = self.holding().filter(|reservation| reservation.parent.is_none());
        own.map(|reservation| reservation.at + LATEST_RETURN).max()
    }

    /// The main agent no longer waits for its spawns, so those that are overdue free their items.
    pub fn lapse_overdue_spawns(&mut self, now: Now) {
        let is_overdue = |it: &Reservation| it.parent.is_none() && now.steady >= it.at + LATEST_RETURN;
        if self.holding().any(is_overdue) {
            let overdue = self.reservations.edit_live().iter_mut().filter(|reservation| is_overdue(reservation));
            overdue.for_each(|reservation| reservation.claim = Claim::Lapsed);
        }
    }

    pub(super) fn lapse_spawns(&mut self) {
        self.reservations.edit_live().iter_mut().for_each(|reservation| reservation.claim = Claim::Lapsed);
    }

    pub fn reservation_deadline(&self) -> Option<Moment> {
        self.reservations.iter().map(|reservation| reservation.at + LONGEST_SPAWN).min()
    }

    pub fn forget_lost_spawns(&mut self, now: Now) {
        self.reservations.edit_live().retain(|reservation| now.steady < reservation.at + LONGEST_SPAWN);
    }

    pub(super) fn is_reserved(&self, plan: &PlanId, item: &ItemId) -> bool {
        self.holding().any(|reservation| reservation.plan() == plan && reservation.target.item.as_ref() == Some(item))
    }

    fn holding(&self) -> impl Iterator<Item = &Reservation> {
        self.reservations.iter().filter(|reservation| reservation.claim == Claim::Holds)
    }

    fn take_reservation(&mut self, call: &str) -> Option<Reservation> {
        let place = self.reservations.iter().position(|reservation| reservation.call == call)?;
        Some(self.reservations.edit().remove(place))
    }

    pub(super) fn start(&mut self, cx: Context, job: Assignment, id: ExecutionId, launch: Launch) -> Option<PlanId> {
        let Assignment { label, target, parent } = job;
        let (plan, now) = (self.plans.get_mut(&target.plan)?, cx.now);

        // The plan may have moved on while the spawn was in flight.
        let wanted = target.item.as_ref().and_then(|item| plan.items.get(item));
        let unwanted = target.epoch < plan.notes.own.stopped_in
            || plan.is_stopped()
            || wanted.is_some_and(|item| item.status == Status::Cancelled || plan.needs_approval(&item.id))
            || wanted.is_some_and(|item| plan.rests_on_rejected(item))
            || parent.as_ref().and_then(|parent| plan.execution(parent)).is_some_and(Execution::was_stopped);
        let taken = wanted.filter(|item| {
            let to_do = item.status.is_open() || item.status == Status::Failed;
            to_do && !unwanted && !plan.busy_items().contains(&item.id) && plan.waits_for(item).next().is_none()
        });
        let role = match (&parent, taken) {
            (Some(parent), _) => Role::Nested(parent.clone()),
            (None, Some(item)) => Role::Item { words: words_of(&item.content) },
            (None, None) => Role::Delegate,
        };
        let item = taken.map(|item| item.id.clone());
        let mut execution = Execution { item: item.clone(), parent, ..Execution::start(id.clone(), &label, now.wall) };
        execution.pulse = Execution::QUEUED;
        if let Some(item) = &item {
            execution.attempt = plan.failures(item) + 1;
            plan.allow_attempt(item, cx.settings.max_attempts);
            plan.mark(item, Status::InProgress, now);
            let notes = plan.edit_notes();
            notes.unseen.remove(item);
            notes.queue.retain(|queued| queued != item);
            notes.closed = false;
            if plan.phase == Phase::Stalled {
                plan.enter(Phase::Open, now);
            }
        }
        plan.record(Fact::ExecutionStarted { execution: id.clone(), item: item.clone() }, now);
        plan.add_execution(execution);
        self.workers.edit().insert(id.clone(), Worker::new(target.plan.clone(), role, launch, &self.boot, now));
        if unwanted {
            self.stop_worker(cx, &target.plan, &id);
        }
        item.map(|_| target.plan)
    }

    /// [`words_of`] each item that one of the plan's workers was spawned for, even if it has been dropped since.
    pub(super) fn words_at_work(&self, plan: &PlanId) -> HashSet<String> {
        let at_work = self.workers.values().filter(|worker| worker.plan == *plan && worker.evidence().is_some());
        let words = |worker: &Worker| if let Role::Item { words } = &worker.role { Some(words.clone()) } else { None };
        at_work.filter_map(words).collect()
    }

    /// An item that a careless write dropped, and the next put back, gets its running worker back.
    pub(super) fn rebind_workers(&mut self, cx: Context, plan: &PlanId, diff: &Diff) {
        let Some(plan) = self.plans.get_mut(plan) else { return };
        for (id, worker) in self.workers.iter() {
            let Role::Item { words } = &worker.role else { continue };
            let is_loose = plan.execution(id).is_some_and(|run| run.item.is_none() && run.status.is_live());
            let is_its_item = |item: &&Mention| is_loose && item.status.is_open() && *words == words_of(&item.content);
            if let Some(item) = diff.added.iter().find(is_its_item).filter(|it| !plan.busy_items().contains(&it.id)) {
                plan.edit_item(&item.id, Shown::OnCard).set_status(&item.id, Status::InProgress, cx.now.wall);
                plan.edit_execution(id, Shown::OnCard).into_iter().for_each(|run| run.item = Some(item.id.clone()));
            }
        }
    }
}

/// An id will not do to know an item again: a generated one can go to another item, or come back as a new one.
pub(super) fn words_of(content: &str) -> String {
    brief(&gist(content), 200)
}
