//! The main agent's turns, and the tools that its moves use.

use serde_json::Value;

use super::moves::{Move, PROMISE};
use crate::shim::{Call, Cause, Hook, Line, Person, Place, SPAWN, route};
use crate::sight::Seen;
use crate::story::{Dice, Story, TITLES, item_id};
use crate::world::{Happening, World};

pub const SILENCE: &str = "NO_REPLY";
const MOST_HELPERS: usize = 5;

pub struct Agent {
    /// The plans that it has been asked for and has not written.
    pub to_plan: Vec<usize>,
    /// Each plan as it last looked to the agent.
    pub remembered: Vec<Seen>,
    /// An agent that rewrote its plans for ever would never finish, through no fault of the rules.
    pub rewrites_left: u32,
    pub plans_first: bool,
    /// The checks that it has passed since it last changed anything.
    pub passes: Vec<String>,
    ids: u32,
}

/// What begins a turn.
#[derive(Clone, Copy)]
pub struct Prompt {
    pub cause: Cause,
    pub sender: Option<Person>,
    pub words: &'static str,
    /// The worker whose end it announces.
    pub about: Option<usize>,
}

pub struct Turn {
    pub prompt: Prompt,
    pub moves: u32,
    /// The titles and items that it has spawned for.
    pub tried: Vec<(usize, u8)>,
    /// It has been told that planrail starts the ready items.
    pub is_relieved: bool,
    run: String,
    /// Another pass is about to begin.
    again: bool,
}

impl Agent {
    pub fn new(story: &Story) -> Agent {
        let plans_first = !matches!(story.vice, Move::Say(PROMISE) | Move::PromiseByMessage);
        Agent {
            to_plan: (0..story.requests).collect(),
            remembered: Vec::new(),
            rewrites_left: 4,
            plans_first,
            passes: Vec::new(),
            ids: 0,
        }
    }
}

impl Prompt {
    pub fn of(cause: Cause) -> Prompt {
        Prompt { cause, sender: None, words: "", about: None }
    }
}

