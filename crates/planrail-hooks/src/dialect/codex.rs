//! Codex.

use std::path::Path;

use percent_encoding::percent_decode_str;
use planrail_core::host::{CheckOutcome, RunState};
use planrail_core::message;
use serde_json::Value;

use super::common::{self, text};
use super::{Dialect, Transcript, transcript};
use crate::hook::{End, Exit, Hook, Link, Outcome, Role, Spawned, Stop, What};

pub struct Codex;

impl Dialect for Codex {
    fn what<'a>(&self, payload: &'a Value) -> Option<What<'a>> {
        Some(match common::what(self, payload)? {
            What::Stopping(stop) => What::Stopping(Stop { in_plan_mode: is_in_plan_mode(payload), ..stop }),
            what => what,
        })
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

    /// The hook is given only what the command printed.
    fn exit(&self, _: &Outcome) -> Exit {
        None
    }

    fn untold_exit(&self, since_call: &Transcript, call: &str, folder: &Path) -> Exit {
        let entry = since_call.last(&[call], |entry| entry["payload"]["item"]["id"] == call)?;
        let run = &entry["payload"]["item"];
        let place = text(run, "cwd").map(|url| percent_decode_str(url).decode_utf8_lossy());
        match (run["exit_code"].as_i64(), text(run, "status")) {
            (_, Some("declined")) => Some(CheckOutcome::Forbidden),
            _ if place.is_some_and(|url| !is_url_of(&url, folder)) => common::failed("It was run in another folder."),
            (Some(0), _) => Some(CheckOutcome::Passed),
            _ => common::failed(text(run, "aggregated_output").unwrap_or_default()),
        }
    }

    fn was_broken_off(&self, turn: &Transcript) -> bool {
        self.untold_end(turn).is_some()
    }

    fn untold_end(&self, subagent: &Transcript) -> Option<(RunState, Option<String>)> {
        let kinds = ["task_started", "task_complete", "turn_aborted"];
        let entry = subagent.last(&kinds, |entry| kinds.iter().any(|kind| entry["payload"]["type"] == *kind))?;
        match text(&entry["payload"]["error"], "message") {
            Some(error) => Some((RunState::Failed, Some(error.to_owned()))),
            None => (entry["payload"]["type"] == "turn_aborted").then_some((RunState::Lost, None)),
        }
    }

    fn link(&self, hook: &Hook, _: &str) -> Option<Link> {
        let meta = transcript::first(hook.transcript.as_ref()?)?;
        Some(Link::Name(text(&meta["payload"]["source"]["subagent"]["thread_spawn"], "agent_path")?.to_owned()))
    }

    fn resumes_with(&self) -> &'static str {
        "resume"
    }

    fn tells_of_ends(&self) -> bool {
        false
    }
}

fn is_in_plan_mode(payload: &Value) -> bool {
    let transcript = text(payload, "transcript_path").map(|path| Transcript::whole(path.as_ref()));
    let start =
        transcript.and_then(|it| it.last(&["task_started"], |entry| entry["payload"]["type"] == "task_started"));
    start.is_some_and(|entry| entry["payload"]["collaboration_mode_kind"] == "plan")
}

/// On Windows the path follows `file:///`, and elsewhere it begins with the third slash.
fn is_url_of(url: &str, folder: &Path) -> bool {
    ["file://", "file:///"].iter().any(|scheme| url.strip_prefix(scheme).is_some_and(|path| Path::new(path) == folder))
}
