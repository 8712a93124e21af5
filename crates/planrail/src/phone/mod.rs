//! A card in the user's own chat, for plans that come from no chat.
//!
//! Whoever changes such a plan makes sure that a courier runs: a process of its own, which outlives the agent and ends
//! when nothing is left to do.

mod config;
mod courier;
mod desk;
mod doctor;
mod launch;
mod token;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use courier::carry;
pub use doctor::examine;
pub use launch::Stage;
use planrail_chat::phone::Phone;

use self::desk::{Desk, Party};
use self::launch::Launcher;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Between two starts of a courier that does not stay, as with a token that is refused.
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(5 * 60);

/// Something that is wrong, and what to do about it. Neither holds a secret.
#[derive(Debug, PartialEq)]
struct Problem {
    text: String,
    fix: String,
}

impl Problem {
    fn new(text: impl Into<String>, fix: impl Into<String>) -> Problem {
        Problem { text: text.into(), fix: fix.into() }
    }
}

/// For a process that has changed a plan, and is about to end.
pub fn summon() {
    let Ok(desk) = Desk::find() else { return };
    if desk.config().exists() && !desk.has_courier() && phone_of(&desk, Party::Hook).is_some() {
        // The child is left to whoever adopts it.
        desk.note(Party::Hook, Launcher::new().start(&desk).err());
    }
}

/// For a process that may change plans for as long as it lives. The courier stays for that long, so that it sees even a
/// change that was made just before a `kill -9`.
pub fn accompany() {
    let Ok(desk) = Desk::find() else { return };
    let mut companion = Companion { desk, launcher: Launcher::new(), company: None, last_start: None };
    companion.look();
    // With no thread, the courier that has just been started still serves.
    let _ = std::thread::Builder::new().name("phone".into()).spawn(move || {
        loop {
            std::thread::sleep(LOOK_EVERY);
            companion.look();
        }
    });
}

struct Companion {
    desk: Desk,
    launcher: Launcher,
    company: Option<std::fs::File>,
    /// When, with what, and how long to wait before another like it.
    last_start: Option<(Instant, Arc<Phone>, Duration)>,
}

impl Companion {
    fn look(&mut self) {
        let desk = &self.desk;
        if self.company.is_none() && matches!(config::read(desk), Ok(Some(_))) {
            self.company = desk.keep_company();
        }
        if self.company.is_none() || desk.has_courier() {
            return;
        }
        let Some(phone) = phone_of(desk, Party::Server) else { return };
        let pause =
            match self.last_start.as_ref().filter(|(at, last, _)| *last == phone && at.elapsed() < 2 * LONGEST_PAUSE) {
                Some((at, _, pause)) if at.elapsed() < *pause => return,
                Some((.., pause)) => LONGEST_PAUSE.min(2 * *pause),
                None => SHORTEST_PAUSE,
            };
        self.last_start = Some((Instant::now(), phone, pause));
        desk.note(Party::Server, self.launcher.start(desk).map(|mut child| child.wait()).err());
    }
}

/// `None` if this process cannot start a courier that works. One that lacks the token would only keep a better one out.
/// What is wrong with the config `doctor` sees for itself, but not what this process lacks.
fn phone_of(desk: &Desk, party: Party) -> Option<Arc<Phone>> {
    config::read(desk).ok()??.phone().map_err(|problem| desk.note(party, Some(problem))).ok()
}
