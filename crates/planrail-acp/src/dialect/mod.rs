//! What each agent adds to ACP. A dialect is known by the shape of its messages, so that a transcript which starts
//! late, or an agent under another name, reads the same.

pub mod children;
pub mod claude;
pub mod opencode;
pub mod planrail;
pub mod qwen;

use planrail_core::observed::{News, Output, Report};
use planrail_core::plan::{ExecutionStatus, Status};
use planrail_core::write::Draft;
use planrail_core::{Timestamp, limits};
use serde_json::json;

use crate::json::{self, Json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    Qwen,
    Claude,
    /// Nothing but the standard fields, as from OpenCode.
    #[default]
    Plain,
}

/// What one message about a subagent's call says.
pub struct Reading {
    pub report: Report,
    /// The subagents that it started.
    pub nested: Vec<Report>,
    pub outputs: Vec<Output>,
    /// It outlives its turn, and its end will be reported.
    pub is_in_background: bool,
}

impl Dialect {
    pub fn of(call: Json<'_>) -> Dialect {
        if claude::speaks(call) {
            Dialect::Claude
        } else if qwen::speaks(call) {
            Dialect::Qwen
        } else {
            Dialect::Plain
        }
    }

    /// Whether a subagent's call failed before it had one at work. In a retelling nothing else says so.
    pub fn never_ran(self, call: Json<'_>) -> bool {
        let output = call.get("rawOutput");
        status(call.get("status")) == Some(ExecutionStatus::Failed)
            && match self {
                Dialect::Qwen => !qwen::is_subagent(call),
                Dialect::Claude => claude::was_refused(call),
                Dialect::Plain => output.get("error").is_string() && output.get("metadata").get("sessionId").is_null(),
            }
    }

    /// Corrects the standard reading of a subagent's call with what the dialect says.
    pub fn refine(self, call: Json<'_>, reading: &mut Reading, at: Timestamp) {
        match self {
            Dialect::Qwen => qwen::refine(call, reading, at),
            Dialect::Claude => claude::refine(call, reading),
            Dialect::Plain => opencode::refine(call, reading),
        }
    }
}

/// The tool's own name, where the agent gives it.
pub fn tool_name(call: Json<'_>) -> Option<&str> {
    qwen::tool_name(call).or_else(|| claude::tool_name(call)).or_else(|| call.get("name").as_str())
}

/// The call of the subagent that this update comes from.
pub fn parent(update: Json<'_>) -> Option<&str> {
    qwen::parent(update).or_else(|| claude::parent(update)).filter(|parent| !parent.is_empty())
}

pub fn starts_subagents(tool: &str) -> bool {
    tool.eq_ignore_ascii_case("agent") || tool.eq_ignore_ascii_case("task")
}

/// A status, in the words of any of the dialects.
pub fn status(word: Json<'_>) -> Option<ExecutionStatus> {
    Some(match word.as_str()? {
        "in_progress" | "running" | "executing" => ExecutionStatus::Running,
        "paused" => ExecutionStatus::Paused,
        "completed" | "success" => ExecutionStatus::Completed,
        "failed" | "error" => ExecutionStatus::Failed,
        "cancelled" | "canceled" => ExecutionStatus::Cancelled,
        _ => return None,
    })
}

/// A call that is "in progress" says nothing of its subagent that a snapshot has not said better.
pub fn news(status: ExecutionStatus) -> News {
    if status == ExecutionStatus::Running { News::Started } else { News::Is(status) }
}

/// What a tool answered.
pub fn answer(call: Json<'_>) -> String {
    let (text, raw) = (json::text_of(call.get("content")), call.get("rawOutput"));
    let plain = || [raw, raw.get("output"), raw.get("error")].into_iter().find_map(|text| text.as_str());
    if text.is_empty() { plain().map_or_else(|| json::text_of(raw), str::to_owned) } else { text }
}

/// The Markdown of a request to leave Plan Mode.
pub fn proposed_plan(call: Json<'_>) -> Option<String> {
    let plan = call.get("rawInput").get("plan").as_str().map(String::from);
    plan.or_else(|| Some(answer(call)).filter(|said| !said.is_empty()))
}

pub fn switches_mode(call: Json<'_>) -> bool {
    call.get("kind").as_str() == Some("switch_mode")
}

/// Of one of the options in a request for permission.
pub fn rejects(option: Json<'_>) -> bool {
    option.get("kind").as_str().is_some_and(|kind| kind.starts_with("reject"))
}

/// The entries of a `plan` update, or the todos of a tool call. `None` when there is no list to read.
pub fn todos(entries: Json<'_>) -> Option<Vec<Draft>> {
    let todos: Vec<_> = match entries.as_array() {
        // Only a list that is really empty clears a plan.
        Some([]) => return Some(Vec::new()),
        Some(entries) => entries
            .iter()
            .flat_map(|entry| {
                todo(entry).map_or_else(|| loosely(json!([serde_json::Value::from(entry)])), |todo| vec![todo])
            })
            // One more than a plan can have is enough to be refused.
            .take(limits::ITEMS + 1)
            .collect(),
        None => loosely(entries.into()),
    };
    (!todos.is_empty()).then_some(todos)
}

/// An entry as ACP has it.
fn todo(entry: Json<'_>) -> Option<Draft> {
    let field = |name| [qwen::todo(entry).get(name), entry.get(name)].into_iter().find(|value| !value.is_null());
    let names = |ids: Json<'_>| match ids.as_array() {
        Some(ids) if ids.iter().all(|id| json::name(id).is_some()) => {
            ids.iter().filter_map(json::name).map(Into::into).collect()
        }
        _ => {
            let read = loosely(json!({"id": "it", "blockedBy": serde_json::Value::from(ids)})).pop();
            read.and_then(|todo| todo.blocked_by).unwrap_or_else(|| vec![String::new()])
        }
    };
    let id = field("id").and_then(json::name).map(|id| id.as_ref().into());
    let content = entry.get("content").as_str()?;
    Some(Draft {
        content: Some(content.to_owned()).filter(|content| id.is_none() || !content.trim().is_empty()),
        id,
        status: entry.get("status").as_str().and_then(Status::read),
        blocked_by: field("blockedBy").map(names),
        ..Draft::default()
    })
}

/// What the agent passed on as its model wrote it, read as planrail's own tools would.
fn loosely(list: serde_json::Value) -> Vec<Draft> {
    let mut todos = Draft::read_list(&list).unwrap_or_default();
    todos.retain(|todo| todo.content.is_some() || todo.id.is_some());
    todos
}

/// The id in a `[todo:ID]` tag, and the text without the tag.
pub fn tag(text: &str) -> Option<(&str, String)> {
    const OPENING: &str = "[todo:";
    let opens =
        |&(at, _): &(usize, &str)| text.get(at..at + OPENING.len()).is_some_and(|it| it.eq_ignore_ascii_case(OPENING));
    let (at, _) = text.match_indices('[').find(opens)?;
    let (id, rest) = text[at + OPENING.len()..].split_once(']')?;
    Some((id.trim(), format!("{} {rest}", &text[..at]))).filter(|(id, _)| !id.is_empty())
}
