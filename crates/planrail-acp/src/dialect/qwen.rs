//! Qwen Code: todo ids and dependencies, subagents that name their todo, and snapshots of what runs.

use std::collections::HashMap;

use planrail_core::observed::{News, Output, OutputKind, Report, Session};
use planrail_core::plan::{Activity, ExecutionStatus};
use planrail_core::{ExecutionId, Timestamp};

use super::Reading;
use crate::json::{self, Json};

/// The better one first: `tasks` forgets a foreground subagent when it ends.
pub const SNAPSHOTS: [&str; 2] = ["qwen/status/session/agents", "qwen/status/session/tasks"];
/// The bounds of a turn that no prompt began, such as the one after a background subagent's end.
pub const START_TURN: &str = "_qwencode/start_turn";
pub const END_TURN: &str = "_qwencode/end_turn";
pub const CANCEL_TASK: &str = "qwen/control/session/task/cancel";
/// The tool that can set a subagent running again, which only a snapshot shows.
pub const RESUMES: &str = "send_message";
/// The tool through which the model calls one that is hidden from it, as MCP tools are by default.
const BRIDGE: &str = "tool_call";

pub fn speaks(call: Json<'_>) -> bool {
    call.get("_meta").get("toolName").is_string() || is_subagent(call) || is_progress(call)
}

pub fn tool_name(call: Json<'_>) -> Option<&str> {
    match call.get("_meta").get("toolName").as_str()? {
        BRIDGE => call.get("rawInput").get("name").as_str(),
        name => Some(name),
    }
}

pub fn parent(update: Json<'_>) -> Option<&str> {
    update.get("_meta").get("parentToolCallId").as_str()
}

pub fn is_subagent(call: Json<'_>) -> bool {
    call.get("rawOutput").get("type").as_str() == Some("task_execution")
}

fn is_progress(call: Json<'_>) -> bool {
    call.get("_meta").get("subagentProgress").as_bool() == Some(true)
}

