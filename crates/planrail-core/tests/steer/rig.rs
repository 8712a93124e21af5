//! A host that does only what a test tells it to, apart from answering for its run records. Before each event it
//! drops the session and restores it from what it has stored, so every test also shows that this changes nothing.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use planrail_core::host::{self, CheckOutcome, Host, Means};
use planrail_core::hosts::openclaw;
use planrail_core::plan::{Entry, Execution, Plan, Route, Seat, Touched};
use planrail_core::steer::{
    Child, ConfirmationGate, Effect, Event, Judge, Memory, Order, Origin, Outcome, PlanChange, Reply, RunRecord,
    RunState, Sender, Session, Settings, Spawn, Step, Unsaved,
};
use planrail_core::view::{Action, PlanView, Standing};
use planrail_core::{PlanId, SessionKey, Timestamp};
use serde_json::{Value, json};

pub const MAIN: &str = "main";
pub const TITLE: &str = "Fix the monitor";
pub const DIAMOND: &str = "a b:a c:a d:b,c";
pub const MINUTE: u64 = 60;
pub const HOUR: u64 = 60 * MINUTE;
/// Long enough for a push that is owed to be sent, and too short for its second try.
pub const MOMENT: u64 = 40;

/// `Err` is a refusal.
pub type Answer = Result<String, String>;

pub struct Rig {
    pub session: Session,
    pub host: Host,
    pub now: Timestamp,
    /// Where the person writes from.
    pub route: Route,
    pub wakes: Vec<Option<Route>>,
    pub stop_requests: Vec<String>,
    /// What the agent's model has been asked.
    pub questions: Vec<String>,
    /// What it answers at once. `None` is a model that hangs.
    pub verdict: Option<&'static str>,
    /// The host cannot stop its subagents.
    pub ignores_stops: bool,
    /// The briefs of the workers that planrail has started.
    pub started: Vec<String>,
    /// The host cannot start them.
    pub fails_starts: bool,
    /// The latest, as a host of today's kind gets it.
    pub reply: host::Reply,
    pub notices: Vec<String>,
    pub history: Vec<Entry>,
    pub cards_sent: u32,
    promises: BTreeMap<(Timestamp, String), (Outcome, Judge)>,
    records: Vec<(String, RunRecord)>,
    stored: Stored,
    /// `stored`, with the changes that can wait for a batch.
    unbatched: Option<Stored>,
    settings: Arc<Settings>,
    boot: u32,
    run: u32,
    calls: u32,
}

#[derive(Clone, Default)]
struct Stored {
    memory: Option<String>,
    plans: BTreeMap<PlanId, String>,
}

impl Stored {
    fn take_in(&mut self, session: &Session) {
        let changes = session.changes();
        self.memory = changes.memory.map(|memory| serde_json::to_string(memory).unwrap()).or(self.memory.take());
        for PlanChange { plan, .. } in changes.plans {
            if let Some((touched, before)) = session.touched(&plan.id).zip(self.plans.get(&plan.id)) {
                assert_covers(touched, &serde_json::from_str(before).unwrap(), plan);
            }
            self.plans.insert(plan.id.clone(), serde_json::to_string(plan).unwrap());
        }
    }
}

/// A store that writes only what was touched has all of the plan.
fn assert_covers(touched: &Touched, before: &Plan, after: &Plan) {
    let ids = |plan: &Plan| plan.items.iter().map(|item| item.id.clone()).collect::<Vec<_>>();
    assert!(touched.order || ids(before) == ids(after));
    for id in ids(before).iter().chain(&ids(after)).filter(|id| !touched.items.contains(*id)) {
        assert_eq!(
            (before.items.get(id), before.notes.items.get(id)),
            (after.items.get(id), after.notes.items.get(id))
        );
    }
    for (place, run) in after.executions.iter().enumerate().filter(|(place, _)| !touched.executions.contains(place)) {
        assert_eq!(before.executions.get(place), Some(run));
        assert_eq!(before.notes.executions.get(&run.id), after.notes.executions.get(&run.id));
    }
}

