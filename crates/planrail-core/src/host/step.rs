//! What the rules tell a host.

use crate::plan::Route;
use crate::{PlanId, SessionKey};

#[derive(Debug)]
#[non_exhaustive]
pub struct Step {
    pub reply: Reply,
    pub effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    /// The commands that count as checks for the agent that asked.
    Checks(Vec<String>),
    /// The draft hangs on an [`Effect::Consult`]. Send it again when that is answered or the reply can wait no longer.
    Consulting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// Start a turn whose reply goes to `route`. Its instruction comes with [`super::Event::TurnBegan`].
    Wake {
        route: Option<Route>,
    },
    /// Send [`super::Event::Runs`] from `parent`.
    ListRuns {
        parent: SessionKey,
    },
    StopChild {
        parent: SessionKey,
        child: SessionKey,
    },
    /// Put the question, and nothing else, to the agent's model. Send [`super::Event::Consulted`] whatever comes of it.
    Consult {
        run: String,
        question: String,
    },
}
