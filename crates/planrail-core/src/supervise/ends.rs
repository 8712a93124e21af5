//! Whether and when a worker's start, end or silence calls for a turn.

use std::time::Duration;

use super::Supervisor;
use crate::host::RunRecord;
use crate::plan::{Phase, Plan, Reason, Remark};
use crate::schedule::{Ended, Ending, Hold};
use crate::text::brief;
use crate::{ExecutionId, PlanId, SessionKey};

/// So that a provider's bad minute does not use up every attempt.
const RECOVERY: Duration = Duration::from_secs(30);

impl Supervisor<'_> {
    /// One of the plan's items has got a worker.
    pub fn worker_started(&mut self, plan: &PlanId) {
        if let Some(watch) = self.watch(plan) {
            watch.moved_on();
            watch.get_going();
            watch.drop_reminder();
        }
    }

    /// A worker has reported after it was given up.
    pub fn heard_late(&mut self, plan: &PlanId) {
        self.nudge(plan, Reason::WorkerEnded, self.cx.now.steady);
    }

    pub fn read_runs(&mut self, parent: &SessionKey, records: &[RunRecord]) {
        for (id, record) in self.schedule.match_records(self.cx, parent, records) {
            if let Some(ended) = self.schedule.read_record(self.cx, &id, record) {
                self.worker_ended(&ended);
            }
        }
    }

    pub fn worker_pass_ended(&mut self, id: &ExecutionId, failed: bool) {
        self.schedule.pass_ended(self.cx, id, failed);
        let ended = (!failed).then(|| self.schedule.end_on_report(self.cx, id)).flatten();
        ended.iter().for_each(|ended| self.worker_ended(ended));
    }

    pub fn start_failed(&mut self, id: &ExecutionId) {
        self.schedule.start_failed(self.cx, id).iter().for_each(|ended| self.worker_ended(ended));
    }

    pub fn notice_stalls(&mut self) {
        for plan in self.schedule.notice_stalls(self.cx) {
            self.nudge(&plan, Reason::WorkerStalled, self.cx.now.steady);
        }
    }

    fn worker_ended(&mut self, ended: &Ended) {
        let id = &ended.plan;
        self.state.agent.edit().subagent_ended(ended.launch);
        self.retry_by_itself(ended);
        let Some(plan) = self.schedule.plan(id) else { return };
        let (completed, is_open) = (plan.completed(), plan.phase == Phase::Open);
        let question = ended.item.as_ref().and_then(|item| plan.unanswered(item, self.cx.settings.max_attempts));
        let question = question.filter(|_| is_open).map(|words| brief(words, 300));
        let turns = self.state.agent.turns();
        if let Some(watch) = self.watch(id) {
            // The end brings a nudge of its own, which an older complaint would stand in the way of.
            if watch.count_progress(completed) {
                watch.drop_reminder();
            }
            watch.moved_in(turns);
        }
        match (ended.ending, question) {
            (Ending::LongAgo, _) if is_open => self.hand_over(id, Hold::Interrupted),
            (Ending::Killed, _) if self.worker_killed(ended) => {}
            // Once may be chance. Twice in a row, somebody may mean it.
            (Ending::Swept, _) if self.was_swept_before(ended) => self.ask_after_kill(id),
            (_, Some(question)) => {
                self.hold(id, Hold::Waiting { question });
                self.alert(id);
            }
            (_, None) => self.nudge_for_end(ended),
        }
    }

    fn retry_by_itself(&mut self, ended: &Ended) {
        let has_failed = matches!(ended.ending, Ending::Failed | Ending::Stillborn);
        let dispatches = self.schedule.plan(&ended.plan).is_some_and(|plan| self.state.dispatches(self.cx, plan));
        if let Some((permit, item)) =
            self.own_permit(&ended.plan).zip(ended.item.as_ref()).filter(|_| has_failed && dispatches)
        {
            self.schedule.requeue(self.cx, &permit, item);
        }
    }

    fn was_swept_before(&self, ended: &Ended) -> bool {
        let before = self
            .schedule
            .plan(&ended.plan)
            .zip(ended.item.as_ref())
            .and_then(|(plan, item)| plan.runs_of(item).nth_back(1));
        before.is_some_and(|run| run.was_stopped() && run.remark == Some(Remark::Interrupted))
    }

    /// How long the host may take to tell the agent of the last end.
    pub(super) fn announcement_wait(&self, plan: &Plan) -> Duration {
        if self.state.agent.expects_announcement() && !self.needs_no_turn(plan) {
            self.cx.host.timing.announce
        } else {
            Duration::ZERO
        }
    }

    fn nudge_for_end(&mut self, ended: &Ended) {
        let Some(plan) = self.schedule.plan(&ended.plan) else { return };
        let (now, timing, room) = (self.cx.now, &self.cx.host.timing, self.schedule.room(self.cx));
        // After a yield, the host announces nothing until the last subagent has ended.
        let unannounced = plan.has_workers() && self.state.turn.as_ref().is_some_and(|turn| turn.deeds().yielded);
        let due = match ended.ending {
            Ending::Completed if unannounced && plan.startable().is_empty() && room > 1 => return,
            Ending::Lost => now + timing.resume,
            Ending::Stillborn if self.will_start_something(plan) => now + RECOVERY,
            _ if unannounced => now.steady,
            _ => now + self.announcement_wait(plan),
        };
        let wants_slot = |plan: &Plan| !plan.is_unbegun() && !plan.startable().is_empty();
        // The slot that it leaves may be what another plan waits for.
        for plan in self.plan_ids(|plan| plan.id == ended.plan || (room == 1 && wants_slot(plan))) {
            self.nudge(&plan, Reason::WorkerEnded, due);
        }
    }
}
