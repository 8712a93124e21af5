//! planrail's own tools, as they look from outside in any agent's stream, and the `plan` update that the editor gets
//! for them.

use planrail_core::observed::Origin;
use planrail_core::observed::tools::{Receipt, Tool};
use planrail_core::plan::{Item, Phase, Plan, Status};
use serde_json::json;
use serde_json_borrow::Value;

use crate::json::Json;

/// The name under which `--with-tools` adds the MCP server.
pub const SERVER: &str = "planrail";
pub const FETCHED: &str = "_planrail/fetched";

/// The `_meta` of a request for a session that goes on with the plans of another, which the agent could not load.
pub fn continuing(session_id: &str) -> serde_json::Value {
    json!({"planrail": {"continues": session_id}})
}

pub fn continued(params: Json<'_>) -> Option<&str> {
    params.get("_meta").get("planrail").get("continues").as_str()
}

/// The `_meta` of a prompt that the person wrote as a note on a request, and which is thus no new job.
pub fn note() -> serde_json::Value {
    json!({"planrail": {"note": true}})
}

pub fn is_note(params: Json<'_>) -> bool {
    params.get("_meta").get("planrail").get("note").as_bool() == Some(true)
}

/// Each agent wraps the name in its own way: `mcp__planrail__plan_write`, `planrail: plan_write`,
/// `plan_write(title: …)`.
pub fn tool(name: &str) -> Option<Tool> {
    let name = name.split('(').next()?.trim_end();
    Tool::ALL.into_iter().find(|tool| name.ends_with(tool.name()))
}

/// A message that is never sent: the tracker's note of the plan that it read from the store for a call. It stands in
/// the transcript, so that a replay needs no store.
pub fn fetched(session_id: &str, plan: &Plan, call: &str) -> String {
    let params = json!({"sessionId": session_id, "toolCallId": call, "plan": plan});
    json!({"jsonrpc": "2.0", "method": FETCHED, "params": params}).to_string()
}

/// The plan and the call of such a note.
pub fn read_fetched<'a>(params: Json<'a>) -> Option<(Plan, &'a str)> {
    let plan: Plan = serde_json::from_value(params.get("plan").into()).ok()?;
    Some((plan, params.get("toolCallId").as_str()?)).filter(|(plan, _)| plan.provenance.origin == Origin::Tools)
}

/// Finds the receipt in a tool's answer, which agents pass on as text or as data, at depths of their own choosing.
pub fn receipt(answer: Json<'_>) -> Option<Receipt> {
    match answer {
        Value::Str(text) if text.contains("\"planId\"") => {
            serde_json::Deserializer::from_str(&text[text.find('{')?..]).into_iter().next()?.ok()
        }
        Value::Array(parts) => parts.iter().find_map(receipt),
        Value::Object(fields) => match (answer.get("planId").as_str(), crate::json::whole(answer.get("revision"))) {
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
