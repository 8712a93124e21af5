//! What one hook leaves with the session for the next. It is a stored format: a new field needs a default.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use planrail_core::observed::Questioned;
use planrail_core::steer::Session;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Agent;
use crate::dialect::{self, Transcript};

#[derive(Serialize, Deserialize)]
pub(crate) struct Notes {
    pub agent: Agent,
    pub steers: bool,
    /// The agent's latest id for the session, by which it can be resumed.
    pub id: String,
    pub project: Option<PathBuf>,
    /// Counts turns, which the agents give no one id.
    pub run: u64,
    /// What the person last wrote, and the last that would do as a title.
    pub request: String,
    pub subject: String,
    pub questioned: Questioned,
    /// The agent's own list, as it last was.
    pub todos: Vec<Value>,
    /// The prompts that its timers will give it.
    pub timers: Vec<String>,
    /// All this ends with the agent's process.
    pub work: Work,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Work {
    pub turn: Option<Turn>,
    /// Calls that will start a subagent, and whose subagent is not known yet.
    pub spawns: Vec<Spawn>,
    /// Subagents whose call is not known yet, with their kinds.
    pub strays: BTreeMap<String, String>,
    pub subagents: BTreeMap<String, Subagent>,
    /// Subagents that have ended, the latest last. The agent can give one more to do.
    pub veterans: VecDeque<Veteran>,
    /// Checks that have not returned.
    pub checks: Vec<Check>,
    pub asking: Vec<Asking>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Turn {
    pub transcript: Option<Transcript>,
    /// What it was last sent back with, and the length of the reply that it had given by then.
    pub sent_back: Option<(String, usize)>,
    pub has_command_in_background: bool,
    pub has_entered_plan_mode: bool,
    pub has_planned: bool,
    /// It has asked leave for a call, and no call has returned since.
    pub may_be_refused: bool,
}

/// In these records, `by` is the subagent that did it, or `None` for the main agent.
#[derive(Serialize, Deserialize)]
pub(crate) struct Spawn {
    pub call: String,
    pub by: Option<String>,
    pub label: String,
    pub kind: Option<String>,
    /// What its return called the subagent, if it has returned.
    pub name: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Subagent {
    pub call: String,
    pub by: Option<String>,
    pub label: String,
    /// How often it has ended before. Each run is an execution of its own.
    pub earlier_runs: u32,
    pub stage: Stage,
    pub transcript: Option<Transcript>,
    pub is_briefed: bool,
    /// The rules have stopped it, so its calls are refused.
    pub is_stopped: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Veteran {
    pub id: String,
    pub by: Option<String>,
    pub label: String,
    pub earlier_runs: u32,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    /// Its call has not returned, and may say how it ended.
    Awaited,
    /// The same, but it has said its last words.
    Finished(Option<String>),
    InBackground,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Check {
    pub call: String,
    pub by: Option<String>,
    pub command: String,
    pub transcript: Option<Transcript>,
    pub needed_leave: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Asking {
    pub by: Option<String>,
    pub tool: Option<String>,
    pub words: String,
}

impl Notes {
    pub fn new(agent: Agent) -> Notes {
        let (id, project, run, request, subject, questioned, todos, timers, work) = Default::default();
        Notes { agent, steers: true, id, project, run, request, subject, questioned, todos, timers, work }
    }

    pub fn of(session: &Session) -> Option<Notes> {
        Notes::deserialize(session.host_notes()).ok()
    }

    /// The transcript shows that the turn is over, though no hook has said so.
    pub fn was_broken_off(&self) -> bool {
        let transcript = self.work.turn.as_ref().and_then(|turn| turn.transcript.as_ref());
        transcript.is_some_and(|turn| dialect::of(self.agent).was_broken_off(turn))
    }
}
