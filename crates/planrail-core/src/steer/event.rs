//! What goes into a session, and what comes out.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Order;
use crate::plan::Route;
use crate::{PlanId, SessionKey};

/// `run` and `call` are the host's ids of a turn and of a tool call.
#[derive(Clone, Debug)]
pub enum Event {
    /// A pass begins. One run has several when it is retried or sent back.
    TurnBegan {
        run: String,
        origin: Origin,
        prompt: String,
        route: Option<Route>,
    },
    ToolsKnown {
        can_spawn: bool,
        can_message: bool,
    },
    /// `plan_write`, with its arguments as the model sent them.
    Write {
        arguments: Value,
        route: Option<Route>,
    },
    /// `plan_report`, likewise.
    Report(Value),
    /// Any tool but a spawn is about to run.
    ToolCalled {
        run: String,
        call: String,
        name: String,
    },
    ToolReturned {
        call: String,
        name: String,
        succeeded: bool,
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
    /// The agent's reply, before it is delivered.
    Draft {
        run: String,
        text: String,
    },
    /// The last words of a pass, and what the pass cost.
    Output {
        run: String,
        text: String,
        tokens: Option<u64>,
    },
    TurnEnded {
        run: String,
        error: Option<String>,
    },
    /// In place of `TurnEnded`, when the host cut the turn short. Most often somebody has pressed Stop.
    TurnAborted {
        run: String,
    },
    /// A person has written. If a turn is under way, the host hands it their words and builds no new prompt.
    PersonWrote(String),
    /// The host's records of every subagent that the sending session has spawned, oldest first.
    Runs(Vec<RunRecord>),
    /// Somebody wrote `/stop` or a stop word.
    StopHeard(Sender),
    Command {
        sender: Sender,
        order: Order,
    },
    /// `/new` or `/reset`.
    Reset,
    Compacted,
    /// The first event after a session is restored. `boot` differs for each start of the host.
    HostStarted {
        boot: String,
    },
    Tick,
}

/// Who started a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Person,
    /// The host tells of a subagent's end.
    Announce,
    /// An [`Effect::Wake`].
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sender {
    /// An owner of the gateway, or of the store.
    Owner,
    Member {
        channel: String,
        id: String,
    },
}

#[derive(Debug)]
pub struct Step {
    pub reply: Reply,
    pub effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// Nothing to say. A tool call or a draft goes ahead.
    None,
    /// Text for the end of the prompt.
    Context(String),
    /// A tool's result or a command's answer. Where `plans` have no card, the host adds them as text.
    Answer { text: String, plans: Vec<PlanId> },
    /// The call, the draft or the command is turned down, for this reason.
    Refusal(String),
    /// The spawn goes ahead, and the turn that announces its end should post nothing.
    SpawnPrivately,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Start a turn whose reply goes to `route`. Its instruction comes with [`Event::TurnBegan`].
    Wake {
        route: Option<Route>,
    },
    /// Send [`Event::Runs`] from `parent`.
    ListRuns {
        parent: SessionKey,
    },
    StopChild {
        parent: SessionKey,
        child: SessionKey,
    },
}

impl Origin {
    /// The turn has business of its own, and is not held to the session's plans unless it takes them up.
    pub(super) fn is_scheduled(self) -> bool {
        matches!(self, Origin::Heartbeat | Origin::Unattended)
    }
}

impl RunState {
    pub fn is_live(self) -> bool {
        matches!(self, RunState::Queued | RunState::Running)
    }
}

impl Sender {
    pub(super) fn may_steer(&self, route: Option<&Route>) -> bool {
        match self {
            Sender::Owner => true,
            Sender::Member { channel, id } => {
                route.is_some_and(|route| route.channel == *channel && route.requester.as_ref() == Some(id))
            }
        }
    }
}
