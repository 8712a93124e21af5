//! Both directions of one ACP connection: pairs answers with their requests, and routes each message to its session.

use std::collections::{BTreeSet, HashMap};
use std::io::BufRead;

use planrail_core::Timestamp;
use planrail_core::observed::Moment;
use planrail_core::plan::Plan;
use planrail_core::text::brief;

use crate::conversation::Conversation;
use crate::dialect::{planrail, qwen};
use crate::json::{self, Json};
use crate::{Side, transcript};

pub struct Observer {
    /// The agent's name.
    pub source: String,
    pub conversations: Vec<Conversation>,
    /// The snapshot methods that the agent has not refused, best first.
    pub snapshots: &'static [&'static str],
    pub moment: Moment,
    positions: HashMap<String, usize>,
    /// The sessions that this run of the agent has spoken of.
    open: BTreeSet<usize>,
    /// The client's open requests whose answers matter, by id.
    requests: HashMap<String, Request>,
}

/// Sessions are named by their position.
enum Request {
    Initialize,
    New,
    Load(usize),
    Prompt(usize),
    Snapshot { session: usize, asked: u64, method: &'static str },
}

/// What a message led to.
#[derive(Default)]
pub struct Outcome {
    /// The position of the session that it was about.
    pub session: Option<usize>,
    pub plan_update: Option<String>,
}

/// The end state of a transcript.
#[derive(Debug)]
pub struct Replay {
    /// Oldest first.
    pub plans: Vec<Plan>,
    /// The time of the last message.
    pub ended_at: Timestamp,
}

/// Reads a transcript to its end, with no store.
pub fn replay(source: impl BufRead) -> Result<Replay, transcript::Error> {
    let mut observer = Observer::new();
    transcript::visit(source, |at, from, message| drop(observer.hear(from, message, at)))?;
    observer.finish();
    let mut plans: Vec<_> =
        observer.conversations.iter().flat_map(|conversation| conversation.session.plans()).collect();
    plans.sort_by_key(|(serial, _)| *serial);
    Ok(Replay { plans: plans.into_iter().map(|(_, plan)| plan).collect(), ended_at: observer.moment.at })
}

impl Observer {
    pub fn new() -> Self {
        Observer {
            source: "acp".to_owned(),
            conversations: Vec::new(),
            snapshots: &qwen::SNAPSHOTS,
            moment: Moment::default(),
            positions: HashMap::new(),
            open: BTreeSet::new(),
            requests: HashMap::new(),
        }
    }

    pub fn find(&self, session_id: &str) -> Option<usize> {
        self.positions.get(session_id).copied()
    }

    pub fn hear(&mut self, from: Side, message: Json<'_>, at: Timestamp) -> Outcome {
        self.moment = Moment { at, serial: self.moment.serial + 1 };
        let params = message.get("params");
        let session = match (from, message.get("method").as_str()) {
            (Side::Agent, Some(method)) => return self.notification(method, params).unwrap_or_default(),
            (Side::Agent, None) => self.answer(message),
            (Side::Client, Some(method)) => self.request(message.get("id"), method, params),
            (Side::Client, None) => None,
        };
        Outcome { session, plan_update: None }
    }

    /// No more messages will come.
    pub fn finish(&mut self) {
        for position in std::mem::take(&mut self.open) {
            let conversation = &mut self.conversations[position];
            conversation.finish_loading(self.moment);
            conversation.session.settle(self.moment);
        }
    }

    fn notification(&mut self, method: &str, params: Json<'_>) -> Option<Outcome> {
        let moment = self.moment;
        let (session, plan_update) = match method {
            "session/update" => {
                let session = self.session(params)?;
                (session, self.conversations[session].update(params.get("update"), moment))
            }
            // A subagent may ask under a session id of its own, which has no plans.
            "session/request_permission" => {
                let session = self.find(params.get("sessionId").as_str()?).and_then(|_| self.session(params))?;
                (session, self.conversations[session].tool_call(params.get("toolCall"), moment))
            }
            planrail::FETCHED => {
                let ((plan, call), session) = (planrail::read_fetched(params)?, self.session(params)?);
                let conversation = &mut self.conversations[session];
                let id = conversation.id.clone();
                (session, Some(planrail::plan_update(&id, conversation.listener().adopt(plan, call, moment), call)))
            }
            _ => return None,
        };
        Some(Outcome { session: Some(session), plan_update })
    }

    fn request(&mut self, id: Json<'_>, method: &str, params: Json<'_>) -> Option<usize> {
        let (request, session) = match method {
            "initialize" => {
                // A transcript can hold several runs of the agent, each of which numbers its requests anew.
                self.finish();
                self.requests.clear();
                (Request::Initialize, None)
            }
            "session/new" => (Request::New, None),
            "session/resume" => return self.session(params),
            "session/load" => {
                let session = self.session(params)?;
                self.conversations[session].start_loading(&self.source, self.moment);
                (Request::Load(session), Some(session))
            }
            "session/prompt" => {
                let session = self.session(params)?;
                let text = json::list(params.get("prompt")).iter().find_map(|block| block.get("text").as_str());
                self.conversations[session].finish_loading(self.moment);
                self.conversations[session].session.prompt(text.unwrap_or_default());
                (Request::Prompt(session), Some(session))
            }
            _ => {
                let method = qwen::SNAPSHOTS.into_iter().find(|snapshot| *snapshot == method)?;
                (Request::Snapshot { session: self.session(params)?, asked: self.moment.serial, method }, None)
            }
        };
        self.requests.insert(key(id)?, request);
        session
    }

    fn answer(&mut self, message: Json<'_>) -> Option<usize> {
        const METHOD_NOT_FOUND: i64 = -32601;
        let (result, moment) = (message.get("result"), self.moment);
        match self.requests.remove(&key(message.get("id"))?)? {
            Request::Initialize => {
                // Claude's adapter gives its npm name, scope and all.
                let name = result.get("agentInfo").get("name").as_str()?.rsplit('/').next()?;
                self.source = brief(&name.to_lowercase(), 60);
                None
            }
            Request::New => {
                let session = self.session(result)?;
                self.conversations[session].needs_recall = false;
                Some(session)
            }
            Request::Load(session) => {
                self.conversations[session].finish_loading(moment);
                Some(session)
            }
            Request::Prompt(session) => {
                let cancelled = result.get("stopReason").as_str().is_none_or(|reason| reason == "cancelled");
                self.conversations[session].listener().end_turn(cancelled, moment);
                Some(session)
            }
            Request::Snapshot { session, asked, method } => {
                let is_refused = message.get("error").get("code").as_i64() == Some(METHOD_NOT_FOUND);
                if is_refused && self.snapshots.first() == Some(&method) {
                    self.snapshots = &self.snapshots[1..];
                    self.conversations[session].needs_snapshot = true;
                }
                self.conversations[session].snapshot(result, asked, moment);
                Some(session)
            }
        }
    }

    fn session(&mut self, fields: Json<'_>) -> Option<usize> {
        let id = fields.get("sessionId").as_str()?;
        let position = self.find(id).unwrap_or_else(|| {
            self.positions.insert(id.to_owned(), self.conversations.len());
            self.conversations.push(Conversation::new(id, &self.source));
            self.conversations.len() - 1
        });
        self.open.insert(position);
        Some(position)
    }
}

/// The ids `1` and `"1"` are different requests.
fn key(id: Json<'_>) -> Option<String> {
    id.as_str().map(|id| format!("\"{id}")).or_else(|| id.as_f64().map(|id| id.to_string()))
}
