//! What a seed decides before anything happens: the settings, the graphs, and everybody's temper.

use fastrand::Rng;
use planrail_core::steer::{ConfirmationGate, PromiseGuard, Settings};

use crate::agent::Move;
use crate::workers::Fate;

pub const TITLES: [&str; 2] = ["Monitor", "Trip"];

pub struct Story {
    pub settings: Settings,
    /// For each plan, each item's dependencies, as a bit for each item.
    pub graphs: Vec<Vec<u8>>,
    /// The rest are chances, in percent.
    pub care: u8,
    /// What the agent does more often than not, when it is careless.
    pub vice: Move,
    pub luck: u8,
    /// Likewise for an unlucky worker.
    pub curse: Fate,
    pub announces: u8,
    pub wakes: u8,
    pub noise: u8,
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
    pub fn draw(rng: &mut Rng) -> Story {
        use ConfirmationGate::{Approve, Off, Once};
        use PromiseGuard::{EnforceActivePlan, EnforceTaskTurn, Observe};
        let settings = Settings {
            confirmation_gate: rng.pick(&[Off, Off, Once, Once, Approve]),
            coordinator_mode: rng.chance(75),
            max_attempts: rng.pick(&[1, 1, 2, 3]),
            promise_guard: rng.pick(&[EnforceTaskTurn, EnforceTaskTurn, EnforceActivePlan, Observe]),
            slots: rng.pick(&[1, 2, 5]),
            stall_minutes: 0.25,
            ..Settings::default()
        };
        let plans = rng.pick(&[1, 1, 1, 2]);
        Story {
            settings,
            graphs: (0..plans).map(|_| graph(rng)).collect(),
            care: rng.pick(&[95, 80, 50, 0]),
            vice: rng.pick(&Move::ALL),
            luck: rng.pick(&[100, 100, 80, 50, 0]),
            curse: rng.pick(&Fate::UNLUCKY),
            announces: rng.pick(&[100, 70, 0]),
            wakes: rng.pick(&[100, 100, 60, 0]),
            noise: rng.pick(&[0, 10, 30]),
        }
    }
}

/// The order of the list says nothing of the order of the work.
fn graph(rng: &mut Rng) -> Vec<u8> {
    let mut order: Vec<usize> = (0..rng.pick(&[1, 2, 2, 2, 3, 3, 4, 6])).collect();
    rng.shuffle(&mut order);
    let (mut graph, mut earlier) = (vec![0; order.len()], 0);
    for item in order {
        graph[item] = rng.u8(..) & earlier;
        earlier |= 1 << item;
    }
    graph
}

/// Items are `a`, `b`, and so on.
pub fn item_id(item: u8) -> String {
    char::from(b'a' + item).to_string()
}
