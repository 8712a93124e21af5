//! One step of a plan.

use serde::{Deserialize, Serialize};

use super::Pulse;
use crate::{ItemId, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: ItemId,
    pub content: String,
    pub status: Status,
    /// The content as it reads while under way: "Checking the backups".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub active_form: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<ItemId>,
    /// The brief for the subagent that carries it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent_task: Option<String>,
    #[serde(default, skip_serializing_if = "Record::is_blank")]
    pub record: Record,
}

/// What happened to an item, as against what the agent wrote about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
    /// The main agent is working on the item itself, in a turn that has not ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_work: Option<Pulse>,
    /// The person skipped it, so nothing waits for it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    InProgress,
    Completed,
    Cancelled,
    Failed,
}

impl Item {
    pub fn new(id: impl Into<ItemId>, content: impl Into<String>, status: Status) -> Self {
        Item {
            id: id.into(),
            content: content.into(),
            status,
            active_form: None,
            blocked_by: Vec::new(),
            agent_task: None,
            record: Record::default(),
        }
    }

    pub(super) fn move_to(&mut self, status: Status, now: Timestamp) {
        if status == self.status {
            return;
        }
        self.status = status;
        self.record = match status {
            Status::Pending => Record::default(),
            Status::InProgress => Record { started_at: Some(now), ..Record::default() },
            _ => Record { started_at: self.record.started_at, ended_at: Some(now), ..Record::default() },
        };
    }
}

impl Record {
    fn is_blank(&self) -> bool {
        *self == Record::default()
    }
}

impl Status {
    pub const ALL: [Status; 5] =
        [Status::Pending, Status::InProgress, Status::Completed, Status::Cancelled, Status::Failed];

    pub fn is_open(self) -> bool {
        matches!(self, Status::Pending | Status::InProgress)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Status::Pending => "pending",
            Status::InProgress => "in_progress",
            Status::Completed => "completed",
            Status::Cancelled => "cancelled",
            Status::Failed => "failed",
        }
    }

    pub fn mark(self) -> char {
        match self {
            Status::Pending => '○',
            Status::InProgress => '◉',
            Status::Completed => '●',
            Status::Cancelled => '✕',
            Status::Failed => '✗',
        }
    }

    /// Reads a status as models spell it: `in-progress`, `Done`, `canceled`.
    pub fn read(word: &str) -> Option<Status> {
        Some(match crate::text::gist(word).as_str() {
            "pending" | "todo" | "notstarted" | "open" | "planned" | "queued" | "waiting" | "blocked" | "ready"
            | "待办" | "待处理" | "未开始" => Status::Pending,
            "inprogress" | "running" | "active" | "doing" | "started" | "working" | "wip" | "ongoing" | "进行中" => {
                Status::InProgress
            }
            "completed" | "complete" | "done" | "finished" | "success" | "succeeded" | "完成" | "已完成" => {
                Status::Completed
            }
            "cancelled" | "canceled" | "cancel" | "skipped" | "dropped" | "取消" | "已取消" => Status::Cancelled,
            "failed" | "fail" | "failure" | "error" | "errored" | "失败" => Status::Failed,
            _ => return None,
        })
    }
}
