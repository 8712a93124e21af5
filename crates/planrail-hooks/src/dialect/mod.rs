//! How each agent words its hooks. Claude Code's way is the default, since the others took it over.

mod claude;
mod codex;
mod common;
mod gemini;
mod opencode;
mod qwen;
mod transcript;

use std::path::Path;

use planrail_core::host::RunState;
use serde_json::Value;
pub(crate) use transcript::Transcript;

use crate::Agent;
use crate::hook::{Answer, Call, Exit, Hook, Link, List, Outcome, Role, Spawned, What};

pub(crate) trait Dialect: Sync {
    /// `None` for a payload that planrail has no use for.
    fn what<'a>(&self, payload: &'a Value) -> Option<What<'a>>;

    /// Of a tool that is not one of planrail's.
    fn role<'a>(&self, tool: &str, input: &'a Value) -> Role<'a>;

    fn spawned(&self, outcome: &Outcome) -> Spawned;

    /// How a shell command ended. `None` while it runs on.
    fn exit(&self, outcome: &Outcome) -> Exit;

    /// What comes between the agent's program and a session's id, to resume it.
    fn resumes_with(&self) -> &'static str {
        "--resume"
    }

    fn read<'a>(&self, payload: &'a Value) -> Option<Hook<'a>> {
        common::hook(payload, self.what(payload)?)
    }

    fn write(&self, payload: &Value, answer: Answer) -> Value {
        common::output(payload, answer)
    }

    /// For a call with [`Role::Lists`].
    fn list_after(&self, before: &[Value], call: &Call, _response: &Value) -> Option<List> {
        List::written(before, call.input)
    }

    /// For the subagent that a hook is from, which is of this kind.
    fn link(&self, _hook: &Hook, _kind: &str) -> Option<Link> {
        None
    }

    /// What the person chose or wrote, from the response of a tool that asks them. `None` if they did neither.
    fn answers(&self, response: &Value) -> Option<String> {
        common::answers(response)
    }

    /// The turn's transcript ends where the person broke it off, or where the model failed.
    fn was_broken_off(&self, _turn: &Transcript) -> bool {
        false
    }

    /// How a subagent has ended, by its own transcript, if no hook will say so.
    fn untold_end(&self, _subagent: &Transcript) -> Option<(RunState, Option<String>)> {
        None
    }

    /// The same for a check that was to run in `folder`.
    fn untold_exit(&self, _since_call: &Transcript, _call: &str, _folder: &Path) -> Exit {
        None
    }

    /// A prompt in mid-turn joins that turn. Otherwise it shows that the turn has ended unseen.
    fn takes_words_in_turn(&self) -> bool {
        true
    }

    /// It is resumed when a subagent ends in the background.
    fn tells_of_ends(&self) -> bool {
        true
    }

    /// Its list of background tasks has shell commands too.
    fn lists_commands(&self) -> bool {
        false
    }

    /// It tells of each subagent's start, and says which of them makes a call.
    fn names_subagents(&self) -> bool {
        true
    }

    /// What the hook at a subagent's start prints reaches that subagent.
    fn briefs_at_start(&self) -> bool {
        true
    }

    /// A reply begins with those that were sent back before it.
    fn repeats_replies(&self) -> bool {
        false
    }

    /// A session's id can change with no hook to say so.
    fn changes_ids(&self) -> bool {
        false
    }
}

pub(crate) fn of(agent: Agent) -> &'static dyn Dialect {
    match agent {
        Agent::Claude => &claude::Claude,
        Agent::Codex => &codex::Codex,
        Agent::Qwen => &qwen::Qwen,
        Agent::Gemini => &gemini::Gemini,
        Agent::Opencode => &opencode::Opencode,
    }
}
