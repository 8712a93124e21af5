//! What others keep with a plan. None of it changes the work, so it takes no permit.

use std::collections::BTreeSet;
use std::mem::take;

use super::Schedule;
use crate::clock::Now;
use crate::plan::{Fact, Reason, WatchRecord};
use crate::{ItemId, PlanId};

/// What the agent has not been told.
#[derive(Default)]
pub(crate) struct News {
    pub lines: Vec<String>,
    /// Items whose status has changed.
    pub unseen: BTreeSet<ItemId>,
}

impl Schedule {
    pub fn tell(&mut self, plan: &PlanId, news: String) {
        if let Some(plan) = self.plans.get_mut(plan) {
            plan.tell(news);
        }
    }

    /// From here on, the agent has been told.
    pub fn take_news(&mut self, plan: &PlanId) -> News {
        let has_news =
            |plan: &&mut super::Tracked| !plan.notes.own.news.is_empty() || !plan.notes.own.unseen.is_empty();
        let notes = self.plans.get_mut(plan).filter(has_news).map(|plan| plan.edit_notes());
        notes.map(|notes| News { lines: take(&mut notes.news), unseen: take(&mut notes.unseen) }).unwrap_or_default()
    }

    pub fn record_nudge(&mut self, plan: &PlanId, reason: Reason, now: Now) {
        if let Some(plan) = self.plans.get_mut(plan) {
            plan.record(Fact::Pushed { reason: reason.describe().to_owned() }, now);
        }
    }

    pub fn keep_watch(&mut self, plan: &PlanId, watch: WatchRecord) {
        if let Some(plan) = self.plans.get_mut(plan).filter(|plan| plan.notes.own.watch != watch) {
            // A card's first button depends on whether the plan has begun.
            let is_shown = plan.notes.own.watch.momentum != watch.momentum;
            if is_shown { &mut plan.edit().notes.own } else { plan.edit_notes() }.watch = watch;
        }
    }
}
