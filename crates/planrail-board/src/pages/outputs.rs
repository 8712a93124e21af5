//! What a subagent was asked, did and said. It is read from the store only while its panel is open.

use std::collections::HashSet;

use maud::{Markup, html};
use planrail_core::observed::{Output, OutputKind};
use planrail_core::plan::{Execution, ExecutionStatus};
use planrail_core::view::{PlanView, State};
use planrail_store::{Result, StoredOutput};

use super::{Canvas, marks};
use crate::markdown::{markdown, streamed};
use crate::parts::digest;
use crate::plain;

pub fn of(canvas: &Canvas<'_>, plan: &PlanView<'_>, execution: &Execution) -> Result<Markup> {
    let outputs = joined(canvas.site.store().outputs(&plan.plan.id, &execution.id, 0)?);
    let text_of =
        |kind| outputs.iter().find(|stored| stored.output.kind == kind).map(|stored| stored.output.text.as_str());
    // The plan holds only the start of a long result.
    let result = text_of(OutputKind::Result).or(execution.result.as_deref()).filter(|text| !text.trim().is_empty());
    let calls: HashSet<_> = outputs.iter().map(|stored| stored.output.title.as_str()).collect();
    // Agents announce a call as progress too, and stream the text that then comes back as the result.
    let is_news = |StoredOutput { output, .. }: &&StoredOutput| match output.kind {
        OutputKind::Task | OutputKind::Result => false,
        OutputKind::Tool => true,
        OutputKind::Progress => !calls.contains(output.text.trim()),
        OutputKind::Text | OutputKind::Thought => {
            ![Some(""), result.map(str::trim)].contains(&Some(output.text.trim()))
        }
    };
    let steps: Vec<_> = outputs.iter().filter(is_news).collect();
    let is_live = execution.status.is_live();
    Ok(html! {
        @if let Some(task) = text_of(OutputKind::Task) {
            h3 { (canvas.say("Asked to", "任务说明")) }
            pre.brief tabindex="0" { (task) }
        }
        @if !steps.is_empty() {
            h3 { (canvas.say("Progress", "过程")) }
            ol.progress-log.scrolls tabindex="0" data-follows="end" {
                @for StoredOutput { position, version, output } in steps {
                    @let id = format!("output-{position}");
                    (canvas.parts.leaf(&id, digest(&(version, is_live)), || html! { li id=(id) { (step(canvas, &id, output, is_live)) } }))
                }
            }
        }
        @if let Some(result) = result {
            h3 {
                @if execution.status == ExecutionStatus::Failed && plan.rejection(execution).is_none() { (canvas.say("Why it failed", "失败原因")) }
                @else { (canvas.say("Final output", "最终输出")) }
            }
            (canvas.parts.leaf("result", digest(&result), || html! { #result.scrolls tabindex="0" { (markdown(result)) } }))
        }
    })
}

/// Streamed pieces, put together again.
fn joined(mut outputs: Vec<StoredOutput>) -> Vec<StoredOutput> {
    outputs.dedup_by(|piece, whole| {
        let joins = piece.output.kind == whole.output.kind
            && matches!(piece.output.kind, OutputKind::Text | OutputKind::Thought);
        if joins {
            whole.output.text += &piece.output.text;
            whole.version = whole.version.max(piece.version);
        }
        joins
    });
    outputs
}

fn step(canvas: &Canvas<'_>, id: &str, output: &Output, is_live: bool) -> Markup {
    match output.kind {
        OutputKind::Tool => {
            let look = match output.status.map_or(State::Running, State::from) {
                State::Running if !is_live => State::Cancelled,
                look => look,
            };
            let answer = html! { @if !output.text.is_empty() { (plain::output(&output.text)) } };
            marks::fold(marks::sign(look, canvas.language), &output.title, "", answer)
        }
        OutputKind::Thought => marks::fold(html! {}, "", canvas.say("Thinking", "思考过程"), markdown(&output.text)),
        OutputKind::Progress => html! { p.hint { (output.text) } },
        _ => streamed(canvas.parts, id, &output.text),
    }
}
