//! Subagents, and the gateway's records of them.

use planrail_core::host::RunState;
use serde_json::json;

use super::Prompt;
use super::lists::Rewrite;
use crate::shim::{Call, Cause, Hook, Outcome, Place, Run, SPAWN};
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

pub struct Worker {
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
    pub fn start_worker(&mut self, parent: Place, spawn: Call, private: bool) {
        if self.is_down() {
            return;
        }
        let siblings = self.chat().workers.iter().filter(|it| it.parent == parent && it.state.is_live()).count();
        let accepted = siblings < self.story.settings.slots && self.rng.chance(97);
        let number = self.chat().workers.len();
        let child = accepted.then(|| Place::Worker(number).key(self.here));
        if let Some(child) = child.clone() {
            let (spawn, fate) = (spawn.clone(), self.draw_fate(parent));
            let worker = Worker {
                parent,
                spawn,
                state: RunState::Queued,
                report: None,
                told_to_stop: false,
                passes: Vec::new(),
                check: None,
                fate,
            };
            self.chat().workers.push(worker);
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
        self.tell_after(
            takes,
            parent,
            Hook::AfterTool { call: spawn, failed: false, status, child, private, sent: None },
        );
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
                    self.start_worker(place, call, false);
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
        let children = self.chats[self.here].workers.iter().enumerate().filter(|(_, worker)| worker.parent == parent);
        Hook::Runs(
            children
                .map(|(number, it)| Run { child: Place::Worker(number).key(self.here), status: it.state })
                .collect(),
        )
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
        if self.chat().workers[number].parent == Place::Main && self.rng.chance(self.story.announces) {
            let longest = self.rng.pick(&[300, 300, 40_000]);
            self.after(10..longest, Happening::Queue(Prompt::of(Cause::Announce)));
        }
        if state == RunState::Killed {
            self.provoke();
        }
    }
}
