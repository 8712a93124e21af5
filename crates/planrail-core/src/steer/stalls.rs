//! Workers that have gone silent.

use super::Session;
use super::pushes::Reason;
use crate::plan::{Activity, Remark};
use crate::text::{name, quote};
use crate::{ExecutionId, Timestamp};

impl Session {
    pub(super) fn stall_deadline(&self) -> Option<Timestamp> {
        self.stall_times().map(|(_, _, at)| at).min()
    }

    /// When each worker that ought to be active will have been silent for too long.
    fn stall_times(&self) -> impl Iterator<Item = (usize, &ExecutionId, Timestamp)> {
        let workers = &self.memory.workers;
        workers.iter().filter_map(|(id, worker)| {
            let index = self.position(&worker.plan)?;
            let run = self.plans[index].execution(id).filter(|run| run.status.is_live() && run.remark.is_none())?;
            let excused = !worker.calls_in_flight.is_empty()
                || worker.boot != self.memory.boot
                || matches!(run.pulse.activity, Activity::Queued | Activity::Waiting)
                || workers.values().any(|other| other.parent.as_ref() == Some(id));
            (!excused).then_some((index, id, worker.last_seen + self.settings.stall_after()?))
        })
    }

    pub(super) fn notice_stalls(&mut self) {
        let due = self.stall_times().filter(|(_, _, at)| *at <= self.now);
        for (index, id) in due.map(|(index, id, _)| (index, id.clone())).collect::<Vec<_>>() {
            let root = self.root_of(index, &id);
            let subject = root.map(|root| root.item.as_ref().map_or(quote(&root.label, 80), |item| name(item)));
            let told = self
                .remember()
                .workers
                .get_mut(&id)
                .is_none_or(|worker| std::mem::replace(&mut worker.stall_told, true));
            let held = &mut self.plans[index];
            held.edit().execution_mut(&id).into_iter().for_each(|run| run.remark = Some(Remark::Stalled));
            if !told {
                held.tell(format!(
                    "The worker for {} has been silent for {} minutes. Leave it, or mark its item failed, which stops \
                     it, and spawn again.",
                    subject.unwrap_or_default(),
                    self.settings.stall_minutes
                ));
                held.push(Reason::WorkerStalled, self.now);
            }
        }
    }
}
