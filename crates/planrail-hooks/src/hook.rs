//! What a hook says and what it can answer, whichever agent runs it.

use std::path::PathBuf;

use planrail_core::host::{CheckOutcome, RunState};
use serde_json::Value;

use crate::Tool;

pub(crate) struct Hook<'a> {
    /// The agent's own id of the session.
    pub session: &'a str,
    /// Its id of the subagent that this is from, or about.
    pub subagent: Option<&'a str>,
    pub folder: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    pub what: What<'a>,
}

pub(crate) enum What<'a> {
    Began(Beginning),
    /// The agent has lost its context, and this hook cannot give it back.
    Compacted,
    Ended,
    /// The person has written, unless it turns out to be planrail's own words or a timer's.
    Prompt(&'a str),
    /// The agent's program has made a prompt up, perhaps to tell of subagents that have ended.
    Prompted(Vec<End>),
    Calling(Call<'a>),
    Returned(Call<'a>, Outcome<'a>),
    /// It waits for the person to allow a tool, which it may name.
    NeedsLeave(Option<&'a str>),
    SubagentBegan {
        kind: &'a str,
        /// The call that started it, if the payload says.
        call: Option<&'a str>,
    },
    SubagentEnded(End),
    Stopping(Stop<'a>),
    /// By Esc, or by an error of the model.
    BrokenOff,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Beginning {
    New,
    Resumed,
    /// The same program goes on under a new id, with an empty context.
    Cleared,
    Compacted,
}

pub(crate) struct Call<'a> {
    pub id: String,
    pub name: &'a str,
    pub input: &'a Value,
    pub role: Role<'a>,
}

pub(crate) enum Role<'a> {
    Plans(Tool),
    /// It changes the agent's own todo list.
    Lists,
    Spawns {
        label: String,
        kind: Option<&'a str>,
    },
    Runs(Command<'a>),
    Other,
}

pub(crate) struct Command<'a> {
    pub line: &'a str,
    /// Where the call asks for it to be run.
    pub folder: Option<&'a str>,
    pub in_background: bool,
}

pub(crate) enum Outcome<'a> {
    Response(&'a Value),
    Error(&'a str),
}

/// What a spawn's return says of its subagent.
pub(crate) enum Spawned {
    /// It runs on. The agent has this id for it, or else this name.
    Running { id: Option<String>, name: Option<String> },
    /// The id in it is empty if the return gives none.
    Ended(End),
}

/// What ties a subagent to the call that started it.
pub(crate) enum Link {
    Call(String),
    /// As in [`Spawned::Running`].
    Name(String),
    /// No call of its own did, as in a workflow. It has this label.
    Alone(String),
}

pub(crate) struct End {
    pub id: String,
    pub state: RunState,
    /// Its last words, or the error.
    pub words: Option<String>,
    pub tokens: Option<u64>,
}

pub(crate) struct Stop<'a> {
    pub reply: &'a str,
    pub tokens: Option<u64>,
    pub in_plan_mode: bool,
    /// The agent's list of what runs in the background, or has just ended there, if it keeps one.
    pub background: Option<Vec<End>>,
    /// The prompts that timers will give it.
    pub timers: Vec<&'a str>,
}

/// The agent's own list after a call.
pub(crate) struct List {
    pub todos: Vec<Value>,
    pub is_restated: bool,
    /// The id of the one entry that the call marks as completed.
    pub ticked: Option<String>,
}

pub(crate) type Exit = Option<CheckOutcome>;

pub(crate) enum Answer {
    /// For the model to read.
    Context(String),
    Deny(String),
    /// The spawn goes ahead, with this at the end of its subagent's prompt.
    Brief(String),
    SendBack(String),
}

impl Hook<'_> {
    pub fn begins_anew(&self) -> bool {
        matches!(self.what, What::Began(Beginning::New))
    }
}

impl End {
    pub fn new(id: &str, state: RunState, words: Option<&str>) -> End {
        End { id: id.to_owned(), state, words: words.map(str::to_owned), tokens: None }
    }
}

impl Answer {
    pub fn context(parts: impl IntoIterator<Item = String>) -> Option<Answer> {
        let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        (!parts.is_empty()).then(|| Answer::Context(parts.join("\n")))
    }
}
