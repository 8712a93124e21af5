//! The host's run records, which alone decide when a subagent has ended, and how.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use super::alerts::IDLE;
use super::lifecycle::STRIKES;
use super::pushes::{ANNOUNCE_GRACE, Reason};
use super::report::{self, Report, Verdict};
use super::turn::Stage;
use super::workers::Worker;
use super::{Effect, Origin, RunRecord, RunState, Session};
use crate::plan::{ExecutionStatus, Fact, Phase, Remark, Status};
use crate::text::{brief, quote};
use crate::{ExecutionId, SessionKey, Timestamp};

const FIRST_POLL: Duration = Duration::from_millis(400);
const SLOWEST_POLL: Duration = Duration::from_secs(30);
/// A worker with no record, and no sign of life for this long, is lost.
const UNRECORDED: Duration = Duration::from_secs(10 * 60);
/// A host that has just started takes a while to resume its own turns.
const RESTART_GRACE: Duration = Duration::from_secs(30);

/// When to read the records next: soon after a sign of an end, and ever less often without one.
#[derive(Debug, Default)]
pub(super) struct Poll {
    due: Timestamp,
    interval: Duration,
}

struct End {
    status: ExecutionStatus,
    remark: Option<Remark>,
    result: Option<String>,
}

impl Poll {
    pub fn hurry(&mut self, now: Timestamp) {
        *self = Poll { due: self.due.min(now + FIRST_POLL), interval: FIRST_POLL };
    }
}

impl Session {
    pub(super) fn poll_deadline(&self) -> Option<Timestamp> {
        (!self.memory.workers.is_empty()).then_some(self.poll.due)
    }

    pub(super) fn poll_runs(&mut self) {
        if self.poll_deadline().is_some_and(|due| due <= self.now) {
            let interval = (self.poll.interval * 2).clamp(FIRST_POLL, SLOWEST_POLL);
            self.poll = Poll { due: self.now + interval, interval };
            let parents: BTreeSet<_> = self.memory.workers.values().map(|worker| self.parent_of(worker)).collect();
            self.effects.extend(parents.into_iter().map(|parent| Effect::ListRuns { parent }));
        }
    }

    pub(super) fn parent_of(&self, worker: &Worker) -> SessionKey {
        worker.parent.as_deref().map_or_else(|| self.key.clone(), Into::into)
    }

    /// A turn does not outlive its host, and the agent may have lost what it knew.
    pub(super) fn host_started(&mut self, boot: String) {
        if self.memory.boot == boot {
            // Their returns may have gone with the last sidecar.
            self.memory.turn.iter_mut().for_each(|turn| turn.calls_in_flight.clear());
            return;
        }
        // A turn that had ended may have asked a question, or given the result.
        if self.turn().is_none() {
            self.judge_turn();
        }
        let due = self.now + RESTART_GRACE;
        let memory = self.jot();
        (memory.boot, memory.epoch, memory.woke) = (boot, memory.epoch + 1, None);
        let cut_short = memory.turn.take().filter(|turn| turn.stage == Stage::Running);
        memory.promise_push.iter_mut().for_each(|push| push.due = due);
        if memory.promise_push.is_none() {
            self.drop_promise();
        }
        for index in 0..self.plans.len() {
            let held = &mut self.plans[index];
            if !held.may_be_pushed() {
                continue;
            }
            let cut_short = cut_short.as_ref().filter(|turn| turn.plans.contains(&held.id));
            // It may be the woken turn that brings the host down.
            let struck = cut_short.is_some_and(|turn| turn.origin == Origin::Wake) && !held.has_workers();
            held.note().strikes += u32::from(struck);
            // A dead end that the person has been told of stays theirs.
            if !held.has_workers() && (cut_short.is_some() || !held.notes.alerted) {
                held.push(Reason::Restart, due);
            }
            held.note().push.iter_mut().for_each(|push| push.due = due);
            if struck && held.notes.strikes >= STRIKES {
                self.give_up(index);
            }
        }
    }

