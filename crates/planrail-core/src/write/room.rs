//! The limit on a plan's size. It is counted while a list is built, because a dependency that is written as a position
//! or in a few words is stored as an id, which can be thousands of times as long.

use super::Refusal;
use crate::ItemId;
use crate::limits::{self, PLAN_BYTES};
use crate::plan::{Item, Items};

/// The bytes that a new list may still take.
pub(crate) struct Room(usize);

impl Room {
    /// For a list that replaces `known`. A stored plan that is over the limit can go on, as long as it does not grow.
    pub fn in_place_of(known: &Items) -> Room {
        Room(PLAN_BYTES.max(limits::plan_bytes(known)))
    }

    pub fn take(&mut self, bytes: usize) -> Result<(), Refusal> {
        let refusal = || {
            Refusal(format!(
                "the plan is over the limit of {} MiB, in which each dependency counts as the id that it names. \
                 Use short ids, and point to files for long briefs.",
                PLAN_BYTES >> 20
            ))
        };
        self.0 = self.0.checked_sub(bytes).ok_or_else(refusal)?;
        Ok(())
    }

    /// `item` with `dependencies` in the place of its own, if it fits.
    pub fn admit<'a>(&mut self, mut item: Item, dependencies: impl Iterator<Item = &'a str>) -> Result<Item, Refusal> {
        item.blocked_by.clear();
        self.take(limits::plan_bytes(std::slice::from_ref(&item)))?;
        // So many must repeat one or name an unknown one, which the graph's check will say.
        for id in dependencies.take(limits::ITEMS + 1) {
            self.take(id.len())?;
            item.blocked_by.push(ItemId::from(id));
        }
        Ok(item)
    }
}
