//! What the rules tell a host.

use crate::plan::{Route, Seat};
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
    /// As `SpawnPrivately`, and if it is `quiet`, no turn at all should announce its end. If it `lends_seat`, and is of the
    /// plain kind that planrail could start again, send [`super::Event::SeatOffered`] when it has returned.
    Spawn { quiet: bool, lends_seat: bool },
    /// The turn has nothing to decide, and needs no call of the model.
    Needless,
    /// A tool's result, after which the worker needs no further call of its model.
    LastWord(String),
    /// The call waits for a plan, which needs nothing yet. Shortly, send another with only its `title` and `wait`.
    Pending,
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
    /// Start `child` in a fresh context, with no right that `seat` or the requester now lacks. Nothing announces its end.
    /// It gets its brief with [`super::Event::TurnBegan`]. If it cannot start, send [`super::Event::StartFailed`].
    Start {
        child: SessionKey,
        seat: Seat,
        route: Option<Route>,
    },
    /// Put the question, and nothing else, to the agent's model. Send [`super::Event::Consulted`] whatever comes of it.
    Consult {
        run: String,
        question: String,
    },
}
