//! Codex.

use planrail_core::host::{CheckOutcome, RunState};
use planrail_core::message;
use serde_json::Value;

use super::common::{self, text};
use super::{Dialect, transcript};
use crate::hook::{End, Exit, Hook, Link, Outcome, Role, Spawned, What};

pub struct Codex;

impl Dialect for Codex {
    fn what<'a>(&self, payload: &'a Value) -> Option<What<'a>> {
        common::what(self, payload)
    }

    fn role<'a>(&self, tool: &str, input: &'a Value) -> Role<'a> {
        match tool {
            "update_plan" => Role::Lists,
            _ if tool.ends_with("spawn_agent") => common::spawn(text(input, "task_name"), text(input, "message"), None),
            "Bash" => common::command(input, "workdir", ""),
            _ => Role::Other,
        }
    }

    fn spawned(&self, outcome: &Outcome) -> Spawned {
        let Outcome::Response(response) = outcome else { return Spawned::Ended(End::new("", RunState::Failed, None)) };
        let result: Value = message::parse(response.as_str().unwrap_or_default().as_bytes()).unwrap_or_default();
        match [text(&result, "agent_id"), text(&result, "task_name")].map(|name| name.map(str::to_owned)) {
            [None, None] => Spawned::Ended(End::new("", RunState::Failed, response.as_str())),
            [id, name] => Spawned::Running { id, name },
        }
    }

    fn exit(&self, _: &Outcome) -> Exit {
        Some(CheckOutcome::Forbidden)
    }

    fn link(&self, hook: &Hook, _: &str) -> Option<Link> {
        let meta = transcript::first(hook.transcript.as_ref()?)?;
        Some(Link::Name(text(&meta["payload"], "agent_path")?.to_owned()))
    }

    fn resumes_with(&self) -> &'static str {
        "resume"
    }

    fn tells_of_ends(&self) -> bool {
        false
    }
}
