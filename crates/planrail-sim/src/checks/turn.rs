//! The main agent's latest turn, and who has written in it.

use crate::shim::{Cause, Hook, Person};

#[derive(Default)]
pub struct Turn {
    pub cause: Option<Cause>,
    run: String,
    /// Each with the number of its step.
    writers: Vec<(Person, u32)>,
}

impl Turn {
    /// Returns whose new message this is. Another pass of the same run is none.
    pub fn follow(&mut self, hook: &Hook, step: u32) -> Option<Person> {
        let writer = match hook {
            Hook::Prompt { run, cause, sender, .. } if *run != self.run => {
                *self = Turn { cause: Some(*cause), run: run.clone(), writers: Vec::new() };
                *sender
            }
            Hook::Received { sender, .. } => Some(*sender),
            _ => None,
        };
        writer.inspect(|person| self.writers.push((*person, step)))
    }

    /// Those who wrote in that step or a later one.
    pub fn writers_since(&self, step: u32) -> impl Iterator<Item = Person> {
        self.writers.iter().filter(move |(_, at)| *at >= step).map(|(person, _)| *person)
    }
}