/// Asserts that a text has each part, and none of those after `not`.
macro_rules! says {
    ($text:expr $(, $part:literal)* $(; not $($absent:literal),+)?) => {{
        let text: &str = &$text;
        $(assert!(text.contains($part), "{:?} is missing from:\n{text}", $part);)*
        $($(assert!(!text.contains($absent), "{:?} should not be in:\n{text}", $absent);)+)?
    }};
}
pub(crate) use says;

pub fn chat(to: &str, requester: &str) -> Route {
    Route { channel: "telegram".into(), to: to.into(), requester: Some(requester.into()), ..Route::default() }
}

pub fn member(id: &str) -> Sender {
    Sender::Member { channel: "telegram".into(), id: id.into() }
}

/// `a b:a` is two items, the second blocked by the first.
pub fn graph(shape: &str) -> Value {
    let item = |word: &str| {
        let (id, after) = word.split_once(':').unwrap_or((word, ""));
        json!({"id": id, "content": format!("Step {id}"), "blockedBy": after.split_terminator(',').collect::<Vec<_>>()})
    };
    shape.split(' ').map(item).collect()
}

impl Rig {
    /// The default settings, but for the confirmation gate.
    pub fn new() -> Rig {
        Rig::with(|_| {})
    }

    pub fn with(change: impl FnOnce(&mut Settings)) -> Rig {
        let mut settings = Settings { confirmation_gate: ConfirmationGate::Off, ..Settings::default() };
        change(&mut settings);
        let settings = Arc::new(settings);
        let mut rig = Rig {
            session: Session::new(MAIN.into(), settings.clone()),
            host: openclaw::HOST,
            now: Timestamp(1_800_000_000_000),
            route: chat("chat", "ann"),
            wakes: Vec::new(),
            stop_requests: Vec::new(),
            questions: Vec::new(),
            verdict: None,
            ignores_stops: false,
            started: Vec::new(),
            fails_starts: false,
            reply: host::Reply::None,
            notices: Vec::new(),
            history: Vec::new(),
            cards_sent: 0,
            promises: BTreeMap::new(),
            records: Vec::new(),
            stored: Stored::default(),
            unbatched: None,
            settings,
            boot: 0,
            run: 0,
            calls: 0,
        };
        rig.restart();
        rig
    }

    /// The person has asked, the agent has written the plan, and its turn goes on.
    pub fn planned(mut self, shape: &str) -> Rig {
        self.person("Please fix the monitor.");
        self.write_plan(TITLE, shape).unwrap();
        self
    }

    /// The same, and the person has pressed a button that says to go on, so that a nudge needs no other evidence.
    pub fn told_to_go(self, shape: &str) -> Rig {
        let mut rig = self.planned(shape);
        rig.says_go();
        rig
    }

    pub fn says_go(&mut self) {
        self.command("pause").unwrap();
        self.command("resume").unwrap();
        self.again();
    }

    /// The agent spawns for these items and ends its turn. A worker is named after its item and attempt: `a1`.
    pub fn running(mut self, items: &str) -> Rig {
        self.dispatch(items);
        self
    }

    // The host

    pub fn send(&mut self, event: Event) -> Reply {
        self.send_from(MAIN, event)
    }

    pub fn send_from(&mut self, from: &str, event: Event) -> Reply {
        let can = self.host.abilities;
        if can.consults || can.starts_workers || can.waits_in_turn {
            return self.step_from(from, event.into());
        }
        self.reload();
        let step = self.session.handle(self.now, &from.into(), event);
        self.carry_out(step)
    }

    /// For an event that only hosts of today's kind can send.
    pub fn step(&mut self, event: host::Event) -> Reply {
        self.step_from(MAIN, event)
    }

    pub fn step_from(&mut self, from: &str, event: host::Event) -> Reply {
        self.reload();
        let step = self.session.step(self.now, &from.into(), event.clone());
        let (effects, is_pending) = (step.effects.clone(), step.reply == host::Reply::Consulting);
        let as_given = step.reply.clone();
        for effect in &effects {
            if let (host::Effect::Start { child, .. }, false) = (effect, self.fails_starts) {
                self.accept(MAIN, child);
            }
        }
        let reply = self.carry_out(step.into());
        for effect in effects {
            if let host::Effect::Start { child, .. } = &effect {
                self.start_worker(child);
            }
            let host::Effect::Consult { run, question } = effect else { continue };
            self.questions.push(question);
            if let Some(verdict) = self.verdict {
                self.step(host::Event::Consulted { run, answer: Some(verdict.into()) });
            }
        }
        self.reply = as_given;
        if is_pending { self.step_from(from, event) } else { reply }
    }

