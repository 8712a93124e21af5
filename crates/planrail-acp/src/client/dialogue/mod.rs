//! What a client shows of a session: the log, the modes and the open requests.
//!
//! It is read from the messages of both sides and from nothing else, so a live session and its recording look the same.

mod greeting;
mod log;
mod requests;

use std::collections::{HashMap, VecDeque};

use planrail_core::hosts::terminal;
use planrail_core::message::{INVALID_REQUEST, PARSE_ERROR};
use planrail_core::{SessionKey, Timestamp};
use serde_json::Value;

pub use self::greeting::Listed;
pub(super) use self::greeting::{Greeting, PROTOCOL_VERSION};
pub use self::log::{Entry, Said};
use self::requests::Rejected;
use super::call::Call;
use super::modes::Modes;
use super::permission::Permission;
use crate::dialect::{planrail, qwen};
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
    pub(super) greeting: Greeting,
    /// Some run of the agent has opened a session.
    pub(super) has_opened: bool,
    /// How many of the first prompts in the queue are notes on requests.
    pub(super) queued_notes: usize,
    pub(super) wants_restart: bool,
    /// The person has pressed Stop, and has not written since.
    pub(super) is_hushed: bool,
    turn: Turn,
    /// The client's own sessions, the current one last. A subagent may speak under another id.
    sessions: Vec<String>,
    /// The client's open requests, by id.
    asked: HashMap<String, Asked>,
    /// Where each of the main agent's calls is in the log.
    positions: HashMap<String, usize>,
    /// The open calls of subagents, which are not in the log.
    nested: HashMap<String, Call>,
    /// The id of the message that the last piece of text was part of.
    message: Option<String>,
    rejected: Option<Rejected>,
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

#[derive(Debug, Default)]
struct Turn {
    /// The agent began it of its own accord. This is the id of the request with which it did, if any.
    own: Option<Value>,
    stopped_at: Option<Timestamp>,
    /// The person has said no to a call, and the agent has not moved on from the calls that it made with that one.
    has_rejection: bool,
}

#[derive(Debug)]
enum Asked {
    Initialize,
    List,
    New,
    /// With the log that a retelling takes the place of.
    Reopen(Option<Vec<Entry>>),
    Prompt,
    Mode(String),
    StopSubagent,
}

impl Dialogue {
    pub fn session_keys(&self) -> impl Iterator<Item = SessionKey> {
        self.sessions.iter().map(|id| session_key(id))
    }

    /// Where the same sessions are if the agent has planrail's hooks.
    pub fn hook_keys(&self) -> impl Iterator<Item = SessionKey> {
        self.sessions.iter().map(|id| terminal::session_key(id))
    }

    /// When the person pressed Stop, if the turn has not ended since.
    pub fn stopping_since(&self) -> Option<Timestamp> {
        self.turn.stopped_at.filter(|_| self.stage == Stage::Working)
    }

    /// The mode cannot be changed meanwhile: the answer chooses the next one, and agents drop it after a change.
    pub fn awaits_plan_approval(&self) -> bool {
        self.permissions.iter().any(|permission| permission.call.plan.is_some())
    }

    /// The agent has gone, or will not stop.
    pub fn can_restart(&self) -> bool {
        self.has_opened && (matches!(self.stage, Stage::Ended(_)) || self.stopping_since().is_some())
    }

    /// Whether the agent can take a session up again, or would only be given its plan.
    pub fn can_reopen(&self) -> bool {
        self.greeting.reopening.is_some()
    }

    pub(super) fn session(&self) -> Option<&str> {
        self.sessions.last().map(String::as_str)
    }

    /// The agent has answered all that it was asked, and has no session yet.
    pub(super) fn needs_session(&self) -> bool {
        self.stage == Stage::Starting && self.asked.is_empty()
    }

    pub(super) fn is_prompted(&self) -> bool {
        self.asked.values().any(|asked| matches!(asked, Asked::Prompt))
    }

