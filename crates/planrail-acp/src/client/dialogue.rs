//! What a client shows of a session: the log, the modes and the open requests.
//!
//! It is read from the messages of both sides and from nothing else, so a live session and its recording look the same.

use std::collections::{HashMap, VecDeque};

use planrail_core::message::{INVALID_REQUEST, PARSE_ERROR};
use planrail_core::plan::ExecutionStatus;
use planrail_core::{SessionKey, Timestamp};
use serde_json::Value;

use super::call::Call;
use super::modes::Modes;
use super::permission::Permission;
use crate::dialect::{self, qwen};
use crate::json::{self, Json};
use crate::{Side, session_key};

#[derive(Debug, Default)]
pub struct Dialogue {
    /// The agent's name, once it has given one.
    pub agent: Option<String>,
    pub folder: Option<String>,
    pub stage: Stage,
    pub modes: Modes,
    pub log: Vec<Entry>,
    /// Oldest first.
    pub permissions: Vec<Permission>,
    /// Prompts that wait for the turn to end.
    pub queue: VecDeque<String>,
    /// The time of the last message, or the time that a recording has reached.
    pub heard_at: Timestamp,
    /// The client's own sessions, the current one last. A subagent may speak under another id.
    sessions: Vec<String>,
    /// The client's open requests, by id.
    asked: HashMap<String, Asked>,
    /// Where each of the main agent's calls is in the log.
    positions: HashMap<String, usize>,
    /// The open calls of subagents, which are not in the log.
    nested: HashMap<String, Call>,
    /// The plan that was turned down last, until one is approved.
    rejected_plan: Option<String>,
    /// How the agent says that one can sign in.
    sign_in: Vec<String>,
    serial: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Starting,
    Idle,
    Working,
    /// The session could not be opened, or the agent has gone, for this reason.
    Ended(String),
}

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
    /// The turn ended early, for this `stopReason`.
    Stopped(String),
    Error(String),
    /// A prompt that was still waiting when the person stopped the turn, or the agent went.
    Unsent(String),
}

#[derive(Debug)]
enum Asked {
    Initialize,
    Session,
    Prompt,
    Mode(String),
}

impl Dialogue {
    pub fn session_keys(&self) -> impl Iterator<Item = SessionKey> {
        self.sessions.iter().map(|id| session_key(id))
    }

    /// The title of the call that started a subagent.
    pub fn title_of(&self, call: &str) -> Option<&str> {
        let logged = self.positions.get(call).and_then(|position| self.log[*position].call());
        logged.or(self.nested.get(call)).map(|call| call.title.as_str())
    }

    pub(super) fn session(&self) -> Option<&str> {
        self.sessions.last().map(String::as_str)
    }

    /// The agent has answered `initialize`, and has not been asked for a session yet.
    pub(super) fn needs_session(&self) -> bool {
        self.stage == Stage::Starting && self.asked.is_empty()
    }

    pub(super) fn hear(&mut self, from: Side, message: Json<'_>, at: Timestamp) {
        (self.serial, self.heard_at) = (self.serial + 1, at);
        let (id, params, error) = (Value::from(message.get("id")), message.get("params"), message.get("error"));
        match (from, message.get("method").as_str()) {
            (Side::Client, Some(method)) => self.client_asks(&id, method, params),
            // The person never saw the request, and should know why the agent goes on without their answer.
            (Side::Client, None) if matches!(error.get("code").as_i64(), Some(PARSE_ERROR | INVALID_REQUEST)) => {
                self.push(Said::Error(error.get("message").as_str().unwrap_or_default().to_owned()));
            }
            (Side::Client, None) => self.client_answers(&id, message.get("result").get("outcome")),
            (Side::Agent, Some("session/update")) => self.update(params),
            (Side::Agent, Some("session/request_permission")) if !id.is_null() => self.agent_asks(id, params),
            (Side::Agent, Some("$/cancel_request")) => {
                let id = Value::from(params.get("requestId"));
                self.permissions.iter_mut().for_each(|permission| permission.is_withdrawn |= permission.id == id);
            }
            (Side::Agent, Some(_)) => {}
            (Side::Agent, None) => self.agent_answers(&id, message),
        }
    }

