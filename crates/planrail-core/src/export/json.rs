//! The public JSON of a plan. It has its own types, so that no change to the stored ones reaches a user's script.

use std::borrow::Cow;

use serde::Serialize;

use crate::plan::{CheckEdit, Done, Mode, Remark};
use crate::view::{Cost, ExecutionView, ItemView, Language, PlanView};
use crate::{ItemId, Timestamp};

/// Fields may be added, but never renamed or removed. Times are milliseconds since the Unix epoch.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanJson<'a> {
    id: &'a str,
    title: &'a str,
    message: Option<&'a str>,
    standing: &'static str,
    mode: &'static str,
    source: &'a str,
    session: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resume: Option<&'a str>,
    revision: u32,
    created_at: Timestamp,
    updated_at: Timestamp,
    items: Vec<ItemJson<'a>>,
    unassigned: Vec<ExecutionJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<Cost>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct ItemJson<'a> {
    id: &'a str,
    content: &'a str,
    status: &'static str,
    blocked_by: &'a [ItemId],
    state: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    interrupted: bool,
    needs_attention: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    needs_approval: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    done: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    out_of_date: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    check_edit: Option<&'static str>,
    active_form: Option<&'a str>,
    agent_task: Option<&'a str>,
    started_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
    executions: Vec<ExecutionJson<'a>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct ExecutionJson<'a> {
    id: &'a str,
    label: &'a str,
    status: &'static str,
    attempt: u32,
    started_at: Timestamp,
    ended_at: Option<Timestamp>,
    tool_count: u32,
    activity: Option<String>,
    tokens: Option<u64>,
    result: Option<&'a str>,
    remark: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    files: &'a [String],
    children: Vec<ExecutionJson<'a>>,
}

impl<'a> PlanJson<'a> {
    pub fn new(view: &PlanView<'a>) -> Self {
        let plan = view.plan;
        PlanJson {
            id: &plan.id,
            title: &plan.title,
            message: plan.message.as_deref(),
            standing: view.standing.as_str(),
            mode: match plan.mode {
                Mode::Steered => "steered",
                Mode::Observed => "observed",
            },
            source: &plan.source,
            session: &plan.session,
            project: plan.project().map(|folder| folder.to_string_lossy()),
            resume: view.resume_command(),
            revision: plan.revision,
            created_at: plan.created_at,
            updated_at: plan.updated_at,
            items: view.items.iter().map(|item| ItemJson::new(view, item)).collect(),
            unassigned: ExecutionJson::all(view, &view.unassigned),
            cost: view.cost(),
        }
    }
}

impl<'a> ItemJson<'a> {
    fn new(plan: &PlanView<'a>, view: &ItemView<'a>) -> Self {
        let item = view.item;
        ItemJson {
            id: &item.id,
            content: &item.content,
            status: item.status.as_str(),
            blocked_by: &item.blocked_by,
            state: view.state.as_str(),
            interrupted: view.is_interrupted(),
            needs_attention: view.needs_attention,
            needs_approval: item.status.is_open() && plan.plan.needs_approval(&item.id),
            done: plan.done(view).map(Done::as_str),
            out_of_date: plan.plan.is_outdated(&item.id),
            check: plan.plan.check(&item.id),
            check_edit: plan.plan.notes.items.get(&item.id).and_then(|notes| notes.check_edit).map(|edit| match edit {
                CheckEdit::Changed => "changed",
                CheckEdit::Removed => "removed",
            }),
            active_form: item.active_form.as_deref(),
            agent_task: item.agent_task.as_deref(),
            started_at: item.record.started_at,
            ended_at: item.record.ended_at,
            executions: ExecutionJson::all(plan, &view.executions),
        }
    }
}

impl<'a> ExecutionJson<'a> {
    fn all(plan: &PlanView<'a>, views: &[ExecutionView<'a>]) -> Vec<Self> {
        views.iter().map(|view| ExecutionJson::new(plan, view)).collect()
    }

    fn new(plan: &PlanView<'a>, view: &ExecutionView<'a>) -> Self {
        let execution = view.execution;
        ExecutionJson {
            id: &execution.id,
            label: &execution.label,
            status: view.state().as_str(),
            attempt: execution.attempt,
            started_at: execution.started_at,
            ended_at: execution.ended_at,
            tool_count: execution.pulse.steps,
            activity: view.live.is_some().then(|| Language::En.activity(&execution.pulse.activity)),
            tokens: execution.tokens,
            result: execution.result.as_deref(),
            remark: view.is_interrupted().then_some(Remark::Interrupted).or(execution.remark).map(
                |remark| match remark {
                    Remark::Stalled => "stalled",
                    Remark::Assumed => "assumed",
                    Remark::Interrupted => "interrupted",
                    Remark::NeedsInput => "needs_input",
                    Remark::Unstoppable => "unstoppable",
                },
            ),
            rejected: plan.rejection(execution),
            files: plan.files_of(execution),
            children: ExecutionJson::all(plan, &view.children),
        }
    }
}
