//! Workers that outlive what their host says of them.

use std::collections::HashSet;

use super::report::Unrecorded;
use super::tracked::Shown;
use super::{Schedule, Tracked};
use crate::host::{Context, RunState};
use crate::plan::{Execution, ExecutionStatus, Fact, Plan, Status};
use crate::record::{Doubt, Report, Verdict};
use crate::text::{name, quote};
use crate::{ExecutionId, ItemId, PlanId};

impl Schedule {
    pub fn doubt_start(&mut self, cx: Context, id: &ExecutionId) {
        self.hurry_poll(cx.now);
        let is_unseen =
            self.plan_of(id).and_then(|plan| plan.execution(id)).is_some_and(|run| run.pulse == Execution::QUEUED);
        if let Some(evidence) = self.workers.edit().get_mut(id).and_then(|worker| worker.evidence_mut()) {
            evidence.doubt = is_unseen.then_some(Doubt::MayNotRun);
        }
    }

    /// Whether a worker whose record says `state` is still to be waited for.
    pub(super) fn may_yet_report(&mut self, cx: Context, id: &ExecutionId, state: RunState) -> bool {
        let Some(worker) = self.workers.get(id).filter(|_| state == RunState::TimedOut) else { return false };
        let Some(evidence) = worker.evidence().filter(|evidence| evidence.report.is_none()) else { return false };
        if let Some(Doubt::TimedOutAt(at)) = evidence.doubt {
            return cx.now.since(at.max(worker.last_seen)) < cx.host.timing.late_report;
        }
        let evidence = self.workers.edit().get_mut(id).and_then(|worker| worker.evidence_mut());
        evidence.into_iter().for_each(|evidence| evidence.doubt = Some(Doubt::TimedOutAt(cx.now.steady)));
        true
    }

    /// From a worker that was written off. Returns its plan, whose agent has to hear of it.
    pub(super) fn take_late_report(
        &mut self,
        cx: Context,
        id: &ExecutionId,
        report: Report,
    ) -> Result<PlanId, Unrecorded> {
        let plan = self.plan_of(id).filter(|plan| plan.is_written_off(id) && !plan.is_stopped());
        let plan = plan.map(|plan| plan.id.clone()).ok_or(Unrecorded::Ended)?;
        let item = self.plan(&plan).and_then(|plan| plan.execution(id)?.item.clone()).ok_or(Unrecorded::Ended)?;
        let is_free = !self.is_reserved(&plan, &item);
        let tracked: &mut Tracked = self.plans.get_mut(&plan).ok_or(Unrecorded::Ended)?;
        let is_current = |run: &Execution| run.id == *id && tracked.notes_of(run).is_some_and(|it| !it.superseded);
        let is_last = tracked.runs_of(&item).next_back().is_some_and(is_current);
        let is_undecided = tracked.items.get(&item).is_some_and(|item| {
            matches!(item.status, Status::Failed | Status::Pending) && tracked.waits_for(item).next().is_none()
        });
        // No check was witnessed after its end.
        let stands =
            report.verdict == Verdict::Done && is_free && is_last && is_undecided && tracked.check(&item).is_none();
        let said = quote(report.result.as_deref().unwrap_or_default(), 600);
        let verdict = if report.verdict == Verdict::Done { "done" } else { "not done" };
        tracked.tell(format!(
            "The worker for {} reported after it was given up: {verdict}, {said}. Do not have that done twice.",
            name(&item)
        ));
        if let Some(notes) = tracked.edit_execution_notes(id, Shown::OnCard) {
            notes.files = report.files;
        }
        if let Some(run) = tracked.edit_execution(id, Shown::OnCard).filter(|_| stands) {
            (run.status, run.result) = (ExecutionStatus::Completed, report.result);
            tracked.record(Fact::ExecutionEnded { execution: id.clone(), status: ExecutionStatus::Completed }, cx.now);
            tracked.mark(&item, Status::Completed, cx.now);
        }
        tracked.edit_notes().closed = false;
        Ok(plan)
    }
}

impl Tracked {
    /// What a worker that was written off may yet report is no longer what these items ask for.
    pub(super) fn supersede(&mut self, items: &HashSet<&ItemId>) {
        let of_items = self.executions.iter().filter(|run| run.item.as_ref().is_some_and(|it| items.contains(it)));
        let written_off = of_items.filter(|run| self.notes_of(run).is_some_and(|it| it.written_off && !it.superseded));
        for id in written_off.map(|run| run.id.clone()).collect::<Vec<_>>() {
            self.edit_execution_notes(&id, Shown::OnCard).into_iter().for_each(|notes| notes.superseded = true);
        }
    }
}

impl Plan {
    /// Its attempt is over though it may still run, and another may have taken its place.
    pub(crate) fn is_written_off(&self, id: &ExecutionId) -> bool {
        self.root_of(id).and_then(|run| self.notes_of(run)).is_some_and(|notes| notes.written_off)
    }
}
