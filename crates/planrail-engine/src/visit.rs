//! Load, handle and commit for a host that has no lasting process. All of it happens under the store's write lock, so
//! any number of visits to one session can begin at once.

use std::collections::VecDeque;
use std::sync::Arc;

use planrail_core::host::{CommandLine, Effect, Event, Reply, Sender};
use planrail_core::steer::{Session, Settings};
use planrail_core::{SessionKey, Timestamp};
use planrail_store::{Result, Transaction};

use crate::inbox::PRESS_LASTS;

/// No reply may reach the agent before the transaction is committed.
pub struct Visit<'s> {
    store: &'s Transaction<'s>,
    pub session: Session,
    now: Timestamp,
    effects: VecDeque<Effect>,
}

impl<'s> Visit<'s> {
    /// The caller then tells the session which host it is on.
    pub fn begin(
        store: &'s Transaction<'s>,
        key: &SessionKey,
        settings: Settings,
        now: Timestamp,
    ) -> Result<Visit<'s>> {
        let session = store.session(key, Arc::new(settings))?;
        Ok(Visit { store, session, now, effects: VecDeque::new() })
    }

    /// `from` is the session itself, or one of its subagents.
    pub fn handle(&mut self, from: &SessionKey, event: Event) -> Reply {
        let step = self.session.step(self.now, from, event);
        self.effects.extend(step.effects);
        step.reply
    }

    pub fn next_effect(&mut self) -> Option<Effect> {
        self.effects.pop_front()
    }

    /// Those in the inbox that are for this session's plans.
    pub fn obey_presses(&mut self) -> Result<()> {
        let key = self.session.key().clone();
        for (number, press, stamp) in self.store.presses()? {
            let found = self.store.find(&press.plan)?.and_then(|found| found.ok());
            let Some(plan) = found.filter(|plan| plan.session == key) else { continue };
            if self.now.since(stamp) < PRESS_LASTS || press.cancels(&plan) {
                self.session.adopt(plan);
                self.handle(&key, Event::Command { sender: Sender::Owner, line: CommandLine::Press(press) });
            }
            self.store.remove_press(number)?;
        }
        Ok(())
    }

    /// Returns whether a plan has changed.
    pub fn end(self) -> Result<bool> {
        self.store.save_session(&self.session, self.now)?;
        Ok(!self.session.changes().plans.is_empty())
    }
}
