//! An ACP client with one session, for a person to drive from any number of windows.
//!
//! Every message, in either direction, goes through the [`Tracker`] and the [`Dialogue`]. What the client sends of its
//! own accord follows from the dialogue alone.

mod agent;
mod call;
mod dialogue;
mod modes;
mod opening;
mod permission;
mod stopping;
mod wire;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use planrail_core::message::{Envelope, Fault, Line};
use planrail_core::{PlanId, Timestamp};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

pub use agent::Agent;
pub use call::{Call, Edit};
pub use dialogue::{Dialogue, Entry, Listed, Said, Stage};
pub use modes::{Mode, Modes};
pub use opening::Opening;
pub use permission::{Answer, Choice, Permission, Question};

use self::dialogue::PROTOCOL_VERSION;
use self::wire::{Run, Wire};
use crate::dialect::{planrail, qwen};
pub use crate::tracker::Subagent;
use crate::transcript::{Message, Recorder};
use crate::{METHOD_NOT_FOUND, Options, ResumeCommand, Side, ToolServer, Tracker};

pub struct Client {
    dialogue: watch::Sender<Dialogue>,
    tracker: Tracker,
    /// A recording has none.
    wire: Option<Wire>,
}

/// What a session is opened with.
pub struct Setup {
    /// The agent's working folder, as an absolute path.
    pub folder: PathBuf,
    /// Entries of `mcpServers`.
    pub mcp_servers: Vec<Value>,
    /// The store's folder.
    pub home: PathBuf,
    pub recorder: Option<Recorder>,
}

/// The rest of how an agent is started. Begin with the default.
#[derive(Default)]
#[non_exhaustive]
pub struct Launch {
    pub opening: Opening,
    /// Added to `mcpServers`, so that it goes on with the session's plans.
    pub tools: Option<ToolServer>,
    /// For the agent, beside those of this process.
    pub variables: Vec<(&'static str, OsString)>,
}

/// Why the client did not do as it was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The agent has gone or not yet come, or the session is a recording.
    NoAgent,
    /// The request has been answered, or the agent has withdrawn it.
    Settled,
    /// The agent offers no such option or mode.
    NotOffered,
}

impl Client {
    /// A client with no agent, to [`play`](Client::play) a recording into the store in `home`.
    pub fn for_recording(home: PathBuf) -> Arc<Client> {
        let tracker = Tracker::start(Options { home: Some(home), ..Options::default() });
        Arc::new(Client { dialogue: watch::Sender::default(), tracker, wire: None })
    }

    fn new(setup: Setup, tools: Option<ToolServer>, resume: ResumeCommand) -> Arc<Client> {
        let Setup { folder, mcp_servers, home, recorder } = setup;
        let wire = Wire { folder, home, mcp_servers, tools, requests: AtomicU64::new(1), run: Arc::default() };
        let run = wire.run.clone();
        let send = move |to, line| {
            if to == Side::Agent {
                wire::send(&run, line);
            }
        };
        let tracker = Tracker::start(Options { home: Some(wire.home.clone()), recorder, send: Some(Box::new(send)) });
        tracker.attend(resume);
        Arc::new(Client { dialogue: watch::Sender::default(), tracker, wire: Some(wire) })
    }

    /// Greets a run of the agent, which is to be sent the lines of the returned channel.
    fn connect(&self, opening: Opening) -> mpsc::UnboundedReceiver<String> {
        let (to_agent, lines) = mpsc::unbounded_channel();
        let info = json!({"name": "planrail", "version": env!("CARGO_PKG_VERSION")});
        let capabilities = json!({"plan": {}, "subagents": {}});
        let greeting =
            json!({"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": capabilities, "clientInfo": info});
        self.dialogue.send_modify(|dialogue| {
            let run = Run { to_agent: Some(to_agent), opening, handover: None, mode: dialogue.modes.current.clone() };
            if let Some(wire) = &self.wire {
                *wire.run() = run;
            }
            dialogue.wants_restart = false;
            self.request(dialogue, "initialize", greeting);
        });
        lines
    }

