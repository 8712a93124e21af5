//! What a seed decides before anything happens: the settings, the graphs, everybody's temper and the weather.

use fastrand::Rng;
use planrail_core::steer::{ConfirmationGate, Judge, PromiseGuard, Settings};

use crate::actors::{Act, Fate, Move, VERDICTS};

/// People ask for the first two. The last is a heartbeat's own.
pub const TITLES: [&str; 3] = ["Monitor", "Trip", "News"];
pub const NEWS: usize = 2;
/// In some stories, every write says that it needs approval.
pub const GUARDED_ITEM: u8 = 0;

/// A `u8` here is a chance, in percent.
#[derive(Clone, Debug)]
pub struct Story {
    pub seed: u64,
    pub settings: Settings,
    pub judge: Judge,
    /// planrail starts ready items itself.
    pub dispatches: bool,
    /// What the model, as a judge, says more often than not.
    pub bias: Option<&'static str>,
    pub chats: usize,
    /// How many plans the person asks for in each chat.
    pub requests: usize,
    /// For each title, each item's dependencies, as a bit for each item.
    pub graphs: [Vec<u8>; TITLES.len()],
    pub guards_an_item: bool,
    /// A bit for each item that has a check.
    pub checked: u8,
    /// That the agent or a person finds fault with a result.
    pub fussiness: u8,
    pub care: u8,
    /// What the agent does more often than not, when it is careless.
    pub vice: Move,
    pub luck: u8,
    /// Likewise for an unlucky worker.
    pub curse: Fate,
    /// And for people.
    pub habit: Act,
    /// That somebody acts within a moment of a spawn, a wake, a kill or a stop.
    pub reflexes: u8,
    pub announces: u8,
    pub wakes: u8,
    pub noise: u8,
    /// That the engine is dropped and resumed before an event.
    pub reloads: u8,
    pub jumps: usize,
    pub trial: Trial,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trial {
    None,
    Crashes(Crash),
    /// It is played without reloads and with them, and must go the same way.
    Reloads,
}

/// Each counts from zero, and from the sidecar's start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crash {
    /// That event is lost, as it is when the crash comes just before its commit.
    BeforeEvent(u32),
    /// Its answer and its effects are lost.
    AfterCommit(u64),
}

pub trait Dice {
    fn chance(&mut self, percent: u8) -> bool;
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T;
}

impl Dice for Rng {
    fn chance(&mut self, percent: u8) -> bool {
        self.u8(..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.u32(..choices.len() as u32) as usize]
    }
}

impl Story {
    pub fn draw(seed: u64) -> Story {
        use ConfirmationGate::{Approve, Off, Once};
        use PromiseGuard::{EnforceActivePlan, EnforceTaskTurn, Observe};
        let rng = &mut Rng::with_seed(seed);
        let settings = Settings {
            confirmation_gate: rng.pick(&[Off, Off, Off, Off, Once, Once, Once, Approve]),
            coordinator_mode: rng.chance(75),
            coordinator_tools: vec!["sessions*".into(), "subagents".into(), "message".into()],
            max_attempts: rng.pick(&[1, 1, 2, 3]),
            promise_guard: rng.pick(&[EnforceTaskTurn, EnforceTaskTurn, EnforceActivePlan, Observe]),
            slots: rng.pick(&[1, 2, 5]),
            stall_minutes: 0.25,
            ..Settings::default()
        };
        Story {
            seed: rng.u64(..),
            settings,
            judge: rng.pick(&[Judge::Model, Judge::Model, Judge::Builtin]),
            dispatches: rng.bool(),
            bias: rng.pick(VERDICTS),
            chats: if rng.chance(10) { 2 } else { 1 },
            requests: if rng.chance(15) { 2 } else { 1 },
            graphs: [graph(rng), graph(rng), vec![0]],
            guards_an_item: rng.chance(15),
            checked: if rng.chance(25) { rng.u8(..) | 1 } else { 0 },
            fussiness: rng.pick(&[0, 0, 0, 40]),
            care: rng.pick(&[95, 80, 50, 0]),
            vice: rng.pick(Move::ALL),
            luck: rng.pick(&[100, 100, 80, 50, 0]),
            curse: rng.pick(Fate::UNLUCKY),
            habit: rng.pick(Act::ALL),
            reflexes: rng.pick(&[0, 20, 50]),
            announces: rng.pick(&[100, 70, 0]),
            wakes: rng.pick(&[100, 100, 60, 0]),
            noise: rng.pick(&[0, 10, 30]),
            jumps: rng.pick(&[0, 0, 0, 1, 2]),
            reloads: rng.pick(&[0, 0, 0, 0, 5]),
            trial: if rng.chance(75) { Trial::Crashes(Crash::draw(rng)) } else { Trial::None },
        }
        .perhaps_twice(rng)
    }

    fn perhaps_twice(self, rng: &mut Rng) -> Story {
        if rng.chance(4) { Story { trial: Trial::Reloads, reloads: rng.pick(&[20, 100]), ..self } } else { self }
    }
}

impl Crash {
    pub fn draw(rng: &mut Rng) -> Crash {
        let commits = rng.pick(&[6, 12, 30]);
        if rng.bool() {
            Crash::BeforeEvent(rng.u32(..commits * 2))
        } else {
            Crash::AfterCommit(rng.u32(..commits).into())
        }
    }
}

/// The order of the list says nothing of the order of the work.
fn graph(rng: &mut Rng) -> Vec<u8> {
    let mut order: Vec<usize> = (0..rng.pick(&[1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 6])).collect();
    rng.shuffle(&mut order);
    let (mut graph, mut earlier) = (vec![0; order.len()], 0);
    for item in order {
        graph[item] = rng.u8(..) & earlier;
        earlier |= 1 << item;
    }
    graph
}

/// Items are `a` to `h`.
pub fn item_id(item: u8) -> String {
    char::from(b'a' + item).to_string()
}

pub fn check_of(item: u8) -> String {
    format!("test -e {}", item_id(item))
}
