//! The statuses that a write has no right to change.

use std::collections::HashMap;

use super::terms::NewNotes;
use crate::ItemId;
use crate::plan::Status::{Cancelled, Completed, Failed, InProgress, Pending};
use crate::plan::{Execution, ExecutionStatus, Item, Items, Phase, Plan, Status};

pub(super) struct Corrector {
    pub max_attempts: u32,
    /// The write may be what the person asked for.
    pub for_person: bool,
}

/// The status that an item gets in place of the one that was written.
pub(crate) struct Correction {
    pub item: ItemId,
    pub status: Status,
    pub why: &'static str,
}

impl Corrector {
    /// `written` are the statuses that a write changes. `list` and `notes` are as they will be.
    pub fn corrections(
        &self,
        plan: &Plan,
        (list, notes): (&Items, &NewNotes),
        written: &[(ItemId, Status)],
    ) -> Vec<Correction> {
        let attempts = if written.is_empty() { HashMap::new() } else { plan.attempts() };
        let undone = written.iter().filter_map(|(id, status)| {
            if matches!(status, InProgress | Completed) && notes.needs_approval(plan, id) {
                let was = plan.items.get(id).map(|known| known.status).filter(|was| *was != InProgress);
                let why = "it needs the person's approval";
                return Some(Correction { item: id.clone(), status: was.unwrap_or(Pending), why });
            }
            let known = plan.items.get(id).filter(|known| known.status != *status)?;
            let why = self.objection(plan, known, *status, &attempts)?;
            Some(Correction { item: id.clone(), status: known.status, why })
        });
        let mut corrections: Vec<Correction> = undone.collect();

        let mut statuses: HashMap<&ItemId, Status> = written.iter().map(|(id, status)| (id, *status)).collect();
        statuses.extend(corrections.iter().map(|correction| (&correction.item, correction.status)));
        let status_of = |id: &ItemId| statuses.get(id).copied().or_else(|| Some(list.get(id)?.status));
        let starts = |id: &&ItemId| {
            status_of(id) == Some(InProgress) && plan.items.get(id).is_none_or(|known| known.status != InProgress)
        };
        let early = written.iter().map(|(id, _)| id).filter(starts).filter_map(|id| {
            let why = match plan.phase {
                Phase::Proposed => "the person has not started the plan",
                Phase::Paused => "the person has paused the plan",
                Phase::Waiting { .. } => "the plan waits for the person",
                _ if list.get(id)?.blocked_by.iter().all(|other| status_of(other) == Some(Completed)) => return None,
                _ => "an item in its blockedBy is not completed",
            };
            Some(Correction { item: id.clone(), status: Pending, why })
        });
        let early: Vec<Correction> = early.collect();
        corrections.extend(early);
        corrections
    }

    fn objection(
        &self,
        plan: &Plan,
        known: &Item,
        written: Status,
        attempts: &HashMap<&ItemId, Vec<&Execution>>,
    ) -> Option<&'static str> {
        let last_run = attempts.get(&known.id).and_then(|runs| runs.last()).map(|execution| execution.status);
        let unseen = plan.notes.own.unseen.contains(&known.id);
        match (known.status, written) {
            (InProgress, Pending) if last_run.is_some_and(ExecutionStatus::is_live) => Some("its worker is running"),
            (Completed, _) if unseen => Some("it was finished while you were writing"),
            (Completed, Pending | InProgress | Cancelled) if last_run == Some(ExecutionStatus::Completed) => {
                Some("a worker finished it. If the result is wrong, mark it failed, and then retry it")
            }
            (Failed, Pending | InProgress | Completed) if unseen => Some("it failed while you were writing"),
            (Failed, Pending | InProgress)
                if !self.for_person && plan.attempts_left(&known.id, self.max_attempts) == 0 =>
            {
                Some("its attempts are spent. Skip it, plan another way, or tell the person")
            }
            (Cancelled, _) if unseen => Some("it was cancelled while you were writing"),
            (Cancelled, Pending | InProgress | Failed) if !self.for_person => Some("only the person can bring it back"),
            (Pending, Failed) if unseen => Some("it is to be tried again"),
            _ => None,
        }
    }
}
