//! The page of one plan: graph, inspector and timeline.

use axum::http::StatusCode;
use maud::{Markup, html};
use planrail_core::PlanId;
use planrail_core::plan::Mode;
use planrail_core::text::brief;
use planrail_core::view::{PlanView, duration};
use planrail_store::Result;

use super::focus::{plan_path, project_path};
use super::{Canvas, Content, executions, graph, inspector, marks, revisions, steering, timeline};
use crate::commands::is_removable;

pub fn page(canvas: &Canvas<'_>, id: &PlanId) -> Result<Content> {
    let Some(plan) = canvas.plan(id)? else {
        return Ok(canvas.missing(canvas.say("There is no such plan", "没有这个计划")));
    };
    let view = canvas.view(&plan);
    let main = html! {
        main.plan {
            .heading {
                h1 { (plan.title) }
                (steering::plan_buttons(canvas, &view))
                @if is_removable(&plan, canvas.now) { (steering::remove(canvas, id, &plan.title, Some("/"))) }
                (export_menu(canvas, id))
            }
            (summary(canvas, &view))
            @if let Some(notice) = view.notice() {
                .notice.urgent[view.standing.needs_person()] { (notice) (resume(canvas, &view)) }
            }
            @if let Some(message) = &plan.message { p.notice { (message) } }
            (steering::unanswered(canvas, &view)?)
            (graph::interactive(canvas, &view))
            .columns {
                div { (inspector::panels(canvas, &view)) (revisions::panel(canvas, &plan)?) }
                div {
                    (executions::detail(canvas, &view)?)
                    (timeline::panel(canvas, &view))
                }
            }
        }
    };
    Ok(Content { status: StatusCode::OK, title: format!("{} {}", view.progress(), brief(&plan.title, 80)), main })
}

pub fn summary(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let mode = match view.plan.mode {
        Mode::Steered => canvas.say("steered", "受控"),
        Mode::Observed => canvas.say("observed", "仅观察"),
    };
    let summary = html! {
        #summary {
            (marks::standing(view.standing, canvas.language))
            span.meter { (marks::progress(view)) (view.progress()) }
            span { (canvas.say("Elapsed ", "已用 ")) (duration(view.elapsed)) }
            @if let Some(left) = view.estimate().map(duration) {
                span.estimate {
                    (canvas.language.pick(format!("About {left} left (estimate)"), format!("预计还需约 {left}（估算）")))
                }
            }
            @if let Some(cost) = view.cost_line() { span { (cost) } }
            @if let Some(folder) = view.plan.project() {
                a.project href=(project_path(folder)) title=(folder.display()) { (marks::project(folder)) }
            }
            span { (brief(&view.plan.source, 40)) " · " (mode) }
        }
    };
    canvas.parts.part("summary", summary)
}

fn resume(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    html! {
        @if let Some(command) = view.resume_command() {
            #resume {
                code { (command) }
                button data-copy=(command) data-done=(canvas.say("Copied", "已复制")) { (canvas.say("Copy", "复制")) }
            }
            @if let Some(folder) = view.plan.project() {
                p.hint { (canvas.say("Its folder is ", "项目目录：")) (folder.display()) }
            }
        }
    }
}

fn export_menu(canvas: &Canvas<'_>, id: &PlanId) -> Markup {
    html! {
        details.menu {
            summary.button { (canvas.say("Export", "导出")) }
            div {
                @for name in ["Mermaid", "Markdown", "SVG"] {
                    a href={ (plan_path(id)) "/export/" (name.to_lowercase()) } download { (name) }
                }
            }
        }
    }
}
