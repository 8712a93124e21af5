//! The four services behind one [`World`]. Each is written from its service's documents, not from planrail's clients,
//! and refuses what they say is refused.
#![allow(clippy::result_large_err, reason = "a refusal is a whole response")]

mod discord;
mod feishu;
mod feishu_card;
mod markdown;
mod slack;
mod telegram;

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use planrail_core::Timestamp;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::http::{NoAnswer, Request, Response, World};

/// 2026-03-15 12:00 UTC.
pub const EPOCH: Timestamp = Timestamp(1_773_576_000_000);
const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);

pub struct Chats {
    started: Instant,
    pub state: RefCell<State>,
}

pub struct State {
    pub messages: Vec<Posted>,
    /// Every send, edit and delete that arrived.
    pub calls: Vec<Arrival>,
    /// Broken limits, ignored waits and refused content.
    pub offences: Vec<String>,
    /// Each is met by the next call to a chat whose id contains its text.
    pub faults: VecDeque<(String, Fault)>,
    /// The share of calls that meet a fault at random.
    pub failure_rate: f64,
    /// Feishu's access tokens, of which the last works.
    pub tokens: Vec<(String, Timestamp)>,
    /// Added to the wall clock.
    pub skew: i64,
    random: fastrand::Rng,
    counted: HashMap<String, Vec<Timestamp>>,
    waits: HashMap<String, Timestamp>,
}

#[derive(Clone, Debug)]
pub struct Posted {
    pub sent: Op,
    pub id: String,
    pub content: Value,
    /// What a reader saw, and from when.
    pub history: Vec<(Timestamp, String)>,
    pub is_deleted: bool,
}

#[derive(Clone, Debug)]
pub struct Arrival {
    pub at: Timestamp,
    pub verb: Verb,
    pub chat: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Verb {
    #[default]
    Send,
    Edit,
    Delete,
}

#[derive(Clone, Debug, Default)]
pub struct Op {
    pub verb: Verb,
    pub bot: String,
    pub chat: String,
    pub thread: Option<String>,
    pub message: String,
    pub key: Option<String>,
    pub content: Value,
}

#[derive(Clone, Debug)]
pub enum Fault {
    Unreachable,
    /// The call is carried out, and its answer never comes.
    AnswerLost,
    Wait(Duration),
    Answer(u16, Value),
}

trait Fake {
    /// `Err` is an answer that touches no message.
    fn read(&self, request: Request, state: &mut State, now: Timestamp) -> Result<Op, Response>;
    /// What a reader sees. A mention or a link shows as `⟦…⟧`.
    fn shown(&self, content: &Value) -> Result<String, Response>;
    /// What the call counts against: a name, and how many calls in what time.
    fn limits(&self, op: &Op) -> Vec<(String, usize, Duration)>;
    fn accepted(&self, verb: Verb, message: &Posted) -> Response;
    fn too_fast(&self, wait: Duration) -> Response;
    fn not_found(&self) -> Response;
}

fn fake(name: &str) -> &'static dyn Fake {
    match name {
        _ if name.contains("telegram") => &telegram::Telegram,
        _ if name.contains("feishu") => &feishu::Feishu,
        _ if name.contains("slack") => &slack::Slack,
        _ if name.contains("discord") => &discord::Discord,
        _ => panic!("no fake serves {name}"),
    }
}

/// What a reader of `channel` sees of `content`, or the service's refusal.
pub fn shown(channel: &str, content: &Value) -> Result<String, Value> {
    fake(channel).shown(content).map_err(|refusal| refusal.body)
}

fn answer(status: u16, body: Value) -> Response {
    Response { status, headers: HashMap::new(), body }
}

fn with_header(mut response: Response, name: &str, value: impl ToString) -> Response {
    response.headers.insert(name.to_owned(), value.to_string());
    response
}

/// A string as it is, and a number in digits.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.as_i64().map(|number| number.to_string()).unwrap_or_default(), str::to_owned)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

impl Posted {
    pub fn text(&self) -> &str {
        self.history.last().map_or("", |(_, text)| text)
    }
}

impl Chats {
    pub fn new() -> Chats {
        let state = State {
            messages: Vec::new(),
            calls: Vec::new(),
            offences: Vec::new(),
            faults: VecDeque::new(),
            failure_rate: 0.0,
            tokens: Vec::new(),
            skew: 0,
            random: fastrand::Rng::with_seed(5),
            counted: HashMap::new(),
            waits: HashMap::new(),
        };
        Chats { started: Instant::now(), state: state.into() }
    }

