//! Which part of the rules each event of a subagent goes to.

use crate::host::{Context, Event, Reply, Tool, ToolKind};
use crate::plan::Execution;
use crate::prompt::{self, refusal};
use crate::schedule::{Schedule, Unrecorded};
use crate::supervise::Supervisor;
use crate::{ExecutionId, SessionKey};

pub(super) fn of_subagent(supervisor: &mut Supervisor, from: &SessionKey, event: Event) -> Reply {
    let (id, cx) = (ExecutionId::from(from.as_str()), supervisor.cx);
    if let (Event::TurnBegan { prompt, .. }, None) = (&event, supervisor.schedule.plan_of(&id)) {
        supervisor.schedule.start_early(cx, &id, prompt).iter().for_each(|plan| supervisor.worker_started(plan));
    }
    let schedule = &mut *supervisor.schedule;
    if let Some(reply) = turn_away(cx, schedule, &id, &event) {
        return reply;
    }
    if schedule.plan_of(&id).is_none() {
        schedule.hurry_poll(cx.now);
        return Reply::None;
    }
    match event {
        Event::TurnBegan { means, .. } => {
            schedule.pass_began(cx, &id);
            if !means.is_seen {
                schedule.shell_known(Some(&id), false);
            }
            return Reply::Context(brief(cx, schedule, &id));
        }
        Event::Write { arguments, .. } => return supervisor.write_for_parent(&id, &arguments),
        Event::WriteFrom { .. } => return Reply::Refusal(refusal::NOT_THE_OWNER.to_owned()),
        Event::Report(arguments) => {
            return match schedule.take_report(cx, &id, &arguments) {
                Ok(None) if schedule.has_said_all(&id) => Reply::LastWord(prompt::report_recorded(cx.host)),
                Ok(late) => {
                    late.iter().for_each(|plan| supervisor.heard_late(plan));
                    Reply::Answer { text: prompt::report_recorded(cx.host), plans: Vec::new() }
                }
                Err(Unrecorded::ItemChanged) => Reply::Refusal(refusal::item_changed(&brief(cx, schedule, &id))),
                Err(unrecorded) => Reply::Refusal(refusal::report(&unrecorded)),
            };
        }
        Event::ChecksAsked => return Reply::Checks(schedule.checks_of(Some(&id))),
        Event::CheckEnded { call, outcome } => schedule.check_ended(Some(&id), &call, outcome),
        Event::ToolsKnown { can_run, .. } => schedule.shell_known(Some(&id), can_run),
        Event::ToolCalled { call, tool, .. } => schedule.worker_calls(cx, &id, call, &tool),
        Event::SpawnAsked { spawn, .. } => {
            let tool = Tool::new(cx.host.wording.spawn_tool.to_owned(), ToolKind::Works);
            schedule.worker_calls(cx, &id, spawn.call.clone(), &tool);
            schedule.nested_spawn_asked(cx, &id, &spawn);
        }
        Event::ToolReturned { call, tool, succeeded } if schedule.call_returned(cx, &id, &call, succeeded) => {
            schedule.witness_return(Some(&id), &tool);
        }
        Event::CallHeld { request, is_held } => schedule.call_held(cx, &id, request, is_held),
        Event::MessageSent { call, .. } => _ = schedule.call_returned(cx, &id, &call, true),
        Event::SpawnReturned { spawn, child } => {
            schedule.call_returned(cx, &id, &spawn.call, child.is_some());
            schedule.nested_spawn_returned(cx, &id, &spawn, child.as_ref());
        }
        Event::SpawnInDoubt { spawn, child } => {
            schedule.call_returned(cx, &id, &spawn.call, false);
            schedule.nested_spawn_returned(cx, &id, &spawn, Some(&child));
            schedule.doubt_start(cx, &child.key.as_str().into());
        }
        Event::Output { text, usage, .. } => schedule.worker_output(&id, &text, usage),
        Event::TurnEnded { failed, .. } => supervisor.worker_pass_ended(&id, failed),
        Event::TurnAborted { .. } => schedule.pass_ended(cx, &id, false),
        Event::Runs(records) => supervisor.read_runs(from, &records),
        _ => {}
    }
    Reply::None
}

/// The answer to what the subagent may not do.
fn turn_away(cx: Context, schedule: &mut Schedule, id: &ExecutionId, event: &Event) -> Option<Reply> {
    let refuse = |reason: &str| Some(Reply::Refusal(reason.to_owned()));
    let Some(plan) = schedule.plan_of(id) else {
        return match event {
            Event::Write { .. } => refuse(refusal::NOT_THE_OWNER),
            Event::Report(_) => refuse(refusal::NOT_CONFIRMED),
            _ => None,
        };
    };
    let is_stopped = plan.execution(id).is_some_and(Execution::was_stopped);
    let acts = match event {
        Event::ToolCalled { tool, .. } => is_stopped || tool.kind != ToolKind::Plans,
        _ => matches!(event, Event::SpawnAsked { .. } | Event::Write { .. }),
    };
    match event {
        Event::TurnBegan { .. } if is_stopped => Some(Reply::Context(refusal::WORKER_STOPPED.to_owned())),
        Event::Report(_) if is_stopped => refuse(refusal::WORKER_STOPPED),
        _ if !acts => None,
        _ if is_stopped => refuse(refusal::WORKER_STOPPED),
        _ if plan.is_written_off(id) => refuse(refusal::WRITTEN_OFF),
        Event::Write { .. } => refuse(refusal::NOT_THE_OWNER).filter(|_| !schedule.is_delegate(id)),
        _ => schedule.take_item_change(id).then(|| Reply::Refusal(refusal::item_changed(&brief(cx, schedule, id)))),
    }
}

fn brief(cx: Context, schedule: &Schedule, id: &ExecutionId) -> String {
    schedule.plan_of(id).map(|plan| prompt::worker_brief(cx.host, schedule, plan, id)).unwrap_or_default()
}