    pub(super) fn end(&mut self, reason: String) {
        self.permissions.clear();
        self.abandon_calls();
        self.drop_queue();
        if !matches!(self.stage, Stage::Ended(_)) {
            self.stage = Stage::Ended(reason);
        }
    }

    /// Agents do not always say what became of the calls of a turn that was cut short.
    fn abandon_calls(&mut self) {
        self.serial += 1;
        for Entry { version, said } in self.log.iter_mut().rev() {
            match said {
                Said::Prompt(_) => break,
                Said::Call(call) if !call.has_ended() => {
                    (call.status, *version) = (Some(ExecutionStatus::Cancelled), self.serial)
                }
                _ => {}
            }
        }
    }

    pub(super) fn drop_queue(&mut self) {
        while let Some(prompt) = self.queue.pop_front() {
            self.serial += 1;
            self.push(Said::Unsent(prompt));
        }
    }

    fn client_asks(&mut self, id: &Value, method: &str, params: Json<'_>) {
        let asked = match method {
            "initialize" => {
                (self.stage, self.asked, self.permissions) = Default::default();
                Asked::Initialize
            }
            "session/new" | "session/load" | "session/resume" => {
                self.folder = params.get("cwd").as_str().map(Into::into);
                self.enter(params);
                // The agent is about to tell the whole session again.
                if method == "session/load" {
                    (self.log, self.positions) = Default::default();
                }
                Asked::Session
            }
            "session/prompt" => {
                self.enter(params);
                self.stage = Stage::Working;
                self.push(Said::Prompt(json::text_of(params.get("prompt"))));
                Asked::Prompt
            }
            _ => match self.modes.asked_for(method, params) {
                Some(mode) => Asked::Mode(mode),
                None => return,
            },
        };
        self.asked.insert(id.to_string(), asked);
    }

    fn agent_answers(&mut self, id: &Value, message: Json<'_>) {
        const AUTH_REQUIRED: i64 = -32000;
        let Some(asked) = self.asked.remove(&id.to_string()) else { return };
        let (result, error) = (message.get("result"), message.get("error"));
        if matches!(asked, Asked::Prompt) {
            self.stage = Stage::Idle;
            self.abandon_calls();
        }
        if !error.is_null() {
            let details = [error.get("message"), error.get("data"), error.get("data").get("details")];
            let hints = self.sign_in.iter().filter(|_| error.get("code").as_i64() == Some(AUTH_REQUIRED));
            let lines: Vec<_> =
                details.iter().filter_map(|text| text.as_str()).chain(hints.map(String::as_str)).collect();
            return match asked {
                Asked::Initialize | Asked::Session => self.end(lines.join("\n")),
                Asked::Prompt | Asked::Mode(_) => self.push(Said::Error(lines.join("\n"))),
            };
        }
        match asked {
            Asked::Initialize => {
                let text =
                    |of: Json<'_>, first, second| of.get(first).as_str().or(of.get(second).as_str()).map(String::from);
                self.agent = text(result.get("agentInfo"), "title", "name");
                let methods = json::list(result.get("authMethods")).iter();
                self.sign_in = methods.filter_map(|method| text(method, "description", "name")).collect();
            }
            Asked::Session => {
                self.enter(result);
                self.modes = Modes::offered(result);
                match self.session() {
                    Some(_) => self.stage = Stage::Idle,
                    None => self.end("its answer to session/new has no sessionId".to_owned()),
                }
            }
            Asked::Prompt => {
                if let Some(reason) = result.get("stopReason").as_str().filter(|reason| *reason != "end_turn") {
                    self.push(Said::Stopped(reason.to_owned()));
                }
            }
            Asked::Mode(mode) => self.modes.current = Some(mode),
        }
    }

    fn enter(&mut self, fields: Json<'_>) {
        if let Some(id) = fields.get("sessionId").as_str() {
            self.sessions.retain(|known| known != id);
            self.sessions.push(id.to_owned());
        }
    }

