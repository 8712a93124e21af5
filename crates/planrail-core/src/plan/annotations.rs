//! What is stored with each item and execution of a steered plan. As in [`super::Notes`], a field is never renamed.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::Epoch;
use crate::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ItemNotes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) approval: Option<Approval>,
    /// A shell command that exits 0 when the item is really done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) check: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) check_edit: Option<CheckEdit>,
    /// What came of its check, while the item is completed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) proof: Option<Proof>,
    /// It is completed, and something that it was built on has been rejected since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) outdated: bool,
    /// Why it was last sent back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rework: Option<Rework>,
}

/// What was done to an item's check after work on the item began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CheckEdit {
    Changed,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Proof {
    Passed,
    /// Whoever did the item could not run the check.
    NoShell,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rework {
    /// The reason is empty if none was given.
    Rejected { reason: String },
    /// What it was built on was rejected.
    Undermined { reason: String },
}

impl Rework {
    pub(crate) fn reason(&self) -> &str {
        let (Rework::Rejected { reason } | Rework::Undermined { reason }) = self;
        reason
    }
}

/// Of an item that may start only when the person says so. Each attempt needs its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Approval {
    Needed,
    /// The person was asked in this epoch. Only words from then on can be their answer.
    Asked(Epoch),
    Given,
    /// The attempt that it was given for has begun.
    Used,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ExecutionNotes {
    /// Its result was rejected, for this reason if it is not empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rejected: Option<String>,
    /// The end of what its check printed when it last failed. It is for the next worker, and for no surface.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) check_output: Option<String>,
    /// It was ended though it may still run, so it may report and do nothing else.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) written_off: bool,
    /// Its item was reworded after that, or lost what it was built on, so that no report of its own completes it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) superseded: bool,
    /// The files and links that it says it made.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) spent: Option<Spent>,
    /// Its latest tool calls, oldest first.
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub(crate) calls: VecDeque<ToolCall>,
    /// The host's requests for approval of its calls that nobody has answered. They count only while it runs.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) held_calls: BTreeSet<String>,
}

/// One of a worker's tool calls. Its arguments and its answer never leave the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    pub tool: String,
    pub at: Timestamp,
    /// When it returned, and whether it succeeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<(Timestamp, bool)>,
    /// The host's id, until it returns.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) call: String,
}

/// What some passes of a model have cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Spent {
    /// Those read from the provider's cache included.
    pub tokens: u64,
    pub cache_reads: u64,
    /// In millionths of a US dollar.
    pub cost: u64,
    /// Passes for which the host gave no tokens.
    pub uncounted: u32,
    /// Passes for which it gave tokens and no price.
    pub unpriced: u32,
}

impl std::ops::Add for Spent {
    type Output = Spent;

    fn add(self, other: Spent) -> Spent {
        Spent {
            tokens: self.tokens.saturating_add(other.tokens),
            cache_reads: self.cache_reads.saturating_add(other.cache_reads),
            cost: self.cost.saturating_add(other.cost),
            uncounted: self.uncounted.saturating_add(other.uncounted),
            unpriced: self.unpriced.saturating_add(other.unpriced),
        }
    }
}
