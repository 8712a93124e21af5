//! Which items may start.

use super::Schedule;
use crate::ItemId;
use crate::grant::{Permit, Start};
use crate::host::Context;
use crate::plan::{Done, Item, Plan, Status};

/// Why an item may not start now.
pub(crate) enum Obstacle<'a> {
    HasWorker,
    Ended(Status),
    BlockedBy(Vec<&'a Item>),
    NoAttemptLeft,
    NeedsApproval,
}

impl Schedule {
    pub fn obstacle(&self, cx: Context, permit: &Permit<Start>, id: &ItemId) -> Option<Obstacle<'_>> {
        let plan = self.plan(permit.plan())?;
        let item = plan.items.get(id)?;
        let waits_for: Vec<&Item> = plan.waits_for(item).collect();
        let is_spent = || plan.is_closed() || plan.attempts_left(id, cx.settings.max_attempts) == 0;
        Some(match item.status {
            _ if plan.busy_items().contains(id) || self.is_reserved(&plan.id, id) => Obstacle::HasWorker,
            Status::Completed | Status::Cancelled => Obstacle::Ended(item.status),
            _ if !waits_for.is_empty() => Obstacle::BlockedBy(waits_for),
            _ if plan.needs_approval(id) => Obstacle::NeedsApproval,
            Status::Failed if !permit.is_for_person() && is_spent() => Obstacle::NoAttemptLeft,
            Status::Pending | Status::InProgress | Status::Failed => return None,
        })
    }

    /// The dependencies of an item whose end is only assumed, and that the agent has not been told of. Now it has.
    pub fn take_unheard_ends(&mut self, permit: &Permit<Start>, item: &ItemId) -> Vec<ItemId> {
        let Some(plan) = self.plans.permitted(permit) else { return Vec::new() };
        let assumed: Vec<ItemId> = plan.unheard_ends(item).map(|item| item.id.clone()).collect();
        assumed.iter().for_each(|item| _ = plan.edit_notes().unseen.remove(item));
        assumed
    }

    /// Items that may start, and that no spawn in flight has taken.
    pub fn free_items<'a>(&self, plan: &'a Plan) -> Vec<&'a Item> {
        let mut items = if plan.is_active() { plan.startable() } else { Vec::new() };
        items.retain(|item| !self.is_reserved(&plan.id, &item.id));
        items
    }

    /// How many more subagents the host would accept.
    pub fn room(&self, cx: Context) -> usize {
        let own = self.workers.values().filter(|worker| worker.parent().is_none() && worker.evidence().is_some());
        cx.settings.slots.saturating_sub(own.count())
    }
}

impl Plan {
    pub(super) fn unheard_ends(&self, item: &ItemId) -> impl Iterator<Item = &Item> {
        let dependencies = self.items.get(item).into_iter().flat_map(|item| &item.blocked_by);
        let unseen = dependencies.filter(|id| self.notes.own.unseen.contains(*id)).filter_map(|id| self.items.get(id));
        unseen.filter(|it| self.done(it, self.runs_of(&it.id).next_back()) == Some(Done::Assumed))
    }
}
