//! The OpenClaw gateway.

mod runtime;
mod tools;

use std::time::Duration;

pub use runtime::Runtime;
pub(crate) use tools::COORDINATOR_TOOLS;
pub use tools::tool;

use crate::SessionKey;
use crate::host::{Abilities, Host, Timing, Wording};
use crate::plan::Route;
use crate::text::quote;

pub const HOST: Host = Host {
    name: "openclaw",
    abilities: Abilities {
        refuses_calls: true,
        rewrites_calls: true,
        sends_drafts_back: true,
        wakes: true,
        consults: false,
        starts_workers: false,
        misplaces_workers: false,
        waits_in_turn: false,
        allows_solo: true,
        agent_leads: false,
        shows_card: true,
    },
    timing: Timing {
        announce: Duration::from_secs(20),
        resume: Duration::from_secs(30),
        last_words: Duration::from_secs(2),
        next_pass: Duration::from_secs(5),
        wake: Duration::from_secs(60),
        latest_wake: Duration::from_secs(15 * 60),
        verdict: Duration::from_secs(15),
        late_report: Duration::from_secs(15),
        first_sign: Duration::from_secs(30),
        stop: Duration::from_secs(30),
        stop_echo: Duration::from_secs(60 * 60),
    },
    wording: Wording {
        spawn_tool: "sessions_spawn",
        stay_silent: "reply NO_REPLY",
        woken: "This is no routine heartbeat: planrail woke you for work that the person is waiting for.",
        restarted: "The gateway restarted.",
        plan_available: "<plan_available>\nIf this will take several steps or minutes, or needs subagents, call \
                         plan_write first so that the person sees progress. Otherwise just answer.\n</plan_available>",
        working_alone: "Do the ready items yourself. Mark each with plan_write and merge, in the same step as your next \
                        tool call.",
        awaiting_workers: "Do not yield or poll: you will be told when a worker ends.",
        send_message,
    },
    worker_key,
};

/// What the agent said, which is nothing if it gave one of the gateway's tokens for silence.
pub fn said(text: String) -> String {
    if matches!(text.trim(), "NO_REPLY" | "HEARTBEAT_OK") { String::new() } else { text }
}

/// `agent:ID:subagent:…`, which is how the gateway knows a subagent, and the shim one of planrail's.
fn worker_key(session: &SessionKey, name: &str) -> SessionKey {
    format!("agent:{}:subagent:planrail-{name}", session.split(':').nth(1).unwrap_or("main")).into()
}

fn send_message(route: &Route) -> String {
    let thread = route.thread.as_ref().map(|thread| format!(", threadId {}", quote(thread, 200)));
    format!(
        "use the message tool (action \"send\", channel {}, target {}{})",
        quote(&route.channel, 200),
        quote(&route.to, 200),
        thread.unwrap_or_default()
    )
}
