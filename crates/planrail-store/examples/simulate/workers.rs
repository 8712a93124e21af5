//! Subagents, and the gateway's records of them.

use planrail_core::SessionKey;
use planrail_core::steer::{Child, Event, Origin, Reply, RunRecord, RunState, Spawn};
use serde_json::json;

use crate::agent::Move;
use crate::story::Dice;
use crate::world::{Happening, World};

/// Longer than the story's setting for a stall.
const HANG_MS: i64 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Reports(&'static str),
    Ends(RunState),
    Hangs,
    /// It spawns a subagent of its own, and may end before that does.
    Spawns,
    WritesThePlan,
}

impl Fate {
    pub const UNLUCKY: [Fate; 9] = [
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
    pub parent: Option<usize>,
    pub spawn: Spawn,
    pub state: RunState,
    /// What it tried to report, and whether planrail said that it was recorded.
    pub report: Option<(&'static str, bool)>,
    pub told_to_stop: bool,
    fate: Fate,
}

impl World<'_> {
    pub fn start_worker(&mut self, parent: Option<usize>, spawn: Spawn) {
        if self.is_down() {
            return;
        }
        let siblings = self.workers.iter().filter(|other| other.parent == parent && other.state.is_live());
        let accepted = siblings.count() < self.story.settings.slots && self.rng.chance(97);
        let number = self.workers.len();
        if accepted {
            let fate = match self.rng.chance(self.story.luck) || parent.is_some() {
                true => Fate::Reports("done"),
                false if self.rng.chance(80) => self.story.curse,
                false => self.rng.pick(&Fate::UNLUCKY),
            };
            let (spawn, state) = (spawn.clone(), RunState::Queued);
            self.workers.push(Worker { parent, spawn, state, report: None, told_to_stop: false, fate });
            self.after(1..300, Happening::WorkerActs(number));
        }
        let child = accepted.then(|| Child { key: key(number), private: true });
        self.tell(self.session_of(parent), Event::SpawnReturned { spawn, child });
    }

    pub fn worker_acts(&mut self, number: usize) {
        let Worker { state, fate, .. } = self.workers[number];
        match (state, fate) {
            (RunState::Queued, _) => self.begin_work(number),
            (RunState::Running, Fate::Reports(status)) => {
                self.workers[number].report = Some((status, false));
                let reply = self.ask_from(&key(number), Event::Report(json!({"status": status, "result": "Which?"})));
                self.workers[number].report = Some((status, matches!(reply, Some(Reply::Answer { .. }))));
                self.workers[number].fate = Fate::Ends(RunState::Succeeded);
                self.go_on(number, 300);
            }
            (RunState::Running, Fate::Ends(state)) => self.end_worker(number, state),
            (RunState::Running, Fate::Hangs) => self.end_worker(number, RunState::TimedOut),
            (RunState::Running, Fate::Spawns | Fate::WritesThePlan) => {
                self.take_liberties(number, fate);
                self.workers[number].fate = Fate::Reports("done");
                self.go_on(number, 3_000);
            }
            _ => {}
        }
    }

    fn begin_work(&mut self, number: usize) {
        let worker = &mut self.workers[number];
        worker.state = RunState::Running;
        let (prompt, hangs) = (worker.spawn.task.clone(), worker.fate == Fate::Hangs);
        let began = Event::TurnBegan { run: String::new(), origin: Origin::Unattended, prompt, route: None };
        self.ask_from(&key(number), began);
        let longest = if hangs { 2 * HANG_MS } else { self.rng.pick(&[100, 500, 2_000, 10_000]) };
        self.go_on(number, longest);
    }

    fn go_on(&mut self, number: usize, longest: i64) {
        self.after(longest / 2..longest, Happening::WorkerActs(number));
    }

    fn take_liberties(&mut self, number: usize, fate: Fate) {
        if fate == Fate::Spawns {
            let call = self.new_id();
            let spawn = Spawn { task: format!("Task {call}."), call, label: String::new() };
            let reply = self.ask_from(&key(number), Event::SpawnAsked { run: String::new(), spawn: spawn.clone() });
            if !matches!(reply, Some(Reply::Refusal(_))) {
                self.start_worker(Some(number), spawn);
            }
        } else if let Some(arguments) = self.rewrite(Move::MarkAnything) {
            self.ask_from(&key(number), Event::Write { arguments, route: None });
        }
    }

    pub fn end_worker(&mut self, number: usize, state: RunState) {
        self.workers[number].state = state;
        self.tell(key(number), Event::TurnEnded { run: String::new(), error: None });
        self.tell(key(number), Event::Output { run: String::new(), text: "Done".into(), tokens: Some(1) });
        if self.workers[number].parent.is_none() && self.rng.chance(self.story.announces) {
            let longest = self.rng.pick(&[300, 300, 40_000]);
            self.after(10..longest, Happening::Queue(Origin::Announce));
        }
    }

    pub fn stop_worker(&mut self, number: usize) {
        self.workers[number].told_to_stop = true;
        if self.workers[number].state.is_live() && self.rng.chance(80) {
            self.end_worker(number, RunState::Killed);
        }
    }

    pub fn records(&self, parent: &SessionKey) -> Vec<RunRecord> {
        let parent = parent.parse().ok();
        let children = self.workers.iter().enumerate().filter(|(_, worker)| worker.parent == parent);
        children.map(|(number, worker)| RunRecord { child: key(number), state: worker.state, detail: None }).collect()
    }

    fn session_of(&self, worker: Option<usize>) -> SessionKey {
        worker.map_or_else(|| self.main(), key)
    }
}

fn key(number: usize) -> SessionKey {
    number.to_string().into()
}