    fn start_worker(&mut self, child: &SessionKey) {
        if self.fails_starts {
            self.step(host::Event::StartFailed(child.clone()));
        } else {
            let brief = self.child_begins(child, "");
            self.started.push(brief);
        }
    }

    /// The host can start workers for planrail.
    pub fn auto(mut self) -> Rig {
        self.host.abilities.starts_workers = true;
        self
    }

    /// The latest worker for an item of the latest plan, whoever started it.
    pub fn worker(&self, item: &str) -> String {
        self.plan().executions.iter().rfind(|run| run.item.as_deref() == Some(item)).unwrap().id.to_string()
    }

    pub fn finish_item(&mut self, item: &str) {
        self.ends_with(&self.worker(item), "done", &format!("Result of {item}"));
    }

    /// The host can ask the agent's model, which always gives this answer.
    pub fn judged(mut self, verdict: Option<&'static str>) -> Rig {
        (self.host.abilities.consults, self.verdict) = (true, verdict);
        self
    }

    fn carry_out(&mut self, step: Step) -> Reply {
        if self.session.unsaved() == Unsaved::Now {
            self.save();
        }
        for effect in step.effects {
            match effect {
                Effect::Wake { route } => self.wakes.push(route),
                Effect::ListRuns { parent } => self.list_runs(&parent),
                Effect::StopChild { child, .. } => {
                    self.stop_requests.push(child.to_string());
                    if !self.ignores_stops {
                        self.record(&child, RunState::Killed, None);
                    }
                }
            }
        }
        step.reply
    }

    pub fn wait(&mut self, seconds: u64) {
        let until = self.now + Duration::from_secs(seconds);
        while let Some(deadline) = self.session.next_deadline().filter(|deadline| *deadline <= until) {
            self.now = self.now.max(deadline);
            self.send(Event::Tick);
        }
        self.now = until;
        self.save();
    }

    /// `kill -9` of the gateway and the sidecar.
    pub fn restart(&mut self) {
        self.boot += 1;
        self.restart_sidecar();
    }

    /// It loses whatever could wait for a batch.
    pub fn restart_sidecar(&mut self) {
        self.unbatched = None;
        self.session = self.restore(&self.stored);
        self.send(Event::HostStarted { boot: self.boot.to_string() });
    }

    fn reload(&mut self) {
        let mut all = self.unbatched.take().unwrap_or_else(|| self.stored.clone());
        all.take_in(&self.session);
        self.hear_changes();
        self.session = self.restore(&all);
        self.unbatched = Some(all);
    }

    fn restore(&self, stored: &Stored) -> Session {
        let memory: Memory = serde_json::from_str(stored.memory.as_deref().unwrap_or("{}")).unwrap();
        let plans = memory.held().iter().map(|id| serde_json::from_str(&stored.plans[id]).unwrap()).collect();
        Session::restore(MAIN.into(), self.settings.clone(), memory, plans).on(self.host)
    }

    pub fn record(&mut self, child: &str, state: RunState, detail: Option<&str>) {
        let (_, record) = self.records.iter_mut().rfind(|(_, record)| record.child.as_str() == child).unwrap();
        (record.state, record.detail) = (state, detail.map(str::to_owned));
    }

    pub fn list_runs(&mut self, parent: &str) {
        let records = self.records.iter().filter(|(of, _)| of == parent).map(|(_, record)| record.clone());
        self.send_from(parent, Event::Runs(records.collect()));
    }

    /// The host starts a subagent, and planrail has not heard of it yet.
    pub fn accept(&mut self, parent: &str, key: &str) -> Option<Child> {
        let key = SessionKey::from(key);
        self.records.push((parent.into(), RunRecord { child: key.clone(), state: RunState::Running, detail: None }));
        Some(Child { key, private: true })
    }

