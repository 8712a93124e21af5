//! The page of an ACP session: its log, what it asks of the person, its plan, and the prompt box.

mod call;
mod composer;
mod diff;
mod log;
mod permission;
mod plans;
mod subagents;
mod todo;

use axum::http::StatusCode;
use maud::{Markup, html};
use planrail_acp::client::{Client, Dialogue, Stage, Subagent};
use planrail_core::plan::ExecutionStatus;
use planrail_core::text::brief;
use planrail_core::view::State;
use planrail_store::Result;

use super::{Canvas, Content, marks};

pub fn page(canvas: &Canvas<'_>, client: &Client) -> Result<Content> {
    // The agent's messages wait while the dialogue is borrowed, so plans are read and drawn before that.
    let watched = client.watch();
    let asks_for_plan = watched.borrow().awaits_plan_approval();
    let plans = plans::read(canvas, client)?;
    let current = plans.current.as_ref().map(|plan| canvas.view(plan));
    let current = current.as_ref();
    let opened = canvas.focus.tasks.as_ref().map(|id| canvas.plan(id)).transpose()?.flatten();
    let opened = opened.as_ref().map(|plan| canvas.view(plan));
    let opened = opened.as_ref();
    let tasks = opened.map(|view| todo::tasks(canvas, view)).transpose()?;
    let active = current.filter(|view| asks_for_plan && view.plan.is_active());
    let workflow = active.map(|view| permission::workflow(canvas, view)).unwrap_or_default();
    let todo = todo::rail(canvas, current, &plans.earlier);

    let dialogue = watched.borrow();
    let requests = permission::all(canvas, &dialogue, client.is_recording(), &workflow);
    // Nothing outside a dialog can be used while it is open, so requests move into it. A plan needs the whole page.
    let (docked, in_dialog) = match (opened, asks_for_plan) {
        (Some(_), false) => (html! {}, requests),
        (Some(_), true) => (requests, permission::reminder(canvas)),
        (None, _) => (requests, html! {}),
    };
    let (name, subagents) = (name(canvas, &dialogue), client.live_subagents(&dialogue));
    let main = html! {
        main.session {
            (canvas.parts.part("session-head", html! {
                header #session-head {
                    h1 { (name) }
                    span.hint.name { (dialogue.folder.as_deref().unwrap_or_default()) }
                    @if client.is_recording() { span.tag { (canvas.say("Recording", "录制回放")) } }
                    span #stage role="status" { (stage(canvas, &dialogue, &subagents)) }
                }
            }))
            (log::all(canvas, client, &dialogue))
            (todo)
            #dock {
                @if !client.is_recording() { (composer::restart(canvas, &dialogue)) }
                (docked)
                @if !client.is_recording() { (composer::form(canvas, &dialogue, &subagents)) }
            }
            @if let Some((view, tasks)) = opened.zip(tasks) { (todo::dialog(canvas, view, tasks, in_dialog)) }
        }
    };
    let title = match (dialogue.permissions.len(), current) {
        (0, Some(view)) => format!("{} {name}", view.progress()),
        (0, None) => name,
        (count, _) => format!("({count}) {} · {name}", needs_you(canvas)),
    };
    Ok(Content { status: StatusCode::OK, title, main })
}

/// The session's link on every page.
pub fn label(canvas: &Canvas<'_>, client: &Client) -> Markup {
    let is_asking = !client.watch().borrow().permissions.is_empty();
    html! { (canvas.say("Session", "会话")) @if is_asking { (marks::badge(needs_you(canvas))) } }
}

fn needs_you(canvas: &Canvas<'_>) -> &'static str {
    canvas.say("Needs you", "需要你处理")
}

fn name(canvas: &Canvas<'_>, dialogue: &Dialogue) -> String {
    brief(dialogue.agent.as_deref().unwrap_or(canvas.say("Agent", "智能体")), 60)
}

fn stage(canvas: &Canvas<'_>, dialogue: &Dialogue, subagents: &[Subagent]) -> Markup {
    let running = subagents.iter().filter(|it| it.execution.status == ExecutionStatus::Running).count();
    match dialogue.stage {
        _ if !dialogue.permissions.is_empty() => marks::urgent(canvas.say("Waiting for you", "等待你答复")),
        Stage::Starting => marks::labelled(State::Running, canvas.say("Starting", "正在启动")),
        Stage::Idle if running > 0 => {
            let label = canvas.language.pick(format!("{running} in the background"), format!("{running} 个在后台运行"));
            marks::labelled(State::Running, &label)
        }
        Stage::Idle => marks::labelled(State::Ready, canvas.say("Idle", "空闲")),
        Stage::Working if dialogue.stopping_since().is_some() => {
            marks::labelled(State::Paused, canvas.say("Stopping", "正在停止"))
        }
        Stage::Working => marks::labelled(State::Running, canvas.say("Working", "工作中")),
        Stage::Ended(_) => marks::labelled(State::Cancelled, canvas.say("Ended", "已结束")),
    }
}
