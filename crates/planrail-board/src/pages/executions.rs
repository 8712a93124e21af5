//! Runs of subagents: as a tree, and one in detail.

use maud::{Markup, html};
use planrail_core::ExecutionId;
use planrail_core::plan::{Execution, ExecutionStatus};
use planrail_core::view::{ExecutionView, ItemView, PlanView, State, duration};
use planrail_store::Result;

use super::{Canvas, marks, outputs};
use crate::plain;

pub fn tree(canvas: &Canvas<'_>, plan: &PlanView<'_>, executions: &[ExecutionView<'_>]) -> Markup {
    html! {
        @if !executions.is_empty() {
            ul.runs {
                @for view in executions {
                    @let execution = view.execution;
                    li data-run=(execution.id) data-status=(view.state().as_str()) {
                        (row(canvas, plan, view, &canvas.focus.href_of_run(Some(&execution.id))))
                        (tree(canvas, plan, &view.children))
                    }
                }
            }
        }
    }
}

pub fn row(canvas: &Canvas<'_>, plan: &PlanView<'_>, view: &ExecutionView<'_>, href: &str) -> Markup {
    let selected = canvas.focus.run.as_ref() == Some(&view.execution.id);
    html! {
        a.row href=(href) aria-current=[selected.then_some("true")] {
            (state(plan, view))
            span.name {
                (name(canvas, view))
                @if let Some(line) = line(canvas, plan, view) { " " span.hint { (line) } }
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
                (state(plan, view))
                span { (duration(view.elapsed)) }
                @if let Some(line) = activity(canvas, view) { span { (line) } }
                @if let Some(count) = view.tokens() { span { (marks::tokens(count, language)) } }
            }
            @if let Some(reason) = plan.rejection(execution).filter(|reason| !reason.is_empty()) {
                h3 { (canvas.say("Why it was rejected", "退回原因")) }
                p { (reason) }
            }
            (calls(canvas, plan, view))
            (outputs::of(canvas, plan, view)?)
        }
    };
    let close = marks::close(&canvas.focus.href_of_run(None), language);
    Ok(canvas.panel("detail", canvas.say("Subagent detail", "子智能体详情"), close, body))
}

fn state(plan: &PlanView<'_>, view: &ExecutionView<'_>) -> Markup {
    marks::labelled(view.state(), plan.state_of(view.execution))
}

/// A steered worker's tool calls. An observed one's are among its outputs.
fn calls(canvas: &Canvas<'_>, plan: &PlanView<'_>, view: &ExecutionView<'_>) -> Markup {
    let execution = view.execution;
    let calls: Vec<_> = plan.calls(execution).collect();
    let earlier = (execution.pulse.steps as usize).saturating_sub(calls.len());
    html! {
        @if !calls.is_empty() {
            h3 { (canvas.say("Progress", "过程")) }
            ol.progress-log.scrolls tabindex="0" data-follows="end" {
                @if earlier > 0 {
                    li.hint { (canvas.language.pick(format!("{earlier} earlier steps"), format!("更早的 {earlier} 步"))) }
                }
                @for call in calls {
                    @let look = match call.end {
                        Some((_, true)) => State::Completed,
                        Some((_, false)) => State::Failed,
                        None if execution.status.is_live() => view.state(),
                        None => State::Cancelled,
                    };
                    @let began = duration(call.at.since(execution.started_at));
                    @let took = call.end.map(|(end, _)| format!(" · {}", duration(end.since(call.at)))).unwrap_or_default();
                    @let when = canvas.language.pick(format!("at {began}{took}"), format!("第 {began}{took}"));
                    li data-tool=(call.tool) { (marks::fold(marks::sign(look, canvas.language), &call.tool, &when, html! {})) }
                }
            }
        }
    }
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

fn line(canvas: &Canvas<'_>, plan: &PlanView<'_>, view: &ExecutionView<'_>) -> Option<String> {
    why_it_failed(plan, view.execution).or_else(|| activity(canvas, view))
}

/// In one line.
pub fn why_it_failed(plan: &PlanView<'_>, execution: &Execution) -> Option<String> {
    execution.result.as_deref().filter(|_| outputs::is_error(plan, execution)).and_then(plain::gist)
}

/// The attempt whose failure still stands.
pub fn failure<'a>(plan: &PlanView<'_>, item: &ItemView<'a>) -> Option<&'a Execution> {
    let stands = item.state == State::Failed || item.calls_for_attention();
    let mut attempts = item.executions.iter().rev().map(|view| view.execution).filter(|_| stands);
    attempts.find(|run| run.status == ExecutionStatus::Failed).filter(|run| outputs::is_error(plan, run))
}

fn activity(canvas: &Canvas<'_>, view: &ExecutionView<'_>) -> Option<String> {
    let (execution, language) = (view.execution, canvas.language);
    (view.live.as_ref().map(|live| live.doing.clone()))
        .or_else(|| execution.remark.map(|remark| language.remark(remark).to_owned()))
        .or_else(|| (execution.pulse.steps > 0).then(|| language.steps(execution.pulse.steps)))
}