    fn save(&mut self) {
        self.stored = self.unbatched.take().unwrap_or_else(|| self.stored.clone());
        self.stored.take_in(&self.session);
        self.hear_changes();
    }

    fn hear_changes(&mut self) {
        let changes = self.session.changes();
        for change in changes.plans {
            self.history.extend_from_slice(change.history);
            self.cards_sent += u32::from(change.card_due || change.repost);
        }
        self.notices.extend(changes.notices.iter().map(|(_, text)| text.clone()));
        let entries = self.session.ledger_changes();
        self.promises.extend(entries.map(|it| ((it.promise.at, it.promise.id), (it.promise.outcome, it.judge))));
        self.session.saved();
    }

    // Turns. Each returns what planrail adds to the prompt.

    pub fn person(&mut self, text: &str) -> String {
        self.run += 1;
        self.pass(Origin::Person, text)
    }

    pub fn turn(&mut self, origin: Origin) -> String {
        self.run += 1;
        self.pass(origin, "")
    }

    pub fn turn_with(&mut self, means: Means, origin: Origin, text: &str) -> String {
        self.run += 1;
        let (run, route) = (self.run(), Some(self.route.clone()));
        let sender = Some(member(self.route.requester.as_deref().unwrap()));
        answer(self.step(host::Event::TurnBegan { run, origin, sender, prompt: text.into(), route, means })).unwrap()
    }

    pub fn job(&mut self, task: &str) -> String {
        self.run += 1;
        self.pass(Origin::Unattended, task)
    }

    /// Somebody else in the same chat.
    pub fn bystander(&mut self, text: &str) -> String {
        let requester = self.route.requester.replace("bob".into());
        let prompt = self.person(text);
        self.route.requester = requester;
        prompt
    }

    /// Another pass of the same run.
    pub fn again(&mut self) -> String {
        self.pass(Origin::Host, "")
    }

    /// Waits for exactly one wake, and begins its turn.
    #[track_caller]
    pub fn woken(&mut self) -> String {
        self.wait(if self.wakes.is_empty() { MOMENT } else { 0 });
        assert_eq!(std::mem::take(&mut self.wakes).len(), 1, "wakes");
        self.turn(Origin::Wake)
    }

    #[track_caller]
    pub fn is_left_alone(&mut self) {
        self.wait(HOUR);
        assert_eq!(self.wakes.len(), 0, "wakes");
    }

    fn pass(&mut self, origin: Origin, text: &str) -> String {
        let route = Some(self.route.clone());
        answer(self.send(Event::TurnBegan { run: self.run(), origin, prompt: text.into(), route })).unwrap()
    }

    pub fn run(&self) -> String {
        self.run.to_string()
    }

    // The agent

    pub fn write(&mut self, arguments: Value) -> Answer {
        let call = self.call(MAIN, "plan_write")?;
        let reply = self.send(Event::Write { arguments, route: Some(self.route.clone()) });
        self.send(Event::ToolReturned { call, name: "plan_write".into(), succeeded: true });
        answer(reply)
    }

    pub fn write_plan(&mut self, title: &str, shape: &str) -> Answer {
        self.write(json!({"title": title, "items": graph(shape)}))
    }

    /// Writes the whole list, with a status for each item in the card's marks: `●◉○`.
    pub fn mark(&mut self, marks: &str) -> Answer {
        self.write(self.marked(marks))
    }

    pub fn marked(&self, marks: &str) -> Value {
        let status = |mark| planrail_core::plan::Status::ALL.into_iter().find(|status| status.mark() == mark);
        let items = self.plan().items.iter().zip(marks.chars());
        let items: Value = items.map(|(item, mark)| json!({"id": item.id, "status": status(mark).unwrap()})).collect();
        json!({"title": self.plan().title, "items": items})
    }

    /// A call that has not returned yet. `Ok` is its id.
    pub fn call(&mut self, from: &str, tool: &str) -> Answer {
        self.calls += 1;
        let call = self.calls.to_string();
        answer(self.send_from(from, Event::ToolCalled { run: self.run(), call: call.clone(), name: tool.into() }))?;
        Ok(call)
    }

