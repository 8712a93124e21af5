//! People: a request, and then a few messages, commands, presses and stops at awkward moments.

use planrail_core::plan::Phase;
use planrail_core::view::{Action, Press};

use super::{Launch, Prompt};
use crate::shim::{Cause, Hook, Person, Place};
use crate::sidecar::STORE;
use crate::sight::Seen;
use crate::story::{Dice, TITLES, item_id};
use crate::world::{Happening, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Write,
    Stop,
    /// A service's own `/stop`, which does not say which session it is for.
    SlashStop,
    /// The gateway's own Stop control, which no hook reports.
    Abort,
    /// In the agent's main session, where it kills the workers that planrail started for any chat.
    StopInMainChat,
    Type,
    /// `/plan redo`, or `/plan keep`.
    Reject,
    Press,
    PressOnTheBoard,
    Reset,
    /// These two are the gateway's doing, and come as unbidden as the rest.
    Compact,
    Heartbeat,
}

impl Act {
    pub const ALL: &[Act] = {
        use Act::*;
        &[
            Write,
            Write,
            Write,
            Write,
            Write,
            Stop,
            Stop,
            Stop,
            SlashStop,
            Abort,
            StopInMainChat,
            Type,
            Type,
            Type,
            Reject,
            Press,
            Press,
            Press,
            PressOnTheBoard,
            Reset,
            Compact,
            Heartbeat,
            Heartbeat,
        ]
    };
}

impl World<'_> {
    pub fn people_arrive(&mut self) {
        let words = if self.rng.chance(90) { "Please fix the monitor." } else { "Do phase 1, then wait." };
        self.queue(Prompt { cause: Cause::Person, sender: Some(Person::Ann), words, about: None });
        for _ in 0..self.rng.u8(..4) {
            let act = self.draw_act();
            self.some_time_later(Happening::PersonActs(act));
        }
    }

    /// Something has just begun that a person's act could overtake.
    pub fn provoke(&mut self) {
        if self.chat().reflexes_left > 0 && self.rng.chance(self.story.reflexes) {
            self.chat().reflexes_left -= 1;
            let act = if self.rng.chance(25) { Act::Stop } else { self.draw_act() };
            let latest = self.rng.pick(&[50, 50, 1_500]);
            self.after(1..latest, Happening::PersonActs(act));
        }
    }

    /// The agent has ended a pass, and a plan may wait for somebody.
    pub fn perhaps_respond(&mut self) {
        let waits = |plan: &Seen| plan.awaits_approval || matches!(plan.phase, Phase::Proposed | Phase::Waiting { .. });
        if self.chat().reflexes_left > 0 && self.plans().iter().any(waits) && self.rng.chance(40) {
            self.chat().reflexes_left -= 1;
            let act = self.rng.pick(&[Act::Write, Act::Press]);
            self.some_time_later(Happening::PersonActs(act));
        }
        if self.chat().reflexes_left > 0
            && self.plans().iter().any(|plan| plan.completed() > 0)
            && self.rng.chance(self.story.fussiness)
        {
            self.chat().reflexes_left -= 1;
            self.after(1..1_500, Happening::PersonActs(Act::Reject));
        }
    }

    pub fn person_acts(&mut self, act: Act) {
        let sender = self.rng.pick(&[Person::Ann, Person::Ann, Person::Ann, Person::Bob, Person::Bob, Person::Olga]);
        match act {
            Act::Write => self.person_writes(sender),
            Act::Stop => self.stop(Place::Main, sender),
            Act::SlashStop => self.stop(Place::Slash, sender),
            Act::Abort => self.abort(),
            Act::StopInMainChat => self.kill_workers(100, |launch| launch == Launch::Started),
            Act::Type => self.type_a_command(sender),
            Act::Reject => {
                let arguments = format!("{} {}", self.rng.pick(&["redo", "redo", "keep"]), item_id(self.rng.u8(..3)));
                self.ask(Hook::Command { sender, arguments });
            }
            Act::Press => {
                let Some(press) = self.draw_button() else { return };
                for _ in 0..self.rng.pick(&[1, 1, 2]) {
                    self.ask(Hook::Command { sender, arguments: format!("press {press}") });
                }
            }
            Act::PressOnTheBoard => {
                let Some(press) = self.draw_button().as_deref().and_then(Press::read) else { return };
                self.tally.add("presses on the board");
                self.press_on_the_board(&press);
            }
            Act::Reset => self.tell(Place::Main, Hook::Reset {}),
            Act::Compact => self.tell(Place::Main, Hook::Compacted {}),
            Act::Heartbeat => self.queue(Prompt::of(Cause::Heartbeat)),
        }
    }

    fn draw_act(&mut self) -> Act {
        if self.rng.chance(40) { self.story.habit } else { self.rng.pick(Act::ALL) }
    }

    /// The gateway hands the words to a turn that is under way, or keeps them for the next.
    fn person_writes(&mut self, sender: Person) {
        let words = self.rng.pick(&["How is it going?", "Please go on.", "Thanks!", "What is the weather?"]);
        self.ask(Hook::Received { sender, text: words });
        if self.chat().turn.is_some() && self.rng.bool() {
            self.tally.add("messages in mid-turn");
        } else if !self.is_down() {
            self.queue(Prompt { cause: Cause::Person, sender: Some(sender), words, about: None });
        }
    }

    /// The gateway kills first, and says why afterwards. It has its own list of whose stops it obeys.
    fn stop(&mut self, place: Place, sender: Person) {
        if sender != Person::Bob || (place == Place::Main && self.rng.chance(30)) {
            self.abort();
        }
        self.tell(place, Hook::Stop { sender });
        self.provoke();
    }

    fn abort(&mut self) {
        self.chat().queued.retain(|prompt| prompt.cause != Cause::Person);
        self.abort_turn();
        self.kill_workers(70, |launch| launch != Launch::Started);
    }

    fn kill_workers(&mut self, percent: u8, is_reached: fn(Launch) -> bool) {
        for number in 0..self.chat().workers.len() {
            if is_reached(self.chat().workers[number].launch) && self.rng.chance(percent) {
                self.kill_worker(number);
            }
        }
    }

    fn type_a_command(&mut self, sender: Person) {
        let (verb, title) = (
            self.rng.pick(&["pause", "resume", "cancel", "retry", "skip", "approve", "ask", "again"]),
            self.rng.pick(&[0, 0, 1]),
        );
        let item = if matches!(verb, "retry" | "skip" | "approve" | "ask") {
            item_id(self.rng.u8(..2))
        } else {
            String::new()
        };
        self.ask(Hook::Command { sender, arguments: format!("{verb} {item} {}", TITLES[title]) });
    }

    fn draw_button(&mut self) -> Option<String> {
        let chat = &mut self.chats[self.here];
        let plans = self.sidecar.store().session_plans(&chat.key).expect(STORE);
        let mut offered: Vec<_> = plans.iter().flat_map(Action::offered).map(|it| it.press.to_string()).collect();
        offered.sort();
        chat.buttons.extend(offered);
        self.rng.choice(&chat.buttons).cloned()
    }
}
