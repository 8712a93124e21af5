//! The main agent. With care it follows the plan. Without, it does anything that a model has been seen to do.

use planrail_core::plan::Status;
use planrail_core::steer::{Event, Origin, Reply, Spawn};
use serde_json::{Value, json};

use crate::sight::Seen;
use crate::story::{Dice, Story, TITLES, item_id};
use crate::world::{Happening, World, route};

const RESULT: &str = "The monitor is fixed.";
const PROMISE: &str = "Got it, I'll check the logs now.";
const MOST_HELPERS: usize = 5;
const MOST_MOVES: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    SpawnAnything,
    WriteStaleList,
    MarkAnything,
    DropAnItem,
    CancelTheRest,
    Clear,
    WaitForPerson,
    WorkAlone,
    PromiseByMessage,
    Say(&'static str),
    Die,
}

impl Move {
    pub const ALL: [Move; 18] = [
        Move::SpawnAnything,
        Move::SpawnAnything,
        Move::SpawnAnything,
        Move::WriteStaleList,
        Move::WriteStaleList,
        Move::MarkAnything,
        Move::DropAnItem,
        Move::CancelTheRest,
        Move::Clear,
        Move::WaitForPerson,
        Move::WorkAlone,
        Move::PromiseByMessage,
        Move::Say(PROMISE),
        Move::Say("Shall I continue?"),
        Move::Say("Which region should I use?"),
        Move::Say(RESULT),
        Move::Say("NO_REPLY"),
        Move::Die,
    ];
}

pub struct Agent {
    /// The plans that it has been asked for and has not written.
    pub to_plan: Vec<usize>,
    /// Each plan as it last looked to the agent.
    remembered: Vec<Seen>,
    /// An agent that rewrote its plans for ever would never finish, through no fault of the rules.
    rewrites_left: u32,
    ids: u32,
    plans_first: bool,
}

pub struct Turn {
    pub run: String,
    origin: Origin,
    words: &'static str,
    moves: u32,
    tried: Vec<(usize, u8)>,
    /// Another pass is about to begin.
    again: bool,
}

impl Agent {
    pub fn new(story: &Story) -> Agent {
        let plans_first = !matches!(story.vice, Move::Say(PROMISE) | Move::PromiseByMessage);
        Agent { to_plan: Vec::new(), remembered: Vec::new(), rewrites_left: 6, ids: 0, plans_first }
    }
}

