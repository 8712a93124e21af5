//! Which part of the rules each event goes to.

use crate::host::{Event, Reply, ToolKind};
use crate::plan::{Activity, Execution};
use crate::prompt::{self, refusal};
use crate::supervise::{Beginning, End, Supervisor};
use crate::{ExecutionId, SessionKey};

pub(super) fn dispatch(supervisor: &mut Supervisor, from: &SessionKey, event: Event) -> Reply {
    if from == supervisor.cx.key { of_main_agent(supervisor, event) } else { of_subagent(supervisor, from, event) }
}

fn of_main_agent(supervisor: &mut Supervisor, event: Event) -> Reply {
    match event {
        Event::TurnBegan { run, origin, sender, prompt, route, has_tools } => {
            return Reply::Context(supervisor.begin_pass(Beginning { run, origin, sender, prompt, route, has_tools }));
        }
        Event::Write { arguments, route } => return supervisor.write(&arguments, route),
        Event::Report(_) => return Reply::Refusal(refusal::NOT_A_WORKER.to_owned()),
        Event::ToolCalled { run, call, tool } => return supervisor.tool_called(run, call, &tool),
        Event::SpawnAsked { run, spawn } => return supervisor.spawn_asked(run, &spawn),
        Event::Draft { run, text } => return supervisor.review_draft(&run, &text),
        Event::Command { sender, line } => return supervisor.command(&sender, &line),
        Event::Consulted { run, answer } => supervisor.consulted(&run, answer.as_deref()),
        Event::ToolsKnown { can_spawn, can_message } => supervisor.tools_known(can_spawn, can_message),
        Event::ToolReturned { call, tool, succeeded } => supervisor.tool_returned(&call, &tool, succeeded),
        Event::MessageSent { call, text } => supervisor.message_sent(&call, &text),
        Event::SpawnReturned { spawn, child } => supervisor.spawn_returned(&spawn, child.as_ref()),
        Event::Output { run, text, .. } => supervisor.replied(&run, &text),
        Event::TurnEnded { run, failed } => supervisor.end_pass(&run, if failed { End::Failed } else { End::Clean }),
        Event::TurnAborted { run } => supervisor.end_pass(&run, End::Aborted),
        Event::PersonWrote { sender, text } => supervisor.person_interjects(sender, &text),
        Event::Runs(records) => supervisor.read_runs(supervisor.cx.key, &records),
        Event::StopHeard(sender) => supervisor.stop_heard(&sender),
        Event::StopElsewhere(sender) => supervisor.stop_elsewhere(sender),
        Event::Reset => supervisor.reset(),
        Event::Compacted => supervisor.compacted(),
        Event::HostStarted { boot } => supervisor.host_started(boot),
        Event::Tick => {}
    }
    Reply::None
}

fn of_subagent(supervisor: &mut Supervisor, from: &SessionKey, event: Event) -> Reply {
    let (id, cx) = (ExecutionId::from(from.as_str()), supervisor.cx);
    if let (Event::TurnBegan { prompt, .. }, None) = (&event, supervisor.schedule.plan_of(&id)) {
        supervisor.schedule.start_early(cx, &id, prompt).iter().for_each(|plan| supervisor.worker_started(plan));
    }
    let schedule = &mut *supervisor.schedule;
    let Some(plan) = schedule.plan_of(&id) else {
        schedule.hurry_poll(cx.now);
        return match event {
            Event::Write { .. } => Reply::Refusal(refusal::NOT_THE_OWNER.to_owned()),
            Event::Report(_) => Reply::Refusal(refusal::NOT_CONFIRMED.to_owned()),
            _ => Reply::None,
        };
    };
    let stopped = plan.execution(&id).is_some_and(Execution::was_stopped);
    match event {
        Event::ToolCalled { .. } | Event::SpawnAsked { .. } | Event::Write { .. } | Event::Report(_) if stopped => {
            return Reply::Refusal(refusal::WORKER_STOPPED.to_owned());
        }
        Event::TurnBegan { .. } if stopped => return Reply::Context(refusal::WORKER_STOPPED.to_owned()),
        Event::TurnBegan { .. } => {
            let brief = prompt::worker_brief(plan, &id, schedule.is_delegate(&id));
            schedule.pass_began(cx, &id);
            return Reply::Context(brief);
        }
        Event::Write { arguments, .. } if schedule.is_delegate(&id) => {
            return supervisor.write_for_parent(&id, &arguments);
        }
        Event::Write { .. } => return Reply::Refusal(refusal::NOT_THE_OWNER.to_owned()),
        Event::Report(arguments) => {
            return match schedule.take_report(&id, &arguments) {
                Ok(()) => Reply::Answer { text: prompt::REPORT_RECORDED.to_owned(), plans: Vec::new() },
                Err(refusal) => Reply::Refusal(refusal.to_owned()),
            };
        }
        Event::ToolCalled { call, tool, .. } => {
            schedule.worker_calls(cx, &id, call, (tool.kind != ToolKind::Plans).then_some(&tool.activity));
        }
        Event::SpawnAsked { spawn, .. } => {
            schedule.worker_calls(cx, &id, spawn.call.clone(), Some(&Activity::Delegating));
            schedule.nested_spawn_asked(cx, &id, &spawn);
        }
        Event::ToolReturned { call, .. } | Event::MessageSent { call, .. } => schedule.call_returned(cx, &id, &call),
        Event::SpawnReturned { spawn, child } => {
            schedule.call_returned(cx, &id, &spawn.call);
            schedule.nested_spawn_returned(cx, &id, &spawn, child.as_ref());
        }
        Event::Output { text, tokens, .. } => schedule.worker_output(&id, &text, tokens),
        Event::TurnEnded { .. } | Event::TurnAborted { .. } => schedule.pass_ended(cx, &id),
        Event::Runs(records) => supervisor.read_runs(from, &records),
        _ => {}
    }
    Reply::None
}
