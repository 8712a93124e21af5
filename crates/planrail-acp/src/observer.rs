//! Both directions of one ACP connection: pairs answers with their requests, and routes each message to its session.

use std::collections::{BTreeSet, HashMap};
use std::io::BufRead;
use std::path::PathBuf;

use planrail_core::Timestamp;
use planrail_core::observed::Moment;
use planrail_core::plan::Plan;
use planrail_core::text::brief;

use crate::conversation::Conversation;
use crate::dialect::{planrail, qwen};
use crate::json::{Json, request_key};
use crate::{METHOD_NOT_FOUND, Side, transcript};

/// The source of plans whose agent gives no name.
pub const UNNAMED: &str = "acp";

pub struct Observer {
    /// The agent's name.
    pub source: String,
    pub conversations: Vec<Conversation>,
    /// The snapshot methods that the agent has not refused, best first.
    pub snapshots: &'static [&'static str],
    pub moment: Moment,
    positions: HashMap<String, usize>,
    /// The session that each subagent with a session id of its own belongs to.
    children: HashMap<String, usize>,
    /// The sessions that this run of the agent has spoken of.
    open: BTreeSet<usize>,
    /// The client's open requests whose answers matter, by id.
    requests: HashMap<String, Request>,
    /// The same of the agent's.
    agent_requests: HashMap<String, AgentRequest>,
}

/// Sessions are named by their position.
enum Request {
    Initialize,
    New { folder: Option<PathBuf>, continues: Option<String> },
    Reopen(usize),
    Close(usize),
    Prompt(usize),
    StopSubagent(usize),
    Snapshot { session: usize, asked: u64, method: &'static str },
}

enum AgentRequest {
    Ask(usize),
    Turn(usize),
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
    observer.finish(observer.moment.at);
    let mut plans = Vec::new();
    for conversation in &observer.conversations {
        for (serial, mut plan) in conversation.session.plans() {
            plan.set_project(conversation.folder.clone());
            plans.push((serial, plan));
        }
    }
    plans.sort_by_key(|(serial, _)| *serial);
    Ok(Replay { plans: plans.into_iter().map(|(_, plan)| plan).collect(), ended_at: observer.moment.at })
}

impl Observer {
    pub fn new() -> Self {
        Observer {
            source: UNNAMED.to_owned(),
            conversations: Vec::new(),
            snapshots: &qwen::SNAPSHOTS,
            moment: Moment::default(),
            positions: HashMap::new(),
            children: HashMap::new(),
            open: BTreeSet::new(),
            requests: HashMap::new(),
            agent_requests: HashMap::new(),
        }
    }

    pub fn find(&self, session_id: &str) -> Option<usize> {
        self.positions.get(session_id).copied()
    }

    pub fn hear(&mut self, from: Side, message: Json<'_>, at: Timestamp) -> Outcome {
        let (id, params, method) = (message.get("id"), message.get("params"), message.get("method").as_str());
        // A transcript can hold several runs of the agent, each of which numbers its requests anew.
        if (from, method) == (Side::Client, Some("initialize")) {
            self.finish(self.moment.at);
        }
        self.moment = Moment { at, serial: self.moment.serial + 1 };
        let session = match (from, method) {
            (Side::Agent, Some(method)) => return self.agent_says(id, method, params).unwrap_or_default(),
            (Side::Agent, None) => self.agent_answers(message),
            (Side::Client, Some(method)) => self.client_says(id, method, params),
            (Side::Client, None) => self.client_answers(message),
        };
        Outcome { session, plan_update: None }
    }

    /// This run of the agent ended at the time `at`.
    pub fn finish(&mut self, at: Timestamp) {
        for position in std::mem::take(&mut self.open) {
            self.conversations[position].close(at, self.moment);
        }
        self.requests.clear();
        self.agent_requests.clear();
    }

    fn agent_says(&mut self, id: Json<'_>, method: &str, params: Json<'_>) -> Option<Outcome> {
        let (moment, mut plan_update) = (self.moment, None);
        let speaker = params.get("sessionId").as_str()?;
        let child = self.children.get(speaker).map(|&session| (session, speaker));
        let session = match method {
            "session/update" => {
                let (session, update) = (child.map(|it| it.0).or_else(|| self.session(params))?, params.get("update"));
                if update.get("sessionUpdate").as_str() == Some("subagent_update") {
                    let announced = update.get("sessionId").as_str().filter(|id| self.find(id) != Some(session))?;
                    self.children.insert(announced.to_owned(), session);
                }
                plan_update = self.conversations[session].update(update, child.map(|it| it.1), moment);
                session
            }
            "session/request_permission" | "elicitation/create" => {
                let request = request_key(id)?;
                let known = child.map(|it| it.0).or(self.find(speaker));
                // A subagent may ask under a session id that nobody has announced.
                let at_work = || self.open.iter().copied().rfind(|&it| self.conversations[it].turns.is_in_one());
                let session = known.or_else(at_work)?;
                match known {
                    Some(_) => self.conversations[session].ask(request.clone(), params, child.map(|it| it.1), moment),
                    None => self.conversations[session].wait_for_person(request.clone(), params, None),
                }
                self.agent_requests.insert(request, AgentRequest::Ask(session));
                session
            }
            qwen::START_TURN => {
                let session = self.session(params)?;
                self.conversations[session].turns_mut().set_own(true);
                self.agent_requests.extend(request_key(id).map(|request| (request, AgentRequest::Turn(session))));
                session
            }
            qwen::END_TURN => {
                let session = self.session(params)?;
                self.conversations[session].turns_mut().set_own(false);
                self.conversations[session].end_turn(params.get("reason").as_str(), moment);
                session
            }
            planrail::FETCHED => {
                let ((plan, call), session) = (planrail::read_fetched(params)?, self.session(params)?);
                let plan = self.conversations[session].listener().adopt(plan, call, moment);
                plan_update = Some(planrail::plan_update(speaker, plan, call));
                session
            }
            _ => return None,
        };
        Some(Outcome { session: Some(session), plan_update })
    }

