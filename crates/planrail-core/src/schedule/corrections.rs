//! The statuses that a write has no right to change.

use std::collections::{HashMap, HashSet};

use super::checks::Unproven;
use super::spawns::words_of;
use super::terms::NewNotes;
use crate::ItemId;
use crate::plan::Status::{Cancelled, Completed, Failed, InProgress, Pending};
use crate::plan::{Approval, Execution, ExecutionStatus, Item, Items, Phase, Plan, Status};
use crate::record::Witness;

pub(super) struct Corrector {
    pub max_attempts: u32,
    /// The write may be what the person asked for.
    pub for_person: bool,
    /// Of the checks that its author has run.
    pub witness: Witness,
    /// The words of the items that have a worker.
    pub running: HashSet<String>,
}

/// The status that an item gets in place of the one that was written.
pub(crate) struct Correction {
    pub item: ItemId,
    pub status: Status,
    pub why: Objection,
}

pub(crate) enum Objection {
    Plain(&'static str),
    Unproven { check: String, why: Unproven },
}

impl Corrector {
    /// `written` are the statuses that a write changes. `list` and `notes` are as they will be, and `notes` gains the
    /// proof of each check that has passed.
    pub fn corrections(
        &self,
        plan: &Plan,
        (list, notes): (&Items, &mut NewNotes),
        written: &[(ItemId, Status)],
    ) -> Vec<Correction> {
        let attempts = if written.is_empty() { HashMap::new() } else { plan.attempts() };
        let mut corrections: Vec<Correction> = written
            .iter()
            .filter_map(|(id, status)| self.correction(plan, (list, notes), (id, *status), &attempts))
            .collect();

        let mut statuses: HashMap<&ItemId, Status> = written.iter().map(|(id, status)| (id, *status)).collect();
        statuses.extend(corrections.iter().map(|correction| (&correction.item, correction.status)));
        let status_of = |id: &ItemId| statuses.get(id).copied().or_else(|| Some(list.get(id)?.status));
        let is_outdated = |id: &ItemId| notes.get(plan, id).is_some_and(|notes| notes.outdated);
        let is_sound = |id: &ItemId| status_of(id) == Some(Completed) && !is_outdated(id);
        let starts = |id: &&ItemId| {
            status_of(id) == Some(InProgress) && plan.items.get(id).is_none_or(|known| known.status != InProgress)
        };
        let early = written.iter().map(|(id, _)| id).filter(starts).filter_map(|id| {
            let why = match plan.phase {
                Phase::Proposed => "the person has not started the plan",
                Phase::Paused => "the person has paused the plan",
                Phase::Waiting { .. } => "the plan waits for the person",
                _ if list.get(id)?.blocked_by.iter().all(is_sound) => return None,
                _ => "an item in its blockedBy is not completed, or is out of date",
            };
            Some(Correction { item: id.clone(), status: Pending, why: Objection::Plain(why) })
        });
        let early: Vec<Correction> = early.collect();
        corrections.extend(early);
        corrections
    }

    fn correction(
        &self,
        plan: &Plan,
        (list, notes): (&Items, &mut NewNotes),
        (id, written): (&ItemId, Status),
        attempts: &HashMap<&ItemId, Vec<&Execution>>,
    ) -> Option<Correction> {
        let known = plan.items.get(id);
        let was = known.map_or(Pending, |known| known.status);
        let stays = |status, why| Some(Correction { item: id.clone(), status, why });
        if was == written && known.is_some() {
            return None;
        }
        if matches!(written, InProgress | Completed) && notes.needs_approval(plan, id) {
            return stays(if was == InProgress { Pending } else { was }, Objection::Plain(UNAPPROVED));
        }
        let last_run = attempts.get(id).and_then(|runs| runs.last()).map(|execution| execution.status);
        let is_rejected = notes.rejected.contains_key(id);
        if let Some(why) = known.and_then(|known| self.objection(plan, known, (written, is_rejected), last_run)) {
            return stays(was, Objection::Plain(why));
        }
        let is_used = notes.get(plan, id).is_some_and(|notes| notes.approval == Some(Approval::Used));
        if written == InProgress && is_used && !self.running.contains(&words_of(&list.get(id)?.content)) {
            return stays(Pending, Objection::Plain(UNAPPROVED));
        }
        // A rejection costs an attempt, or work that never pleases could be sent back for ever.
        let is_spent =
            || last_run == Some(ExecutionStatus::Completed) && plan.attempts_left(id, self.max_attempts) <= 1;
        if is_rejected && written.is_open() && !self.for_person && !plan.is_outdated(id) && is_spent() {
            return stays(Failed, Objection::Plain(SPENT));
        }
        let unproven = notes.get(plan, id).filter(|notes| written == Completed && notes.proof.is_none());
        let check = unproven?.check.clone()?;
        match self.witness.proof(&check) {
            Ok(proof) => notes.prove(plan, id, proof),
            Err(why) => return stays(was, Objection::Unproven { check, why }),
        }
        None
    }

    fn objection(
        &self,
        plan: &Plan,
        known: &Item,
        (written, is_rejected): (Status, bool),
        last_run: Option<ExecutionStatus>,
    ) -> Option<&'static str> {
        let unseen = plan.notes.own.unseen.contains(&known.id);
        match (known.status, written) {
            (InProgress | Completed, Pending) if last_run.is_some_and(ExecutionStatus::is_live) && !is_rejected => {
                Some("its worker is running")
            }
            (Completed, _) if unseen => Some("it was finished while you were writing"),
            (Completed, Pending | InProgress | Cancelled)
                if last_run == Some(ExecutionStatus::Completed) && !is_rejected =>
            {
                Some("a worker finished it. If the result is wrong, set its redo to the reason")
            }
            (Failed, Pending | InProgress | Completed) if unseen => Some("it failed while you were writing"),
            (Failed, Pending | InProgress)
                if !self.for_person && plan.attempts_left(&known.id, self.max_attempts) == 0 =>
            {
                Some(SPENT)
            }
            (Cancelled, _) if unseen => Some("it was cancelled while you were writing"),
            (Cancelled, Pending | InProgress | Failed) if !self.for_person => Some("only the person can bring it back"),
            (Pending, Failed | Completed) if unseen => Some("it is to be tried again"),
            (_, Completed) if plan.rests_on_rejected(known) => {
                Some("what it is built on was rejected, or is out of date")
            }
            _ => None,
        }
    }
}

const UNAPPROVED: &str = "it needs the person's approval";
const SPENT: &str = "its attempts are spent. Skip it, plan another way, or tell the person";
