//! `plan_report`: a worker's own word on how its item went.

use serde_json::{Value, json};

use super::checks::Unproven;
use crate::limits::RESULT_CHARS;
use crate::plan::Status;
use crate::record::{Report, Verdict};
use crate::text::{brief, clip, gist};

const FILES_KEPT: usize = 20;
const FILE_CHARS: usize = 500;

/// Why a report was turned down.
pub(crate) enum Unrecorded {
    Unreadable(&'static str),
    Ended,
    ItemChanged,
    Unproven { check: String, why: Unproven },
}

pub const REPORT_DESCRIPTION: &str = "Report how your assigned plan item went. Call it once, when you finish or cannot \
go on, and then end your turn.";

pub fn report_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "status": {"type": "string", "enum": ["done", "failed", "needs_input"]},
            "result": {"type": "string", "description": "What later steps need to know, why it failed, or your question"},
            "files": {"type": "array", "items": {"type": "string"}, "description": "Paths or links of what you made"},
        },
        "required": ["status", "result"],
    })
}

impl Report {
    pub(super) fn read(arguments: &Value) -> Result<Report, &'static str> {
        let written = || arguments.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let field =
            |names: &[&str]| names.iter().find_map(|name| Some(written().find(|(key, _)| gist(key) == *name)?.1));
        let word = field(&["status", "outcome", "state"]).and_then(Value::as_str).unwrap_or_default();
        let verdict = match (gist(word).as_str(), Status::read(word)) {
            ("needsinput" | "needinput" | "question" | "blocked", _) => Verdict::NeedsInput,
            ("ok", _) | (_, Some(Status::Completed)) => Verdict::Done,
            (_, Some(Status::Failed)) => Verdict::Failed,
            _ => return Err("Not recorded: status must be done, failed or needs_input."),
        };
        let result = field(&["result", "summary", "message", "question", "reason", "error"])
            .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        let files = field(&["files", "artifacts", "links", "outputs"]).map(read_files).unwrap_or_default();
        match result.as_deref().and_then(keep) {
            None if verdict == Verdict::NeedsInput => Err("Not recorded: put your question in result."),
            result => Ok(Report { verdict, result, files }),
        }
    }
}

/// A list, a list in a string, one name, or objects that hold one.
fn read_files(value: &Value) -> Vec<String> {
    match value {
        Value::Array(list) => list.iter().flat_map(read_files).take(FILES_KEPT).collect(),
        Value::Object(object) => {
            let named = ["path", "url", "link", "file", "item"].iter().find_map(|key| object.get(*key));
            named.map(read_files).unwrap_or_default()
        }
        Value::String(text) => {
            let names =
                serde_json::from_str::<Vec<String>>(text).unwrap_or_else(|_| text.lines().map(Into::into).collect());
            names.iter().map(|name| brief(name, FILE_CHARS)).filter(|name| !name.is_empty()).take(FILES_KEPT).collect()
        }
        _ => Vec::new(),
    }
}

/// A result as a plan stores it.
pub(super) fn keep(text: &str) -> Option<String> {
    let text = text.trim();
    (!text.is_empty()).then(|| clip(text, RESULT_CHARS).into_owned())
}