    fn client_answers(&mut self, message: Json<'_>) -> Option<usize> {
        let request = request_key(message.get("id"))?;
        match self.agent_requests.remove(&request)? {
            AgentRequest::Ask(session) => {
                self.conversations[session].decide(&request, message, self.moment);
                Some(session)
            }
            AgentRequest::Turn(_) if qwen::admits_turn(message) => None,
            AgentRequest::Turn(session) => {
                self.conversations[session].turns_mut().set_own(false);
                Some(session)
            }
        }
    }

    fn client_says(&mut self, id: Json<'_>, method: &str, params: Json<'_>) -> Option<usize> {
        let (moment, folder) = (self.moment, params.get("cwd").as_str().map(PathBuf::from));
        let known = params.get("sessionId").as_str().and_then(|id| self.find(id));
        let (request, session) = match method {
            "initialize" => (Request::Initialize, None),
            "session/new" | "session/fork" => {
                (Request::New { folder, continues: planrail::continued(params).map(Into::into) }, None)
            }
            "session/load" | "session/resume" => {
                let session = self.open_as(params.get("sessionId").as_str()?, planrail::continued(params));
                let conversation = &mut self.conversations[session];
                conversation.folder = folder.or(conversation.folder.take());
                if method == "session/load" {
                    conversation.start_loading(&self.source, moment);
                }
                (Request::Reopen(session), Some(session))
            }
            "session/close" | "session/delete" => (Request::Close(known?), None),
            "session/prompt" => {
                let session = self.session(params)?;
                self.conversations[session].prompt(params, moment);
                (Request::Prompt(session), Some(session))
            }
            "session/cancel" => {
                self.conversations[known?].cancel(moment);
                return known;
            }
            qwen::CANCEL_TASK => (Request::StopSubagent(known?), None),
            _ => {
                let method = qwen::SNAPSHOTS.into_iter().find(|snapshot| *snapshot == method)?;
                (Request::Snapshot { session: self.session(params)?, asked: moment.serial, method }, None)
            }
        };
        self.requests.extend(request_key(id).map(|id| (id, request)));
        session
    }

    fn agent_answers(&mut self, message: Json<'_>) -> Option<usize> {
        let (result, error, moment) = (message.get("result"), message.get("error"), self.moment);
        match self.requests.remove(&request_key(message.get("id"))?)? {
            Request::Initialize => {
                self.source = source(result)?;
                None
            }
            Request::New { folder, continues } => {
                let session = self.open_as(result.get("sessionId").as_str()?, continues.as_deref());
                let conversation = &mut self.conversations[session];
                (conversation.folder, conversation.has_new_standing) = (folder, true);
                conversation.needs_recall &= continues.is_some();
                Some(session)
            }
            Request::Reopen(session) if error.is_null() || self.conversations[session].was_prompted => {
                self.conversations[session].finish_loading(moment);
                Some(session)
            }
            Request::Close(_) if !error.is_null() => None,
            Request::Reopen(session) | Request::Close(session) => {
                self.open.remove(&session);
                self.conversations[session].close(moment.at, moment);
                Some(session)
            }
            Request::Prompt(session) => {
                self.conversations[session].turns_mut().answered();
                self.conversations[session].end_turn(result.get("stopReason").as_str(), moment);
                Some(session)
            }
            Request::StopSubagent(session) => {
                self.conversations[session].needs_snapshot = true;
                Some(session)
            }
            Request::Snapshot { session, asked, method } => {
                if error.get("code").as_i64() == Some(METHOD_NOT_FOUND) && self.snapshots.first() == Some(&method) {
                    self.snapshots = &self.snapshots[1..];
                    self.conversations[session].needs_snapshot = true;
                }
                self.conversations[session].snapshot(result, asked, moment);
                Some(session)
            }
        }
    }

    fn session(&mut self, fields: Json<'_>) -> Option<usize> {
        fields.get("sessionId").as_str().map(|id| self.open(id))
    }

    /// The agent knows it as `id`, and it goes on with the plans of the session that it `continues`.
    fn open_as(&mut self, id: &str, continues: Option<&str>) -> usize {
        let session = self.open(continues.unwrap_or(id));
        self.positions.insert(id.to_owned(), session);
        self.conversations[session].id = id.to_owned();
        session
    }

    fn open(&mut self, id: &str) -> usize {
        let position = self.find(id).unwrap_or_else(|| {
            self.positions.insert(id.to_owned(), self.conversations.len());
            self.conversations.push(Conversation::new(id, &self.source));
            self.conversations.len() - 1
        });
        if self.open.insert(position) {
            self.conversations[position].reopen(self.moment);
        }
        position
    }
}

/// The agent's name in its answer to `initialize`, as plans have it.
pub fn source(result: Json<'_>) -> Option<String> {
    // Claude's adapter gives its npm name, scope and all.
    let name = result.get("agentInfo").get("name").as_str()?.rsplit('/').next()?;
    Some(brief(&name.to_lowercase(), 60))
}