impl World<'_> {
    pub fn agent_acts(&mut self) {
        let boot = self.boot;
        match &mut self.chat().turn {
            None => self.begin_turn(),
            Some(turn) if turn.again => self.begin_pass(),
            Some(turn) => {
                turn.moves += 1;
                let (cause, moves) = (turn.prompt.cause, turn.moves);
                self.make_a_move(cause, moves);
            }
        }
        if self.boot == boot && (self.chat().turn.is_some() || !self.chat().queued.is_empty()) {
            let longest = self.rng.pick(&[300, 300, 300, 8_000]);
            self.after(10..longest, Happening::AgentActs);
        }
    }

    pub fn new_call(&mut self, name: &'static str) -> Call {
        let id = self.new_id();
        let task = if name == SPAWN { format!("Task {id}.") } else { String::new() };
        Call { id, name, label: String::new(), task, check: None }
    }

    /// `None` when the call was blocked.
    pub fn call(&mut self, tool: &'static str) -> Option<Call> {
        let (run, call) = (self.run_id()?, self.new_call(tool));
        self.may(Place::Main, Hook::BeforeTool { run, call: call.clone() }).then_some(call)
    }

    /// Returns whether it ran.
    pub fn use_tool(&mut self, tool: &'static str, sent: Option<&'static str>) -> bool {
        self.call(tool).map(|call| self.tell(Place::Main, Hook::returned(call, sent))).is_some()
    }

    pub fn write(&mut self, arguments: Value) -> Option<Line> {
        let call = self.call("plan_write")?;
        let requester = self.chat().turn.as_ref()?.prompt.sender;
        let answer = self.ask(Hook::Write { arguments, route: route(self.here, requester) });
        self.tell(Place::Main, Hook::returned(call, None));
        answer
    }

    pub fn spawn(&mut self, title: usize, item: u8) {
        // Nothing limits subagents that have no item, so an agent could spawn them for ever.
        let bound = self.plans().iter().flat_map(|plan| &plan.runs).filter(|run| run.item.is_some()).count();
        if self.chat().workers.len() >= bound + MOST_HELPERS {
            return self.say(SILENCE);
        }
        let (Some(run), mut call) = (self.run_id(), self.new_call(SPAWN)) else { return };
        if self.rng.chance(80) {
            call.label = format!("{}:{}", TITLES[title], item_id(item));
        }
        let answer = self.ask(Hook::BeforeTool { run, call: call.clone() }).unwrap_or_default();
        if answer.refusal.is_none() {
            self.start_worker(Place::Main, call, &answer);
        }
    }

    /// Ends the pass. The gateway does not always honour a draft's being sent back.
    pub fn say(&mut self, text: &'static str) {
        let Some(run) = self.run_id() else { return };
        let draft = Hook::Draft { run: run.clone(), text };
        let mut answer = self.ask(draft.clone()).unwrap_or_default();
        if answer.consulting {
            if self.rng.chance(70) {
                self.judge_answers();
            }
            answer = self.ask(draft).unwrap_or_default();
        }
        let again = answer.refusal.is_some() && self.rng.bool();
        self.end_pass(Hook::Ended { run: run.clone(), error: None }, again);
        self.tell(Place::Main, Hook::Output { run, text });
        self.perhaps_respond();
    }

    pub fn fail_pass(&mut self) {
        let (Some(run), again) = (self.run_id(), self.rng.chance(20)) else { return };
        self.end_pass(Hook::Ended { run, error: Some("503") }, again);
    }

    /// The gateway retries a wake that it has cut short, as the same run or as a new one.
    pub fn abort_turn(&mut self) {
        let Some(run) = self.run_id() else { return };
        self.tally.add("turns aborted");
        let retried = self.chat().turn.as_ref().is_some_and(|it| it.prompt.cause == Cause::Wake) && self.rng.chance(80);
        let as_the_same_run = retried && self.rng.chance(30);
        self.end_pass(Hook::Aborted { run }, as_the_same_run);
        if retried {
            self.tally.add("wakes retried");
        }
        if retried && !as_the_same_run {
            self.after(10..30_000, Happening::Queue(Prompt::of(Cause::Wake)));
        }
    }

    /// The gateway ends such a turn as it does one that it cuts short.
    pub fn yield_turn(&mut self) {
        self.use_tool("sessions_yield", None);
        self.run_id().into_iter().for_each(|run| self.end_pass(Hook::Aborted { run }, false));
    }

    pub fn look_at_plans(&mut self) {
        self.chat().agent.remembered = self.plans().to_vec();
    }

    fn begin_turn(&mut self) {
        let Some(prompt) = self.chat().queued.pop_front() else { return };
        if prompt.cause == Cause::Announce && self.is_needless(prompt) {
            return self.tally.add("announcements skipped");
        }
        self.chat().turn =
            Some(Turn { run: self.new_id(), prompt, moves: 0, tried: Vec::new(), is_relieved: false, again: false });
        if prompt.cause == Cause::Wake {
            self.provoke();
        }
        self.begin_pass();
    }

    fn is_needless(&mut self, announcement: Prompt) -> bool {
        self.ask(self.records(Place::Main));
        let child = announcement.about.map(|number| self.key_of(Place::Worker(number)));
        child.and_then(|child| self.ask(Hook::Announcing { child })).is_some_and(|answer| answer.needless)
            || self.is_down()
    }

    fn begin_pass(&mut self) {
        let Some(turn) = &mut self.chat().turn else { return };
        turn.again = false;
        let (run, Prompt { cause, sender, words, .. }) = (turn.run.clone(), turn.prompt);
        let told =
            self.ask(Hook::Prompt { run, cause, prompt: words.to_owned(), route: route(self.here, sender), sender });
        let is_relieved = told.and_then(|told| told.text).is_some_and(|text| text.contains("so spawn nothing"));
        self.chat().turn.iter_mut().for_each(|turn| turn.is_relieved = is_relieved);
        if self.rng.bool() {
            self.look_at_plans();
        }
    }

    fn end_pass(&mut self, end: Hook, again: bool) {
        let Some(turn) = self.chat().turn.take() else { return };
        self.tell(Place::Main, end);
        self.chat().turn = again.then_some(Turn { again, ..turn });
    }

    fn new_id(&mut self) -> String {
        self.chat().agent.ids += 1;
        self.chat().agent.ids.to_string()
    }

    pub(super) fn run_id(&mut self) -> Option<String> {
        self.chat().turn.as_ref().map(|turn| turn.run.clone())
    }
}
