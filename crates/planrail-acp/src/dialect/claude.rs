//! Claude's ACP adapter: plain plans, and subagents whose steps name their parent.

use planrail_core::observed::News;
use planrail_core::plan::ExecutionStatus;

use super::Reading;
use crate::json::{self, Json};

/// How the answer to a call that went to the background starts. A reloaded session has no other sign of it.
const LAUNCHED: &str = "Async agent launched";

fn meta(update: Json<'_>) -> Json<'_> {
    update.get("_meta").get("claudeCode")
}

pub fn speaks(call: Json<'_>) -> bool {
    meta(call).is_object()
}

pub fn tool_name(call: Json<'_>) -> Option<&str> {
    meta(call).get("toolName").as_str()
}

pub fn parent(update: Json<'_>) -> Option<&str> {
    meta(update).get("parentToolUseId").as_str()
}

pub fn was_refused(call: Json<'_>) -> bool {
    meta(call).get("nonExecutionKind").is_string()
}

pub fn refine(call: Json<'_>, reading: &mut Reading) {
    let (report, response) = (&mut reading.report, meta(call).get("toolResponse"));
    report.steps = json::whole(response.get("totalToolUseCount"));
    report.tokens = json::whole(response.get("totalTokens"));
    let launched = response.get("status").as_str() == Some("async_launched")
        || (report.news == News::Is(ExecutionStatus::Completed)
            && json::text_of(call.get("rawOutput")).starts_with(LAUNCHED));
    if launched {
        (report.news, report.result) = (News::Detached, None);
    } else if let Some(status @ (ExecutionStatus::Failed | ExecutionStatus::Cancelled)) =
        super::status(response.get("status"))
    {
        report.news = News::Is(status);
    } else if report.news == News::Is(ExecutionStatus::Failed) {
        // The content is the same text in a code fence.
        report.result = call.get("rawOutput").as_str().map(Into::into).or(report.result.take());
    }
}
