//! The gateway, in virtual time: its queue of turns, its unreliable line to the sidecar, and its crashes.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use planrail_core::plan::Route;
use planrail_core::steer::{Effect, Event, Origin, Reply, RunState};
use planrail_core::{SessionKey, Timestamp};
use planrail_store::Store;

use crate::Tally;
use crate::agent::{Agent, Turn};
use crate::checks::{Broken, Check, Checks};
use crate::sidecar::{Crash, Handled, Sidecar};
use crate::story::{Dice, Story};
use crate::workers::Worker;

/// A plan must come to rest long before the rule for a day of idleness would hide that it had not.
const QUIET: Duration = Duration::from_secs(2 * 60 * 60);
const MOST_STEPS: u32 = 5_000;
const TWO_DAYS: i64 = 2 * 24 * 60 * 60 * 1000;

pub enum Happening {
    Deliver(SessionKey, Box<Event>),
    Queue(Origin),
    AgentActs,
    WorkerActs(usize),
    PersonActs,
    SidecarStarts,
}

pub struct World<'a> {
    pub now: Timestamp,
    pub rng: Rng,
    pub story: Story,
    pub sidecar: Sidecar<'a>,
    pub checks: Checks,
    pub tally: &'a mut Tally,
    pub agent: Agent,
    pub turn: Option<Turn>,
    /// With the person's words.
    pub queued: VecDeque<(Origin, &'static str)>,
    pub workers: Vec<Worker>,
    /// What the buttons that the person has seen would send, however old.
    pub buttons: Vec<String>,
    pub boot: u32,
    agenda: BTreeMap<(Timestamp, u32), Happening>,
    scheduled: u32,
    /// Events kept while the sidecar is down. `None` while it is up.
    backlog: Option<Vec<(SessionKey, Event)>>,
    gateway_is_down: bool,
}

pub fn route() -> Option<Route> {
    Some(Route { channel: "telegram".into(), to: "chat".into(), requester: Some("ann".into()), ..Route::default() })
}

impl<'a> World<'a> {
    pub fn new(store: &'a Store, seed: u64, crash: Option<Crash>, tally: &'a mut Tally) -> Self {
        let mut rng = Rng::with_seed(seed);
        let story = Story::draw(&mut rng);
        let variant = crash.map_or(0, |crash| 1 + 2 * crash.commit + u32::from(crash.committed));
        World {
            now: Timestamp(0),
            sidecar: Sidecar::new(store, format!("main{variant}").into(), Arc::new(story.settings.clone()), crash),
            checks: Checks::default(),
            agent: Agent::new(&story),
            rng,
            story,
            tally,
            turn: None,
            queued: VecDeque::new(),
            workers: Vec::new(),
            buttons: Vec::new(),
            boot: 0,
            agenda: BTreeMap::new(),
            scheduled: 0,
            backlog: None,
            gateway_is_down: false,
        }
    }

    /// Runs until nothing more will happen, and returns the number of commits.
    pub fn run(&mut self) -> Result<u32, Broken> {
        self.person_arrives();
        for _ in 0..MOST_STEPS {
            self.checks.verdict()?;
            let next = self.agenda.first_key_value().map(|((at, _), _)| *at);
            if let Some(due) = self.sidecar.next_deadline().filter(|due| *due < next.unwrap_or(self.now + QUIET)) {
                self.now = self.now.max(due);
                self.ask(Event::Tick);
            } else if let Some(((at, _), happening)) = self.agenda.pop_first() {
                self.now = at;
                self.happen(happening);
            } else {
                self.checks.at_rest(&mut self.sidecar, &self.workers, self.tally);
                return self.checks.verdict().map(|()| self.sidecar.commits);
            }
        }
        Err(Broken(Check::Ending, format!("still going after {MOST_STEPS} steps")))
    }

