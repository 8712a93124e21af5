//! Items that start only when the person says so.

use super::{Approval, Item, Plan};
use crate::ItemId;

impl Plan {
    pub(crate) fn approval(&self, item: &ItemId) -> Option<Approval> {
        self.notes.items.get(item)?.approval
    }

    pub(crate) fn needs_approval(&self, item: &ItemId) -> bool {
        matches!(self.approval(item), Some(Approval::Needed | Approval::Asked(_)))
    }

    pub(crate) fn has_approvals(&self) -> bool {
        self.notes.items.values().any(|notes| notes.approval.is_some())
    }

    /// The items that would start now, if the person approved.
    pub fn awaiting_approval(&self) -> Vec<&Item> {
        if !self.has_approvals() || !self.is_active() {
            return Vec::new();
        }
        self.next_in_line().filter(|item| self.needs_approval(&item.id)).collect()
    }

    /// Nothing runs, and nothing but an approval can change that.
    pub(crate) fn hangs_on_approval(&self) -> bool {
        !self.awaiting_approval().is_empty() && !self.has_workers() && self.startable().is_empty()
    }
}
