//! The first release's events and answers, which name OpenClaw's tools and reply tokens. Each means what its
//! namesake in [`crate::host`] does.

use serde_json::Value;

use super::Order;
use crate::host::{self, Child, Origin, RunRecord, Sender, Spawn, Usage};
use crate::hosts::openclaw::{said, tool};
use crate::plan::Route;
use crate::{PlanId, SessionKey};

#[derive(Clone, Debug)]
pub enum Event {
    TurnBegan { run: String, origin: Origin, prompt: String, route: Option<Route> },
    ToolsKnown { can_spawn: bool, can_message: bool },
    Write { arguments: Value, route: Option<Route> },
    Report(Value),
    ToolCalled { run: String, call: String, name: String },
    ToolReturned { call: String, name: String, succeeded: bool },
    MessageSent { call: String, text: String },
    SpawnAsked { run: String, spawn: Spawn },
    SpawnReturned { spawn: Spawn, child: Option<Child> },
    Draft { run: String, text: String },
    Output { run: String, text: String, tokens: Option<u64> },
    TurnEnded { run: String, error: Option<String> },
    TurnAborted { run: String },
    PersonWrote(String),
    Runs(Vec<RunRecord>),
    StopHeard(Sender),
    Command { sender: Sender, order: Order },
    Reset,
    Compacted,
    HostStarted { boot: String },
    Tick,
}

#[derive(Debug)]
pub struct Step {
    pub reply: Reply,
    pub effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    None,
    Context(String),
    Answer { text: String, plans: Vec<PlanId> },
    Refusal(String),
    SpawnPrivately,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Wake { route: Option<Route> },
    ListRuns { parent: SessionKey },
    StopChild { parent: SessionKey, child: SessionKey },
}

impl From<Event> for host::Event {
    fn from(event: Event) -> Self {
        match event {
            Event::TurnBegan { run, origin, prompt, route } => {
                let member = |route: &Route| {
                    Some(Sender::Member { channel: route.channel.clone(), id: route.requester.clone()? })
                };
                let sender = route.as_ref().and_then(member);
                Self::TurnBegan { run, origin, sender, prompt, route, means: host::Means::ALL }
            }
            Event::ToolsKnown { can_spawn, can_message } => Self::ToolsKnown { can_spawn, can_message, can_run: true },
            Event::Write { arguments, route } => Self::Write { arguments, route },
            Event::Report(arguments) => Self::Report(arguments),
            Event::ToolCalled { run, call, name } => Self::ToolCalled { run, call, tool: tool(name) },
            Event::ToolReturned { call, name, succeeded } => Self::ToolReturned { call, tool: tool(name), succeeded },
            Event::MessageSent { call, text } => Self::MessageSent { call, text },
            Event::SpawnAsked { run, spawn } => Self::SpawnAsked { run, spawn },
            Event::SpawnReturned { spawn, child } => Self::SpawnReturned { spawn, child },
            Event::Draft { run, text } => Self::Draft { run, text: said(text) },
            Event::Output { run, text, tokens } => Self::Output { run, text: said(text), usage: tokens.map(Usage::of) },
            Event::TurnEnded { run, error } => Self::TurnEnded { run, failed: error.is_some() },
            Event::TurnAborted { run } => Self::TurnAborted { run },
            Event::PersonWrote(text) => Self::PersonWrote { sender: None, text },
            Event::Runs(records) => {
                let spoken = |record: RunRecord| RunRecord { detail: record.detail.map(said), ..record };
                Self::Runs(records.into_iter().map(spoken).collect())
            }
            Event::StopHeard(sender) => Self::StopHeard(sender),
            Event::Command { sender, order } => Self::Command { sender, line: order },
            Event::Reset => Self::Reset,
            Event::Compacted => Self::Compacted,
            Event::HostStarted { boot } => Self::HostStarted { boot },
            Event::Tick => Self::Tick,
        }
    }
}

impl From<host::Step> for Step {
    fn from(step: host::Step) -> Self {
        let reply = match step.reply {
            host::Reply::None
            | host::Reply::Consulting
            | host::Reply::Pending
            | host::Reply::Needless
            | host::Reply::Checks(_) => Reply::None,
            host::Reply::Context(text) => Reply::Context(text),
            host::Reply::Answer { text, plans } => Reply::Answer { text, plans },
            host::Reply::Refusal(reason) => Reply::Refusal(reason),
            host::Reply::SpawnPrivately | host::Reply::Spawn { .. } => Reply::SpawnPrivately,
            host::Reply::LastWord(text) => Reply::Answer { text, plans: Vec::new() },
        };
        let effect = |effect| match effect {
            host::Effect::Wake { route } => Some(Effect::Wake { route }),
            host::Effect::ListRuns { parent } => Some(Effect::ListRuns { parent }),
            host::Effect::StopChild { parent, child } => Some(Effect::StopChild { parent, child }),
            host::Effect::Consult { .. } | host::Effect::Start { .. } => None,
        };
        Step { reply, effects: step.effects.into_iter().filter_map(effect).collect() }
    }
}
