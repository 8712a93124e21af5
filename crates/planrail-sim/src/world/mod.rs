//! The gateway, in virtual time: its chats, its agenda and its clocks.

mod line;
mod trace;
mod weather;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use planrail_core::{SessionKey, Timestamp};
use planrail_engine::Now;

use crate::actors::{Act, Agent, Prompt, Turn, Worker};
use crate::checks::{Check, Checks, Verdict};
use crate::shim::{Hook, Place};
use crate::sidecar::{STORE, Sidecar};
use crate::sight::Seen;
use crate::story::{Crash, Story, Trial};
use crate::tally::Tally;

/// A plan must come to rest long before the rule for a day of idleness would hide that it had not.
const QUIET_MS: i64 = 2 * 60 * 60 * 1000;
const MOST_STEPS: u32 = 10_000;
const FIRST_WALL: i64 = 1_700_000_000_000;

pub enum Happening {
    Deliver(Place, Box<Hook>),
    Queue(Prompt),
    AgentActs,
    WorkerActs(usize),
    PersonActs(Act),
    JudgeAnswers,
    InboxIsRead,
    ClockJumps,
    SidecarStarts,
}

/// One group, with its session.
pub struct Chat {
    pub key: SessionKey,
    pub agent: Agent,
    pub turn: Option<Turn>,
    pub queued: VecDeque<Prompt>,
    pub workers: Vec<Worker>,
    /// What the buttons that people have seen would send, however old.
    pub buttons: Vec<String>,
    pub reflexes_left: u32,
    /// What the judge is about to say.
    pub verdict: Option<Hook>,
}

pub struct World<'a> {
    pub story: &'a Story,
    pub rng: Rng,
    pub sidecar: Sidecar,
    pub checks: Checks,
    pub tally: &'a mut Tally,
    pub chats: Vec<Chat>,
    /// The chat of the happening in hand.
    pub here: usize,
    pub boot: u32,
    /// In milliseconds.
    steady: i64,
    /// How far the wall clock is ahead of that.
    lead: i64,
    agenda: BTreeMap<(i64, u32), (usize, Happening)>,
    scheduled: u32,
    /// What the shim keeps while the sidecar is down.
    backlog: Vec<(usize, Place, Hook)>,
    gateway_is_down: bool,
    crash: Option<Crash>,
    /// Since the sidecar's start.
    events: u32,
    /// Apart from `rng`, so that a reload changes nothing else that is drawn.
    reload_rng: Rng,
    trace: Option<&'a mut String>,
}

impl<'a> World<'a> {
    pub fn new(story: &'a Story, sidecar: Sidecar, tally: &'a mut Tally, trace: Option<&'a mut String>) -> Self {
        let chat = |number| Chat {
            key: format!("agent:main:telegram:group:{number}").into(),
            agent: Agent::new(story),
            turn: None,
            queued: VecDeque::new(),
            workers: Vec::new(),
            buttons: Vec::new(),
            reflexes_left: 3,
            verdict: None,
        };
        World {
            story,
            rng: Rng::with_seed(story.seed),
            sidecar,
            checks: Checks::new(story),
            tally,
            chats: (0..story.chats).map(chat).collect(),
            here: 0,
            boot: 0,
            steady: 0,
            lead: FIRST_WALL,
            agenda: BTreeMap::new(),
            scheduled: 0,
            backlog: Vec::new(),
            gateway_is_down: false,
            crash: if let Trial::Crashes(crash) = story.trial { Some(crash) } else { None },
            events: 0,
            reload_rng: Rng::with_seed(!story.seed),
            trace,
        }
    }

