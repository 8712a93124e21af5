//! The rows of the log that stand for subagents. They know better than their calls: an agent may report a failed
//! subagent, or one that goes on in the background, in a call that completed.

use std::collections::HashMap;

use maud::{Markup, html};
use planrail_acp::client::{Call, Client, Dialogue, Stage, Subagent};
use planrail_core::plan::{Attendance, Execution, Mode, Plan, Remark};
use planrail_core::view::{ExecutionView, PlanView, State, duration};

use super::call;
use crate::pages::{Canvas, executions, marks};

/// By the id of each call that has started one.
pub fn rows(canvas: &Canvas<'_>, client: &Client, dialogue: &Dialogue, calls: &[&Call]) -> HashMap<String, Markup> {
    let calls: HashMap<&str, &Call> = calls.iter().map(|call| (call.id.as_str(), *call)).collect();
    let subagents = client.subagents(dialogue, &Vec::from_iter(calls.keys().copied()));
    // They need not have a plan, or the same one, so they are viewed in a plan of their own.
    let mut plan = canvas.localise(Plan::new("".into(), "".into(), Mode::Observed, "", "", dialogue.heard_at));
    plan.executions = subagents.iter().map(|it| Execution { parent: None, ..it.execution.clone() }).collect();
    let is_attended = matches!(dialogue.stage, Stage::Idle | Stage::Working);
    if !is_attended {
        plan.set_attendance(Attendance::Gone(dialogue.heard_at), None);
    }
    let can_act = is_attended && !client.is_recording();
    let view = PlanView::new(&plan, canvas.now);
    let row = |(subagent, run): (&Subagent, &ExecutionView<'_>)| {
        let call = calls.get(subagent.execution.id.as_str())?;
        Some((
            call.id.clone(),
            html! { (row(canvas, subagent, run, call)) @if can_act { (stop(canvas, subagent, run)) } },
        ))
    };
    subagents.iter().zip(&view.unassigned).filter_map(row).collect()
}

fn row(canvas: &Canvas<'_>, subagent: &Subagent, run: &ExecutionView<'_>, call: &Call) -> Markup {
    let Execution { remark, pulse, result, .. } = &subagent.execution;
    let (language, was_interrupted) = (canvas.language, *remark == Some(Remark::Interrupted));
    let background = canvas.say("In the background", "在后台运行");
    let note = match (&run.live, remark) {
        (Some(live), _) if subagent.is_in_background => format!("{background} · {}", live.doing),
        (Some(live), _) => live.doing.clone(),
        (None, Some(remark)) if !was_interrupted => language.remark(*remark).to_owned(),
        (None, _) if pulse.steps > 0 => language.steps(pulse.steps),
        (None, _) => String::new(),
    };
    let line = html! {
        @if was_interrupted {
            (marks::labelled(State::Paused, language.interrupted()))
        } @else {
            (marks::labelled(run.state(), run.state_label(language)))
        }
        span.name { (executions::name(canvas, run)) " " span.hint { (note) } }
        span.clock { (duration(run.elapsed)) }
    };
    html! {
        @if let Some(plan) = &subagent.plan {
            a.row href=(canvas.focus.href_of_tasks(plan, Some(&subagent.execution))) { (line) }
        } @else {
            details.fold {
                summary.row { (line) }
                div { (call::arguments(call)) @if let Some(result) = result { (crate::plain::output(result)) } }
            }
        }
    }
}

fn stop(canvas: &Canvas<'_>, subagent: &Subagent, run: &ExecutionView<'_>) -> Markup {
    let name = executions::name(canvas, run);
    let label = canvas.language.pick(format!("Stop {name}"), format!("停止 {name}"));
    html! {
        @if subagent.can_be_stopped {
            form method="post" action="/session/subagents/stop" {
                button name="subagent" value=(subagent.execution.id) aria-label=(label) { (canvas.say("Stop", "停止")) }
            }
        }
    }
}