pub fn todo(entry: Json<'_>) -> Json<'_> {
    entry.get("_meta").get("qwenTodo")
}

pub fn plan_id(update: Json<'_>) -> Option<String> {
    json::name(update.get("_meta").get("qwenTodoPlan").get("id")).map(Into::into)
}

pub fn plan_call(update: Json<'_>) -> Option<String> {
    json::name(update.get("_meta").get("qwenTranscript").get("planToolCallId")).map(Into::into)
}

/// When an update that is retold first happened.
pub fn original_time(update: Json<'_>) -> Option<Timestamp> {
    json::whole(update.get("_meta").get("timestamp")).map(Timestamp)
}

pub fn tokens(update: Json<'_>) -> Option<u64> {
    json::whole(update.get("_meta").get("usage").get("totalTokens"))
}

/// The call completes whatever became of the subagent. The truth is in its output.
pub fn refine(call: Json<'_>, reading: &mut Reading, at: Timestamp) {
    let Reading { report, nested, outputs, is_in_background } = reading;
    if is_progress(call) {
        outputs.push(Output::new(OutputKind::Progress, json::text_of(call.get("content")), at));
    }
    let output = call.get("rawOutput");
    let call_failed = matches!(report.news, News::Is(ExecutionStatus::Failed | ExecutionStatus::Cancelled));
    match super::status(output.get("status")) {
        Some(status @ (ExecutionStatus::Failed | ExecutionStatus::Cancelled)) => report.news = News::Is(status),
        _ if call_failed => {}
        Some(ExecutionStatus::Completed) => report.news = News::Is(ExecutionStatus::Completed),
        Some(live) => (report.news, report.result) = (super::news(live), None),
        None if output.get("status").as_str() == Some("background") => {
            (report.news, report.result, *is_in_background) = (News::Started, None, true)
        }
        None => {}
    }
    let failed = matches!(report.news, News::Is(ExecutionStatus::Failed | ExecutionStatus::Cancelled));
    let reason = output.get("terminateReason").as_str().filter(|reason| failed && *reason != "GOAL");
    let words: Vec<&str> = reason.into_iter().chain(output.get("result").as_str()).collect();
    if !words.is_empty() {
        report.result = Some(words.join("\n\n"));
    }
    let (summary, calls) = (output.get("executionSummary"), json::list(output.get("toolCalls")));
    report.tokens = json::whole(summary.get("totalTokens"));
    report.steps = json::whole(summary.get("totalToolCalls")).or(calls.len().try_into().ok());

    // The only account of the steps of a nested subagent.
    for step in calls {
        let (Some(id), Some(name)) = (step.get("callId").as_str(), step.get("name").as_str()) else { continue };
        let description = step.get("description").as_str();
        let response = step.get("responseParts").get(0).get("functionResponse").get("response");
        let answers = [response.get("output"), response.get("error"), step.get("error"), step.get("resultDisplay")];
        let answer = answers.into_iter().find_map(|text| text.as_str());
        let status = super::status(step.get("status"));
        if !super::starts_subagents(name) {
            outputs.push(Output::tool(id, &titled(name, description), status, answer.unwrap_or_default(), at));
        } else if let Some(status) = status.filter(|status| !status.is_live()) {
            nested.push(Report {
                parent: Some(report.id.clone()),
                label: description.map(Into::into),
                result: answer.map(Into::into),
                ..Report::new(id.into(), News::Is(status))
            });
        }
    }
}

/// Whether the client's answer to [`START_TURN`] lets the turn begin. Not knowing the method does.
pub fn admits_turn(answer: Json<'_>) -> bool {
    let error = answer.get("error");
    answer.get("result").get("accepted").as_bool() != Some(false)
        && (error.is_null() || error.get("code").as_i64() == Some(crate::METHOD_NOT_FOUND))
}

/// Whether a message is the agent's notice about a background task, rather than anybody's words.
pub fn is_notice(update: Json<'_>) -> bool {
    update.get("_meta").get("backgroundTask").is_object()
}

/// The rows of a session's snapshots. A row names its parent by the parent's row, not by its call.
#[derive(Debug, Default)]
pub struct Rows {
    calls: HashMap<String, ExecutionId>,
    /// The row of each background subagent, by which it can be stopped.
    tasks: HashMap<ExecutionId, String>,
    /// When each subagent's last activity that has been passed on happened.
    heard_until: HashMap<ExecutionId, i64>,
}

impl Rows {
    /// The answer to a call that went to the background names its row, before any snapshot does.
    pub fn launched(&mut self, id: &str, call: Json<'_>) {
        let answer = super::answer(call);
        let row = answer.split_once("task_id:").and_then(|(_, rest)| rest.split_whitespace().next());
        self.tasks.extend(row.map(|row| (id.into(), row.to_owned())));
    }

    pub fn task(&self, id: &str) -> Option<&str> {
        self.tasks.get(id).map(String::as_str)
    }

    /// The end of a background subagent, which comes as a message in the chat.
    pub fn notice(&self, update: Json<'_>) -> Option<Report> {
        let task = update.get("_meta").get("backgroundTask");
        // The model's answer to the notice repeats it, even after it has set the subagent running again.
        let is_echo = update.get("_meta").get("source").as_str() == Some("background_notification_response");
        let status = super::status(task.get("status")).filter(|_| is_agent(task) && !is_echo)?;
        Some(Report::new(self.call(task, "taskId")?, super::news(status)))
    }

    /// `asked` is the serial of the request.
    pub fn snapshot(&mut self, result: Json<'_>, asked: u64, session: &Session, at: Timestamp) -> Vec<Reading> {
        let mut rows: Vec<Json<'_>> = json::list(result.get("tasks")).iter().filter(|row| is_agent(row)).collect();
        rows.sort_by_key(|row| {
            json::whole(row.get("depth")).unwrap_or(u64::from(row.get("parentAgentId").is_string()))
        });
        for row in &rows {
            if let (Some(id), Some(call)) = (row.get("id").as_str(), row.get("toolUseId").as_str()) {
                self.calls.entry(id.to_owned()).or_insert_with(|| call.into());
                self.tasks.extend(is_backgrounded(row).then(|| (call.into(), id.to_owned())));
            }
        }
        // The agent's clock need not be this one.
        let offset = json::whole(result.get("now")).map(|now| at.0.saturating_sub(now));
        let time = |value: Json<'_>| Some(Timestamp(json::whole::<i64>(value)?.saturating_add(offset?)));
        let read = |row: Json<'_>| {
            let id = self.call(row, "id")?;
            let status = super::status(row.get("status"))?;
            let resumable = is_backgrounded(row);
            let activities = json::list(row.get("recentActivities"));
            let streamed = session.streams(&id);
            let outputs = if streamed { Vec::new() } else { self.new_activities(&id, activities, at) };
            let last_tool = activities.last().filter(|_| !streamed).and_then(|last| last.get("name").as_str());
            let report = Report {
                parent: row.get("parentAgentId").as_str().map(|parent| self.parent_call(parent, session)),
                label: row.get("description").as_str().filter(|_| !session.knows(&id)).map(Into::into),
                result: row.get("error").as_str().filter(|_| resumable && !status.is_live()).map(Into::into),
                activity: last_tool.map(Activity::of_tool),
                steps: json::whole(row.get("stats").get("toolUses")),
                tokens: json::whole(row.get("stats").get("totalTokens")),
                started_at: time(row.get("startTime")),
                ended_at: time(row.get("endTime")),
                ..Report::new(id, News::Seen { status, asked, resumable })
            };
            Some(Reading { report, nested: Vec::new(), outputs, is_in_background: resumable })
        };
        rows.into_iter().filter_map(read).collect()
    }

    fn call(&self, task: Json<'_>, row_id: &'static str) -> Option<ExecutionId> {
        let by_row = || task.get(row_id).as_str().map(|row| self.calls.get(row).cloned().unwrap_or_else(|| row.into()));
        task.get("toolUseId").as_str().map(Into::into).or_else(by_row)
    }

    /// A parent that no snapshot has listed is found through its row's id, which is `TYPE-CALL`.
    fn parent_call(&self, row: &str, session: &Session) -> ExecutionId {
        let endings = row.match_indices('-').take(16).map(|(at, _)| &row[at + 1..]);
        let guess = || endings.into_iter().find(|call| session.knows(call)).unwrap_or(row).into();
        self.calls.get(row).cloned().unwrap_or_else(guess)
    }

    fn new_activities(
        &mut self,
        id: &ExecutionId,
        activities: &[serde_json_borrow::Value<'_>],
        at: Timestamp,
    ) -> Vec<Output> {
        let heard_until = self.heard_until.entry(id.clone()).or_insert(i64::MIN);
        let before = *heard_until;
        let line = |activity: Json<'_>| {
            let when = json::whole(activity.get("at")).filter(|when: &i64| *when > before)?;
            *heard_until = when.max(*heard_until);
            let title = titled(activity.get("name").as_str()?, activity.get("description").as_str());
            Some(Output {
                key: Some(format!("activity:{when}:{title}")),
                ..Output::new(OutputKind::Progress, title, at)
            })
        };
        activities.iter().filter_map(line).collect()
    }
}

fn is_backgrounded(row: Json<'_>) -> bool {
    row.get("isBackgrounded").as_bool() == Some(true)
}

/// Shells and monitors are tasks too.
fn is_agent(task: Json<'_>) -> bool {
    task.is_object() && task.get("kind").as_str().is_none_or(|kind| kind == "agent")
}

fn titled(tool: &str, description: Option<&str>) -> String {
    planrail_core::text::brief(&description.map_or_else(|| tool.to_owned(), |text| format!("{tool}: {text}")), 200)
}
