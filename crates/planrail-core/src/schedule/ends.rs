//! The host's run records, which alone decide when a subagent has ended, and how.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use super::Schedule;
use super::holds::IDLE;
use super::tracked::Shown;
use super::verdicts::{End, Run};
use super::workers::{Attempt, Worker};
use crate::clock::{Moment, Now};
use crate::host::{Context, Effect, RunRecord, RunState};
use crate::plan::{ExecutionStatus, Fact, Phase, Remark, Status};
use crate::record::{Doubt, Launch};
use crate::text::{name, quote};
use crate::{ExecutionId, ItemId, PlanId, SessionKey};

const FIRST_POLL: Duration = Duration::from_millis(400);
const SLOWEST_POLL: Duration = Duration::from_secs(30);
/// A worker with no record, and no sign of life for this long, is lost.
const UNRECORDED: Duration = Duration::from_secs(10 * 60);

/// When to read the records next: soon after a sign of an end, and ever less often without one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Poll {
    pub due: Moment,
    pub interval: Duration,
}

/// The end of a subagent that the main agent spawned.
pub(crate) struct Ended {
    pub plan: PlanId,
    pub execution: ExecutionId,
    pub item: Option<ItemId>,
    pub ending: Ending,
    pub launch: Launch,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    Completed,
    Failed,
    /// It failed before it had done anything, as when the provider is overloaded.
    Stillborn,
    /// It stopped to ask, its item was changed under it, or it could not be started.
    Unfinished,
    /// A stop that was meant for another chat killed it.
    Swept,
    /// Somebody killed it before it had reported.
    Killed,
    /// It went with its host.
    Lost,
    /// It ended while the host was down, and a day has passed.
    LongAgo,
}

impl Schedule {
    pub fn is_another_boot(&self, boot: &str) -> bool {
        *self.boot != boot
    }

    /// An end may have been missed, and no spawn outlives its host.
    pub fn host_started(&mut self, boot: String, now: Now) {
        self.doubt_passes();
        if !self.workers.is_empty() {
            *self.poll.edit_live() = Poll { due: now.steady, interval: Duration::ZERO };
        }
        if self.is_another_boot(&boot) {
            *self.boot.edit_live() = boot;
            self.lapse_spawns();
        }
    }

    pub fn poll_deadline(&self) -> Option<Moment> {
        (!self.workers.is_empty()).then_some(self.poll.due)
    }

    pub fn hurry_poll(&mut self, now: Now) {
        *self.poll.edit_live() = Poll { due: self.poll.due.min(now + FIRST_POLL), interval: FIRST_POLL };
    }

    pub fn poll_runs(&mut self, cx: Context) {
        let interval = (self.poll.interval * 2).clamp(FIRST_POLL, SLOWEST_POLL);
        *self.poll.edit_live() = Poll { due: cx.now + interval, interval };
        let parents: BTreeSet<_> = self.workers.values().map(|worker| parent_session(cx, worker)).collect();
        self.effects.extend(parents.into_iter().map(|parent| Effect::ListRuns { parent }));
    }

