//! Which part of the rules each event goes to.

use super::subagent::of_subagent;
use crate::SessionKey;
use crate::host::{Event, Reply};
use crate::prompt::refusal;
use crate::supervise::{Beginning, End, Supervisor};

pub(super) fn dispatch(supervisor: &mut Supervisor, from: &SessionKey, event: Event) -> Reply {
    if from == supervisor.cx.key { of_main_agent(supervisor, event) } else { of_subagent(supervisor, from, event) }
}

fn of_main_agent(supervisor: &mut Supervisor, event: Event) -> Reply {
    match event {
        Event::TurnBegan { run, origin, sender, prompt, route, means } => {
            return Reply::Context(supervisor.begin_pass(Beginning { run, origin, sender, prompt, route, means }));
        }
        Event::PassBegan { run } => supervisor.pass_began(&run),
        Event::TurnGoesOn { run } => supervisor.turn_goes_on(run),
        Event::WorkGoesOn => supervisor.work_goes_on(),
        Event::NewsAsked => return Reply::Context(supervisor.brief_between_prompts()),
        Event::Interrupted => supervisor.interrupted(),
        Event::Listed(list) => return Reply::Context(supervisor.follow_list(list)),
        Event::Write { arguments, route } => return supervisor.write(&arguments, route),
        Event::WriteFrom { source, arguments, route } => {
            return supervisor.write_from(source.as_deref().map_err(Vec::as_slice), &arguments, route);
        }
        Event::RunAgain { source, sender } => {
            return supervisor.run_again(&sender, source.as_deref().map_err(Vec::as_slice));
        }
        Event::HandedOver(plan) => supervisor.take_over(plan.without_attendance()),
        Event::Report(_) => return Reply::Refusal(refusal::NOT_A_WORKER.to_owned()),
        Event::ToolCalled { run, call, tool } => return supervisor.tool_called(run, call, &tool),
        Event::SpawnAsked { run, spawn } => return supervisor.spawn_asked(run, &spawn),
        Event::Draft { run, text } => return supervisor.review_draft(&run, &text),
        Event::Command { sender, line } => return supervisor.command(&sender, &line),
        Event::Consulted { run, answer } => supervisor.consulted(&run, answer.as_deref()),
        Event::ChecksAsked => return Reply::Checks(supervisor.schedule.checks_of(None)),
        Event::CheckEnded { call, outcome } => supervisor.schedule.check_ended(None, &call, outcome),
        Event::SpawnInDoubt { spawn, child } => supervisor.spawn_in_doubt(&spawn, &child),
        Event::Announcing { child, has_tools } => return supervisor.announcing(&child.as_str().into(), has_tools),
        Event::SeatOffered(seat) => supervisor.schedule.take_seat(seat),
        Event::StartFailed(child) => supervisor.start_failed(&child.as_str().into()),
        Event::ToolsKnown { can_spawn, can_message, can_run } => {
            supervisor.tools_known(can_spawn, can_message);
            supervisor.schedule.shell_known(None, can_run);
        }
        Event::ToolReturned { call, tool, succeeded } => supervisor.tool_returned(&call, &tool, succeeded),
        Event::MessageSent { call, text } => supervisor.message_sent(&call, &text),
        Event::SpawnReturned { spawn, child } => supervisor.spawn_returned(&spawn, child.as_ref()),
        Event::Output { run, text, usage } => {
            supervisor.replied(&run, &text);
            supervisor.charge_turn(&run, usage);
        }
        Event::TurnEnded { run, failed } => supervisor.end_pass(&run, if failed { End::Failed } else { End::Clean }),
        Event::TurnAborted { run } => supervisor.end_pass(&run, End::Aborted),
        Event::PersonWrote { sender, text } => supervisor.person_interjects(sender, &text),
        Event::Runs(records) => supervisor.read_runs(supervisor.cx.key, &records),
        Event::StopHeard(sender) => supervisor.stop_heard(&sender),
        Event::StopAfterMention(sender) => supervisor.stop_after_mention(&sender),
        Event::StopElsewhere(sender) => supervisor.stop_elsewhere(sender),
        Event::Reset => supervisor.reset(),
        Event::Compacted => supervisor.compacted(),
        Event::HostStarted { boot } => supervisor.host_started(boot),
        // The host asks for the main agent in the chat that it is answering.
        Event::CallHeld { .. } => {}
        Event::Tick => {}
    }
    Reply::None
}
