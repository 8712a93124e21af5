//! Subagents, and the gateway's records of them.

use planrail_core::host::RunState;
use planrail_core::plan::Seat;
use serde_json::json;

use super::Prompt;
use super::lists::Rewrite;
use crate::shim::{Call, Cause, Hook, Line, Outcome, Person, Place, Run, SPAWN};
use crate::story::{Dice, check_of};
use crate::world::{Happening, World};

/// Longer than the story's setting for a stall.
const HANG_MS: i64 = 20_000;
pub const RUN: &str = "work";
const PROVES: Fate = Fate::Checks(Outcome::Passed);

/// What a worker does next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Works,
    /// It runs its check, if its brief has one.
    Checks(Outcome),
    /// It passes its check, and then works on.
    Tinkers,
    Reports(&'static str),
    Ends(RunState),
    Hangs,
    /// It spawns a subagent of its own, and may end before that does.
    Spawns,
    WritesThePlan,
}

impl Fate {
    pub const UNLUCKY: &[Fate] = &[
        Fate::Checks(Outcome::Failed("1 failed")),
        Fate::Tinkers,
        Fate::Reports("done"),
        Fate::Reports("failed"),
        Fate::Reports("needs_input"),
        Fate::Ends(RunState::Succeeded),
        Fate::Ends(RunState::Failed),
        Fate::Ends(RunState::TimedOut),
        Fate::Ends(RunState::Killed),
        Fate::Hangs,
        Fate::Spawns,
        Fate::WritesThePlan,
    ];
}

/// How a worker came about.
#[derive(Clone, Copy, PartialEq)]
pub enum Launch {
    /// In a turn that this person began, if any did.
    Spawned {
        by: Option<Person>,
        is_announced: bool,
    },
    /// planrail has asked for it, on the rights of the worker with this number. The gateway may never hear of that.
    Asked {
        seat: usize,
    },
    Started,
}

pub struct Worker {
    pub key: String,
    pub launch: Launch,
    pub parent: Place,
    pub spawn: Call,
    pub state: RunState,
    /// What it tried to report, and whether planrail said that it was recorded.
    pub report: Option<(&'static str, bool)>,
    pub told_to_stop: bool,
    /// The checks that it has passed since it last changed anything.
    pub passes: Vec<String>,
    check: Option<String>,
    fate: Fate,
}

impl World<'_> {
    /// The child may begin before its spawn returns.
    pub fn start_worker(&mut self, parent: Place, spawn: Call, answer: &Line) {
        if self.is_down() {
            return;
        }
        let siblings = self.chat().workers.iter().filter(|it| it.parent == parent && it.state.is_live()).count();
        let accepted = siblings < self.story.settings.slots && self.rng.chance(97);
        let number = self.chat().workers.len();
        let child = accepted.then(|| format!("agent:main:subagent:{number}:{}", self.here));
        if let Some(child) = child.clone() {
            let by = self.chat().turn.as_ref().and_then(|turn| turn.prompt.sender);
            self.add_worker(child.clone(), Launch::Spawned { by, is_announced: !answer.quiet }, parent, spawn.clone());
            self.tell(parent, Hook::Spawned(child));
            self.after(1..300, Happening::WorkerActs(number));
            self.provoke();
        }
        // A spawn can fail after its child has started.
        let status = Some(match accepted {
            true if self.rng.chance(3) => "error",
            true => "accepted",
            false => "forbidden",
        });
        let takes = self.rng.i64(0..200);
        let seat =
            child.clone().filter(|_| answer.lends_seat).map(|child| Seat { child: child.into(), terms: String::new() });
        let returned =
            Hook::AfterTool { call: spawn, failed: false, status, child, private: answer.private, sent: None };
        self.tell_after(takes, parent, returned);
        seat.into_iter().for_each(|seat| self.tell_after(takes, parent, Hook::Seat(seat)));
    }

    /// The plan shows it at once, so the checks must know of it before the gateway does.
    pub fn foresee_own_worker(&mut self, start: &Line) {
        let (Place::Worker(seat), chat) = self.place_of(&start.seat.as_ref().expect("a start has a seat").child) else {
            panic!("a seat is a worker")
        };
        let here = std::mem::replace(&mut self.here, chat);
        let spawn = self.new_call(SPAWN);
        self.add_worker(start.child.clone(), Launch::Asked { seat }, Place::Main, spawn);
        self.here = here;
    }

    pub fn start_own_worker(&mut self, child: Place) {
        let Place::Worker(number) = child else { panic!("{child:?} is no worker") };
        if self.rng.chance(5) {
            return self.tell(Place::Main, Hook::StartFailed(self.key_of(child)));
        }
        self.tally.add("workers started by planrail");
        let worker = &mut self.chat().workers[number];
        (worker.launch, worker.state) = (Launch::Started, RunState::Queued);
        self.after(1..300, Happening::WorkerActs(number));
        self.provoke();
    }

    fn add_worker(&mut self, key: String, launch: Launch, parent: Place, spawn: Call) {
        let state = if matches!(launch, Launch::Asked { .. }) { RunState::Lost } else { RunState::Queued };
        let (fate, passes) = (self.draw_fate(parent), Vec::new());
        self.chat().workers.push(Worker {
            key,
            launch,
            parent,
            spawn,
            state,
            report: None,
            told_to_stop: false,
            passes,
            check: None,
            fate,
        });
    }