    pub fn after(&mut self, millis: std::ops::Range<i64>, happening: Happening) {
        self.scheduled += 1;
        self.agenda.insert((Timestamp(self.now.0 + self.rng.i64(millis)), self.scheduled), happening);
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::SidecarStarts => self.start_sidecar(),
            Happening::PersonActs if self.gateway_is_down => {}
            Happening::PersonActs => self.person_acts(),
            Happening::Deliver(from, event) => _ = self.ask_from(&from, *event),
            Happening::Queue(origin) => self.queue(origin, ""),
            Happening::AgentActs => self.agent_acts(),
            Happening::WorkerActs(worker) => self.worker_acts(worker),
        }
    }

    pub fn queue(&mut self, origin: Origin, words: &'static str) {
        self.queued.push_back((origin, words));
        if !self.agenda.values().any(|happening| matches!(happening, Happening::AgentActs)) {
            self.after(50..500, Happening::AgentActs);
        }
    }

    pub fn main(&self) -> SessionKey {
        self.sidecar.key.clone()
    }

    pub fn ask(&mut self, event: Event) -> Option<Reply> {
        self.ask_from(&self.main(), event)
    }

    /// `None` when planrail gave no answer, and a hook lets the call through.
    pub fn ask_from(&mut self, from: &SessionKey, event: Event) -> Option<Reply> {
        if self.gateway_is_down {
            return None;
        }
        if self.backlog.is_none() && !self.sidecar.is_loaded() {
            self.load_session();
        }
        if let Some(backlog) = &mut self.backlog {
            // The shim keeps what its hooks saw. A tool or a command just fails.
            if !matches!(event, Event::Write { .. } | Event::Report(_) | Event::Command { .. } | Event::Tick) {
                backlog.push((from.clone(), event));
            }
            return None;
        }
        self.tally.add("events");
        let handled = self.sidecar.handle(self.now, from, event.clone());
        if handled.crash.is_none_or(|crash| crash.committed) {
            self.tally.add_step(&event, &handled);
            self.checks.after(*from == self.sidecar.key, &event, &handled, &self.workers);
        }
        if let Some(crash) = handled.crash {
            self.crash(crash.committed);
            return None;
        }
        handled.effects.into_iter().for_each(|effect| self.carry_out(effect));
        Some(handled.reply)
    }

    /// An event that nothing waits for. It can come late, and so out of order, and it can come twice.
    pub fn tell(&mut self, from: SessionKey, event: Event) {
        if self.gateway_is_down {
            return;
        }
        if self.rng.chance(self.story.noise / 2) {
            self.tally.add("events doubled");
            self.after(1..20_000, Happening::Deliver(from.clone(), event.clone().into()));
        }
        let mut delay = 0..1;
        if self.rng.chance(self.story.noise) {
            self.tally.add("events late");
            delay = 1..self.rng.pick(&[500, 3_000, 20_000]);
        }
        self.after(delay, Happening::Deliver(from, event.into()));
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::Wake { .. } if self.rng.chance(self.story.wakes) => {
                let longest = self.rng.pick(&[1_000, 1_000, 30_000, 90_000]);
                self.after(10..longest, Happening::Queue(Origin::Wake));
            }
            Effect::Wake { .. } => {}
            Effect::ListRuns { parent } => self.tell(parent.clone(), Event::Runs(self.records(&parent))),
            Effect::StopChild { child, .. } => self.stop_worker(child.parse().expect("a worker's key is its number")),
        }
    }

    fn load_session(&mut self) {
        self.checks.restored(self.sidecar.load());
        self.ask(Event::HostStarted { boot: self.boot.to_string() });
    }

    fn crash(&mut self, committed: bool) {
        // Schedules that share a past should not share a future.
        self.rng = Rng::with_seed(self.rng.u64(..) ^ (u64::from(self.sidecar.commits) << 1 | u64::from(committed)));
        self.backlog = Some(Vec::new());
        self.checks.crashed();
        if self.rng.chance(25) {
            let commit = self.sidecar.commits + self.rng.u32(..6);
            self.sidecar.crash = Some(Crash { commit, committed: self.rng.bool() });
        }
        if self.rng.bool() {
            self.tally.add("crashes of the sidecar");
            return self.after(1..3_000, Happening::SidecarStarts);
        }
        self.tally.add("crashes of the gateway");
        self.sidecar.note(self.now, format_args!("the gateway dies too"));
        (self.gateway_is_down, self.boot) = (true, self.boot + 1);
        self.agenda.retain(|_, happening| matches!(happening, Happening::PersonActs));
        self.queued.clear();
        let resumes = self.turn.take().is_some() && self.rng.bool();
        let down = if self.rng.chance(5) { TWO_DAYS } else { self.rng.i64(2_000..60_000) };
        self.after(down..down + 1, Happening::SidecarStarts);
        let mut announces = false;
        for worker in self.workers.iter_mut().filter(|worker| worker.state.is_live()) {
            (worker.state, announces) = (self.rng.pick(&[RunState::Failed, RunState::Lost]), self.rng.bool());
        }
        for (origin, happens) in [(Origin::Host, resumes), (Origin::Announce, announces)] {
            if happens {
                self.after(down + 1..down + 40_000, Happening::Queue(origin));
            }
        }
    }

    fn start_sidecar(&mut self) {
        let (backlog, boot) = (self.backlog.take().unwrap_or_default(), self.boot);
        self.gateway_is_down = false;
        if self.sidecar.is_busy() {
            self.load_session();
        }
        for (from, event) in backlog {
            if self.boot == boot {
                self.checks.unheeded = true;
                self.ask_from(&from, event);
                self.checks.unheeded = false;
            }
        }
    }

    pub fn is_down(&self) -> bool {
        self.gateway_is_down
    }
}

impl Tally {
    fn add_step(&mut self, event: &Event, handled: &Handled) {
        match (event, &handled.reply) {
            (Event::Command { .. }, Reply::Answer { .. }) => self.add("commands obeyed"),
            (Event::Draft { .. }, Reply::Refusal(_)) => self.add("drafts sent back"),
            (Event::SpawnAsked { .. }, Reply::Refusal(_)) => self.add("spawns refused"),
            (Event::StopHeard(_), _) => self.add("stops"),
            _ => {}
        }
        if handled.effects.iter().any(|effect| matches!(effect, Effect::Wake { .. })) {
            self.add("wakes");
        }
    }
}
