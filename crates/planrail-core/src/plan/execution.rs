//! One run of a subagent.

use serde::{Deserialize, Serialize};

use super::Pulse;
use crate::{ExecutionId, ItemId, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    pub id: ExecutionId,
    /// `None` at the top level means Unassigned. A nested execution belongs to its parent instead.
    pub item: Option<ItemId>,
    pub parent: Option<ExecutionId>,
    /// Counts from 1 for each item.
    pub attempt: u32,
    pub label: String,
    pub status: ExecutionStatus,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub pulse: Pulse,
    pub tokens: Option<u64>,
    /// What came back, or why it failed, cut to [`crate::limits::RESULT_CHARS`].
    pub result: Option<String>,
    pub remark: Option<Remark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExecutionStatus {
    Running,
    Paused,
    Completed,
    Failed,
    Cancelled,
}

/// What the status alone would hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remark {
    /// Running, but silent for too long.
    Stalled,
    /// It ended cleanly without a report, so its success is assumed.
    Assumed,
    /// It was lost with its host.
    Interrupted,
    /// It cannot go on without an answer. The result is the question.
    NeedsInput,
    /// It was told to stop, and the host could not stop it.
    Unstoppable,
}

impl Execution {
    /// A first, running, unassigned attempt.
    pub fn start(id: ExecutionId, label: &str, now: Timestamp) -> Self {
        Execution {
            id,
            item: None,
            parent: None,
            attempt: 1,
            label: crate::text::brief(label, 200),
            status: ExecutionStatus::Running,
            started_at: now,
            ended_at: None,
            pulse: Pulse::default(),
            tokens: None,
            result: None,
            remark: None,
        }
    }
}

impl ExecutionStatus {
    pub fn is_live(self) -> bool {
        matches!(self, ExecutionStatus::Running | ExecutionStatus::Paused)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            ExecutionStatus::Running => "running",
            ExecutionStatus::Paused => "paused",
            ExecutionStatus::Completed => "completed",
            ExecutionStatus::Failed => "failed",
            ExecutionStatus::Cancelled => "cancelled",
        }
    }
}
