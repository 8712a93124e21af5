//! Which parts of a plan have changed since it was stored, so that a change writes what changed.

use std::collections::BTreeSet;

use crate::ItemId;

/// The plan's own fields, such as its title and phase, are always stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Touched {
    /// Items that were added, changed or dropped, or whose notes were.
    pub items: BTreeSet<ItemId>,
    /// Items were added, dropped or moved.
    pub order: bool,
    /// The places, in [`super::Plan::executions`], of those that were added or changed, or whose notes were.
    pub executions: BTreeSet<usize>,
}