    fn is_own(&self, params: Json<'_>) -> bool {
        self.sessions.iter().any(|id| Some(id.as_str()) == params.get("sessionId").as_str())
    }

    fn update(&mut self, params: Json<'_>) {
        // A recording may start in the middle of a session.
        if self.sessions.is_empty() && self.asked.is_empty() {
            self.enter(params);
        }
        let update = params.get("update");
        let kind = update.get("sessionUpdate").as_str().unwrap_or_default();
        if matches!(kind, "tool_call" | "tool_call_update") {
            if let Some(ended) = self.call(params, update).filter(|call| call.has_ended()).map(|call| call.id.clone()) {
                self.nested.remove(&ended);
                let session = params.get("sessionId").as_str();
                let moot =
                    |permission: &Permission| permission.call.id == ended && permission.session.as_deref() == session;
                self.permissions.iter_mut().for_each(|permission| permission.is_withdrawn |= moot(permission));
            }
        } else if self.is_own(params) && dialect::parent(update).is_none() {
            self.modes.update(kind, update);
            self.chunk(kind, update);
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
        let said = said(if is_notice { format!("\n\n{text}\n\n") } else { text.to_owned() });
        match (self.log.last_mut(), &said) {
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

    /// Takes in a message about a tool call, and returns the call as it now stands.
    fn call(&mut self, params: Json<'_>, message: Json<'_>) -> Option<&mut Call> {
        let id = json::name(message.get("toolCallId"))?.into_owned();
        let is_main = self.is_own(params) && dialect::parent(message).is_none() && !self.nested.contains_key(&id);
        let call = if is_main {
            let announced = message.get("sessionUpdate").as_str() == Some("tool_call");
            // Some models number their calls anew in each turn.
            let is_same = |position: &&usize| !(announced && self.log[**position].call().is_some_and(Call::has_ended));
            if self.positions.get(&id).filter(is_same).is_none() {
                self.positions.insert(id.clone(), self.log.len());
                self.push(Said::Call(Call::new(&id)));
            }
            self.logged_call(&id)?
        } else {
            self.nested.entry(id).or_insert_with_key(|id| Call::new(id))
        };
        call.learn(message);
        Some(call)
    }

    fn logged_call(&mut self, id: &str) -> Option<&mut Call> {
        let Entry { version, said: Said::Call(call) } = &mut self.log[*self.positions.get(id)?] else { return None };
        *version = self.serial;
        Some(call)
    }

    fn agent_asks(&mut self, id: Value, params: Json<'_>) {
        let call = self.call(params, params.get("toolCall")).cloned().unwrap_or_else(|| {
            let mut call = Call::new("");
            call.learn(params.get("toolCall"));
            call
        });
        let mut permission = Permission::new(self.serial, id, params, call);
        permission.is_from_subagent = !self.is_own(params) || permission.call.parent.is_some();
        permission.rejected_plan = permission.call.plan.as_ref().and(self.rejected_plan.clone());
        self.permissions.push(permission);
    }

    fn client_answers(&mut self, id: &Value, outcome: Json<'_>) {
        let Some(position) = self.permissions.iter().position(|permission| permission.id == *id) else { return };
        let Permission { call, choices, is_from_subagent, .. } = self.permissions.remove(position);
        let choice = choices.into_iter().find(|choice| Some(choice.id.as_str()) == outcome.get("optionId").as_str());
        if call.plan.is_some() {
            self.rejected_plan = call.plan.filter(|_| choice.as_ref().is_none_or(|choice| choice.rejects));
        }
        if let Some(logged) = self.logged_call(&call.id).filter(|_| !is_from_subagent) {
            logged.decision = choice.map(|choice| choice.name);
        }
    }

    fn push(&mut self, said: Said) {
        self.log.push(Entry { version: self.serial, said });
    }
}

impl Entry {
    pub fn call(&self) -> Option<&Call> {
        if let Said::Call(call) = &self.said { Some(call) } else { None }
    }
}