    /// The services' own time, whatever the machine's clock says.
    pub fn true_time(&self) -> Timestamp {
        EPOCH + self.started.elapsed()
    }

    async fn travel(&self) {
        let delay = self.state.borrow_mut().random.u64(10..100);
        sleep(Duration::from_millis(delay)).await;
    }
}

impl World for Chats {
    fn now(&self) -> Timestamp {
        Timestamp(self.true_time().0 + self.state.borrow().skew)
    }

    async fn exchange(&self, request: Request, _: Option<&str>) -> Result<Response, NoAnswer> {
        self.travel().await;
        let response = self.state.borrow_mut().serve(request, self.true_time());
        self.travel().await;
        response
    }
}

impl State {
    fn serve(&mut self, request: Request, now: Timestamp) -> Result<Response, NoAnswer> {
        let fake = fake(&request.url);
        let op = match fake.read(request, self, now) {
            Ok(op) => op,
            Err(response) => return Ok(response),
        };
        self.calls.push(Arrival { at: now, verb: op.verb, chat: op.chat.clone() });
        if self.waits.get(&op.chat).is_some_and(|until| now < *until) {
            self.offences.push(format!("a call to {} during its wait", op.chat));
        }
        for (name, most, per) in fake.limits(&op) {
            let counted = self.counted.entry(name.clone()).or_default();
            counted.push(now);
            if counted.iter().nth_back(most).is_some_and(|oldest| now.since(*oldest) < per) {
                self.offences.push(format!("over the limit of {name}"));
                return Ok(fake.too_fast(per));
            }
        }
        match self.next_fault(&op.chat) {
            None => Ok(self.apply(fake, op, now)),
            Some(Fault::Unreachable) => Err(NoAnswer::Unsent("connection refused".into())),
            Some(Fault::AnswerLost) => {
                self.apply(fake, op, now);
                Err(NoAnswer::Lost("connection reset".into()))
            }
            Some(Fault::Wait(wait)) => {
                self.waits.insert(op.chat, now + wait);
                Ok(fake.too_fast(wait))
            }
            Some(Fault::Answer(status, body)) => Ok(answer(status, body)),
        }
    }

    fn next_fault(&mut self, chat: &str) -> Option<Fault> {
        if let Some(at) = self.faults.iter().position(|(part, _)| chat.contains(part)) {
            return self.faults.remove(at).map(|(_, fault)| fault);
        }
        let wait = Fault::Wait(SECOND * self.random.u32(1..=3));
        let faults = [Fault::Unreachable, Fault::AnswerLost, Fault::Answer(502, Value::Null), wait];
        (self.random.f64() < self.failure_rate).then(|| faults[self.random.usize(..4)].clone())
    }

    fn apply(&mut self, fake: &dyn Fake, op: Op, now: Timestamp) -> Response {
        let shown = match (op.verb != Verb::Delete).then(|| fake.shown(&op.content)).transpose() {
            Ok(shown) => shown.map(|shown| (now, shown)),
            Err(refusal) => {
                self.offences.push(format!("refused: {}", refusal.body));
                return refusal;
            }
        };
        if op.verb == Verb::Send {
            if let Some(first) = self.messages.iter().find(|posted| op.key.is_some() && posted.sent.key == op.key) {
                return fake.accepted(op.verb, first);
            }
            let (id, content) = ((self.messages.len() + 1).to_string(), op.content.clone());
            self.messages.push(Posted { sent: op, id, content, history: Vec::from_iter(shown), is_deleted: false });
            return fake.accepted(Verb::Send, &self.messages[self.messages.len() - 1]);
        }
        let is_it = |posted: &&mut Posted| posted.id == op.message && posted.sent.chat == op.chat && !posted.is_deleted;
        let Some(posted) = self.messages.iter_mut().find(is_it) else { return fake.not_found() };
        if posted.sent.bot != op.bot {
            self.offences.push("an edit by another bot".into());
        }
        (posted.is_deleted, posted.content) = (shown.is_none(), op.content);
        posted.history.extend(shown);
        fake.accepted(op.verb, posted)
    }
}