    /// Returns why the agent has gone: the first reason that was given.
    fn disconnect(&self, reason: String) -> String {
        let mut first = String::new();
        self.dialogue.send_modify(|dialogue| {
            dialogue.heard_at = planrail_store::now();
            dialogue.end(reason);
            self.tracker.agent_ended(dialogue.heard_at);
            if let Stage::Ended(reason) = &dialogue.stage {
                first.clone_from(reason);
            }
        });
        first
    }

    /// The agent's sessions in the folder, the latest first, if it has been asked for them and keeps such a list.
    pub fn listed(&self) -> Option<Vec<Listed>> {
        let greeting = &self.dialogue.borrow().greeting;
        (greeting.can_list && greeting.wanted_page().is_none()).then(|| greeting.listed.clone())
    }

    pub fn watch(&self) -> watch::Receiver<Dialogue> {
        self.dialogue.subscribe()
    }

    /// The plan that the agent wrote last. The store has it a moment later.
    pub fn current_plan(&self) -> Option<PlanId> {
        let session = self.dialogue.borrow().session()?.to_owned();
        self.tracker.current_plan(&session)
    }

    /// Stores what subagents have done at once, rather than with the next batch.
    pub fn hurry(&self) {
        self.tracker.hurry();
    }

    pub fn is_recording(&self) -> bool {
        self.wire.is_none()
    }

    /// Plays messages at a positive `speed` times their pace, or else all at once. When it returns, the store has their plans.
    pub async fn play(&self, messages: Vec<Message>, speed: Option<f64>) {
        let mut last = messages.first().map(|message| message.at).unwrap_or_default();
        for Message { at, from, line } in messages {
            // A long silence passes in steps, so that the clocks on the page move.
            while let Some(speed) = speed.filter(|_| last < at) {
                let step = at.since(last).min(Duration::from_secs(1));
                tokio::time::sleep(step.div_f64(speed)).await;
                last = last + step;
                self.dialogue.send_modify(|dialogue| dialogue.heard_at = last);
            }
            last = at;
            self.dialogue.send_modify(|dialogue| self.hear(dialogue, from, &line, at));
        }
        self.tracker.finish();
    }

    /// Sends a prompt, at once or when the turns before it have ended.
    pub fn prompt(&self, text: &str) -> Result<(), Refusal> {
        self.act(|dialogue| {
            dialogue.queue.push_back(text.to_owned());
            Ok(())
        })
    }

    pub fn set_mode(&self, mode: &str) -> Result<(), Refusal> {
        self.act(|dialogue| self.ask_for_mode(dialogue, mode))
    }

    fn ask_for_mode(&self, dialogue: &mut Dialogue, mode: &str) -> Result<(), Refusal> {
        if dialogue.awaits_plan_approval() || dialogue.modes.available.iter().all(|offered| offered.id != mode) {
            return Err(Refusal::NotOffered);
        }
        let (method, params) = dialogue.modes.request(dialogue.session().ok_or(Refusal::NoAgent)?, mode);
        self.request(dialogue, method, params);
        Ok(())
    }

    /// Answers a request for permission, once.
    pub fn answer(&self, serial: u64, Answer { choice, note, replies }: Answer) -> Result<(), Refusal> {
        self.act(|dialogue| {
            let permission = dialogue.permissions.iter().find(|open| open.serial == serial).ok_or(Refusal::Settled)?;
            let choice = permission.choices.iter().find(|offered| offered.id == choice).ok_or(Refusal::NotOffered)?;
            let answer = json!({"id": permission.id, "result": permission.result(choice, &replies)});
            if !note.trim().is_empty() {
                dialogue.queue.insert(dialogue.queued_notes, note);
                dialogue.queued_notes += 1;
            }
            self.send(dialogue, answer);
            Ok(())
        })
    }

    /// Does something under the dialogue's lock, which is what keeps two windows from both doing it.
    fn act(&self, action: impl FnOnce(&mut Dialogue) -> Result<(), Refusal>) -> Result<(), Refusal> {
        let mut outcome = Err(Refusal::NoAgent);
        self.dialogue.send_if_modified(|dialogue| {
            if !self.is_recording() && !matches!(dialogue.stage, Stage::Ended(_)) {
                outcome = action(dialogue).map(|()| self.send_what_is_due(dialogue));
            }
            outcome.is_ok()
        });
        outcome
    }