    /// Runs until nothing more will happen.
    pub fn run(&mut self) -> Verdict {
        self.start_sidecar();
        for chat in 0..self.chats.len() {
            self.here = chat;
            self.people_arrive();
        }
        (0..self.story.jumps).for_each(|_| self.some_time_later(Happening::ClockJumps));
        for _ in 0..MOST_STEPS {
            self.checks.verdict()?;
            let next = self.agenda.first_key_value().map(|((at, _), _)| *at);
            let comes_first =
                |due: &i64| next.map_or_else(|| *due <= self.steady || self.is_awaited(), |at| *due <= at);
            if let Some(due) = self.sidecar.next_timer().filter(comes_first) {
                self.steady = self.steady.max(due);
                self.serve_timers();
            } else if let Some(((at, _), (chat, happening))) = self.agenda.pop_first() {
                (self.steady, self.here) = (at, chat);
                self.happen(happening);
            } else {
                let now = self.now();
                self.sidecar.gateway().engine.flush(now).expect(STORE);
                self.checks.at_rest(&self.sidecar, &self.chats, self.tally);
                return self.checks.verdict();
            }
        }
        self.checks.fail(Check::Ending, format!("still going after {MOST_STEPS} steps"));
        self.checks.verdict()
    }

    pub fn now(&self) -> Now {
        Now { wall: Timestamp(self.steady + self.lead), steady: Duration::from_millis(self.steady as u64) }
    }

    pub fn chat(&mut self) -> &mut Chat {
        &mut self.chats[self.here]
    }

    pub fn key_of(&self, place: Place) -> String {
        match place {
            Place::Main => self.chats[self.here].key.to_string(),
            Place::Worker(number) => self.chats[self.here].workers[number].key.clone(),
            Place::Slash => "agent:main:telegram:slash:somebody".to_owned(),
        }
    }

    /// With its chat.
    pub fn place_of(&self, key: &str) -> (Place, usize) {
        let within = |chat: &Chat| match chat.workers.iter().position(|worker| worker.key == key) {
            Some(number) => Some(Place::Worker(number)),
            None => (*chat.key == *key).then_some(Place::Main),
        };
        self.chats.iter().enumerate().find_map(|(number, chat)| Some((within(chat)?, number))).expect("a known session")
    }

    /// This chat's, as they were last acknowledged.
    pub fn plans(&self) -> &[Seen] {
        self.checks.plans(self.here)
    }

    pub fn is_down(&self) -> bool {
        self.gateway_is_down
    }

    pub fn after(&mut self, millis: Range<i64>, happening: Happening) {
        self.scheduled += 1;
        self.agenda.insert((self.steady + self.rng.i64(millis), self.scheduled), (self.here, happening));
    }

    /// Anywhere from the first turn to long after the last.
    pub fn some_time_later(&mut self, happening: Happening) {
        let latest = [2_000, 10_000, 60_000, 600_000][self.rng.u8(..4) as usize];
        self.after(100..latest, happening);
    }

    /// The turn begins when the session is free.
    pub fn queue(&mut self, prompt: Prompt) {
        self.chat().queued.push_back(prompt);
        if !self.agenda.values().any(|(chat, next)| *chat == self.here && matches!(next, Happening::AgentActs)) {
            self.after(50..500, Happening::AgentActs);
        }
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::SidecarStarts => self.start_sidecar(),
            Happening::InboxIsRead => self.read_inbox(),
            Happening::ClockJumps => self.jump(),
            Happening::PersonActs(_) if self.gateway_is_down => {}
            Happening::PersonActs(act) => self.person_acts(act),
            Happening::Deliver(place, hook) => _ = self.ask_from(place, *hook),
            Happening::Queue(prompt) => self.queue(prompt),
            Happening::JudgeAnswers => self.judge_answers(),
            Happening::AgentActs => self.agent_acts(),
            Happening::WorkerActs(worker) => self.worker_acts(worker),
        }
    }

    /// Some session has a deadline before long.
    fn is_awaited(&self) -> bool {
        let mut deadlines = self.chats.iter().filter_map(|chat| self.sidecar.loaded(&chat.key)?.next_deadline());
        deadlines.any(|deadline| deadline.0 < self.now().wall.0 + QUIET_MS)
    }
}