    pub(super) fn read_runs(&mut self, parent: &SessionKey, records: &[RunRecord]) {
        // A child that went on after a yield has several records. A live one counts, or else the last.
        let mut current: HashMap<&str, &RunRecord> = HashMap::new();
        for record in records {
            let known = current.entry(&record.child).or_insert(record);
            if !known.state.is_live() {
                *known = record;
            }
        }
        let children = self.memory.workers.iter().filter(|(_, worker)| self.parent_of(worker) == *parent);
        for id in children.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            let Some(worker) = self.memory.workers.get(&id) else { continue };
            let record = current.get(id.as_str());
            let Some(state) = self.true_state(worker, record.map(|record| record.state)) else { continue };
            if worker.stop_tries > 0 {
                self.confirm_stop(&id, state.is_live());
            } else if let Some(end) = End::of(worker, state, record.and_then(|record| record.detail.as_deref())) {
                self.end_worker(&id, end, state);
            }
        }
    }

    /// `None` while a worker that has no record may yet get one.
    fn true_state(&self, worker: &Worker, recorded: Option<RunState>) -> Option<RunState> {
        let (outlived_host, silence) = (worker.boot != self.memory.boot, self.now.since(worker.last_seen));
        let lost = match recorded {
            Some(RunState::Succeeded) => false,
            // Whatever the record says, nothing has run since the host started.
            Some(RunState::Queued | RunState::Running) => outlived_host && silence > IDLE,
            Some(_) => outlived_host,
            None => outlived_host || (silence > UNRECORDED && worker.calls_in_flight.is_empty()),
        };
        if lost { Some(RunState::Lost) } else { recorded }
    }

    fn end_worker(&mut self, id: &ExecutionId, end: End, state: RunState) {
        let Some(worker) = self.remember().workers.remove(id) else { return };
        let Some(index) = self.position(&worker.plan) else { return };
        let (held, now) = (&mut self.plans[index], self.now);
        let idle = now.since(worker.last_seen.max(held.updated_at)) > IDLE && worker.boot != self.memory.boot;
        let Some(run) = held.edit().execution_mut(id) else { return };
        // The clock of a worker that ended unseen stops where it was last seen.
        run.ended_at = Some(if state == RunState::Lost || idle { worker.last_seen } else { now });
        (run.status, run.remark, run.result) = (end.status, end.remark, end.result);
        let run = run.clone();
        held.record(Fact::ExecutionEnded { execution: id.clone(), status: run.status }, now);
        if run.parent.is_some() {
            return;
        }
        self.memory.announces_aloud = !worker.private;

        match run.item.as_ref().filter(|item| held.items.get(item).is_some_and(|item| item.status.is_open())) {
            Some(item) => {
                let status = match (run.status, run.remark) {
                    (ExecutionStatus::Completed, _) => Status::Completed,
                    (_, Some(Remark::NeedsInput)) => Status::Pending,
                    (_, Some(Remark::Interrupted)) if held.attempts_left(item, &self.settings) > 0 => Status::Pending,
                    _ => Status::Failed,
                };
                held.mark(item, status, now);
                if let Some(record) = held.edit().items.record_mut(item).filter(|_| !status.is_open()) {
                    record.ended_at = run.ended_at;
                }
            }
            None => {
                held.edit().updated_at = now;
                let result = quote(run.result.as_deref().unwrap_or_default(), 600);
                held.tell(format!("Subagent {} {}. It said: {result}", quote(&run.label, 80), run.status.as_str()));
            }
        }
        if idle && held.phase == Phase::Open {
            return self.interrupt(index);
        }
        if state == RunState::Killed && run.status == ExecutionStatus::Failed && self.worker_killed(index, id) {
            return;
        }
        let held = &mut self.plans[index];
        let question = run.item.as_ref().and_then(|item| held.unanswered(item, &self.settings));
        if let Some(question) = question.filter(|_| held.phase == Phase::Open).map(|words| brief(words, 300)) {
            held.enter(Phase::Waiting { question }, now);
            return self.alert(index);
        }
        // After a yield, the host announces nothing until the last subagent has ended.
        let unannounced = held.has_workers() && self.memory.turn.as_ref().is_some_and(|turn| turn.yielded);
        if unannounced && run.status == ExecutionStatus::Completed && held.startable().is_empty() && self.room() > 1 {
            return;
        }
        let due = match state {
            RunState::Lost => now + RESTART_GRACE,
            _ if unannounced => now,
            _ => now + ANNOUNCE_GRACE,
        };
        // The slot that it leaves may be what another plan waits for.
        let was_full = self.room() == 1;
        for (other, held) in self.plans.iter_mut().enumerate() {
            if other == index || (was_full && !held.startable().is_empty()) {
                held.push(Reason::WorkerEnded, due);
            }
        }
    }
}

impl End {
    /// `None` while it runs. A worker's report stands, whatever then became of its process.
    fn of(worker: &Worker, state: RunState, detail: Option<&str>) -> Option<End> {
        use ExecutionStatus::{Cancelled, Completed, Failed};
        let end = |status, remark, result| Some(End { status, remark, result });
        let detail = detail.and_then(report::keep);
        let failed = |cause: &str| end(Failed, None, Some(detail.clone().unwrap_or_else(|| cause.to_owned())));
        match (state, &worker.report) {
            (RunState::Queued | RunState::Running, _) => None,
            (_, Some(Report { verdict, result })) => {
                let result = result.clone().or(worker.last_words.clone());
                match verdict {
                    Verdict::Done => end(Completed, None, result),
                    Verdict::Failed => end(Failed, None, result),
                    Verdict::NeedsInput => end(Cancelled, Some(Remark::NeedsInput), result),
                }
            }
            (RunState::Succeeded, None) => match worker.last_words.clone().or(detail.clone()) {
                Some(words) if report::is_usage_limit(&words) => end(Failed, None, Some(words)),
                words => end(Completed, Some(Remark::Assumed), words),
            },
            (RunState::Failed, None) => failed("The run ended with an error."),
            (RunState::TimedOut, None) => failed("The run timed out."),
            (RunState::Killed, None) => failed("The run was killed."),
            (RunState::Lost, None) => end(Failed, Some(Remark::Interrupted), None),
        }
    }
}
