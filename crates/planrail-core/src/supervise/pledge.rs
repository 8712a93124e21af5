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
    Told(Promise),
    Waking(Promise, Nudge),
    Spent,
}

/// An entry of the ledger.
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
    pub fn settle(&mut self, outcome: Outcome) -> Option<Promise> {
        let (Pledge::Told(promise) | Pledge::Waking(promise, _)) = self else { return None };
        let settled = Promise { outcome, ..promise.clone() };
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
