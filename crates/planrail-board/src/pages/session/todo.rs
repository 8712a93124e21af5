//! A session's plans: the Todo pill with its list, and the Tasks dialog that it opens.

use maud::{Markup, html};
use planrail_core::text::brief;
use planrail_core::view::{ItemView, PlanView, State};
use planrail_store::Result;

use crate::pages::focus::plan_path;
use crate::pages::{Canvas, executions, graph, inspector, marks, plan, timeline};

/// A longer list is shown from just before where the work is.
const STEPS_LISTED: usize = 24;
const EARLIER_PLANS: usize = 5;

pub fn rail(canvas: &Canvas<'_>, current: Option<&PlanView<'_>>, all: &[PlanView<'_>]) -> Markup {
    let is_earlier = |view: &&PlanView<'_>| current.is_none_or(|current| current.plan.id != view.plan.id);
    let earlier: Vec<_> = all.iter().rev().filter(is_earlier).take(EARLIER_PLANS).collect();
    let rail = html! {
        aside #todo aria-label=(canvas.say("Todo", "待办")) {
            @if let Some(view) = current { .current { (pill(canvas, view)) (list(canvas, view)) } }
            @if !earlier.is_empty() {
                .earlier {
                    h2.hint { (canvas.say("Earlier plans", "之前的计划")) }
                    @for view in earlier {
                        a.row href=(canvas.focus.href_of_tasks(&view.plan.id, None)) {
                            span.name { (brief(&view.plan.title, 80)) }
                            (marks::standing(view.standing, canvas.language))
                        }
                    }
                }
            }
        }
    };
    canvas.parts.part("todo", rail)
}

fn pill(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let busy = view.items.iter().find(|item| matches!(item.state, State::Running | State::InProgress));
    html! {
        a #pill href=(canvas.focus.href_of_tasks(&view.plan.id, None)) aria-haspopup="dialog" {
            strong { (canvas.say("Todo", "待办")) }
            span.meter { (marks::progress(view)) (view.progress()) }
            @if view.items.iter().any(|item| item.needs_attention) {
                (marks::attention(canvas.language))
            } @else if view.standing.has_ended() {
                (marks::standing(view.standing, canvas.language))
            } @else if let Some(item) = busy {
                span.name { (brief(&item.item.content, 80)) }
            }
            i.icon.expand {}
        }
    }
}

fn list(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let front = graph::front(view).unwrap_or(view.items.len());
    let first = front.saturating_sub(2).min(view.items.len().saturating_sub(STEPS_LISTED));
    let shown = &view.items[first..view.items.len().min(first + STEPS_LISTED)];
    let more = |count: usize| {
        let label = canvas.language.pick(format!("{count} more"), format!("另有 {count} 项"));
        html! { @if count > 0 { li.hint { (label) } } }
    };
    let step = |item: &ItemView<'_>| {
        html! {
            li data-state=(item.state.as_str()) {
                a href=(canvas.focus.in_tasks(&view.plan.id).href_of_step(Some(&item.item.id))) {
                    (marks::sign(item.state, canvas.language))
                    span {
                        span.title { (brief(&item.item.content, 120)) }
                        @if item.needs_attention { " " (marks::attention(canvas.language)) }
                        @if let Some(live) = &item.live { span.hint { (live) } }
                    }
                }
            }
        }
    };
    html! { ol { (more(first)) @for item in shown { (step(item)) } (more(view.items.len() - first - shown.len())) } }
}

/// What the dialog holds of a plan: its graph above the tree of tasks.
pub fn tasks(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Result<Markup> {
    Ok(html! {
        (plan::summary(canvas, view))
        (graph::interactive(canvas, view))
        .columns {
            div { (inspector::panels(canvas, view)) }
            div { (executions::detail(canvas, view)?) (timeline::panel(canvas, view)) }
        }
    })
}

pub fn dialog(canvas: &Canvas<'_>, view: &PlanView<'_>, tasks: Markup, requests: Markup) -> Markup {
    let dialog = html! {
        dialog #tasks-dialog aria-label=(canvas.say("Tasks", "任务")) closedby="any" {
            .heading {
                h2.name { (view.plan.title) }
                a.button href=(plan_path(&view.plan.id)) { (canvas.say("Open as a page", "在页面中打开")) }
                (marks::close("?", canvas.language))
            }
            .inside tabindex="-1" autofocus { (tasks) }
            (requests)
        }
    };
    canvas.parts.part("tasks-dialog", dialog)
}
