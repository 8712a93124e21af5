//! A session's plans: the Todo pill with its list, and the Tasks dialog that it opens.

use maud::{Markup, html};
use planrail_core::text::brief;
use planrail_core::view::{ItemView, PlanView, Standing, State};
use planrail_store::{Heading, Result};

use crate::pages::focus::plan_path;
use crate::pages::{Canvas, Focus, executions, graph, inspector, marks, plan, timeline};
use crate::parts::digest;

/// A longer list is shown from just before where the work is.
const STEPS_LISTED: usize = 24;

pub fn rail(canvas: &Canvas<'_>, current: Option<&PlanView<'_>>, earlier: &[Heading]) -> Markup {
    let rail = html! {
        aside #todo aria-label=(canvas.say("Todo", "待办")) {
            @if let Some(view) = current { .current { (pill(canvas, view)) (list(canvas, view)) } }
            @if !earlier.is_empty() {
                .earlier {
                    h2.hint { (canvas.say("Earlier plans", "之前的计划")) }
                    @for heading in earlier { (earlier_plan(canvas, heading)) }
                }
            }
        }
    };
    canvas.parts.part("todo", rail)
}

/// The plan is read only when it has changed.
fn earlier_plan(canvas: &Canvas<'_>, heading: &Heading) -> Markup {
    let (id, href) = (format!("earlier-{:x}", digest(&heading.id)), canvas.focus.href_of_tasks(&heading.id, None));
    canvas.parts.leaf(&id, digest(&(heading.recency, &href)), || {
        let standing = canvas.plan(&heading.id).ok().flatten().map(|plan| Standing::of(&plan));
        html! {
            a.row id=(id) href=(href) {
                span.name { (brief(&heading.title, 80)) }
                @if let Some(standing) = standing { (marks::standing(standing, canvas.language)) }
            }
        }
    })
}

fn pill(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let busy = view.items.iter().find(|item| matches!(item.state, State::Running | State::InProgress));
    html! {
        a #pill href=(canvas.focus.href_of_tasks(&view.plan.id, None)) aria-haspopup="dialog" {
            strong { (canvas.say("Todo", "待办")) }
            span.meter { (marks::progress(view)) (view.progress()) }
            @if view.calls_for_attention() && view.standing != Standing::Interrupted {
                (marks::attention(canvas.language))
            } @else if view.standing.has_ended() || view.standing == Standing::Interrupted {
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
                        @if item.calls_for_attention() { " " (marks::attention(canvas.language)) }
                        @if let Some(retry) = item.retry_note(canvas.language) { span.hint { (retry) } }
                        @if item.is_interrupted() { span.hint { (item.state_label(canvas.language)) } }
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
        dialog #tasks-dialog aria-label=(canvas.say("Tasks", "任务")) closedby="any" data-closed=(closed(canvas)) {
            .heading {
                h2.name { (view.plan.title) }
                a.button href=(plan_path(&view.plan.id)) { (canvas.say("Open as a page", "在页面中打开")) }
                (marks::close(&closed(canvas), canvas.language))
            }
            .inside tabindex="-1" autofocus { (tasks) }
            (requests)
        }
    };
    canvas.parts.part("tasks-dialog", dialog)
}

/// Leads to the page without the dialog, and with the log as it is.
pub fn closed(canvas: &Canvas<'_>) -> String {
    Focus { page: canvas.focus.page, ..Focus::default() }.href()
}
