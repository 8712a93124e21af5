//! Presses that other processes leave in the store. Whoever can write to the store owns it.

use std::time::Duration;

use planrail_core::Timestamp;
use planrail_core::host::{CommandLine, Event, Reply, Sender};
use planrail_core::hosts::terminal;
use planrail_core::view::Press;
use planrail_store::Result;

use crate::{Engine, Host, Now};

/// How often the inbox is read while a session is in memory, and while none is.
const READ_EVERY: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(2));
/// A press that has waited longer was made while the host was down, and may no longer be meant.
pub(crate) const PRESS_LASTS: Duration = Duration::from_secs(10 * 60);

/// Its times are the steady clock's.
#[derive(Default)]
pub(crate) struct Inbox {
    due: Duration,
    emptied_at: Option<Duration>,
}

impl Inbox {
    pub fn due(&self) -> Duration {
        self.due
    }

    /// Whatever its stamp says, a press is no older than the last time that the inbox was empty.
    fn age(&self, stamp: Timestamp, now: Now) -> Duration {
        now.wall.since(stamp).min(self.emptied_at.map_or(Duration::MAX, |at| now.steady.saturating_sub(at)))
    }
}

impl<H: Host> Engine<H> {
    /// The part of [`Engine::tick`] that obeys presses. Returns their answers.
    pub fn serve_inbox(&mut self, now: Now) -> Result<Vec<Reply>> {
        self.read_clock(now);
        if now.steady < self.inbox.due {
            return Ok(Vec::new());
        }
        self.inbox.due = now.steady + if self.loaded.is_empty() { READ_EVERY.1 } else { READ_EVERY.0 };
        // Each is tried before any failure is returned, so that one damaged plan does not hold up the others' presses.
        let presses = self.store.presses()?.into_iter();
        let taken: Vec<_> = presses.map(|(number, press, stamp)| self.take_press(number, press, stamp, now)).collect();
        let answers = taken.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        self.inbox.emptied_at = Some(now.steady);
        Ok(answers)
    }

    /// A press that a crash repeats is stale the second time.
    fn take_press(&mut self, number: i64, press: Press, stamp: Timestamp, now: Now) -> Result<Option<Reply>> {
        let is_fresh = self.inbox.age(stamp, now) < PRESS_LASTS;
        let plan = self.store.plan(&press.plan)?;
        // It is for a `Visit` to take.
        if plan.as_ref().is_some_and(|plan| terminal::is_session(&plan.session)) {
            return Ok(None);
        }
        let plan = plan.filter(|plan| is_fresh || press.cancels(plan));
        let command = Event::Command { sender: Sender::Owner, line: CommandLine::Press(press) };
        let answer = plan.map(|plan| self.route(&plan.session, command)).transpose()?.map(|(_, reply)| reply);
        self.store.write(|write| write.remove_press(number))?;
        Ok(answer)
    }
}