    pub(super) fn hear(&mut self, from: Side, message: Json<'_>, at: Timestamp) {
        (self.serial, self.heard_at) = (self.serial + 1, at);
        let (id, params, error) = (Value::from(message.get("id")), message.get("params"), message.get("error"));
        match (from, message.get("method").as_str()) {
            (Side::Client, Some(method)) => self.client_says(&id, method, params),
            // The person never saw the request, and should know why the agent goes on without their answer.
            (Side::Client, None) if matches!(error.get("code").as_i64(), Some(PARSE_ERROR | INVALID_REQUEST)) => {
                self.push(Said::Error(error.get("message").as_str().unwrap_or_default().to_owned()));
            }
            (Side::Client, None) if self.turn.own.as_ref() == Some(&id) && !qwen::admits_turn(message) => {
                self.turn.own = None;
            }
            (Side::Client, None) => self.client_answers(&id, message.get("result").get("outcome")),
            (Side::Agent, Some("session/update")) => self.update(params),
            (Side::Agent, Some("session/request_permission")) if !id.is_null() => self.agent_asks(id, params),
            (Side::Agent, Some("$/cancel_request")) => {
                let id = Value::from(params.get("requestId"));
                self.permissions.iter_mut().for_each(|permission| permission.is_withdrawn |= permission.id == id);
            }
            (Side::Agent, Some(qwen::START_TURN)) if self.is_own(params) => self.turn.own = Some(id),
            (Side::Agent, Some(qwen::END_TURN)) if self.is_own(params) && self.turn.own.is_some() => {
                self.turn.own = None;
                self.end_turn(params.get("reason").as_str());
            }
            (Side::Agent, Some(_)) => {}
            (Side::Agent, None) => self.agent_answers(&id, message),
        }
        let is_in_turn = self.turn.own.is_some() || self.is_prompted();
        match self.stage {
            Stage::Starting | Stage::Idle if is_in_turn => self.stage = Stage::Working,
            Stage::Working if !is_in_turn => (self.stage, self.turn) = (Stage::Idle, Turn::default()),
            _ => {}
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

    pub(super) fn drop_queue(&mut self) {
        self.queued_notes = 0;
        while let Some(prompt) = self.queue.pop_front() {
            self.serial += 1;
            self.push(Said::Unsent(prompt));
        }
    }

    fn end_turn(&mut self, stop_reason: Option<&str>) {
        self.abandon_calls();
        if let Some(reason) = stop_reason.filter(|reason| *reason != "end_turn") {
            self.push(Said::Stopped(reason.to_owned()));
        }
    }

    fn client_says(&mut self, id: &Value, method: &str, params: Json<'_>) {
        if matches!(method, "session/new" | "session/load" | "session/resume") {
            self.folder = params.get("cwd").as_str().map(Into::into);
            self.enter(params.get("sessionId").as_str().or(planrail::continued(params)));
        }
        let asked = match method {
            "initialize" => {
                (self.stage, self.asked, self.permissions, self.turn, self.greeting, self.nested) = Default::default();
                Asked::Initialize
            }
            "session/list" => Asked::List,
            "session/new" => {
                if planrail::continued(params).is_some() {
                    self.positions.clear();
                    self.push(Said::Stopped(Said::NEW_SESSION.to_owned()));
                }
                Asked::New
            }
            "session/resume" => Asked::Reopen(None),
            // The agent is about to tell the whole session again.
            "session/load" => {
                self.positions.clear();
                Asked::Reopen(Some(std::mem::take(&mut self.log)))
            }
            "session/prompt" => {
                self.enter(params.get("sessionId").as_str());
                self.rejected
                    .iter_mut()
                    .for_each(|rejected| rejected.is_answered_by_notes &= planrail::is_note(params));
                self.push(Said::Prompt(json::text_of(params.get("prompt"))));
                Asked::Prompt
            }
            "session/cancel" if self.is_own(params) && self.stage == Stage::Working => {
                self.turn.stopped_at.get_or_insert(self.heard_at);
                return self.abandon_calls();
            }
            qwen::CANCEL_TASK => Asked::StopSubagent,
            _ => match self.modes.asked_for(method, params) {
                Some(mode) => Asked::Mode(mode),
                None => return,
            },
        };
        self.asked.insert(id.to_string(), asked);
    }

    fn agent_answers(&mut self, id: &Value, message: Json<'_>) {
        let Some(asked) = self.asked.remove(&id.to_string()) else { return };
        let (result, error) = (message.get("result"), message.get("error"));
        if matches!(asked, Asked::Prompt) {
            self.end_turn(result.get("stopReason").as_str());
        }
        if !error.is_null() {
            return self.agent_refuses(asked, error);
        }
        match asked {
            Asked::Initialize => {
                let info = result.get("agentInfo");
                self.agent = info.get("title").as_str().or(info.get("name").as_str()).map(Into::into);
                match Greeting::read(result) {
                    Ok(greeting) => self.greeting = greeting,
                    Err(reason) => self.end(reason),
                }
            }
            Asked::List => self.greeting.list(result),
            Asked::New if !result.get("sessionId").is_string() => {
                self.end("its answer to session/new has no sessionId".to_owned());
            }
            Asked::New | Asked::Reopen(_) => {
                self.enter(result.get("sessionId").as_str());
                self.abandon_calls();
                if let Asked::Reopen(Some(replaced)) = asked {
                    self.keep_unsent(replaced);
                }
                (self.modes, self.stage, self.has_opened) = (Modes::offered(result), Stage::Idle, true);
            }
            Asked::Mode(mode) => self.modes.current = Some(mode),
            Asked::Prompt | Asked::StopSubagent => {}
        }
    }

    fn agent_refuses(&mut self, asked: Asked, error: Json<'_>) {
        const AUTH_REQUIRED: i64 = -32000;
        let needs_sign_in = error.get("code").as_i64() == Some(AUTH_REQUIRED);
        let details = [error.get("message"), error.get("data"), error.get("data").get("details")];
        let hints = self.greeting.sign_in.iter().filter(|_| needs_sign_in).map(String::as_str);
        let reason = Vec::from_iter(details.iter().filter_map(|text| text.as_str()).chain(hints)).join("\n");
        match asked {
            Asked::Reopen(log) => {
                if let Some(log) = log {
                    (self.log, self.positions) = (log, HashMap::new());
                }
                match needs_sign_in {
                    true => self.end(reason),
                    false => self.greeting.cannot_reopen = Some(reason),
                }
            }
            Asked::List if !needs_sign_in => self.greeting.can_list = false,
            Asked::Initialize | Asked::List | Asked::New => self.end(reason),
            Asked::Prompt | Asked::Mode(_) | Asked::StopSubagent => self.push(Said::Error(reason)),
        }
    }

    fn enter(&mut self, session_id: Option<&str>) {
        if let Some(id) = session_id {
            self.sessions.retain(|known| known != id);
            self.sessions.push(id.to_owned());
        }
    }

    fn is_own(&self, params: Json<'_>) -> bool {
        self.sessions.iter().any(|id| Some(id.as_str()) == params.get("sessionId").as_str())
    }
}
