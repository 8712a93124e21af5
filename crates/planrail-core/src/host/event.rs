//! What a host tells the rules.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::SessionKey;
use crate::command::CommandLine;
use crate::plan::{Activity, Plan, Route, Seat, Spent};
use crate::write::OwnList;

/// What [`crate::repeat::choose`] has found.
pub type Source = Result<Box<Plan>, Vec<String>>;

/// `run` and `call` are the host's ids of a turn and of a tool call. Where the agent chose to say nothing, a text is empty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A pass begins. One run has several when it is retried or sent back.
    TurnBegan {
        run: String,
        origin: Origin,
        /// Who wrote. `None` in a person's turn is somebody at the host's own console.
        sender: Option<Sender>,
        prompt: String,
        route: Option<Route>,
        means: Means,
    },
    /// A draft that was sent back gets another pass, for which the host builds no prompt.
    PassBegan {
        run: String,
    },
    /// The agent is at work, with no prompt that the host has told of.
    TurnGoesOn {
        run: String,
    },
    /// The turn is about to end while work that it started goes on, for which the host will resume it.
    WorkGoesOn,
    /// The agent can be told something between two prompts. The reply is what it does not know yet.
    NewsAsked,
    /// The person has broken the work off or left, or the model has failed. Nothing goes on before they ask for it.
    Interrupted,
    ToolsKnown {
        can_spawn: bool,
        can_message: bool,
        /// It has a shell.
        can_run: bool,
    },
    /// `plan_write`, with its arguments as the model sent them.
    Write {
        arguments: Value,
        route: Option<Route>,
    },
    /// The agent has changed its own todo list. The reply is what the plan did not take.
    Listed(OwnList),
    /// In place of `Write`, when [`crate::write::Call::source`] names a plan.
    WriteFrom {
        source: Source,
        arguments: Value,
        route: Option<Route>,
    },
    /// In place of `Command`, when [`CommandLine::source`] does.
    RunAgain {
        source: Source,
        sender: Sender,
    },
    /// The session takes over [`crate::steer::Session::plan_left_to_chat`] from a job's session.
    HandedOver(Box<Plan>),
    /// `plan_report`, likewise.
    Report(Value),
    /// A shell command is about to run. The host compares it with the [`super::Reply::Checks`], and keeps it to itself.
    ChecksAsked,
    /// Any tool but a spawn is about to run.
    ToolCalled {
        run: String,
        call: String,
        tool: Tool,
    },
    ToolReturned {
        call: String,
        tool: Tool,
        succeeded: bool,
    },
    /// The command of a call with [`Tool::check`] has ended, which in the background is after the call returned.
    CheckEnded {
        call: String,
        outcome: CheckOutcome,
    },
    /// The host holds a call until somebody allows or denies it, or no longer does. `request` is the host's id.
    CallHeld {
        request: String,
        is_held: bool,
    },
    /// In place of `ToolReturned`, when the call put a message in the chat.
    MessageSent {
        call: String,
        text: String,
    },
    SpawnAsked {
        run: String,
        spawn: Spawn,
    },
    /// `child` is `None` when the host refused.
    SpawnReturned {
        spawn: Spawn,
        child: Option<Child>,
    },
    /// In place of `SpawnReturned`, when the host gave an error and yet named a child, which may be running.
    SpawnInDoubt {
        spawn: Spawn,
        child: Child,
    },
    /// A turn is about to tell of this subagent's end.
    Announcing {
        child: SessionKey,
        has_tools: bool,
    },
    SeatOffered(Seat),
    /// Nothing came of an [`super::Effect::Start`].
    StartFailed(SessionKey),
    /// The agent's reply, before it is delivered.
    Draft {
        run: String,
        text: String,
    },
    /// What the model wrote for an [`super::Effect::Consult`]. `None` if it could not be asked.
    Consulted {
        run: String,
        answer: Option<String>,
    },
    /// The last words of a pass, and what the pass cost.
    Output {
        run: String,
        text: String,
        usage: Option<Usage>,
    },
    TurnEnded {
        run: String,
        failed: bool,
    },
    /// In place of `TurnEnded`, when the host cut the turn short. Most often somebody has pressed Stop.
    TurnAborted {
        run: String,
    },
    /// A person has written. If a turn is under way, the host hands it their words and builds no new prompt.
    PersonWrote {
        sender: Option<Sender>,
        text: String,
    },
    /// The host's records of every subagent that the sending session has spawned, oldest first.
    Runs(Vec<RunRecord>),
    /// Somebody wrote `/stop` or a stop word in this session.
    StopHeard(Sender),
    /// The same after a mention, which may be of another agent.
    StopAfterMention(Sender),
    /// Somebody gave a stop, and the host does not say for which session.
    StopElsewhere(Sender),
    Command {
        sender: Sender,
        line: CommandLine,
    },
    /// The session's conversation was started anew, or deleted.
    Reset,
    Compacted,
    /// Events may have been lost. `boot` differs for each start of the host.
    HostStarted {
        boot: String,
    },
    Tick,
}

