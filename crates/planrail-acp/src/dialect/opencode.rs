//! OpenCode: todos that come as tool calls, and subagents that answer in an envelope.

use planrail_core::observed::News;
use planrail_core::plan::ExecutionStatus;
use planrail_core::write::Draft;

use super::Reading;
use crate::json::Json;

/// The title of a todo call until it completes.
pub const TODO_TOOL: &str = "todowrite";

/// The list that a completed call stored. On reload that is the only sign of a todo call, whose title is then "3 todos".
pub fn stored_todos(call: Json<'_>) -> Option<Vec<Draft>> {
    super::todos(call.get("rawOutput").get("metadata").get("todos"))
}

/// Opens `<task id="…" state="completed"><task_result>…</task_result></task>`.
pub fn refine(call: Json<'_>, reading: &mut Reading) {
    let report = &mut reading.report;
    if let Some(status @ (ExecutionStatus::Failed | ExecutionStatus::Cancelled)) =
        super::status(call.get("rawOutput").get("status"))
    {
        report.news = News::Is(status);
    }
    let Some(answer) = report.result.take() else { return };
    let inside =
        |tag: &str| Some(answer.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0.trim());
    let opening =
        answer.strip_prefix("<task ").and_then(|rest| rest.split_once('>')).map_or("", |(opening, _)| opening);
    let failed = opening.contains("state=\"error\"");
    if failed {
        report.news = News::Is(ExecutionStatus::Failed);
    }
    report.result = Some(inside(if failed { "task_error" } else { "task_result" }).unwrap_or(&answer).to_owned());
}
