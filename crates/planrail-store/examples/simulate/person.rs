//! The person: a request, and then a few messages, commands, presses and stops at awkward moments.

use planrail_core::steer::{Event, Order, Origin, RunState, Sender};
use planrail_core::view::Action;

use crate::story::{Dice, TITLES, item_id};
use crate::world::{Happening, World};

impl World<'_> {
    pub fn person_arrives(&mut self) {
        self.agent.to_plan = (0..self.story.graphs.len()).collect();
        let request = if self.rng.chance(90) { "Please fix the monitor." } else { "Do phase 1, then wait." };
        self.queue(Origin::Person, request);
        for _ in 0..self.rng.u8(..5) {
            let latest = self.rng.pick(&[2_000, 10_000, 60_000, 600_000]);
            self.after(100..latest, Happening::PersonActs);
        }
    }

    pub fn person_acts(&mut self) {
        match self.rng.u8(..20) {
            0..4 => {
                let words = self.rng.pick(&["How is it going?", "Please go on.", "Thanks!"]);
                self.queue(Origin::Person, words);
            }
            4..7 => self.stop(),
            7 => self.tell(self.main(), Event::Reset),
            8 => self.tell(self.main(), Event::Compacted),
            9 => self.queue(Origin::Heartbeat, ""),
            10..14 => {
                let (verb, title) =
                    (self.rng.pick(&["pause", "resume", "cancel", "retry", "skip"]), self.rng.pick(&TITLES));
                let item = if matches!(verb, "retry" | "skip") { item_id(self.rng.u8(..3)) } else { String::new() };
                self.command(&format!("{verb} {item} {title}"));
            }
            _ => self.press(),
        }
    }

    /// The gateway kills first, and says why afterwards.
    fn stop(&mut self) {
        self.queued.retain(|(origin, _)| *origin != Origin::Person);
        self.end_pass(Some("aborted".into()), false);
        for number in 0..self.workers.len() {
            if self.workers[number].state.is_live() && self.rng.chance(80) {
                self.end_worker(number, RunState::Killed);
            }
        }
        self.tell(self.main(), Event::StopHeard(Sender::Owner));
    }

    fn press(&mut self) {
        let plans = self.sidecar.store.session_plans(&self.sidecar.key).expect("a store in memory does not fail");
        let offered = plans.iter().flat_map(Action::offered);
        self.buttons.extend(offered.map(|action| format!("press {}", action.press)));
        if let Some(press) = self.rng.choice(&self.buttons).cloned() {
            for _ in 0..self.rng.pick(&[1, 1, 2]) {
                self.command(&press);
            }
        }
    }

    fn command(&mut self, typed: &str) {
        self.ask(Event::Command { sender: Sender::Owner, order: Order::read(typed) });
    }
}
