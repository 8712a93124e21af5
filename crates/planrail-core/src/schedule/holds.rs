//! Holding a plan, letting it go on, and what a person's commands do to its items.

use std::time::Duration;

use super::tracked::Shown;
use super::{Schedule, Tracked};
use crate::ItemId;
use crate::clock::{Moment, Now};
use crate::grant::{Permit, Release, Restrain, Steer};
use crate::host::Context;
use crate::plan::{Approval, Epoch, Fact, Phase, Route, Status};

pub(super) const IDLE: Duration = Duration::from_secs(24 * 60 * 60);

/// A phase in which nothing starts, and that is no stop.
pub(crate) enum Hold {
    Proposed,
    Paused,
    Waiting {
        question: String,
    },
    /// planrail cannot tell whether the person wants it to go on. `question` is empty unless the agent may have asked one.
    InDoubt {
        question: String,
    },
    Stalled,
    Interrupted,
}

impl Schedule {
    /// The hold begins `epoch`.
    pub fn hold(&mut self, cx: Context, permit: &Permit<Restrain>, hold: Hold, epoch: Epoch) {
        let Some(plan) = self.plans.permitted(permit) else { return };
        let in_doubt = matches!(hold, Hold::InDoubt { .. });
        let phase = match hold {
            Hold::Proposed => Phase::Proposed,
            Hold::Paused => Phase::Paused,
            Hold::Waiting { question } | Hold::InDoubt { question } => Phase::Waiting { question },
            Hold::Stalled => Phase::Stalled,
            Hold::Interrupted => Phase::Interrupted,
        };
        plan.enter(phase, cx.now);
        let notes = &mut plan.edit().notes.own;
        (notes.held_in, notes.in_doubt) = (epoch, in_doubt);
        // Models mark the first item as they write the list, whether or not they go on to start it.
        if plan.is_unbegun() {
            let claimed = plan.items.iter().filter(|item| item.status == Status::InProgress);
            let claimed: Vec<ItemId> = claimed.map(|item| item.id.clone()).collect();
            claimed.iter().for_each(|item| plan.mark(item, Status::Pending, cx.now));
        }
    }

    /// The agent owes nothing more.
    pub fn close(&mut self, permit: &Permit<Restrain>) {
        self.plans.permitted(permit).into_iter().for_each(|plan| plan.edit_notes().closed = true);
    }

    pub fn release(&mut self, cx: Context, permit: &Permit<Release>) {
        if let Some(plan) = self.plans.permitted(permit) {
            plan.enter(Phase::Open, cx.now);
            plan.edit_notes().closed = false;
        }
    }

    /// An imported plan gets its card in the chat where it is first taken up.
    pub fn give_route(&mut self, cx: Context, permit: &Permit<Release>, route: Option<Route>) {
        if let Some(plan) = self.plans.permitted(permit).map(Tracked::edit) {
            (plan.route, plan.display) = (route, cx.settings.display());
        }
    }

    /// The buttons from before it are stale.
    pub fn count_command(&mut self, cx: Context, permit: &Permit<Release>) {
        if let Some(plan) = self.plans.permitted(permit) {
            plan.edit().commands += 1;
            plan.stamp(cx.now);
        }
    }

    pub fn repost(&mut self, permit: &Permit<Steer>) {
        self.plans.permitted(permit).into_iter().for_each(Tracked::repost);
    }

    pub fn retry(&mut self, cx: Context, permit: &Permit<Steer>, item: &ItemId) {
        let Some(plan) = self.plans.permitted(permit) else { return };
        plan.allow_attempt(item, cx.settings.max_attempts);
        plan.mark(item, Status::Pending, cx.now);
        // They have approved it before, and now ask for it themselves.
        if plan.needs_approval(item) && plan.runs_of(item).next().is_some() {
            plan.edit_item_notes(item).approval = Some(Approval::Given);
        }
        plan.edit_notes().closed = false;
        self.stop_workers(cx, permit.plan(), |other| other == Some(item));
    }

    /// Returns the items that waited for it, and now must do without.
    pub fn skip(&mut self, cx: Context, permit: &Permit<Steer>, item: &ItemId) -> Vec<ItemId> {
        let Some(plan) = self.plans.permitted(permit) else { return Vec::new() };
        let freed = plan.items.iter().filter(|other| other.blocked_by.contains(item));
        let freed: Vec<ItemId> = freed.map(|other| other.id.clone()).collect();
        freed.iter().for_each(|other| _ = plan.edit_item(other, Shown::OnCard));
        plan.edit_item(item, Shown::OnCard).skip(item, cx.now.wall);
        plan.stamp(cx.now);
        plan.record(Fact::Marked { item: item.clone(), status: Status::Cancelled }, cx.now);
        let notes = plan.edit_notes();
        notes.unseen.insert(item.clone());
        notes.closed = false;
        self.stop_workers(cx, permit.plan(), |other| other == Some(item));
        freed
    }
}

impl Tracked {
    /// When an open plan on which nothing works will have been left alone for too long.
    pub fn idle_deadline(&self, now: Now) -> Option<Moment> {
        let own_work = || self.items.iter().any(|item| item.record.own_work.is_some());
        let idle = self.phase == Phase::Open && !self.is_closed() && !self.has_workers() && !own_work();
        (idle && !self.hangs_on_approval()).then(|| self.active_at(now) + IDLE)
    }
}