    pub fn worker_acts(&mut self, number: usize) {
        let (Worker { state, fate, .. }, place) = (&self.chat().workers[number], Place::Worker(number));
        match (*state, *fate) {
            (RunState::Queued, _) => self.begin_work(number),
            (state, _) if !state.is_live() => {}
            (_, Fate::Ends(state)) => self.end_worker(number, state),
            (_, Fate::Hangs) => self.end_worker(number, RunState::TimedOut),
            (_, Fate::Reports(status)) => {
                self.chat().workers[number].report = Some((status, false));
                let answer =
                    self.ask_from(place, Hook::Report { arguments: json!({"status": status, "result": "Which?"}) });
                self.chat().workers[number].report = Some((status, answer.is_some_and(|answer| answer.text.is_some())));
                self.go_on(number, Fate::Ends(RunState::Succeeded), 300);
            }
            (_, Fate::Works) => {
                self.change_files(place);
                let next = if self.rng.chance(self.story.luck.max(50)) { PROVES } else { Fate::Reports("done") };
                self.go_on(number, next, 300);
            }
            (_, Fate::Checks(outcome)) => {
                self.run_own_check(number, outcome);
                self.go_on(number, Fate::Reports("done"), 300);
            }
            (_, Fate::Tinkers) => {
                self.run_own_check(number, Outcome::Passed);
                let next = self.rng.pick(&[Fate::Works, Fate::Spawns]);
                self.go_on(number, next, 300);
            }
            (_, Fate::Spawns) => {
                let call = self.new_call(SPAWN);
                if self.may(place, Hook::BeforeTool { run: RUN.into(), call: call.clone() }) {
                    self.start_worker(place, call, &Line::default());
                }
                self.go_on(number, Fate::Reports("done"), 3_000);
            }
            (_, Fate::WritesThePlan) => {
                if let Some(arguments) = self.rewrite(Rewrite::MarkAnything) {
                    self.ask_from(place, Hook::Write { arguments, route: None });
                }
                self.go_on(number, Fate::Reports("done"), 3_000);
            }
        }
    }

    pub fn kill_worker(&mut self, number: usize) {
        if self.chat().workers[number].state.is_live() {
            self.end_worker(number, RunState::Killed);
        }
    }

    /// planrail has asked, and the gateway does not always manage it.
    pub fn stop_worker(&mut self, child: Place) {
        let Place::Worker(number) = child else { panic!("{child:?} is no worker") };
        self.chat().workers[number].told_to_stop = true;
        if self.rng.chance(80) {
            self.kill_worker(number);
        }
    }

    pub fn records(&self, parent: Place) -> Hook {
        let is_recorded = |worker: &&Worker| worker.parent == parent && !matches!(worker.launch, Launch::Asked { .. });
        let children = self.chats[self.here].workers.iter().filter(is_recorded);
        Hook::Runs(children.map(|worker| Run { child: worker.key.clone(), status: worker.state }).collect())
    }

    fn draw_fate(&mut self, parent: Place) -> Fate {
        match self.rng.chance(self.story.luck) || parent != Place::Main {
            true if self.rng.chance(25) => Fate::Works,
            true => PROVES,
            false if self.rng.chance(80) => self.story.curse,
            false => self.rng.pick(Fate::UNLUCKY),
        }
    }

    fn begin_work(&mut self, number: usize) {
        let worker = &mut self.chat().workers[number];
        worker.state = RunState::Running;
        let (prompt, fate) = (worker.spawn.task.clone(), worker.fate);
        let began = Hook::Prompt { run: RUN.into(), cause: Cause::Person, prompt, route: None, sender: None };
        let brief = self.ask_from(Place::Worker(number), began).and_then(|answer| answer.text).unwrap_or_default();
        self.chat().workers[number].check = (0..8).map(check_of).find(|check| brief.contains(check));
        let longest = if fate == Fate::Hangs { 2 * HANG_MS } else { self.rng.pick(&[100, 500, 500, 2_000, 10_000]) };
        self.go_on(number, fate, longest);
    }

    fn run_own_check(&mut self, number: usize, outcome: Outcome) {
        if let Some(check) = self.chat().workers[number].check.clone() {
            self.run_check(Place::Worker(number), &check, outcome);
        }
    }

    fn go_on(&mut self, number: usize, next: Fate, longest: i64) {
        self.chat().workers[number].fate = next;
        self.after(longest / 2..longest, Happening::WorkerActs(number));
    }

    fn end_worker(&mut self, number: usize, state: RunState) {
        self.chat().workers[number].state = state;
        self.tell(Place::Worker(number), Hook::Ended { run: RUN.into(), error: None });
        self.tell(Place::Worker(number), Hook::Output { run: RUN.into(), text: "Done" });
        let Worker { parent, launch, .. } = self.chat().workers[number];
        if parent == Place::Main
            && matches!(launch, Launch::Spawned { is_announced: true, .. })
            && self.rng.chance(self.story.announces)
        {
            let longest = self.rng.pick(&[300, 300, 40_000]);
            self.after(10..longest, Happening::Queue(Prompt { about: Some(number), ..Prompt::of(Cause::Announce) }));
        }
        if state == RunState::Killed {
            self.provoke();
        }
    }
}