    fn receive_line(&self, line: &Line) {
        match line.bytes() {
            Ok([]) => {}
            Ok(bytes) => self.receive(&crate::json::decode(bytes)),
            Err(fault) => self.dialogue.send_modify(|dialogue| {
                self.settle_unread(dialogue, &line.envelope(), &fault);
                self.send_what_is_due(dialogue);
            }),
        }
    }

    fn receive(&self, line: &str) {
        self.dialogue.send_modify(|dialogue| {
            self.hear(dialogue, Side::Agent, line, planrail_store::now());
            self.send_what_is_due(dialogue);
        });
    }

    fn hear(&self, dialogue: &mut Dialogue, from: Side, line: &str, at: Timestamp) {
        if self.tracker.feed(from, line.as_bytes(), at).is_own {
            return;
        }
        let request = crate::json::with(line, |message| {
            dialogue.hear(from, message, at);
            let (id, method) = (Value::from(message.get("id")), message.get("method"));
            let is_other = !method.is_null() && method.as_str() != Some("session/request_permission");
            (is_other && !id.is_null()).then(|| (id, method.as_str() == Some(qwen::START_TURN)))
        });
        match request {
            _ if from == Side::Client => {}
            Ok(None) => {}
            Ok(Some((id, true))) => self.admit_turn(dialogue, id),
            Ok(Some((id, false))) => {
                let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
                self.send(dialogue, json!({"id": id, "error": error}));
            }
            Err(fault) => self.settle_unread(dialogue, &Envelope::of(line.as_bytes()), &fault),
        }
    }

    /// Neither side may be left waiting on a message that cannot be read. What has no id is let go: agents also print
    /// what is not JSON.
    fn settle_unread(&self, dialogue: &mut Dialogue, envelope: &Envelope, fault: &Fault) {
        if let Some(id) = envelope.request() {
            self.send(dialogue, fault.answer(id));
        } else if let Some(id) = envelope.response().filter(|id| id.is_number() || id.is_string()) {
            self.hear(dialogue, Side::Agent, &fault.answer(id).to_string(), planrail_store::now());
        } else if envelope.is_notification() {
            tracing::warn!("a message from the agent is {fault}, and was skipped");
        }
    }

    fn send_what_is_due(&self, dialogue: &mut Dialogue) {
        let Some(wire) = &self.wire else { return };
        if dialogue.needs_session() {
            self.open_session(dialogue, wire);
        }
        while let Some(id) = dialogue.permissions.iter().find(|open| open.is_withdrawn).map(|open| open.id.clone()) {
            self.send(dialogue, json!({"id": id, "result": {"outcome": {"outcome": "cancelled"}}}));
        }
        if dialogue.stage != Stage::Idle {
            return;
        }
        let mode = wire.run().mode.take();
        if let Some(mode) = mode.filter(|mode| dialogue.modes.current.as_ref() != Some(mode)) {
            // An agent that no longer offers it stays in the mode that it has.
            let _ = self.ask_for_mode(dialogue, &mode);
        }
        if let Some(text) = dialogue.queue.pop_front() {
            let texts = [text].into_iter().chain(wire.run().handover.take());
            let blocks = Vec::from_iter(texts.map(|text| json!({"type": "text", "text": text})));
            let mut params = json!({"sessionId": dialogue.session(), "prompt": blocks});
            if let Some(left) = dialogue.queued_notes.checked_sub(1) {
                (dialogue.queued_notes, params["_meta"]) = (left, planrail::note());
            }
            dialogue.is_hushed = false;
            self.request(dialogue, "session/prompt", params);
        }
    }

    fn request(&self, dialogue: &mut Dialogue, method: &str, params: Value) {
        let id = self.wire.as_ref().map(|wire| wire.requests.fetch_add(1, Ordering::Relaxed));
        self.send(dialogue, json!({"id": id, "method": method, "params": params}));
    }

    fn send(&self, dialogue: &mut Dialogue, mut message: Value) {
        let Some(wire) = &self.wire else { return };
        message["jsonrpc"] = "2.0".into();
        let line = message.to_string();
        self.hear(dialogue, Side::Client, &line, planrail_store::now());
        wire::send(&wire.run, line);
    }
}

#[cfg(test)]
mod tests;