    /// Each subagent that `parent` spawned and that has not been seen to end, with the record that counts for it.
    pub fn match_records<'a>(
        &self,
        cx: Context,
        parent: &SessionKey,
        records: &'a [RunRecord],
    ) -> Vec<(ExecutionId, Option<&'a RunRecord>)> {
        // A child that went on after a yield has several records. A live one counts, or else the last.
        let mut current: HashMap<&str, &RunRecord> = HashMap::new();
        for record in records.iter().filter(|record| self.workers.contains_key(record.child.as_str())) {
            let known = current.entry(&record.child).or_insert(record);
            if !known.state.is_live() {
                *known = record;
            }
        }
        let children = self.workers.iter().filter(|(_, worker)| parent_session(cx, worker) == *parent);
        children.map(|(id, _)| (id.clone(), current.get(id.as_str()).copied())).collect()
    }

    pub fn read_record(&mut self, cx: Context, id: &ExecutionId, record: Option<&RunRecord>) -> Option<Ended> {
        let worker = self.workers.get(id)?;
        let state = self.true_state(cx, worker, record.map(|record| record.state))?;
        if let Attempt::Stopping { .. } = worker.attempt {
            self.confirm_stop(cx, id, state.is_live());
            return None;
        }
        if state.is_live() || self.may_yet_report(cx, id, state) {
            return None;
        }
        let (plan, detail) = (self.plan_of(id)?, record.and_then(|record| record.detail.as_deref()));
        let (execution, evidence) = (plan.execution(id)?, self.workers.get(id)?.evidence()?);
        let is_misplaced = self.launch_of(id) == Some(Launch::Own) && cx.host.abilities.misplaces_workers;
        let was_broken_off = cx.host.abilities.agent_leads && plan.phase == Phase::Interrupted;
        let end = match state {
            RunState::Killed if is_misplaced && evidence.report.is_none() => End::interrupted_at_no_cost(),
            RunState::Lost if was_broken_off && evidence.report.is_none() => End::interrupted_at_no_cost(),
            _ => Run { execution, evidence, check: self.check_of(id), state, detail, language: plan.language() }.end(),
        };
        self.end_worker(cx, id, end, state)
    }

    /// Its record would add nothing, and what depends on it need not wait for that.
    pub fn end_on_report(&mut self, cx: Context, id: &ExecutionId) -> Option<Ended> {
        let record = RunRecord { child: id.as_str().into(), state: RunState::Succeeded, detail: None };
        self.has_said_all(id).then(|| self.read_record(cx, id, Some(&record)))?
    }

    /// `None` while a worker that has no record may yet get one.
    fn true_state(&self, cx: Context, worker: &Worker, recorded: Option<RunState>) -> Option<RunState> {
        let (outlived_host, silence) = (worker.boot != *self.boot, cx.now.since(worker.last_seen));
        let is_in_call = worker.evidence().is_some_and(|evidence| !evidence.calls_in_flight.is_empty());
        let may_not_run = worker.evidence().is_some_and(|evidence| evidence.doubt == Some(Doubt::MayNotRun));
        let lost = match recorded {
            None if may_not_run && silence >= cx.host.timing.first_sign => return Some(RunState::Failed),
            Some(RunState::Succeeded) => false,
            // Whatever the record says, nothing has run since the host started.
            Some(RunState::Queued | RunState::Running) => outlived_host && silence > IDLE,
            Some(_) => outlived_host,
            None => outlived_host || (silence > UNRECORDED && !is_in_call),
        };
        if lost { Some(RunState::Lost) } else { recorded }
    }

    pub(super) fn end_worker(&mut self, cx: Context, id: &ExecutionId, end: End, state: RunState) -> Option<Ended> {
        let output = self.check_of(id).and_then(|check| self.witness_of(Some(id))?.output(check)).map(str::to_owned);
        let worker = self.workers.edit().remove(id)?;
        let (plan, now) = (self.plans.get_mut(&worker.plan)?, cx.now);
        let long_ago = now.since(worker.last_seen.max(plan.active_at(now))) > IDLE && worker.boot != *self.boot;
        let run = plan.edit_execution(id, Shown::OnCard)?;
        // The clock of a worker that ended unseen stops where it was last seen.
        run.ended_at = Some(if state == RunState::Lost || long_ago { now.wall_at(worker.last_seen) } else { now.wall });
        (run.status, run.remark, run.result) = (end.status, end.remark, end.result);
        let run = run.clone();
        plan.record(Fact::ExecutionEnded { execution: id.clone(), status: run.status }, now);
        let (evidence, notes) = (worker.evidence()?, plan.edit_execution_notes(id, Shown::OnCard)?);
        notes.files = evidence.report.iter().flat_map(|report| report.files.clone()).collect();
        (notes.check_output, notes.written_off) = (output, evidence.doubt.is_some() && evidence.report.is_none());
        if run.parent.is_some() {
            return None;
        }
        match run.item.as_ref().filter(|item| plan.items.get(item).is_some_and(|item| item.status.is_open())) {
            Some(item) => {
                let may_retry = || plan.attempts_left(item, cx.settings.max_attempts) > 0;
                let status = match (run.status, run.remark) {
                    (ExecutionStatus::Completed, _) => Status::Completed,
                    (ExecutionStatus::Cancelled, _) => Status::Pending,
                    (_, Some(Remark::Interrupted)) if may_retry() => Status::Pending,
                    _ => Status::Failed,
                };
                plan.mark(item, status, now);
                if status == Status::Completed && cx.host.abilities.agent_leads {
                    plan.edit_notes().unseen.remove(item);
                }
                if end.proof.is_some() {
                    plan.edit_item_notes(item).proof = end.proof;
                }
                if (run.status, run.remark) == (ExecutionStatus::Cancelled, None) {
                    plan.tell(format!(
                        "{} ended before its worker heard of your change, so it is to run again.",
                        name(item)
                    ));
                }
                if let Some(record) = plan.edit_record(item, Shown::OnCard).filter(|_| !status.is_open()) {
                    record.ended_at = run.ended_at;
                }
            }
            None if cx.host.abilities.agent_leads => plan.stamp(now),
            None => {
                plan.stamp(now);
                let result = quote(run.result.as_deref().unwrap_or_default(), 600);
                plan.tell(format!("Subagent {} {}. It said: {result}", quote(&run.label, 80), run.status.as_str()));
            }
        }
        let ending = match (state, run.status) {
            _ if long_ago => Ending::LongAgo,
            (RunState::Lost, _) => Ending::Lost,
            (RunState::Killed, ExecutionStatus::Failed) => Ending::Killed,
            (RunState::Killed, ExecutionStatus::Cancelled) if run.remark == Some(Remark::Interrupted) => Ending::Swept,
            (_, ExecutionStatus::Completed) => Ending::Completed,
            (_, ExecutionStatus::Failed) if run.pulse.steps == 0 && evidence.report.is_none() => Ending::Stillborn,
            (_, ExecutionStatus::Failed) => Ending::Failed,
            _ => Ending::Unfinished,
        };
        Some(Ended { plan: worker.plan, execution: run.id, item: run.item, ending, launch: worker.launch })
    }
}

pub(super) fn parent_session(cx: Context, worker: &Worker) -> SessionKey {
    worker.parent().map_or_else(|| cx.key.clone(), |parent| parent.as_str().into())
}
