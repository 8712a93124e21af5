//! Gemini CLI. Its events have names of their own, and neither its calls nor its subagents have ids.

use planrail_core::PlanId;
use planrail_core::host::{CheckOutcome, RunState};
use serde_json::{Value, json};

use super::common::{self, text};
use super::{Dialect, Transcript};
use crate::hook::{Answer, Call, End, Exit, Outcome, Role, Spawned, What};

/// Between a subagent's prompt and the brief that planrail adds to it.
const BRIEF: &str = "\n\n<plan_item>";

const CANCELLED: &str = "Request cancelled.";

pub struct Gemini;

impl Dialect for Gemini {
    fn what<'a>(&self, payload: &'a Value) -> Option<What<'a>> {
        let response = &payload["tool_response"];
        Some(match common::event(payload) {
            "BeforeAgent" => What::Prompt(without_context(payload["prompt"].as_str()?)),
            "AfterAgent" if payload["prompt_response"] == "[no response text]" => What::BrokenOff,
            "AfterAgent" => What::Stopping(common::stop(payload, text(payload, "prompt_response").unwrap_or_default())),
            "BeforeTool" => What::Calling(call(payload)?),
            "AfterTool" => What::Returned(
                call(payload)?,
                text(&response["error"], "message").map_or(Outcome::Response(response), Outcome::Error),
            ),
            "Notification" if payload["notification_type"] == "ToolPermission" => What::NeedsLeave(None),
            // With `auto` it comes before each call of the model, whether or not anything is compressed.
            "PreCompress" if payload["trigger"] == "manual" => What::Compacted,
            _ => return common::what(self, payload),
        })
    }

    fn role<'a>(&self, tool: &str, input: &'a Value) -> Role<'a> {
        match tool {
            "write_todos" => Role::Lists,
            "invoke_agent" => common::spawn(None, text(input, "prompt"), None),
            "run_shell_command" => common::command(input, "dir_path", "is_background"),
            _ => Role::Other,
        }
    }

    fn spawned(&self, outcome: &Outcome) -> Spawned {
        Spawned::Ended(match outcome {
            Outcome::Error(error) => End::new("", RunState::Failed, Some(error)),
            Outcome::Response(response) if response["returnDisplay"]["terminateReason"] == "GOAL" => {
                let result = text(&response["returnDisplay"], "result").unwrap_or_default();
                let fields: Value = serde_json::from_str(result).unwrap_or_default();
                End::new("", RunState::Succeeded, Some(text(&fields, "response").unwrap_or(result)))
            }
            Outcome::Response(response) => End::new("", RunState::Failed, Some(&common::content(response))),
        })
    }

    fn exit(&self, outcome: &Outcome) -> Exit {
        match outcome {
            Outcome::Error(error) => common::failed(error),
            Outcome::Response(response) => match common::content(response) {
                output if output.contains("\nExit Code: ") || output.contains("\nSignal: ") => common::failed(&output),
                _ => Some(CheckOutcome::Passed),
            },
        }
    }

    fn write(&self, payload: &Value, answer: Answer) -> Value {
        match answer {
            Answer::Deny(reason) => json!({"decision": "deny", "reason": reason}),
            Answer::Brief(brief) => {
                let mut input = payload["tool_input"].as_object().cloned().unwrap_or_default();
                let prompt = text(&payload["tool_input"], "prompt").unwrap_or_default();
                input.insert("prompt".to_owned(), format!("{prompt}\n\n{brief}").into());
                json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": input}})
            }
            answer => common::output(payload, answer),
        }
    }

    fn was_broken_off(&self, turn: &Transcript) -> bool {
        let is_end =
            |entry: &Value| entry["type"] == "error" || (entry["type"] == "info" && entry["content"] == CANCELLED);
        turn.last(&[CANCELLED, "\"type\":\"error\""], is_end).is_some()
    }

    fn takes_words_in_turn(&self) -> bool {
        false
    }

    fn names_subagents(&self) -> bool {
        false
    }

    fn repeats_replies(&self) -> bool {
        true
    }

    fn changes_ids(&self) -> bool {
        true
    }
}

/// It is known by its input, as that was before planrail added to it.
fn call(payload: &Value) -> Option<Call<'_>> {
    let call = common::call(&Gemini, payload)?;
    let words = match text(call.input, "prompt") {
        Some(prompt) => prompt.split(BRIEF).next().unwrap_or_default().to_owned(),
        None => call.input.to_string(),
    };
    Some(Call { id: PlanId::derive(&[call.name, &words]).to_string(), ..call })
}

/// What hooks gave at the session's start stands before the first prompt.
fn without_context(prompt: &str) -> &str {
    let rest = prompt.strip_prefix("<hook_context>").and_then(|rest| rest.split_once("</hook_context>"));
    rest.map_or(prompt, |(_, words)| words.trim_start())
}
