//! Qwen Code.

use planrail_core::host::{CheckOutcome, RunState};
use serde_json::Value;

use super::Dialect;
use super::common::{self, text};
use crate::hook::{End, Exit, Hook, Link, Outcome, Role, Spawned, What};

pub struct Qwen;

impl Dialect for Qwen {
    fn what<'a>(&self, payload: &'a Value) -> Option<What<'a>> {
        match (common::what(self, payload)?, text(payload, "submitted_prompt")) {
            (What::Prompt(_), Some(submitted)) => Some(What::Prompt(submitted)),
            // One follows each round of tool results.
            (What::Prompt(""), None) => None,
            (What::Prompt(_), None) => Some(What::Prompted(Vec::new())),
            (what, _) => Some(what),
        }
    }

    fn role<'a>(&self, tool: &str, input: &'a Value) -> Role<'a> {
        match tool {
            "todo_write" => Role::Lists,
            "agent" => {
                let description = text(input, "description").unwrap_or_default();
                let tagged = text(input, "todo_id").map(|id| format!("[todo:{id}] {description}"));
                common::spawn(
                    Some(tagged.as_deref().unwrap_or(description)),
                    text(input, "prompt"),
                    text(input, "subagent_type"),
                )
            }
            "run_shell_command" => common::command(input, "directory", "is_background"),
            _ => Role::Other,
        }
    }

    fn spawned(&self, outcome: &Outcome) -> Spawned {
        let run = match outcome {
            Outcome::Response(response) => &response["returnDisplay"],
            Outcome::Error(error) => return Spawned::Ended(End::new("", RunState::Failed, Some(error))),
        };
        match common::state(text(run, "status").unwrap_or("failed")) {
            RunState::Running => Spawned::Running { id: None, name: None },
            state => {
                let end = End::new("", state, text(run, "result").or(text(run, "terminateReason")));
                Spawned::Ended(End { tokens: run["executionSummary"]["totalTokens"].as_u64(), ..end })
            }
        }
    }

    fn exit(&self, outcome: &Outcome) -> Exit {
        let output = match outcome {
            Outcome::Response(response) => common::content(response),
            Outcome::Error(error) => return common::failed(error),
        };
        // The command's own output comes before this line, and may have one like it.
        match output.rsplit_once("\nExit Code: ") {
            Some((_, rest)) if rest.starts_with("0\n") => Some(CheckOutcome::Passed),
            _ => common::failed(&output),
        }
    }

    fn link(&self, hook: &Hook, kind: &str) -> Option<Link> {
        Some(Link::Call(hook.subagent?.strip_prefix(kind)?.strip_prefix('-')?.to_owned()))
    }

    fn answers(&self, response: &Value) -> Option<String> {
        let content = common::content(response);
        Some(content.strip_prefix("User has provided the following answers:")?.trim().to_owned())
    }

    fn briefs_at_start(&self) -> bool {
        false
    }
}
