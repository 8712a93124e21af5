//! The messages between shim and sidecar, and their translation from OpenClaw's terms into the core's.

use planrail_core::SessionKey;
use planrail_core::host::{
    CheckOutcome, Child, CommandLine, Effect, Event, Origin, Reply, RunRecord, RunState, Sender, Spawn, Tool, ToolKind,
    Usage,
};
use planrail_core::hosts::openclaw::{Runtime, said, tool};
use planrail_core::message;
use planrail_core::plan::{Activity, Route, Seat};
use serde::Deserialize;
use serde_json::{Value, json};

use super::config::{Config, Configure};
use super::keys;
use super::waking::Waking;

const SPAWN: &str = "sessions_spawn";
/// The channel of the gateway's own web page, terminal and API.
const CONSOLE: &str = "webchat";

#[derive(Deserialize)]
pub struct Message {
    /// Present when the shim waits for an answer.
    pub id: Option<u64>,
    #[serde(default)]
    pub session: String,
    pub body: Body,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Body {
    Configure(Box<Configure>),
    /// The session has spawned this child. The spawn itself returns later.
    Spawned(SessionKey),
    Hook(Box<Hook>),
    /// The gateway is about to end, and not only this sidecar.
    Closing {},
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Hook {
    Prompt {
        run: String,
        session_id: Option<String>,
        workspace: Option<std::path::PathBuf>,
        cause: Cause,
        prompt: String,
        route: Option<Route>,
        sender: Option<Who>,
        #[serde(default)]
        runtime: Runtime,
        /// Only the `message` tool reaches the chat.
        #[serde(default)]
        reply_is_private: bool,
    },
    /// The runtime goes on with the turn whose draft was sent back.
    Revising {
        run: String,
    },
    Tools {
        can_spawn: bool,
        can_message: bool,
        #[serde(default)]
        lacks_shell: bool,
    },
    /// `plan_read`.
    Read {
        #[serde(default)]
        arguments: Value,
        route: Option<Route>,
    },
    Checks {},
    CheckEnded {
        call: String,
        outcome: CheckOutcome,
    },
    Write {
        #[serde(default)]
        arguments: Value,
        route: Option<Route>,
    },
    Report {
        #[serde(default)]
        arguments: Value,
    },
    BeforeTool {
        run: String,
        call: Call,
    },
    AfterTool {
        call: Call,
        failed: bool,
        status: Option<String>,
        child: Option<SessionKey>,
        private: bool,
        sent: Option<String>,
        /// Where `sent` went, unless that is the chat which the turn came from.
        target: Option<String>,
    },
    Approval {
        id: String,
        pending: bool,
    },
    Announcing {
        child: SessionKey,
        #[serde(default)]
        runtime: Runtime,
    },
    Seat(Seat),
    StartFailed(SessionKey),
    Draft {
        run: String,
        text: String,
    },
    Consulted {
        run: String,
        answer: Option<String>,
    },
    Output {
        run: String,
        text: String,
        #[serde(flatten)]
        usage: Option<Usage>,
    },
    Ended {
        run: String,
        error: Option<String>,
    },
    Aborted {
        run: String,
    },
    Received {
        sender: Option<Who>,
        text: String,
    },
    Runs(Vec<Run>),
    Stop {
        sender: Who,
        #[serde(default)]
        after_mention: bool,
        /// Where it was given.
        chat: Option<Route>,
    },
    Command {
        sender: Who,
        arguments: String,
    },
    Reset {},
    Compacted {},
}

/// `ctx.trigger`, and the kind and source of `ctx.inputProvenance`.
#[derive(Deserialize)]
pub struct Cause {
    trigger: Option<String>,
    kind: Option<String>,
    source: Option<String>,
}

/// Of a tool's arguments, only a spawn's label and task leave the gateway.
#[derive(Deserialize)]
pub struct Call {
    id: String,
    name: String,
    #[serde(default)]
    label: String,
    #[serde(default)]
    task: String,
    /// The check that it runs, as the sidecar named it.
    check: Option<String>,
    /// It only looks at a command in the background.
    #[serde(default)]
    watches: bool,
    /// It is the runtime's own tool for subagents.
    #[serde(default)]
    delegates: bool,
}

#[derive(Deserialize)]
pub struct Run {
    child: SessionKey,
    status: String,
    detail: Option<String>,
}

#[derive(Deserialize)]
pub struct Who {
    channel: String,
    #[serde(default)]
    id: String,
    /// The gateway itself vouches for an owner.
    #[serde(default)]
    owner: bool,
}

/// A line that could not be read, and the call that waits for it.
pub struct Unreadable {
    pub id: Option<u64>,
    pub cause: String,
}

pub fn read(line: &[u8]) -> Result<Message, Unreadable> {
    let read = message::parse(line).map_err(|fault| format!("the call is {fault}."));
    // The shim writes the id first, so that it survives whatever is wrong with the rest.
    let id = || str::from_utf8(line.strip_prefix(b"{\"id\":")?.split(|byte| *byte == b',').next()?).ok()?.parse().ok();
    read.map_err(|cause| Unreadable { id: id(), cause })
}

impl Body {
    /// The subagent whose start it tells of.
    pub fn child(&self) -> Option<&str> {
        match self {
            Body::Spawned(child) => Some(child),
            Body::Hook(hook) => match &**hook {
                Hook::AfterTool { child, .. } => child.as_deref(),
                _ => None,
            },
            Body::Configure(_) | Body::Closing {} => None,
        }
    }
}

impl Who {
    pub fn into_sender(self, config: &Config) -> Sender {
        if self.owner { Sender::Owner } else { config.sender(self.channel, self.id) }
    }

    /// `None` at the gateway's own console. In a chat, somebody with no id is still one of its members.
    fn into_writer(self, config: &Config) -> Option<Sender> {
        let is_console = self.id.is_empty() && matches!(self.channel.as_str(), "" | CONSOLE);
        (!is_console).then(|| self.into_sender(config))
    }

    /// As much of a route as a command has. `None` at the gateway's own console.
    pub fn place(&self) -> Option<Route> {
        let is_console = matches!(self.channel.as_str(), "" | CONSOLE);
        (!is_console).then(|| Route {
            channel: self.channel.clone(),
            requester: Some(self.id.clone()),
            ..Route::default()
        })
    }

    fn requester(route: &Route) -> Option<Who> {
        Some(Who { channel: route.channel.clone(), id: route.requester.clone()?, owner: false })
    }
}

impl Hook {
    /// `is_own_chat` says whether somebody waits for the agent's words at the target of the `message` tool.
    pub fn into_event(self, session: &SessionKey, config: &Config, is_own_chat: bool) -> Event {
        match self {
            Hook::Prompt { run, cause, prompt, route, sender, runtime, reply_is_private, .. } => {
                let sender = sender.or_else(|| Who::requester(route.as_ref()?)).and_then(|who| who.into_writer(config));
                let origin = cause.origin(session);
                let mut means = runtime.means(origin);
                means.reply_is_sent = !reply_is_private;
                Event::TurnBegan { run, origin, sender, prompt, route, means }
            }
            Hook::Revising { run } => Event::PassBegan { run },
            Hook::Tools { can_spawn, can_message, lacks_shell } => {
                Event::ToolsKnown { can_spawn, can_message, can_run: !lacks_shell }
            }
            // It changes no session, and the gateway answers it from the store.
            Hook::Read { .. } => Event::Tick,
            Hook::Checks {} => Event::ChecksAsked,
            Hook::CheckEnded { call, outcome } => Event::CheckEnded { call, outcome },
            Hook::Write { arguments, route } => Event::Write { arguments, route },
            Hook::Report { arguments } => Event::Report(arguments),
            Hook::BeforeTool { run, call } if call.name == SPAWN => Event::SpawnAsked { run, spawn: call.into() },
            Hook::BeforeTool { run, call } => Event::ToolCalled { run, tool: call.tool(), call: call.id },
            Hook::AfterTool { call, status, child, private, .. } if call.name == SPAWN => {
                match (child.map(|key| Child { key, private }), status.as_deref() == Some("accepted")) {
                    (Some(child), false) => Event::SpawnInDoubt { spawn: call.into(), child },
                    (child, _) => Event::SpawnReturned { spawn: call.into(), child },
                }
            }
            Hook::AfterTool { call, failed, status, sent, .. } => {
                let succeeded =
                    !failed && !matches!(status.as_deref(), Some("error" | "failed" | "forbidden" | "blocked"));
                match sent.filter(|_| succeeded) {
                    // Writing to somebody else is work, and no answer.
                    Some(_) if !is_own_chat => {
                        Event::ToolReturned { call: call.id, tool: tool("conversations_send".into()), succeeded }
                    }
                    Some(text) => Event::MessageSent { call: call.id, text },
                    None => Event::ToolReturned { tool: call.tool(), call: call.id, succeeded },
                }
            }
            Hook::Approval { id, pending } => Event::CallHeld { request: id, is_held: pending },
            Hook::Announcing { child, runtime } => {
                Event::Announcing { child, has_tools: runtime.means(Origin::Announce).has_tools }
            }
            Hook::Seat(seat) => Event::SeatOffered(seat),
            Hook::StartFailed(child) => Event::StartFailed(child),
            Hook::Draft { run, text } => Event::Draft { run, text: said(text) },
            Hook::Consulted { run, answer } => Event::Consulted { run, answer },
            Hook::Output { run, text, usage } => Event::Output { run, text: said(text), usage },
            Hook::Ended { run, error } => Event::TurnEnded { run, failed: error.is_some() },
            Hook::Aborted { run } => Event::TurnAborted { run },
            Hook::Received { sender, text } => {
                Event::PersonWrote { sender: sender.and_then(|who| who.into_writer(config)), text }
            }
            Hook::Runs(runs) => Event::Runs(runs.into_iter().map(Into::into).collect()),
            Hook::Stop { sender, after_mention: true, .. } => Event::StopAfterMention(sender.into_sender(config)),
            Hook::Stop { sender, .. } => Event::StopHeard(sender.into_sender(config)),
            Hook::Command { sender, arguments } => {
                Event::Command { sender: sender.into_sender(config), line: CommandLine::read(&arguments) }
            }
            Hook::Reset {} => Event::Reset,
            Hook::Compacted {} => Event::Compacted,
        }
    }
}

impl Cause {
    fn origin(&self, session: &SessionKey) -> Origin {
        match (self.trigger.as_deref(), self.kind.as_deref(), self.source.as_deref()) {
            _ if keys::is_unattended(session) => Origin::Unattended,
            // The gateway's own helpers, such as memory recall.
            (Some("manual"), ..) => Origin::Unattended,
            (_, _, Some("subagent_announce" | "subagent_settle")) => Origin::Announce,
            (Some("heartbeat"), _, Some("hook")) | (_, _, Some("planrail")) => Origin::Wake,
            (_, _, Some("background-task")) => Origin::Host,
            (Some("heartbeat" | "cron" | "memory"), ..) => Origin::Heartbeat,
            (_, None | Some("external_user"), _) => Origin::Person,
            _ => Origin::Host,
        }
    }
}

impl Call {
    fn tool(&self) -> Tool {
        let mut tool = tool(self.name.clone());
        tool.check.clone_from(&self.check);
        if self.watches {
            tool.kind = ToolKind::Looks;
        }
        if self.delegates {
            (tool.kind, tool.activity) = (ToolKind::Delegates, Activity::Delegating);
        }
        tool
    }
}

impl From<Call> for Spawn {
    fn from(call: Call) -> Spawn {
        Spawn { call: call.id, label: call.label, task: call.task }
    }
}

impl From<Run> for RunRecord {
    fn from(run: Run) -> RunRecord {
        let state = match run.status.as_str() {
            "queued" => RunState::Queued,
            "succeeded" => RunState::Succeeded,
            "failed" => RunState::Failed,
            "timed_out" => RunState::TimedOut,
            "cancelled" if run.detail.as_ref().is_some_and(|cause| cause.contains("restart")) => RunState::Lost,
            "cancelled" => RunState::Killed,
            "lost" => RunState::Lost,
            _ => RunState::Running,
        };
        RunRecord { child: run.child, state, detail: run.detail.map(said) }
    }
}

pub fn answer(lines: &mut Vec<u8>, id: u64, reply: Reply) {
    send(
        lines,
        &match reply {
            Reply::Context(text) | Reply::Answer { text, .. } => json!({"id": id, "text": text}),
            Reply::Refusal(reason) => json!({"id": id, "refusal": reason}),
            Reply::SpawnPrivately => json!({"id": id, "private": true}),
            Reply::Spawn { quiet, lends_seat } => {
                json!({"id": id, "private": true, "quiet": quiet, "lendsSeat": lends_seat})
            }
            Reply::Needless => json!({"id": id, "needless": true}),
            Reply::LastWord(text) => json!({"id": id, "text": text, "isLast": true}),
            Reply::Pending => json!({"id": id, "pending": true}),
            Reply::Checks(checks) => json!({"id": id, "checks": checks}),
            Reply::Consulting => json!({"id": id, "consulting": true}),
            _ => json!({"id": id}),
        },
    );
}

pub fn fail(lines: &mut Vec<u8>, id: u64, cause: &str) {
    send(lines, &json!({"id": id, "error": cause}));
}

pub fn request(lines: &mut Vec<u8>, session: &SessionKey, effect: Effect, Waking { direct, requesters }: Waking) {
    send(
        lines,
        &match effect {
            Effect::Wake { route } => {
                json!({"effect": "wake", "session": session, "route": route, "direct": direct, "requesters": requesters})
            }
            Effect::Start { child, seat, route } => {
                json!({"effect": "start", "session": session, "child": child, "seat": seat, "route": route})
            }
            Effect::ListRuns { parent } => json!({"effect": "listRuns", "session": parent}),
            Effect::StopChild { parent, child } => json!({"effect": "stopChild", "session": parent, "child": child}),
            Effect::Consult { run, question } => {
                json!({"effect": "consult", "session": session, "run": run, "question": question})
            }
            other => return tracing::warn!("the gateway cannot carry out {other:?}"),
        },
    );
}

fn send(lines: &mut Vec<u8>, message: &Value) {
    serde_json::to_writer(&mut *lines, message).expect("a value is always JSON, and memory takes it");
    lines.push(b'\n');
}
