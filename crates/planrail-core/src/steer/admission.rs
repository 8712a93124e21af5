//! Whether a spawn may go ahead, and for which plan and item.

use super::held::Held;
use super::{Origin, Session, Spawn};
use crate::ItemId;
use crate::plan::{Phase, Status};
use crate::text::{list, name, quote};

const PLAN_FIRST: &str = "There is no open plan. Call plan_write first, with an item for each \
piece of work, so that the person can follow it. Then spawn with the item's id as the label.";

impl Session {
    pub(super) fn offers_work(&self, index: usize) -> bool {
        let held = &self.plans[index];
        held.is_active() && matches!(held.phase, Phase::Open | Phase::Waiting { .. } | Phase::Stalled)
    }

    /// The plan and the item that a spawn is for. `None` is a spawn that is no business of any plan.
    pub(super) fn place(&self, spawn: &Spawn) -> Result<Option<(usize, Option<ItemId>)>, String> {
        let scheduled = self.origin().is_scheduled();
        let taken = |index: usize| self.turn().is_some_and(|turn| turn.plans.contains(&self.plans[index].id));
        let unplanned = scheduled && !(0..self.plans.len()).any(|index| taken(index) && self.plans[index].is_active());
        // A job that runs every day may well repeat the words of yesterday's plan.
        let is_history = |index: usize| unplanned && self.plans[index].is_closed();
        if let Some((index, item)) = self.named_item(spawn).filter(|(index, _)| !is_history(*index)) {
            return match self.obstacle(index, &item) {
                Some(why) => Err(format!("No subagent was started. {why}")),
                None => Ok(Some((index, Some(item)))),
            };
        }
        if unplanned {
            return Ok(None);
        }
        let open = (0..self.plans.len()).filter(|index| self.offers_work(*index)).max_by_key(|index| taken(*index));
        let Some(index) = open else {
            let held_up = self.plans.iter().rev().filter(|held| !held.is_closed()).find_map(held_up);
            return Err(format!("No subagent was started. {}", held_up.as_deref().unwrap_or(PLAN_FIRST)));
        };
        if !self.settings.coordinator_mode {
            return Ok(Some((index, None)));
        }
        let nothing_ready = || {
            format!(
                "No subagent was started: no item of plan {} is ready. End your turn to wait for the running ones, or \
                 add an item with plan_write and spawn with its id as the label.",
                quote(&self.plans[index].title, 200)
            )
        };
        self.next_item().map(|(index, item)| Some((index, Some(item)))).ok_or_else(nothing_ready)
    }

    /// Why an item may not start now.
    fn obstacle(&self, index: usize, id: &ItemId) -> Option<String> {
        let held = &self.plans[index];
        let for_person = self.origin() == Origin::Person;
        let waits_for_person = matches!(held.phase, Phase::Interrupted | Phase::Dormant);
        if let Some(why) = held_up(held).filter(|_| !(waits_for_person && for_person)) {
            return Some(why);
        }
        let (item, named) = (held.items.get(id)?, name(id));
        let waits_for: Vec<_> = held
            .items
            .waits_for(item)
            .map(|other| format!("{} ({})", name(&other.id), other.status.as_str()))
            .collect();
        let waits_for_answer =
            matches!(held.phase, Phase::Waiting { .. }) && held.unanswered(id, &self.settings).is_some();
        Some(match item.status {
            _ if held.busy_items().contains(id) || self.is_reserved(&held.id, id) => {
                format!("Item {named} already has a worker. End your turn: you will be told when it ends.")
            }
            Status::Completed | Status::Cancelled if held.is_closed() => return Some(PLAN_FIRST.to_owned()),
            Status::Completed | Status::Cancelled => format!("Item {named} is {}.", item.status.as_str()),
            _ if !waits_for.is_empty() => format!("Item {named} is blocked by {}.", list(waits_for.into_iter(), 8)),
            Status::Failed if !for_person && (held.is_closed() || held.attempts_left(id, &self.settings) == 0) => {
                format!("Item {named} has no attempt left. Skip it, plan another way, or tell the person.")
            }
            _ if !for_person && waits_for_answer => format!("Item {named} waits for the person's answer."),
            Status::Pending | Status::InProgress | Status::Failed => return None,
        })
    }
}

/// Why nothing may start for a plan.
pub(super) fn held_up(held: &Held) -> Option<String> {
    let why = match held.phase {
        Phase::Proposed => "waits for the person to press Start",
        Phase::Paused => "is paused until the person resumes it",
        Phase::Interrupted | Phase::Dormant => {
            "was interrupted, and waits for the person. When they ask for it, spawn with an item's id as the label"
        }
        Phase::Stopped { .. } | Phase::Cleared => {
            "was stopped. Only if the person asks for it, reopen its items with plan_write"
        }
        Phase::Open | Phase::Waiting { .. } | Phase::Stalled => return None,
    };
    Some(format!("Plan {} {why}.", quote(&held.title, 200)))
}
