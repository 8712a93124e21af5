//! The log of a session: what was said, and the main agent's calls.

use planrail_core::plan::ExecutionStatus;

use super::{Call, Dialogue, Permission, Stage};
use crate::dialect::{self, qwen};
use crate::json::{self, Json};

#[derive(Debug)]
pub struct Entry {
    /// Changes whenever `said` does, and is never used twice.
    pub version: u64,
    pub said: Said,
}

#[derive(Debug, PartialEq)]
pub enum Said {
    Prompt(String),
    Reply(String),
    Thought(String),
    Call(Call),
    /// The turn ended early, for this `stopReason`, or for [`Said::NEW_SESSION`].
    Stopped(String),
    Error(String),
    /// A prompt that was still waiting when the person stopped the turn, or the agent went.
    Unsent(String),
}

impl Said {
    /// The agent could not load its session, and remembers nothing of what is above.
    pub const NEW_SESSION: &str = "_new_session";
}

impl Entry {
    pub fn call(&self) -> Option<&Call> {
        if let Said::Call(call) = &self.said { Some(call) } else { None }
    }
}

impl Dialogue {
    /// The title of the call that started a subagent.
    pub fn title_of(&self, call: &str) -> Option<&str> {
        let logged = self.positions.get(call).and_then(|position| self.log[*position].call());
        logged.or(self.nested.get(call)).map(|call| call.title.as_str())
    }

    pub(super) fn push(&mut self, said: Said) {
        self.log.push(Entry { version: self.serial, said });
    }

    /// The agent cannot retell what it never got. Those from before the last prompt, the person has passed over.
    pub(super) fn keep_unsent(&mut self, mut replaced: Vec<Entry>) {
        let last_prompt = replaced.iter().rposition(|entry| matches!(entry.said, Said::Prompt(_)));
        let since = replaced.split_off(last_prompt.unwrap_or_default());
        self.log.extend(since.into_iter().filter(|entry| matches!(entry.said, Said::Unsent(_))));
    }

    /// Agents do not always say what became of the calls of a turn that was cut short.
    pub(super) fn abandon_calls(&mut self) {
        self.serial += 1;
        for Entry { version, said } in self.log.iter_mut().rev() {
            match said {
                Said::Prompt(_) if self.stage != Stage::Starting => break,
                Said::Call(call) if !call.has_ended() => {
                    (call.status, *version) = (Some(ExecutionStatus::Cancelled), self.serial)
                }
                _ => {}
            }
        }
    }

    pub(super) fn update(&mut self, params: Json<'_>) {
        // A recording may start in the middle of a session.
        if self.sessions.is_empty() && self.asked.is_empty() {
            self.enter(params.get("sessionId").as_str());
        }
        let update = params.get("update");
        let (kind, is_main) =
            (update.get("sessionUpdate").as_str(), self.is_own(params) && dialect::parent(update).is_none());
        match kind.unwrap_or_default() {
            "tool_call" | "tool_call_update" => {
                let ended = self.call(params, update).filter(|call| call.has_ended()).map(|call| call.id.clone());
                let Some(ended) = ended else { return };
                self.nested.remove(&ended);
                let session = params.get("sessionId").as_str();
                let moot = |open: &Permission| open.call.id == ended && open.session.as_deref() == session;
                self.permissions.iter_mut().for_each(|permission| permission.is_withdrawn |= moot(permission));
            }
            "subagent_update" => {
                let child = update.get("sessionId").as_str().and_then(|id| self.entry(id, is_main, false));
                child.into_iter().for_each(|call| call.learn_of_child(update));
            }
            "plan_update" if is_main => self.written_plan(update.get("plan")),
            kind if is_main => {
                self.modes.update(kind, update);
                self.chunk(kind, update);
            }
            _ => {}
        }
    }

