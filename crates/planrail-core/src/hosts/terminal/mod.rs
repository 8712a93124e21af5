//! Agents that run in a terminal, and tell of what they do through hooks.

mod tools;

use std::time::Duration;

pub use tools::tool;

use crate::SessionKey;
use crate::host::{Abilities, Host, Timing, Wording};
use crate::settings::{ConfirmationGate, Settings};

pub const KEY_PREFIX: &str = "hook:";

/// For the start of a context. It is not repeated with each prompt, since all of those stay in the conversation.
pub const INTRODUCTION: &str = "<plan_available>
For work of several steps or with subagents, first write a plan, with your own todo tool or else plan_write: the person \
watches it live. Act in this turn, and report results, not intentions.
</plan_available>";

const WORKING_ALONE: &str = "Mark each item as you start and finish it, in the same step as your next tool call. To give \
one to a subagent, label it: begin its description (or task name, or else its prompt) with the item's id and a colon. \
Its end then marks the item in the plan, though not in a todo list of your own.";

pub const NOT_THE_AGENTS_COMMAND: &str = "That command is the person's own word on a plan, so only they run it. If they \
have told you to go on or approved an item, call plan_write with resume or approved.";

/// How far planrail can go in the hook that it is answering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// It was installed only to watch.
    Watches,
    Steers,
    /// The agent is about to stop. This is the one moment at which it can be made to go on.
    SendsBack,
}

/// From the agent's own id of its session.
pub fn session_key(id: &str) -> SessionKey {
    format!("{KEY_PREFIX}{id}").into()
}

pub fn is_session(key: &str) -> bool {
    key.starts_with(KEY_PREFIX)
}

/// `tells_of_ends` says whether the agent hears of a subagent's end without waiting for it.
pub fn host(name: &'static str, reach: Reach, tells_of_ends: bool) -> Host {
    let at_once = Duration::ZERO;
    Host {
        name,
        abilities: Abilities {
            refuses_calls: reach != Reach::Watches,
            rewrites_calls: false,
            sends_drafts_back: reach == Reach::SendsBack,
            wakes: reach == Reach::SendsBack,
            consults: false,
            starts_workers: false,
            misplaces_workers: false,
            waits_in_turn: false,
            allows_solo: true,
            agent_leads: true,
            shows_card: false,
        },
        // Nothing comes later than the hook in hand.
        timing: Timing {
            announce: at_once,
            resume: at_once,
            last_words: at_once,
            next_pass: at_once,
            wake: Duration::from_secs(60),
            latest_wake: Duration::from_secs(60),
            verdict: at_once,
            late_report: at_once,
            first_sign: at_once,
            stop: at_once,
            stop_echo: Duration::from_secs(60 * 60),
        },
        wording: Wording {
            spawn_tool: "agent",
            stay_silent: "end with one short line",
            woken: "planrail sent you back to work that the person is waiting for.",
            restarted: "You were restarted.",
            plan_available: "",
            working_alone: WORKING_ALONE,
            awaiting_workers: match tells_of_ends {
                true => "Do not poll: you will be told when a subagent ends.",
                false => "Wait for your subagents before you end your turn.",
            },
            send_message: |_| "reply".to_owned(),
        },
        worker_key: |session, name| format!("{session}/{name}").into(),
    }
}

/// No gate and no coordinator mode. A plan that the person holds up ties only the turn that was working on it.
pub fn settings() -> Settings {
    Settings {
        confirmation_gate: ConfirmationGate::Off,
        coordinator_mode: false,
        coordinator_tools: tools::harmless().map(str::to_owned).collect(),
        side_calls: u32::MAX,
        slots: usize::MAX,
        ..Settings::default()
    }
}
