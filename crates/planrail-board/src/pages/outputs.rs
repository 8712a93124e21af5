//! What a subagent was asked, did and said. Only its latest steps are drawn, unless the reader asks for more.

use maud::{Markup, html};
use planrail_core::observed::{Output, OutputKind};
use planrail_core::plan::{Execution, ExecutionStatus};
use planrail_core::view::{ExecutionView, PlanView, State};
use planrail_store::{Result, StoredOutput};

use super::{Canvas, marks};
use crate::markdown::{markdown, streamed};
use crate::parts::digest;
use crate::plain;

const PAGE_SIZE: usize = 40;

pub fn of(canvas: &Canvas<'_>, plan: &PlanView<'_>, view: &ExecutionView<'_>) -> Result<Markup> {
    let (execution, is_live) = (view.execution, matches!(view.state(), State::Running | State::Paused));
    let unended = if is_live { view.state() } else { State::Cancelled };
    let mut journal = canvas.journals.read(&canvas.site.store(), plan.plan, execution)?;
    let pages = canvas.focus.calls.unwrap_or(1).max(1);
    let task = journal.task().map(|task| html! { pre.brief tabindex="0" { (task) } });
    let result = journal.result(execution).map(|result| {
        let is_error = is_error(plan, execution);
        let draw = || match is_error {
            true => html! { #result { (plain::output(result)) } },
            false => html! { #result.scrolls tabindex="0" { (markdown(result)) } },
        };
        html! {
            h3 { @if is_error { (canvas.say("Why it failed", "失败原因")) } @else { (canvas.say("Final output", "最终输出")) } }
            (canvas.parts.leaf("result", digest(&(result, is_error)), draw))
        }
    });
    let (steps, has_earlier) = journal.latest(execution, PAGE_SIZE.saturating_mul(pages as usize));
    let more = (steps.len() / PAGE_SIZE + 1) as u32;
    Ok(html! {
        @if let Some(task) = task { h3 { (canvas.say("Asked to", "任务说明")) } (task) }
        @if !steps.is_empty() {
            h3 { (canvas.say("Progress", "过程")) }
            ol.progress-log.scrolls id={ "progress-" (digest(&execution.id)) } tabindex="0" data-follows="end" {
                @if has_earlier {
                    li.pager { a.button href=(canvas.focus.href_of_calls(more)) { (canvas.say("Show earlier", "显示更早的内容")) } }
                }
                @for StoredOutput { position, version, output } in steps {
                    @let id = format!("output-{position}");
                    @let draw = || html! { li id=(id) { (step(canvas, &id, output, unended)) } };
                    (canvas.parts.leaf(&id, digest(&(version, unended)), draw))
                }
            }
        }
        (result.unwrap_or_default())
    })
}

/// The whole of a failed attempt's last words, of which the plan holds only a part.
pub fn reason(canvas: &Canvas<'_>, plan: &PlanView<'_>, execution: &Execution) -> Markup {
    let journal = canvas.journals.read(&canvas.site.store(), plan.plan, execution).ok();
    let reason = journal.as_ref().map_or(execution.result.as_deref(), |journal| journal.result(execution));
    html! { @if let Some(reason) = reason { h3 { (canvas.say("Why it failed", "失败原因")) } (plain::output(reason)) } }
}

/// A result that was rejected is still an answer, and no error.
pub fn is_error(plan: &PlanView<'_>, execution: &Execution) -> bool {
    execution.status == ExecutionStatus::Failed && plan.rejection(execution).is_none()
}

/// `unended` is the look of a call whose end was never heard of.
fn step(canvas: &Canvas<'_>, id: &str, output: &Output, unended: State) -> Markup {
    match output.kind {
        OutputKind::Tool => {
            let look = output.status.map(State::from).filter(|look| *look != State::Running).unwrap_or(unended);
            let answer = html! { @if !output.text.is_empty() { (plain::output(&output.text)) } };
            marks::fold(marks::sign(look, canvas.language), &output.title, "", answer)
        }
        OutputKind::Thought => {
            marks::fold(html! {}, "", canvas.say("Thinking", "思考过程"), streamed(canvas.parts, id, &output.text))
        }
        OutputKind::Progress => html! { p.hint { (plain::text(&output.text)) } },
        _ => streamed(canvas.parts, id, &output.text),
    }
}