    /// Takes in a message about a tool call, and returns the call as it now stands.
    pub(super) fn call(&mut self, params: Json<'_>, message: Json<'_>) -> Option<&mut Call> {
        let id = json::name(message.get("toolCallId"))?;
        let is_main = self.is_own(params) && dialect::parent(message).is_none() && !self.nested.contains_key(&*id);
        let announced = message.get("sessionUpdate").as_str() == Some("tool_call");
        let (is_stopping, has_rejection) = (self.turn.stopped_at.is_some(), self.turn.has_rejection);
        let call = self.entry(&id, is_main, announced)?;
        // Agents report as failed the calls that a stop or a rejection has called off.
        let is_called_off = match call.status {
            None => is_stopping || has_rejection,
            Some(status) => status == ExecutionStatus::Cancelled,
        };
        let was_waiting = call.status.is_none();
        call.learn(message);
        if is_called_off && call.status == Some(ExecutionStatus::Failed) {
            call.status = Some(ExecutionStatus::Cancelled);
        }
        let has_moved_on = is_main && was_waiting && call.status.is_some_and(|it| it != ExecutionStatus::Cancelled);
        self.turn.has_rejection &= !has_moved_on;
        self.entry(&id, is_main, false)
    }

    pub(super) fn logged_call(&mut self, id: &str) -> Option<&mut Call> {
        let Entry { version, said: Said::Call(call) } = &mut self.log[*self.positions.get(id)?] else { return None };
        *version = self.serial;
        Some(call)
    }

    /// The call with this id, which is added if there is none.
    fn entry(&mut self, id: &str, is_main: bool, announced: bool) -> Option<&mut Call> {
        if !is_main {
            return Some(self.nested.entry(id.to_owned()).or_insert_with(|| Call::new(id)));
        }
        // Some models number their calls anew in each turn.
        let is_same = |position: &&usize| !(announced && self.log[**position].call().is_some_and(Call::has_ended));
        if self.positions.get(id).filter(is_same).is_none() {
            self.positions.insert(id.to_owned(), self.log.len());
            self.push(Said::Call(Call::new(id)));
        }
        self.logged_call(id)
    }

    /// A plan that is Markdown, or a file, has no steps to follow. It can be read in the log.
    fn written_plan(&mut self, plan: Json<'_>) {
        let (markdown, file) = (plan.get("content").as_str(), plan.get("uri").as_str());
        let Some(text) = markdown.or(file) else { return };
        let id = format!("plan:{}", plan.get("planId").as_str().unwrap_or_default());
        if let Some(call) = self.entry(&id, true, false) {
            (call.plan, call.status) = (Some(text.to_owned()), Some(ExecutionStatus::Completed));
        }
    }

    fn chunk(&mut self, kind: &str, update: Json<'_>) {
        let Some(text) = update.get("content").get("text").as_str().filter(|text| !text.is_empty()) else { return };
        let is_notice =
            qwen::is_notice(update) && update.get("_meta").get("qwenDiscreteMessage").as_bool() == Some(true);
        let said = match kind {
            "agent_message_chunk" => Said::Reply,
            "agent_thought_chunk" => Said::Thought,
            // During a turn it is an echo of the prompt, which the log has.
            "user_message_chunk" if self.stage != Stage::Working && !qwen::is_notice(update) => Said::Prompt,
            _ => return,
        };
        self.turn.has_rejection &= is_notice;
        let said = said(if is_notice { format!("\n\n{text}\n\n") } else { text.to_owned() });
        let message = update.get("messageId").as_str().map(String::from);
        let last_message = std::mem::replace(&mut self.message, message);
        let is_another = last_message.is_some() && self.message.is_some() && last_message != self.message;
        match (self.log.last_mut().filter(|_| !is_another), &said) {
            // Qwen Code gives each notice twice.
            (Some(Entry { said: Said::Reply(known), .. }), Said::Reply(more)) if is_notice && known.ends_with(more) => {
            }
            (Some(Entry { said: Said::Reply(known), version }), Said::Reply(more))
            | (Some(Entry { said: Said::Thought(known), version }), Said::Thought(more))
            | (Some(Entry { said: Said::Prompt(known), version }), Said::Prompt(more)) => {
                known.push_str(more);
                *version = self.serial;
            }
            _ => self.push(said),
        }
    }
}