    pub fn tool(&mut self, tool: &str) -> Answer {
        self.tool_of(MAIN, tool)
    }

    pub fn tool_of(&mut self, from: &str, tool: &str) -> Answer {
        let call = self.call(from, tool)?;
        answer(self.send_from(from, Event::ToolReturned { call, name: tool.into(), succeeded: true }))
    }

    pub fn message(&mut self, text: &str) {
        let call = self.call(MAIN, "message").unwrap();
        self.send(Event::MessageSent { call, text: text.into() });
    }

    /// A spawn that has not returned yet.
    pub fn ask_spawn(&mut self, from: &str, label: &str, task: &str) -> Result<Spawn, String> {
        self.calls += 1;
        let spawn = Spawn { call: self.calls.to_string(), label: label.into(), task: task.into() };
        answer(self.send_from(from, Event::SpawnAsked { run: self.run(), spawn: spawn.clone() }))?;
        Ok(spawn)
    }

    pub fn spawn_returns(&mut self, from: &str, spawn: Spawn, key: &str) {
        let child = self.accept(from, key);
        self.send_from(from, Event::SpawnReturned { spawn, child });
    }

    /// `Ok` is the subagent's brief.
    pub fn spawn_as(&mut self, from: &str, key: &str, label: &str, task: &str) -> Answer {
        let spawn = self.ask_spawn(from, label, task)?;
        let lends_seat = matches!(self.reply, host::Reply::Spawn { lends_seat: true, .. });
        self.spawn_returns(from, spawn, key);
        if lends_seat {
            self.step(host::Event::SeatOffered(Seat { child: key.into(), terms: String::new() }));
        }
        Ok(self.child_begins(key, task))
    }

    pub fn spawn(&mut self, label: &str) -> Answer {
        let taken = |key: &String| self.records.iter().any(|(_, record)| record.child.as_str() == key);
        let key = (1..).map(|attempt| format!("{label}{attempt}")).find(|key| !taken(key)).unwrap();
        self.spawn_as(MAIN, &key, label, "Get on with it")
    }

    pub fn dispatch(&mut self, items: &str) {
        items.split(' ').for_each(|item| drop(self.spawn(item).unwrap()));
        self.say("NO_REPLY");
    }

    /// `Err` sends it back.
    pub fn draft(&mut self, text: &str) -> Answer {
        answer(self.send(Event::Draft { run: self.run(), text: text.into() }))
    }

    /// Ends the turn with a reply that goes out whatever planrail thinks of it.
    pub fn say(&mut self, text: &str) {
        let _ = self.draft(text);
        self.end_pass(text);
        self.wait(6);
    }

    pub fn end_pass(&mut self, text: &str) {
        self.send(Event::TurnEnded { run: self.run(), error: None });
        self.send(Event::Output { run: self.run(), text: text.into(), tokens: None });
    }

    pub fn turn_dies(&mut self) {
        self.send(Event::TurnEnded { run: self.run(), error: Some("503".into()) });
        self.wait(6);
    }

    // Subagents

    pub fn child_begins(&mut self, child: &str, task: &str) -> String {
        let event =
            Event::TurnBegan { run: child.into(), origin: Origin::Unattended, prompt: task.into(), route: None };
        answer(self.send_from(child, event)).unwrap()
    }

    pub fn report(&mut self, child: &str, status: &str, result: &str) -> Answer {
        answer(self.send_from(child, Event::Report(json!({"status": status, "result": result}))))
    }

    /// A shell command that has not ended. As a host does, it asks whether the command is a check. `Ok` is the call.
    pub fn shell(&mut self, from: &str, command: &str) -> Result<(String, host::Tool), String> {
        self.reload();
        let host::Reply::Checks(checks) = self.session.step(self.now, &from.into(), host::Event::ChecksAsked).reply
        else {
            unreachable!()
        };
        let mut tool = openclaw::tool("exec".into());
        tool.check = checks.into_iter().find(|check| check == command);
        self.calls += 1;
        let call = self.calls.to_string();
        answer(
            self.step_from(from, host::Event::ToolCalled { run: self.run(), call: call.clone(), tool: tool.clone() }),
        )?;
        Ok((call, tool))
    }

