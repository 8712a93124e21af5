//! The page of an ACP session: its log, what it asks of the person, its plan, and the prompt box.

mod call;
mod composer;
mod diff;
mod log;
mod permission;
mod todo;

use axum::http::StatusCode;
use maud::{Markup, html};
use planrail_acp::client::{Client, Dialogue, Stage};
use planrail_core::text::brief;
use planrail_core::view::{Standing, State};
use planrail_store::Result;

use super::{Canvas, Content, marks};

pub fn page(canvas: &Canvas<'_>, client: &Client) -> Result<Content> {
    // The agent's messages wait while the dialogue is borrowed, so plans are read and drawn before that.
    let watched = client.watch();
    let (keys, asks_for_plan) = {
        let dialogue = watched.borrow();
        let asks_for_plan = dialogue.permissions.iter().any(|permission| permission.call.plan.is_some());
        (dialogue.session_keys().collect::<Vec<_>>(), asks_for_plan)
    };
    let mut plans = Vec::new();
    for key in keys {
        plans.extend(canvas.site.store().session_plans(&key)?.into_iter().map(|plan| canvas.localise(plan)));
    }
    let views: Vec<_> = plans.iter().map(|plan| canvas.view(plan)).collect();
    let written_last = client.current_plan();
    let current = views.iter().find(|view| Some(&view.plan.id) == written_last.as_ref()).or(views.last());
    let current = current.filter(|view| view.standing != Standing::Cleared);
    let opened = views.iter().find(|view| Some(&view.plan.id) == canvas.focus.tasks.as_ref());
    let tasks = opened.map(|view| todo::tasks(canvas, view)).transpose()?;
    let active = current.filter(|view| asks_for_plan && view.plan.is_active());
    let workflow = active.map(|view| permission::workflow(canvas, view)).unwrap_or_default();
    let todo = todo::rail(canvas, current, &views);

    let dialogue = watched.borrow();
    let requests = permission::all(canvas, &dialogue, client.is_recording(), &workflow);
    // Nothing outside a dialog can be used while it is open, so requests move into it. A plan needs the whole page.
    let (docked, in_dialog) = match (opened, asks_for_plan) {
        (Some(_), false) => (html! {}, requests),
        (Some(_), true) => (requests, permission::reminder(canvas)),
        (None, _) => (requests, html! {}),
    };
    let name = name(canvas, &dialogue);
    let main = html! {
        main.session {
            (canvas.parts.part("session-head", html! {
                header #session-head {
                    h1 { (name) }
                    span.hint.name { (dialogue.folder.as_deref().unwrap_or_default()) }
                    @if client.is_recording() { span.tag { (canvas.say("Recording", "录制回放")) } }
                    span #stage role="status" { (stage(canvas, &dialogue)) }
                }
            }))
            (log::all(canvas, &dialogue, &views))
            (todo)
            #dock { (docked) @if !client.is_recording() { (composer::form(canvas, &dialogue)) } }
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

fn stage(canvas: &Canvas<'_>, dialogue: &Dialogue) -> Markup {
    match dialogue.stage {
        _ if !dialogue.permissions.is_empty() => marks::urgent(canvas.say("Waiting for you", "等待你答复")),
        Stage::Starting => marks::labelled(State::Running, canvas.say("Starting", "正在启动")),
        Stage::Idle => marks::labelled(State::Ready, canvas.say("Idle", "空闲")),
        Stage::Working => marks::labelled(State::Running, canvas.say("Working", "工作中")),
        Stage::Ended(_) => marks::labelled(State::Cancelled, canvas.say("Ended", "已结束")),
    }
}
