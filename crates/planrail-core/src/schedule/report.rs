//! `plan_report`: a worker's own word on how its item went.

use serde_json::{Value, json};

use crate::limits::RESULT_CHARS;
use crate::plan::Status;
use crate::record::{Report, Verdict};
use crate::text::{clip, gist};

pub const REPORT_DESCRIPTION: &str = "Report how your assigned plan item went. Call it once, when you finish or cannot \
go on, and then end your turn.";

pub fn report_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "status": {"type": "string", "enum": ["done", "failed", "needs_input"]},
            "result": {"type": "string", "description": "What later steps need to know, why it failed, or your question"},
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
        match result.as_deref().and_then(keep) {
            None if verdict == Verdict::NeedsInput => Err("Not recorded: put your question in result."),
            result => Ok(Report { verdict, result }),
        }
    }
}

/// A result as a plan stores it.
pub(super) fn keep(text: &str) -> Option<String> {
    let text = text.trim();
    (!text.is_empty()).then(|| clip(text, RESULT_CHARS).into_owned())
}

/// Some providers send "your quota is spent" as if the model had said it, and the run then ends cleanly.
pub(super) fn is_usage_limit(text: &str) -> bool {
    const SIGNS: &[&str] = &[
        "hityourusagelimit",
        "hityourlimit",
        "reachedyourusagelimit",
        "usagelimitreached",
        "usagelimitexceeded",
        "usagelimithasbeenreached",
        "ratelimitreached",
        "exceededyourcurrentquota",
        "insufficientquota",
        "creditbalanceistoolow",
        "额度已用",
        "已达到使用上限",
    ];
    text.len() < 400 && SIGNS.iter().any(|sign| gist(text).contains(sign))
}
