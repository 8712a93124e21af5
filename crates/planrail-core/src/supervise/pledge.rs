//! The ledger's entries, and the one nudge that a request has for an empty promise.

use serde::{Deserialize, Serialize};

use crate::plan::Nudge;
use crate::record::Memory;
use crate::{SessionKey, Timestamp};

/// How far the promise guard has gone for the person's last request.
#[derive(Debug)]
pub(super) enum Pledge {
    Unspent,
    /// The agent has been sent back or woken, or a plan's own nudge will do so.
    Told(LedgerEntry),
    Waking(LedgerEntry, Nudge),
    Spent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LedgerEntry {
    #[serde(flatten)]
    pub promise: Promise,
    #[serde(default)]
    pub judge: Judge,
}

/// Who said what a reply means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Judge {
    /// The agent's own model.
    Model,
    #[default]
    Builtin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Promise {
    pub id: String,
    pub session: SessionKey,
    pub at: Timestamp,
    pub request: String,
    pub reply: String,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The turn did the work, or something was running or scheduled.
    Kept,
    /// The agent has been nudged, and its answer is awaited.
    Pushed,
    PushedThenKept,
    Dropped,
}

impl LedgerEntry {
    pub(super) fn with(&self, outcome: Outcome) -> LedgerEntry {
        LedgerEntry { promise: Promise { outcome, ..self.promise.clone() }, judge: self.judge }
    }
}

impl Judge {
    pub fn as_str(self) -> &'static str {
        match self {
            Judge::Model => "model",
            Judge::Builtin => "builtin",
        }
    }
}

impl Outcome {
    pub fn label(self) -> &'static str {
        match self {
            Outcome::Kept => "kept",
            Outcome::Pushed => "pushed",
            Outcome::PushedThenKept => "pushed, then kept",
            Outcome::Dropped => "dropped",
        }
    }
}

impl Pledge {
    pub fn is_open(&self) -> bool {
        matches!(self, Pledge::Told(_) | Pledge::Waking(..))
    }

    pub fn nudge(&self) -> Option<Nudge> {
        if let Pledge::Waking(_, nudge) = self { Some(*nudge) } else { None }
    }

    pub fn set_nudge(&mut self, nudge: Option<Nudge>) {
        *self = match (std::mem::replace(self, Pledge::Spent), nudge) {
            (Pledge::Told(promise) | Pledge::Waking(promise, _), Some(nudge)) => Pledge::Waking(promise, nudge),
            (Pledge::Told(promise) | Pledge::Waking(promise, _), None) => Pledge::Told(promise),
            (closed, _) => closed,
        };
    }

    /// Returns the entry for the ledger, if a promise was open.
    pub fn settle(&mut self, outcome: Outcome) -> Option<LedgerEntry> {
        let (Pledge::Told(promise) | Pledge::Waking(promise, _)) = self else { return None };
        let settled = promise.with(outcome);
        *self = Pledge::Spent;
        Some(settled)
    }

    pub fn restore(memory: &Memory) -> Self {
        match (memory.promise.clone(), memory.promise_nudge) {
            (Some(promise), Some(nudge)) => Pledge::Waking(promise, nudge),
            (Some(promise), None) => Pledge::Told(promise),
            (None, _) if memory.request.nudged => Pledge::Spent,
            (None, _) => Pledge::Unspent,
        }
    }

    pub fn write(&self, memory: &mut Memory) {
        if let Pledge::Told(promise) | Pledge::Waking(promise, _) = self {
            memory.promise = Some(promise.clone());
        }
        (memory.promise_nudge, memory.request.nudged) = (self.nudge(), !matches!(self, Pledge::Unspent));
    }
}
