//! The payloads and answers that the agents share.

use planrail_core::host::{CheckOutcome, RunState};
use serde_json::{Value, json};

use super::Dialect;
use crate::Tool;
use crate::hook::{Answer, Beginning, Call, Command, End, Hook, Outcome, Role, Stop, What};

/// Longer than any id that an agent makes. It becomes part of a key.
const ID_BYTES: usize = 512;

pub fn hook<'a>(payload: &'a Value, what: What<'a>) -> Option<Hook<'a>> {
    let id = |key| text(payload, key).filter(|id| id.len() <= ID_BYTES);
    let path = |key| text(payload, key).map(Into::into);
    Some(Hook {
        session: id("session_id")?,
        subagent: id("agent_id"),
        folder: path("cwd"),
        transcript: path("transcript_path"),
        what,
    })
}

pub fn event(payload: &Value) -> &str {
    text(payload, "hook_event_name").unwrap_or_default()
}

pub fn what<'a>(dialect: &(impl Dialect + ?Sized), payload: &'a Value) -> Option<What<'a>> {
    let (subagent, words) = (text(payload, "agent_id"), text(payload, "last_assistant_message"));
    let ended =
        |id, state| What::SubagentEnded(End { tokens: payload["tokens"].as_u64(), ..End::new(id, state, words) });
    Some(match (event(payload), subagent) {
        ("PreToolUse", _) => What::Calling(call(dialect, payload)?),
        ("PostToolUse", _) => What::Returned(call(dialect, payload)?, Outcome::Response(&payload["tool_response"])),
        ("PostToolUseFailure", None) if payload["is_interrupt"] == true => What::BrokenOff,
        ("PostToolUseFailure", _) => {
            What::Returned(call(dialect, payload)?, Outcome::Error(text(payload, "error").unwrap_or_default()))
        }
        ("PermissionRequest", _) => What::NeedsLeave(text(payload, "tool_name")),
        ("SubagentStart", Some(_)) => What::SubagentBegan {
            kind: text(payload, "agent_type").unwrap_or_default(),
            call: text(payload, "tool_use_id"),
        },
        ("SubagentStop", Some(id)) => ended(id, RunState::Succeeded),
        ("StopFailure", Some(id)) => ended(id, RunState::Failed),
        ("Interrupt", Some(id)) => ended(id, RunState::Lost),
        (_, Some(_)) => return None,
        ("SessionStart", _) => What::Began(match text(payload, "source") {
            Some("resume") => Beginning::Resumed,
            Some("clear") => Beginning::Cleared,
            Some("compact") => Beginning::Compacted,
            _ => Beginning::New,
        }),
        // The session goes on under its next id.
        ("SessionEnd", _) if payload["reason"] == "clear" => return None,
        ("SessionEnd", _) => What::Ended,
        ("UserPromptSubmit", _) => What::Prompt(payload["prompt"].as_str()?),
        ("Stop", _) => What::Stopping(stop(payload, words.unwrap_or_default())),
        ("StopFailure" | "Interrupt", _) => What::BrokenOff,
        ("Notification", _) if payload["notification_type"] == "idle_prompt" => What::BrokenOff,
        ("PostCompact", _) => What::Compacted,
        _ => return None,
    })
}

pub fn call<'a>(dialect: &(impl Dialect + ?Sized), payload: &'a Value) -> Option<Call<'a>> {
    let (name, input) = (text(payload, "tool_name")?, &payload["tool_input"]);
    let id = text(payload, "tool_call_id").or(text(payload, "tool_use_id")).unwrap_or_default().to_owned();
    Some(Call { id, name, input, role: Tool::behind(name).map_or_else(|| dialect.role(name, input), Role::Plans) })
}

pub fn stop<'a>(payload: &'a Value, reply: &'a str) -> Stop<'a> {
    let task = |task: &Value| Some(End::new(text(task, "id")?, state(text(task, "status")?), None));
    let timers = payload["session_crons"].as_array().or(payload["crons"].as_array()).into_iter().flatten();
    Stop {
        reply,
        tokens: payload["tokens"].as_u64(),
        in_plan_mode: payload["permission_mode"] == "plan",
        background: payload["background_tasks"].as_array().map(|tasks| tasks.iter().filter_map(task).collect()),
        timers: timers.map(|timer| text(timer, "prompt").unwrap_or_default()).collect(),
    }
}

/// A status that is not known may be that of work which goes on.
pub fn state(status: &str) -> RunState {
    match status {
        "completed" => RunState::Succeeded,
        "failed" | "error" => RunState::Failed,
        "killed" | "stopped" | "cancelled" => RunState::Killed,
        _ => RunState::Running,
    }
}

/// The label is the call's description, unless that lacks a tag which the prompt begins with.
pub fn spawn<'a>(description: Option<&str>, prompt: Option<&str>, kind: Option<&'a str>) -> Role<'a> {
    let first_line = prompt.and_then(|prompt| prompt.trim_start().lines().next()).unwrap_or_default();
    let tag = first_line.strip_prefix("[todo:").and_then(|rest| rest.split_once(']'));
    let label = match (description, tag) {
        (Some(description), Some((id, _))) if !description.contains("[todo:") => format!("[todo:{id}] {description}"),
        _ => description.unwrap_or(first_line).to_owned(),
    };
    Role::Spawns { label, kind }
}

/// `folder` and `background` are the names of those arguments.
pub fn command<'a>(input: &'a Value, folder: &str, background: &str) -> Role<'a> {
    let (folder, in_background) = (text(input, folder), input[background] == true);
    text(input, "command").map_or(Role::Other, |line| Role::Runs(Command { line, folder, in_background }))
}

pub fn failed(output: &str) -> Option<CheckOutcome> {
    Some(CheckOutcome::Failed(output.to_owned()))
}

pub fn answers(response: &Value) -> Option<String> {
    let answers: Vec<&str> = response["answers"].as_object()?.values().filter_map(Value::as_str).collect();
    (!answers.is_empty()).then(|| answers.join("\n"))
}

/// What Qwen Code and Gemini CLI give the model: a string, or parts.
pub fn content(response: &Value) -> String {
    let parts = response["llmContent"].as_array().into_iter().flatten().filter_map(|part| text(part, "text"));
    text(response, "llmContent").into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}

pub fn output(payload: &Value, answer: Answer) -> Value {
    let mut fields = match answer {
        Answer::SendBack(reason) => return json!({"decision": "block", "reason": reason}),
        Answer::Context(text) | Answer::Brief(text) => json!({"additionalContext": text}),
        Answer::Deny(reason) => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
    };
    fields["hookEventName"] = event(payload).into();
    json!({"hookSpecificOutput": fields})
}

/// An empty string is as good as none.
pub fn text<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object[key].as_str().filter(|text| !text.is_empty())
}
