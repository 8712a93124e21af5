//! What a host and the rules say to each other. Nothing here belongs to any one host.
//!
//! A host describes itself once, in a [`Host`], turns what happens into [`Event`]s, and carries out each [`Step`].

mod event;
mod step;

use std::time::Duration;

pub use event::{
    CheckOutcome, Child, Event, Means, Origin, RunRecord, RunState, Sender, Source, Spawn, Tool, ToolKind, Usage,
};
pub use step::{Effect, Reply, Step};

use crate::SessionKey;
use crate::clock::Now;
pub use crate::command::CommandLine;
use crate::plan::Route;
use crate::settings::Settings;

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Host {
    /// The source of its plans, for people to read.
    pub name: &'static str,
    pub abilities: Abilities,
    pub timing: Timing,
    pub wording: Wording,
    /// The key for a worker that planrail starts in a session, from a name that no other has.
    pub worker_key: fn(&SessionKey, &str) -> SessionKey,
}

/// The rules ask for nothing that is not listed here.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Abilities {
    /// It can keep a call from running.
    pub refuses_calls: bool,
    /// It can change a call's arguments: [`Reply::SpawnPrivately`].
    pub rewrites_calls: bool,
    /// It can refuse an [`Event::Draft`], and give the agent another pass.
    pub sends_drafts_back: bool,
    /// It can start a turn: [`Effect::Wake`].
    pub wakes: bool,
    /// It can put a question to the agent's model outside any turn, and the owner allows that: [`Effect::Consult`].
    pub consults: bool,
    /// It can start a worker with the rights of one that the agent spawned, and the owner allows that: [`Effect::Start`].
    pub starts_workers: bool,
    /// A stop in some other chat kills the workers that planrail started, and a stop in this one does not.
    pub misplaces_workers: bool,
    /// The session has one turn, which can wait inside a call: [`Reply::Pending`].
    pub waits_in_turn: bool,
    /// The owner lets the agent do a plan's work itself.
    pub allows_solo: bool,
    /// The agent has its own way of working, which planrail follows. It does steps itself, starts subagents with or
    /// without a plan, reads what each comes back with, and is given other work in between.
    pub agent_leads: bool,
    /// The person has the plan's card before them, and it puts its own questions.
    pub shows_card: bool,
}

impl Host {
    /// For an agent whose deeds it may miss. To act on those could have work done twice.
    pub(crate) fn unseeing(self) -> Host {
        let abilities = Abilities {
            refuses_calls: false,
            rewrites_calls: false,
            sends_drafts_back: false,
            wakes: false,
            consults: false,
            starts_workers: false,
            ..self.abilities
        };
        Host { abilities, ..self }
    }
}

/// How long the host may take over what it does by itself. The rules wait that long before they step in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// From a subagent's end to the turn that tells the agent of it. Zero if there is no such turn.
    pub announce: Duration,
    /// From its own start to resuming the turns that were cut short.
    pub resume: Duration,
    /// From a turn's end to its last words, and their delivery.
    pub last_words: Duration,
    /// From a pass that failed or was sent back to the next one.
    pub next_pass: Duration,
    /// From a wake's request to its turn, as a rule.
    pub wake: Duration,
    /// The same, at the very most. A later wake is somebody else's.
    pub latest_wake: Duration,
    /// From a question for the agent's model to its answer, at the most.
    pub verdict: Duration,
    /// From a worker's time-out, or its last sign of life after that, to a report that it was about to give.
    pub late_report: Duration,
    /// From a spawn's return to the first sign of its child.
    pub first_sign: Duration,
    /// Between a stop and the kills that it causes, in either order.
    pub stop: Duration,
    /// From a stop to the last turn that tells of a stopped subagent.
    pub stop_echo: Duration,
}

/// The parts of a directive that differ between hosts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Wording {
    pub spawn_tool: &'static str,
    /// How to end a turn with nothing delivered, as the end of a sentence.
    pub stay_silent: &'static str,
    /// The first sentence of a wake's prompt.
    pub woken: &'static str,
    pub restarted: &'static str,
    /// For a turn with no plan. It may be empty.
    pub plan_available: &'static str,
    /// How an agent that does ready items itself marks them, or gives one away.
    pub working_alone: &'static str,
    /// What it does while the workers that it has spawned work.
    pub awaiting_workers: &'static str,
    /// How to reach a chat from a turn whose reply is not delivered, as the end of a sentence.
    pub send_message: fn(&Route) -> String,
}

/// What every rule may read.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub key: &'a SessionKey,
    pub settings: &'a Settings,
    pub host: &'a Host,
    pub now: Now,
}
