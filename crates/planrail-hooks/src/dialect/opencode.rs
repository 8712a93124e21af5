//! OpenCode, through the plugin that `planrail install` gives it. That sends Claude Code's events, with OpenCode's tools.

use planrail_core::host::{CheckOutcome, RunState};
use serde_json::Value;

use super::Dialect;
use super::common::{self, text};
use crate::hook::{End, Exit, Outcome, Role, Spawned, What};

pub struct Opencode;

impl Dialect for Opencode {
    fn what<'a>(&self, payload: &'a Value) -> Option<What<'a>> {
        Some(match common::what(self, payload)? {
            What::Prompt(_) if payload["synthetic"] == true => What::Prompted(Vec::new()),
            // `opencode run` puts quotes round its argument.
            What::Prompt(prompt) => {
                What::Prompt(prompt.trim().strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(prompt))
            }
            what => what,
        })
    }

    fn role<'a>(&self, tool: &str, input: &'a Value) -> Role<'a> {
        match tool {
            "todowrite" => Role::Lists,
            "task" => common::spawn(text(input, "description"), text(input, "prompt"), None),
            "bash" => common::command(input, "workdir", ""),
            _ => Role::Other,
        }
    }

    fn spawned(&self, outcome: &Outcome) -> Spawned {
        match outcome {
            Outcome::Error(error) => Spawned::Ended(End::new("", RunState::Failed, Some(error))),
            Outcome::Response(response) => {
                let id = text(&response["metadata"], "sessionId");
                if response["metadata"]["background"] == true {
                    return Spawned::Running { id: id.map(str::to_owned), name: None };
                }
                let output = text(response, "output").unwrap_or_default();
                let result =
                    output.split_once("<task_result>").and_then(|(_, rest)| rest.rsplit_once("</task_result>"));
                Spawned::Ended(End::new(
                    id.unwrap_or_default(),
                    RunState::Succeeded,
                    Some(result.map_or(output, |(words, _)| words)),
                ))
            }
        }
    }

    fn exit(&self, outcome: &Outcome) -> Exit {
        match outcome {
            Outcome::Error(error) => common::failed(error),
            Outcome::Response(response) if response["metadata"]["exit"] == 0 => Some(CheckOutcome::Passed),
            Outcome::Response(response) => common::failed(text(response, "output").unwrap_or_default()),
        }
    }

    fn resumes_with(&self) -> &'static str {
        "--session"
    }
}
