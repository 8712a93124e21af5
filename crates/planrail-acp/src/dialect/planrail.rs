//! planrail's own tools, as they look from outside in any agent's stream, and the `plan` update that the editor gets
//! for them.

use planrail_core::observed::tools::{Receipt, Tool};
use planrail_core::plan::{Item, Phase, Plan, Status};
use serde_json::json;
use serde_json_borrow::Value;

use crate::json::Json;

/// The name under which `--with-tools` adds the MCP server.
pub const SERVER: &str = "planrail";

/// Each agent wraps the name in its own way: `mcp__planrail__plan_write`, `planrail_plan_write`.
pub fn tool(name: &str) -> Option<Tool> {
    Tool::ALL.into_iter().find(|tool| name.contains(tool.name()))
}

/// Finds the receipt in a tool's answer, which agents pass on as text or as data, at depths of their own choosing.
pub fn receipt(answer: Json<'_>) -> Option<Receipt> {
    match answer {
        Value::Str(text) if text.contains("\"planId\"") => {
            serde_json::Deserializer::from_str(&text[text.find('{')?..]).into_iter().next()?.ok()
        }
        Value::Array(parts) => parts.iter().find_map(receipt),
        Value::Object(fields) => match (answer.get("planId").as_str(), crate::json::count(answer.get("revision"))) {
            (Some(id), Some(revision)) => Some(Receipt { plan_id: id.into(), revision }),
            _ => fields.values().find_map(receipt),
        },
        _ => None,
    }
}

pub fn plan_update(session_id: &str, plan: &Plan, call: &str) -> String {
    let entries: Vec<_> = plan.items.iter().filter(|_| plan.phase != Phase::Cleared).map(entry).collect();
    let meta = json!({"qwenTodoPlan": {"id": plan.id}, "qwenTranscript": {"planToolCallId": call}});
    let update = json!({"sessionUpdate": "plan", "entries": entries, "_meta": meta});
    json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": session_id, "update": update}})
        .to_string()
}

fn entry(item: &Item) -> serde_json::Value {
    // ACP has no status for these two, and strict clients drop an entry that has another.
    let (status, content) = match item.status {
        Status::Cancelled => (Status::Completed, format!("{} (cancelled)", item.content)),
        Status::Failed => (Status::Pending, format!("{} (failed)", item.content)),
        status => (status, item.content.clone()),
    };
    let mut todo = json!({"id": item.id});
    if !item.blocked_by.is_empty() {
        todo["blockedBy"] = json!(item.blocked_by);
    }
    json!({"content": content, "priority": "medium", "status": status, "_meta": {"qwenTodo": todo}})
}
