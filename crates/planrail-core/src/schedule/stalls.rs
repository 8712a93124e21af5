//! Workers that have gone silent.

use super::Schedule;
use super::tracked::Shown;
use super::workers::Worker;
use crate::clock::Moment;
use crate::host::Context;
use crate::plan::{Activity, Remark};
use crate::text::{name, quote};
use crate::{ExecutionId, PlanId};

impl Schedule {
    pub fn stall_deadline(&self, cx: Context) -> Option<Moment> {
        self.stall_times(cx).map(|(_, at)| at).min()
    }

    /// When each worker that ought to be active will have been silent for too long.
    fn stall_times(&self, cx: Context) -> impl Iterator<Item = (&ExecutionId, Moment)> {
        let after = cx.settings.stall_after();
        self.workers.iter().filter_map(move |(id, worker)| {
            let plan = self.plan(&worker.plan)?;
            let run = plan.execution(id).filter(|run| run.remark.is_none())?;
            let excused = !worker.evidence()?.calls_in_flight.is_empty()
                || plan.has_held_call(id)
                || worker.boot != *self.boot
                || matches!(run.pulse.activity, Activity::Queued | Activity::Waiting)
                || self.workers.values().any(|other| other.parent() == Some(id));
            (!excused).then_some((id, worker.last_seen + after?))
        })
    }

    /// Marks the workers that are overdue, and returns the plans for which that is news.
    pub fn notice_stalls(&mut self, cx: Context) -> Vec<PlanId> {
        let due = self.stall_times(cx).filter(|(_, at)| *at <= cx.now.steady);
        let due: Vec<ExecutionId> = due.map(|(id, _)| id.clone()).collect();
        due.iter().filter_map(|id| self.mark_stalled(cx, id)).collect()
    }

    fn mark_stalled(&mut self, cx: Context, id: &ExecutionId) -> Option<PlanId> {
        let worker: &mut Worker = self.workers.edit().get_mut(id)?;
        let plan = self.plans.get_mut(&worker.plan)?;
        plan.edit_execution(id, Shown::OnCard)?.remark = Some(Remark::Stalled);
        if std::mem::replace(&mut worker.evidence_mut()?.stall_told, true) {
            return None;
        }
        let root = plan.root_of(id)?;
        let subject = root.item.as_ref().map_or(quote(&root.label, 80), |item| name(item));
        plan.tell(format!(
            "The worker for {subject} has been silent for {} minutes. Leave it, or mark its item failed, which stops it, \
             and then pending.",
            cx.settings.stall_minutes
        ));
        Some(plan.id.clone())
    }
}
