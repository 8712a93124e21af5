//! Runs of subagents: as a tree, and one in detail.

use maud::{Markup, html};
use planrail_core::ExecutionId;
use planrail_core::view::{ExecutionView, PlanView, duration};
use planrail_store::Result;

use super::{Canvas, marks, outputs};

pub fn tree(canvas: &Canvas<'_>, executions: &[ExecutionView<'_>]) -> Markup {
    html! {
        @if !executions.is_empty() {
            ul.runs {
                @for view in executions {
                    @let execution = view.execution;
                    li data-run=(execution.id) data-status=(execution.status.as_str()) {
                        (row(canvas, view, &canvas.focus.href_of_run(Some(&execution.id))))
                        (tree(canvas, &view.children))
                    }
                }
            }
        }
    }
}

pub fn row(canvas: &Canvas<'_>, view: &ExecutionView<'_>, href: &str) -> Markup {
    let selected = canvas.focus.run.as_ref() == Some(&view.execution.id);
    html! {
        a.row href=(href) aria-current=[selected.then_some("true")] {
            (marks::state(view.execution.status.into(), canvas.language))
            span.name {
                (name(canvas, view))
                @if let Some(line) = line(canvas, view) { " " span.hint { (line) } }
            }
            span.clock { (duration(view.elapsed)) }
        }
    }
}

/// The panel of the selected execution, if there is one.
pub fn detail(canvas: &Canvas<'_>, plan: &PlanView<'_>) -> Result<Markup> {
    let roots = plan.items.iter().map(|item| &item.executions).chain([&plan.unassigned]);
    let selected = canvas.focus.run.as_ref().and_then(|id| roots.into_iter().find_map(|views| find(views, id)));
    let Some(view) = selected else { return Ok(html! {}) };
    let (execution, language) = (view.execution, canvas.language);
    let body = html! {
        .body data-shows=(execution.id) {
            p.content { (name(canvas, view)) }
            .facts {
                (marks::state(execution.status.into(), language))
                span { (duration(view.elapsed)) }
                @if let Some(line) = line(canvas, view) { span { (line) } }
                @if let Some(count) = view.tokens() { span { (marks::tokens(count, language)) } }
            }
            (outputs::of(canvas, &plan.plan.id, execution)?)
        }
    };
    let close = marks::close(&canvas.focus.href_of_run(None), language);
    Ok(canvas.panel("detail", canvas.say("Subagent detail", "子智能体详情"), close, body))
}

fn find<'a>(views: &'a [ExecutionView<'a>], id: &ExecutionId) -> Option<&'a ExecutionView<'a>> {
    views.iter().find_map(|view| if view.execution.id == *id { Some(view) } else { find(&view.children, id) })
}

pub fn name(canvas: &Canvas<'_>, view: &ExecutionView<'_>) -> String {
    let label = match view.execution.label.as_str() {
        "" => canvas.say("Subagent", "子智能体"),
        label => label,
    };
    match view.execution.attempt {
        0 | 1 => label.to_owned(),
        attempt => canvas.language.pick(format!("{label} (attempt {attempt})"), format!("{label}（第 {attempt} 次）")),
    }
}

fn line(canvas: &Canvas<'_>, view: &ExecutionView<'_>) -> Option<String> {
    let (execution, language) = (view.execution, canvas.language);
    (view.live.as_ref().map(|live| live.doing.clone()))
        .or_else(|| execution.remark.map(|remark| language.remark(remark).to_owned()))
        .or_else(|| (execution.pulse.steps > 0).then(|| language.steps(execution.pulse.steps)))
}