    pub fn shell_ends(&mut self, from: &str, (call, tool): (String, host::Tool), outcome: CheckOutcome) {
        if tool.check.is_some() {
            self.step_from(from, host::Event::CheckEnded { call: call.clone(), outcome });
        }
        self.step_from(from, host::Event::ToolReturned { call, tool, succeeded: true });
    }

    pub fn runs(&mut self, from: &str, command: &str, outcome: CheckOutcome) {
        let call = self.shell(from, command).unwrap();
        self.shell_ends(from, call, outcome);
    }

    pub fn merge(&mut self, items: Value) -> Answer {
        self.write(json!({"title": TITLE, "merge": true, "items": items}))
    }

    pub fn child_writes(&mut self, child: &str, arguments: Value) -> Answer {
        answer(self.send_from(child, Event::Write { arguments, route: None }))
    }

    /// `words` are its last ones or, unless it succeeded, the host's reason.
    pub fn exit(&mut self, child: &str, state: RunState, words: &str) {
        let (text, detail) = if state == RunState::Succeeded { (words, None) } else { ("", Some(words)) };
        self.send_from(child, Event::TurnEnded { run: child.into(), error: detail.map(str::to_owned) });
        self.send_from(child, Event::Output { run: child.into(), text: text.into(), tokens: Some(100) });
        self.record(child, state, detail);
        self.wait(1);
    }

    pub fn ends_with(&mut self, child: &str, status: &str, result: &str) {
        self.report(child, status, result).unwrap();
        self.exit(child, RunState::Succeeded, "");
    }

    pub fn finish(&mut self, child: &str) {
        self.ends_with(child, "done", &format!("Result of {child}"));
    }

    pub fn fail(&mut self, child: &str) {
        self.exit(child, RunState::Failed, "Disk full");
    }

    // The person

    pub fn command(&mut self, typed: &str) -> Answer {
        self.command_by(member("ann"), typed)
    }

    pub fn command_by(&mut self, sender: Sender, typed: &str) -> Answer {
        answer(self.send(Event::Command { sender, order: Order::read(typed) }))
    }

    /// What the button with this verb sends.
    pub fn button(&self, verb: &str) -> String {
        let action = Action::offered(self.plan()).into_iter().find(|action| action.choice().verb() == verb);
        format!("press {}", action.unwrap().press)
    }

    pub fn stop(&mut self) {
        self.send(Event::StopHeard(member("ann")));
    }

    // What there is to see

    /// The latest.
    pub fn plan(&self) -> &Plan {
        self.session.plans().next_back().unwrap()
    }

    /// Every plan's statuses, oldest plan first: `●● ◉○`.
    pub fn marks(&self) -> String {
        let marks = |plan: &Plan| plan.items.iter().map(|item| item.status.mark()).collect::<String>();
        self.session.plans().map(marks).collect::<Vec<_>>().join(" ")
    }

    pub fn standing(&self) -> Standing {
        Standing::of(self.plan())
    }

    pub fn card(&self) -> String {
        PlanView::new(self.plan(), self.now).card_text()
    }

    pub fn buttons(&self) -> Vec<&'static str> {
        Action::offered(self.plan()).iter().map(|action| action.choice().verb()).collect()
    }

    pub fn execution(&self, child: &str) -> &Execution {
        self.session.plans().find_map(|plan| plan.execution(&child.into())).unwrap()
    }

    pub fn item_of(&self, child: &str) -> Option<&str> {
        self.execution(child).item.as_deref()
    }

    pub fn ledger(&self) -> Vec<Outcome> {
        self.promises.values().map(|(outcome, _)| *outcome).collect()
    }

    pub fn judges(&self) -> Vec<Judge> {
        self.promises.values().map(|(_, judge)| *judge).collect()
    }
}

fn answer(reply: Reply) -> Answer {
    match reply {
        Reply::Refusal(reason) => Err(reason),
        Reply::Context(text) | Reply::Answer { text, .. } => Ok(text),
        Reply::None | Reply::SpawnPrivately => Ok(String::new()),
    }
}
