//! The statuses that a write has no right to change.

use std::collections::HashMap;

use super::Settings;
use crate::plan::Status::{Cancelled, Completed, Failed, InProgress, Pending};
use crate::plan::{Execution, ExecutionStatus, Item, Items, Phase, Plan, Status};
use crate::text::name;
use crate::{ItemId, Timestamp};

pub(super) struct Author<'a> {
    pub settings: &'a Settings,
    /// The write comes in a turn that the person started, so it may be what they asked for.
    pub for_person: bool,
}

impl Author<'_> {
    /// Puts back what must stay, and says why, a line for each item.
    pub fn correct(&self, plan: &Plan, items: &mut Items, now: Timestamp) -> Vec<String> {
        let attempts = plan.attempts();
        let mut lines = Vec::new();
        let mut keep = |items: &mut Items, kept: Vec<(ItemId, Status, &str)>| {
            for (id, status, why) in kept {
                items.set_status(&id, status, now);
                lines.push(format!("{} stays {}: {why}.", name(&id), status.as_str()));
            }
        };
        let undone = items.iter().filter_map(|item| {
            let known = plan.items.get(&item.id).filter(|known| known.status != item.status)?;
            Some((item.id.clone(), known.status, self.objection(plan, known, item.status, &attempts)?))
        });
        let undone = undone.collect();
        keep(items, undone);

        let starts = |item: &&Item| {
            item.status == InProgress && plan.items.get(&item.id).is_none_or(|known| known.status != InProgress)
        };
        let early = items.iter().filter(starts).filter_map(|item| {
            let why = match plan.phase {
                Phase::Proposed => "the person has not started the plan",
                Phase::Paused => "the person has paused the plan",
                _ => items.waits_for(item).next().map(|_| "an item in its blockedBy is not completed")?,
            };
            Some((item.id.clone(), Pending, why))
        });
        let early = early.collect();
        keep(items, early);
        lines
    }

    fn objection(
        &self,
        plan: &Plan,
        known: &Item,
        written: Status,
        attempts: &HashMap<&ItemId, Vec<&Execution>>,
    ) -> Option<&'static str> {
        let last_run = attempts.get(&known.id).and_then(|runs| runs.last()).map(|execution| execution.status);
        let unseen = plan.notes.unseen.contains(&known.id);
        match (known.status, written) {
            (InProgress, Pending) if last_run.is_some_and(ExecutionStatus::is_live) => Some("its worker is running"),
            (Completed, _) if unseen => Some("it was finished while you were writing"),
            (Completed, Pending | InProgress | Cancelled) if last_run == Some(ExecutionStatus::Completed) => {
                Some("a worker finished it. If the result is wrong, mark it failed, and then retry it")
            }
            (Failed, Pending | InProgress | Completed) if unseen => Some("it failed while you were writing"),
            (Failed, Pending | InProgress) if !self.for_person && plan.attempts_left(&known.id, self.settings) == 0 => {
                Some("its attempts are spent. Skip it, plan another way, or tell the person")
            }
            (Cancelled, _) if unseen => Some("it was cancelled while you were writing"),
            (Cancelled, Pending | InProgress | Failed) if !self.for_person => Some("only the person can bring it back"),
            (Pending, Failed) if unseen => Some("it is to be tried again"),
            _ => None,
        }
    }
}