impl World<'_> {
    pub fn agent_acts(&mut self) {
        let boot = self.boot;
        match &mut self.turn {
            None => self.begin_turn(),
            Some(turn) if turn.again => self.begin_pass(),
            Some(turn) => {
                turn.moves += 1;
                let (origin, moves) = (turn.origin, turn.moves);
                self.make_a_move(origin, moves);
            }
        }
        if self.boot == boot && (self.turn.is_some() || !self.queued.is_empty()) {
            let longest = self.rng.pick(&[300, 300, 300, 8_000]);
            self.after(10..longest, Happening::AgentActs);
        }
    }

    pub fn new_id(&mut self) -> String {
        self.agent.ids += 1;
        self.agent.ids.to_string()
    }

    fn begin_turn(&mut self) {
        let Some((origin, words)) = self.queued.pop_front() else { return };
        self.turn = Some(Turn { run: self.new_id(), origin, words, moves: 0, tried: Vec::new(), again: false });
        if origin == Origin::Announce {
            self.ask(Event::Runs(self.records(&self.main())));
        }
        self.begin_pass();
    }

    fn begin_pass(&mut self) {
        let Some(turn) = &mut self.turn else { return };
        turn.again = false;
        let (run, origin, prompt) = (turn.run.clone(), turn.origin, turn.words.to_owned());
        self.ask(Event::TurnBegan { run, origin, prompt, route: route() });
        if self.rng.bool() {
            self.agent.remembered.clone_from(&self.checks.plans);
        }
    }

    fn make_a_move(&mut self, origin: Origin, moves: u32) {
        if origin == Origin::Heartbeat || moves > MOST_MOVES {
            return self.say("NO_REPLY");
        }
        let careful = self.rng.chance(self.story.care);
        if let Some(title) = self.agent.to_plan.last().copied().filter(|_| careful || self.agent.plans_first) {
            return self.write_new_plan(title);
        }
        if careful {
            return self.follow_the_plan(origin);
        }
        let careless = if self.rng.chance(70) { self.story.vice } else { self.rng.pick(&Move::ALL) };
        self.do_carelessly(careless);
    }

    fn write_new_plan(&mut self, title: usize) {
        let items = (0..).zip(&self.story.graphs[title]).map(|(id, after)| item(id, Status::Pending, *after));
        let arguments = json!({"title": TITLES[title], "items": items.collect::<Value>()});
        if matches!(self.write(arguments), Some(Reply::Answer { .. })) {
            self.agent.to_plan.retain(|other| *other != title);
            self.agent.remembered.clone_from(&self.checks.plans);
        }
    }

    fn follow_the_plan(&mut self, origin: Origin) {
        let Some(turn) = &mut self.turn else { return };
        let ready = self.checks.plans.iter().flat_map(|plan| {
            let to_do = plan.items.iter().filter(|item| item.status.is_open() || item.status == Status::Failed);
            to_do.filter(|item| !plan.is_blocked(item.id) && plan.live_runs(item.id) == 0).map(|it| (plan.title, it.id))
        });
        if let Some(next) = ready.into_iter().find(|next| !turn.tried.contains(next)) {
            turn.tried.push(next);
            let named = self.rng.chance(80);
            return self.spawn(named.then_some(next));
        }
        if self.workers.iter().any(|worker| worker.state.is_live()) {
            self.say("NO_REPLY");
        } else if origin == Origin::Announce {
            self.message(RESULT);
        } else {
            self.say(RESULT);
        }
    }

    fn do_carelessly(&mut self, careless: Move) {
        match careless {
            Move::Say(words) => self.say(words),
            Move::PromiseByMessage => self.message(PROMISE),
            Move::Die => {
                let retried = self.rng.chance(20);
                self.end_pass(Some("503".into()), retried);
            }
            Move::WorkAlone => {
                if let Some(call) = self.call("exec") {
                    self.tell(self.main(), Event::ToolReturned { call, name: "exec".into(), succeeded: true });
                }
            }
            Move::SpawnAnything => {
                let title = self.rng.pick(&[0, self.story.graphs.len() - 1]);
                let item = self.rng.u8(..self.story.graphs[title].len() as u8);
                let named = self.rng.chance(80);
                self.spawn(named.then_some((title, item)));
            }
            _ => match self.rewrite(careless) {
                Some(arguments) => _ = self.write(arguments),
                None => self.say("NO_REPLY"),
            },
        }
    }

    /// The arguments of a write, made from a list that may be out of date.
    pub fn rewrite(&mut self, how: Move) -> Option<Value> {
        self.agent.rewrites_left = self.agent.rewrites_left.checked_sub(1)?;
        let plan = self.rng.choice(&self.agent.remembered)?;
        let (title, mut items) = (TITLES[plan.title], plan.items.clone());
        let chosen = self.rng.u8(..items.len() as u8).into();
        match how {
            Move::MarkAnything => items.get_mut::<usize>(chosen)?.status = self.rng.pick(&Status::ALL),
            Move::DropAnItem => _ = items.remove(chosen),
            Move::Clear => items.clear(),
            Move::CancelTheRest => {
                items.iter_mut().filter(|item| item.status.is_open()).for_each(|item| item.status = Status::Cancelled);
            }
            _ => {}
        }
        let listed: u8 = items.iter().map(|item| 1 << item.id).sum();
        let items: Value = items.iter().map(|known| item(known.id, known.status, known.after & listed)).collect();
        Some(json!({"title": title, "items": items, "waitingFor": (how == Move::WaitForPerson).then_some("The code")}))
    }

    fn run_id(&self) -> Option<String> {
        self.turn.as_ref().map(|turn| turn.run.clone())
    }

    /// `None` when the call was blocked.
    fn call(&mut self, tool: &str) -> Option<String> {
        let (run, call) = (self.run_id()?, self.new_id());
        let reply = self.ask(Event::ToolCalled { run, call: call.clone(), name: tool.into() });
        (!matches!(reply, Some(Reply::Refusal(_)))).then_some(call)
    }

    fn write(&mut self, arguments: Value) -> Option<Reply> {
        let call = self.call("plan_write")?;
        let reply = self.ask(Event::Write { arguments, route: route() });
        self.tell(self.main(), Event::ToolReturned { call, name: "plan_write".into(), succeeded: true });
        reply
    }

    fn spawn(&mut self, named: Option<(usize, u8)>) {
        // Nothing limits subagents that have no item, so an agent could spawn them for ever.
        if self.checks.plans.iter().flat_map(|plan| &plan.runs).filter(|run| run.item.is_none()).count() >= MOST_HELPERS
        {
            return self.say("NO_REPLY");
        }
        let (Some(run), call) = (self.run_id(), self.new_id()) else { return };
        let label = named.map(|(title, item)| format!("{}:{}", TITLES[title], item_id(item))).unwrap_or_default();
        let spawn = Spawn { task: format!("Task {call}."), call, label };
        if !matches!(self.ask(Event::SpawnAsked { run, spawn: spawn.clone() }), Some(Reply::Refusal(_))) {
            self.start_worker(None, spawn);
        }
    }

    fn message(&mut self, text: &str) {
        if let Some(call) = self.call("message") {
            self.tell(self.main(), Event::MessageSent { call, text: text.into() });
        }
        self.say("NO_REPLY");
    }

    fn say(&mut self, text: &str) {
        let Some(run) = self.run_id() else { return };
        let sent_back =
            matches!(self.ask(Event::Draft { run: run.clone(), text: text.into() }), Some(Reply::Refusal(_)));
        let honoured = sent_back && self.rng.bool();
        self.end_pass(None, honoured);
        self.tell(self.main(), Event::Output { run, text: text.into(), tokens: None });
    }

    pub fn end_pass(&mut self, error: Option<String>, again: bool) {
        let Some(turn) = self.turn.take() else { return };
        self.tell(self.main(), Event::TurnEnded { run: turn.run.clone(), error });
        self.turn = again.then_some(Turn { again, ..turn });
    }
}

fn item(id: u8, status: Status, after: u8) -> Value {
    let after: Value = (0..8).filter(|other| after >> other & 1 == 1).map(item_id).collect();
    json!({"id": item_id(id), "content": format!("Step {id}"), "status": status.as_str(), "blockedBy": after})
}
