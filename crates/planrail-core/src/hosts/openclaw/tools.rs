//! What each of the gateway's tools does.

use crate::host::{Tool, ToolKind};
use crate::plan::Activity;

/// What a coordinator may use, unless the owner says otherwise.
pub(crate) const COORDINATOR_TOOLS: &[&str] = &[
    "sessions*",
    "session_status",
    "subagents",
    "agents_list",
    "agents_wait",
    "read",
    "view_image",
    "pdf",
    "ls",
    "grep",
    "find",
    "memory_search",
    "memory_get",
    "message",
    "conversations_*",
    "ask_user",
    "automations",
    "cron",
    "gateway",
    "heartbeat_respond",
    "feishu_chat",
    "feishu_get_user",
    "feishu_search_user",
];

pub fn tool(name: String) -> Tool {
    let only_lists = ["_status", "_list", "_history"].iter().any(|ending| name.ends_with(ending));
    let kind = match (name.as_str(), Activity::of_tool(&name)) {
        _ if name.starts_with("plan_") => ToolKind::Plans,
        ("message" | "heartbeat_respond", _) => ToolKind::Talks,
        ("ask_user", _) => ToolKind::Asks,
        ("subagents" | "sessions", _) => ToolKind::Manages,
        (_, Activity::Waiting) => ToolKind::Yields,
        (_, Activity::Reading | Activity::Searching) => ToolKind::Looks,
        _ if only_lists => ToolKind::Looks,
        _ => ToolKind::Works,
    };
    Tool::new(name, kind)
}
