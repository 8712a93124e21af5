//! One ACP session's updates, turned into what the rules understand.

mod call;
mod person;

use std::collections::HashMap;
use std::path::PathBuf;

use planrail_core::observed::tools::Tool;
use planrail_core::observed::{List, Moment, News, Output, OutputKind, Report, Session, session_key};
use planrail_core::plan::{ExecutionStatus, Plan};
use planrail_core::write::Draft;
use planrail_core::{ExecutionId, PlanId, Timestamp};

use self::call::Call;
pub use self::person::Stop;
use crate::dialect::children::Children;
use crate::dialect::{self, Dialect, Reading, opencode, planrail, qwen};
use crate::json::{self, Json};
use crate::turns::Turns;

pub struct Conversation {
    /// The id on the wire. A session that goes on with another's plans keeps that one's key.
    pub id: String,
    pub session: Session,
    pub folder: Option<PathBuf>,
    pub turns: Turns,
    pub was_prompted: bool,
    /// When its agent ended or closed it. Its subagents stay as last reported until it is opened again.
    pub gone_at: Option<Timestamp>,
    /// It was opened or closed, or its agent does something else, and the store does not know yet.
    pub has_new_standing: bool,
    /// The agent's hooks store its plans.
    pub is_hooked: bool,
    /// The person has stopped the turn, and any hooks have yet to be told.
    pub has_untold_stop: bool,
    /// What the agent has retold so far, while it loads the session.
    retelling: Option<Session>,
    /// The session's stored plans have not been read yet, so nothing may be saved over them.
    pub needs_recall: bool,
    /// Plans that the stream names but does not show, each with the call that wrote it.
    pub needs_plans: Vec<(PlanId, String)>,
    /// Subagents were seen whose dialect has snapshots.
    pub has_snapshots: bool,
    /// Something may have changed that only a snapshot shows.
    pub needs_snapshot: bool,
    calls: HashMap<String, Call>,
    rows: qwen::Rows,
    children: Children,
    /// The last update was a piece of the person's message.
    person_speaks: bool,
}

impl Conversation {
    pub fn new(id: &str, source: &str) -> Self {
        Conversation {
            id: id.to_owned(),
            session: Session::new(session_key(id), source),
            folder: None,
            turns: Turns::default(),
            was_prompted: false,
            gone_at: None,
            has_new_standing: true,
            is_hooked: false,
            has_untold_stop: false,
            retelling: None,
            needs_recall: true,
            needs_plans: Vec::new(),
            has_snapshots: false,
            needs_snapshot: false,
            calls: HashMap::new(),
            rows: qwen::Rows::default(),
            children: Children::default(),
            person_speaks: false,
        }
    }

    pub fn start_loading(&mut self, source: &str, moment: Moment) {
        self.finish_loading(moment);
        self.retelling = Some(Session::new(self.session.key().clone(), source));
    }

    pub fn finish_loading(&mut self, moment: Moment) {
        if let Some(mut retold) = self.retelling.take() {
            retold.end_turn(false, moment);
            // History does not make a subagent run. If one does, the stream has said so, or a snapshot will.
            retold.interrupt(moment);
            self.session.absorb(retold, moment);
            // The retelling has no nested subagents, and does not say which of the others are paused.
            self.needs_snapshot = self.session.has_executions();
        }
    }

    pub fn is_loading(&self) -> bool {
        self.retelling.is_some()
    }

    /// `deserted_at` is when the agent that wrote the plans was last alive, unless it still is.
    pub fn recall(&mut self, stored: Vec<Plan>, deserted_at: Option<Timestamp>, source: &str, moment: Moment) {
        self.needs_recall = false;
        if !stored.is_empty() {
            let mut restored = Session::restore(self.session.key().clone(), source, stored);
            if let Some(at) = deserted_at {
                restored.interrupt(Moment { at, serial: 0 });
            }
            let heard = std::mem::replace(&mut self.session, restored);
            self.session.absorb(heard, moment);
        }
    }

    /// Bytes of subagents' output that wait for the store.
    pub fn backlog(&self) -> usize {
        self.session.backlog() + self.retelling.as_ref().map_or(0, Session::backlog)
    }

    /// Output that cannot go into a plan yet.
    pub fn take_waiting_outputs(&mut self) -> Vec<(ExecutionId, Output)> {
        let mut outputs = self.session.take_waiting_outputs();
        outputs.extend(self.retelling.iter_mut().flat_map(|retelling| self.session.take_retold_outputs(retelling)));
        outputs
    }