/// What can differ from one turn to the next, where a host has several ways to run an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Means {
    /// A turn with no tools is asked for nothing.
    pub has_tools: bool,
    /// Its reply goes to the chat. Otherwise only what it sends with a tool does.
    pub reply_is_sent: bool,
    /// The host tells of all that it does. Otherwise its plans are shown, and it is held to nothing.
    pub is_seen: bool,
    /// It runs where [`super::Abilities::starts_workers`] has been shown to hold.
    pub can_lend_seat: bool,
}

impl Means {
    pub const ALL: Means = Means { has_tools: true, reply_is_sent: true, is_seen: true, can_lend_seat: true };
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tool {
    /// As the agent and the owner's settings call it.
    pub name: String,
    pub kind: ToolKind,
    /// What a live line says of it.
    pub activity: Activity,
    /// The check that it runs: that very command, in the agent's own folder, with no variable added.
    pub check: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum CheckOutcome {
    Passed,
    /// With the end of what it printed.
    Failed(String),
    /// The host does not let this agent run it.
    Forbidden,
}

/// What one pass cost.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Usage {
    /// Those read from the provider's cache included.
    pub tokens: u64,
    #[serde(default)]
    pub cache_reads: u64,
    pub dollars: Option<f64>,
    /// The tokens that the model wrote for the pass's last words.
    pub last_output: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolKind {
    /// One of planrail's own.
    Plans,
    /// It reads or searches, and changes nothing.
    Looks,
    /// It writes to the person who waits.
    Talks,
    /// It puts a question to the person, and returns with the answer.
    Asks,
    /// It ends the turn, to be resumed when the subagents have ended.
    Yields,
    /// It can kill a subagent.
    Manages,
    /// It starts a subagent that the host tells nothing of.
    Delegates,
    /// It does work, or arranges for it.
    Works,
}

/// Who started a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Person,
    /// The host tells of a subagent's end.
    Announce,
    /// An [`super::Effect::Wake`].
    Wake,
    /// The host, for another reason: after a restart, or for another session.
    #[default]
    Host,
    Heartbeat,
    /// A scheduled job or a subagent: nobody reads this session, and it must not be woken.
    Unattended,
}

#[derive(Clone, Debug, Default)]
pub struct Spawn {
    pub call: String,
    pub label: String,
    pub task: String,
}

#[derive(Clone, Debug)]
pub struct Child {
    pub key: SessionKey,
    /// The turn that announces its end posts nothing.
    pub private: bool,
}

#[derive(Clone, Debug)]
pub struct RunRecord {
    pub child: SessionKey,
    pub state: RunState,
    /// The error, or the host's summary of the result.
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunState {
    Queued,
    Running,
    Succeeded,
    Failed,
    TimedOut,
    Killed,
    Lost,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sender {
    /// An owner of the gateway, or of the store.
    Owner,
    Member {
        channel: String,
        id: String,
    },
}

impl Tool {
    pub fn new(name: String, kind: ToolKind) -> Tool {
        Tool { activity: Activity::of_tool(&name), name, kind, check: None }
    }
}

impl Usage {
    pub fn of(tokens: u64) -> Usage {
        Usage { tokens, ..Usage::default() }
    }

    /// One part of `shares`. A host that knows no price gives zero.
    pub(crate) fn spent(usage: Option<Usage>, shares: u64) -> Spent {
        let Some(usage) = usage.filter(|usage| usage.tokens > 0) else {
            return Spent { uncounted: 1, ..Spent::default() };
        };
        let cost = usage.dollars.map_or(0, |dollars| (dollars * 1e6).round() as u64);
        let [tokens, cache_reads, share] = [usage.tokens, usage.cache_reads, cost].map(|all| all / shares.max(1));
        Spent { tokens, cache_reads, cost: share, uncounted: 0, unpriced: u32::from(cost == 0) }
    }
}

impl ToolKind {
    /// Looking, talking and planning bring no promised work about.
    pub(crate) fn does_work(self) -> bool {
        matches!(self, ToolKind::Works | ToolKind::Manages | ToolKind::Delegates)
    }
}

impl RunState {
    pub fn is_live(self) -> bool {
        matches!(self, RunState::Queued | RunState::Running)
    }
}

impl Sender {
    pub(crate) fn may_steer(&self, route: Option<&Route>) -> bool {
        match self {
            Sender::Owner => true,
            Sender::Member { channel, id } => {
                route.is_some_and(|route| route.channel == *channel && route.requester.as_ref() == Some(id))
            }
        }
    }
}
