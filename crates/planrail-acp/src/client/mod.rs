//! An ACP client with one session, for a person to drive from any number of windows.
//!
//! Every message, in either direction, goes through the [`Tracker`] and the [`Dialogue`]. What the client sends of its
//! own accord follows from the dialogue alone.

mod agent;
mod call;
mod dialogue;
mod modes;
mod permission;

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
pub use dialogue::{Dialogue, Entry, Said, Stage};
pub use modes::{Mode, Modes};
pub use permission::{Answer, Choice, Permission, Question};

use crate::transcript::{Message, Recorder};
use crate::{Options, Side, Tracker};

const PROTOCOL_VERSION: u32 = 1;
const METHOD_NOT_FOUND: i64 = -32601;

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

struct Wire {
    /// Unbounded, so that nobody waits for an agent that does not read. All of it is typed by a person, or an answer.
    to_agent: mpsc::UnboundedSender<String>,
    /// The parameters of `session/new`.
    new_session: Value,
    requests: AtomicU64,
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

    /// Greets an agent, which is to be sent the lines of the returned channel.
    fn connect(setup: Setup) -> (Arc<Client>, mpsc::UnboundedReceiver<String>) {
        let (to_agent, lines) = mpsc::unbounded_channel();
        let polls = to_agent.clone();
        let send = move |to, line| drop((to == Side::Agent).then(|| polls.send(line)));
        let options = Options { home: Some(setup.home), recorder: setup.recorder, send: Some(Box::new(send)) };
        let new_session = json!({"cwd": setup.folder.to_string_lossy(), "mcpServers": setup.mcp_servers});
        let wire = Wire { to_agent, new_session, requests: AtomicU64::new(1) };
        let client = Client { dialogue: watch::Sender::default(), tracker: Tracker::start(options), wire: Some(wire) };
        let info = json!({"name": "planrail", "version": env!("CARGO_PKG_VERSION")});
        let greeting = json!({"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}, "clientInfo": info});
        client.dialogue.send_modify(|dialogue| client.request(dialogue, "initialize", greeting));
        (Arc::new(client), lines)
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

    /// Stops the turn. Nothing that was waiting for it is sent.
    pub fn cancel(&self) -> Result<(), Refusal> {
        self.act(|dialogue| {
            dialogue.drop_queue();
            if let Some(params) = dialogue.session().map(|session| json!({"sessionId": session})) {
                self.send(dialogue, json!({"method": "session/cancel", "params": params}));
            }
            dialogue.permissions.iter_mut().for_each(|permission| permission.is_withdrawn = true);
            Ok(())
        })
    }

    pub fn set_mode(&self, mode: &str) -> Result<(), Refusal> {
        self.act(|dialogue| {
            dialogue.modes.available.iter().find(|offered| offered.id == mode).ok_or(Refusal::NotOffered)?;
            let (method, params) = dialogue.modes.request(dialogue.session().ok_or(Refusal::NoAgent)?, mode);
            self.request(dialogue, method, params);
            Ok(())
        })
    }

    /// Answers a request for permission, once.
    pub fn answer(&self, serial: u64, Answer { choice, note, replies }: Answer) -> Result<(), Refusal> {
        self.act(|dialogue| {
            let permission = dialogue.permissions.iter().find(|open| open.serial == serial).ok_or(Refusal::Settled)?;
            let choice = permission.choices.iter().find(|offered| offered.id == choice).ok_or(Refusal::NotOffered)?;
            let answer = json!({"id": permission.id, "result": permission.result(choice, &replies)});
            if choice.rejects && !note.trim().is_empty() {
                dialogue.queue.push_front(note);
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
        let unsupported = crate::json::with(line, |message| {
            dialogue.hear(from, message, at);
            let method = message.get("method");
            let is_other = !method.is_null() && method.as_str() != Some("session/request_permission");
            Some(Value::from(message.get("id"))).filter(|id| is_other && !id.is_null())
        });
        match unsupported {
            _ if from == Side::Client => {}
            Ok(None) => {}
            Ok(Some(id)) => {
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
            self.request(dialogue, "session/new", wire.new_session.clone());
        }
        while let Some(id) = dialogue.permissions.iter().find(|open| open.is_withdrawn).map(|open| open.id.clone()) {
            self.send(dialogue, json!({"id": id, "result": {"outcome": {"outcome": "cancelled"}}}));
        }
        if dialogue.stage == Stage::Idle
            && let Some(text) = dialogue.queue.pop_front()
        {
            let params = json!({"sessionId": dialogue.session(), "prompt": [{"type": "text", "text": text}]});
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
        // An agent that has gone is noticed where its output ends.
        let _ = wire.to_agent.send(line);
    }
}

#[cfg(test)]
mod tests;