    /// The session that updates go to now.
    pub fn listener(&mut self) -> &mut Session {
        self.retelling.as_mut().unwrap_or(&mut self.session)
    }

    /// Returns the `plan` update that the client should get after this one, if any. `child` is the subagent under whose
    /// own session id it came.
    pub fn update(&mut self, update: Json<'_>, child: Option<&str>, mut moment: Moment) -> Option<String> {
        if self.is_loading() {
            moment.at = qwen::original_time(update).unwrap_or(moment.at);
        }
        let kind = update.get("sessionUpdate").as_str()?;
        let person_spoke = std::mem::replace(&mut self.person_speaks, kind == "user_message_chunk");
        if let Some(report) = self.rows.notice(update) {
            self.listener().report(report, moment);
        }
        let text = update.get("content").get("text").as_str().unwrap_or_default();
        let listener = self.retelling.as_mut().unwrap_or(&mut self.session);
        let by_id =
            |of: Json<'_>, todos| Some(List { plan: Some(json::name(of.get("planId"))?.into()), call: None, todos });
        match (kind, child.or(dialect::parent(update))) {
            ("tool_call" | "tool_call_update", _) => return self.tool_call(update, child, moment),
            ("plan", None) => {
                let todos = dialect::todos(update.get("entries"))?;
                self.list(List { plan: qwen::plan_id(update), call: qwen::plan_call(update), todos }, moment);
            }
            // A plan that is a file or Markdown has no entries.
            ("plan_update", None) => {
                let plan = update.get("plan");
                self.list(by_id(plan, dialect::todos(plan.get("entries"))?)?, moment);
            }
            ("plan_removed", None) => self.list(by_id(update, Vec::new())?, moment),
            ("subagent_update", _) => {
                let idle = self.children.update(update, child, listener, moment).filter(|_| !self.is_loading())?;
                self.session.assume_done(idle, moment);
            }
            ("session_message", _) => self.children.message(update, child, listener, moment),
            ("user_message_chunk", None) if !person_spoke && !qwen::is_notice(update) => self.listener().prompt(text),
            ("agent_message_chunk", None) => self.listener().reply(text),
            ("agent_message_chunk" | "agent_thought_chunk", Some(parent)) => {
                self.listener().spend(parent, qwen::tokens(update), moment);
                if !text.is_empty() {
                    let kind = if kind == "agent_thought_chunk" { OutputKind::Thought } else { OutputKind::Text };
                    self.listener().output(parent, Output::new(kind, text, moment.at));
                }
            }
            _ => {}
        }
        None
    }

    /// Any message about a tool call: its announcement, an update, or a request for permission to make it.
    pub fn tool_call(&mut self, message: Json<'_>, child: Option<&str>, moment: Moment) -> Option<String> {
        let id = json::name(message.get("toolCallId"))?;
        let known = self.calls.remove_entry(id.as_ref());
        let parent_before = known.as_ref().and_then(|(_, call)| call.parent.clone());
        let (id, mut call) = known.unwrap_or_else(|| (id.into_owned(), Call::default()));
        call.learn(message, child);
        let status = dialect::status(message.get("status"));
        let ended = status.is_some_and(|status| !status.is_live());
        self.has_new_standing |= ended && self.turns.drop_asks_for(&id);

        if let Some(parent) = call.parent.as_deref() {
            if parent_before.as_deref() != Some(parent) {
                self.listener().step(parent, &call.name, moment);
            }
            if !call.is_subagent {
                let title = message.get("title").as_str().unwrap_or_default();
                let answer = if ended { dialect::answer(message) } else { String::new() };
                let status = status.or(Some(ExecutionStatus::Running));
                self.listener().output(parent, Output::tool(&id, title, status, &answer, moment.at));
            }
        }
        let mut plan_update = None;
        if call.is_subagent {
            self.subagent(&id, &mut call, message, status, moment);
        } else if status == Some(ExecutionStatus::Completed) {
            plan_update = self.completed(&id, &mut call, message, moment);
        }
        if call.is_subagent || call.parent.is_some() || !ended {
            self.calls.insert(id, call);
        }
        plan_update
    }

    /// `asked` is the serial of the request.
    pub fn snapshot(&mut self, result: Json<'_>, asked: u64, moment: Moment) {
        let session = self.retelling.as_ref().unwrap_or(&self.session);
        for reading in self.rows.snapshot(result, asked, session, moment.at) {
            self.tell(reading, moment);
        }
    }

    fn subagent(
        &mut self,
        id: &str,
        call: &mut Call,
        message: Json<'_>,
        status: Option<ExecutionStatus>,
        moment: Moment,
    ) {
        let input = message.get("rawInput");
        let is_first = message.get("sessionUpdate").as_str() == Some("tool_call");
        let news = match status {
            // History shows every call as under way, in the place where the model made it.
            Some(ExecutionStatus::Running) if is_first && self.is_loading() => News::Announced,
            Some(status) => dialect::news(status),
            None if is_first && message.get("status").is_null() => News::Started,
            None => News::Announced,
        };
        let mut report = Report::new(id.into(), news);
        report.parent = call.parent.as_deref().map(Into::into);
        report.result = matches!(news, News::Is(_)).then(|| dialect::answer(message));

        let (description, title) = (input.get("description").as_str(), message.get("title").as_str());
        let tag =
            description.and_then(dialect::tag).or_else(|| title.filter(|_| !call.names_todo).and_then(dialect::tag));
        report.todo = match json::name(input.get("todo_id")) {
            Some(todo) => Some(todo.as_ref().into()),
            None => tag.as_ref().map(|(todo, _)| (*todo).into()),
        };
        call.names_todo |= report.todo.is_some();
        let untagged = tag.map(|(_, rest)| rest).filter(|rest| !rest.trim().is_empty());
        let is_unwritten = news == News::Announced && input.as_object().is_some_and(|fields| fields.is_empty());
        let first_title = title.filter(|_| is_first && !is_unwritten && !self.listener().knows(id));
        report.label = untagged.or_else(|| description.or(first_title).map(Into::into));

        let task = input.get("prompt").as_str().map(|prompt| Output::new(OutputKind::Task, prompt, moment.at));
        let mut reading =
            Reading { report, nested: Vec::new(), outputs: Vec::from_iter(task), is_in_background: false };
        call.dialect.refine(message, &mut reading, moment.at);
        self.has_snapshots |= call.dialect == Dialect::Qwen;
        if reading.is_in_background {
            self.rows.launched(id, message);
        }
        if is_unwritten {
            self.listener().expect(id, moment);
        } else if self.is_loading() && call.dialect.never_ran(message) {
            self.listener().never_ran(id, moment);
        }
        self.tell(reading, moment);
    }

    fn tell(&mut self, reading: Reading, moment: Moment) {
        let Reading { mut report, nested, outputs, is_in_background } = reading;
        let session = self.listener();
        // The result goes last, so that it follows the steps that came with it.
        let conclusion = Report { result: report.result.take(), ..Report::new(report.id.clone(), News::Announced) };
        session.report(report, moment);
        if is_in_background {
            session.send_to_background(&conclusion.id);
        }
        outputs.into_iter().for_each(|output| session.output(&conclusion.id, output));
        nested.into_iter().for_each(|report| session.report(report, moment));
        session.report(conclusion, moment);
    }

    /// A list counts once its call has completed: the agent may still refuse it before that.
    fn completed(&mut self, id: &str, call: &mut Call, message: Json<'_>, moment: Moment) -> Option<String> {
        self.needs_snapshot |= call.name == qwen::RESUMES;
        let arguments = call.arguments.take().unwrap_or_default();
        if let Some(tool) = planrail::tool(&call.name) {
            return self.own_tool(tool, id, &call.name, &arguments, message, moment);
        }
        let written = || dialect::todos(&(&arguments["todos"]).into());
        let todos: Vec<Draft> = opencode::stored_todos(message).or_else(written).filter(|_| call.parent.is_none())?;
        self.list(List { plan: None, call: Some(id.to_owned()), todos }, moment);
        None
    }

    fn own_tool(
        &mut self,
        tool: Tool,
        call: &str,
        name: &str,
        arguments: &serde_json::Value,
        message: Json<'_>,
        moment: Moment,
    ) -> Option<String> {
        let receipt = planrail::receipt(message.get("rawOutput")).or_else(|| planrail::receipt(message.get("content")));
        // Other servers have tools of the same names.
        if receipt.is_none() && !name.contains(planrail::SERVER) {
            return None;
        }
        let session = self.retelling.as_mut().unwrap_or(&mut self.session);
        let plan = session.tool_call(tool, call, arguments, receipt.as_ref(), moment);
        if plan.is_none() {
            self.needs_plans.extend(receipt.map(|receipt| (receipt.plan_id, call.to_owned())));
        }
        plan.map(|plan| planrail::plan_update(&self.id, plan, call))
    }

    fn list(&mut self, list: List, moment: Moment) {
        if let Err(refusal) = self.listener().list(&list, moment) {
            tracing::warn!("the agent's plan was not stored: {}", refusal.0);
        }
    }
}
