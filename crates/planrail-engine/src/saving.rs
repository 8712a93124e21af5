//! Storing what the sessions have changed, and what follows when the store fails.

use std::time::Duration;

use planrail_core::SessionKey;
use planrail_core::steer::{Session, Unsaved};
use planrail_store::Result;

use crate::{Engine, Host, Now};

/// How long live metrics wait to be stored.
const BATCH_EVERY: Duration = Duration::from_secs(1);
/// Waiting a little longer than the first is due lets others join its batch.
pub(crate) const BATCH_SLACK: Duration = Duration::from_millis(100);
/// Sessions in one transaction, so that no call waits long behind a batch.
const BATCH_SIZE: usize = 50;
const RETRY_STORE: Duration = Duration::from_secs(5);

impl<H: Host> Engine<H> {
    /// Stores all that only this engine knows: which sessions have missed events, and the live metrics.
    pub fn flush(&mut self, now: Now) -> Result<()> {
        self.read_clock(now);
        let told = self.behind.clone().iter().try_for_each(|key| self.load(key).map(drop));
        self.save_batches().and(told)
    }

    pub(crate) fn save_batches(&mut self) -> Result<()> {
        while self.unsaved.first().is_some() {
            self.save_batch(i64::MAX)?;
        }
        Ok(())
    }

    /// Commits what cannot wait, and books the rest for a batch.
    pub(crate) fn save(&mut self, key: &SessionKey, at_once: bool) -> Result<()> {
        match self.loaded.get(key).map_or(Unsaved::Nothing, |loaded| loaded.session.unsaved()) {
            Unsaved::Nothing => {}
            Unsaved::Soon if !at_once => self.unsaved.set_by(key, self.clock.after(BATCH_EVERY)),
            Unsaved::Soon | Unsaved::Now => self.commit(key)?,
        }
        Ok(())
    }

    pub(crate) fn commit(&mut self, key: &SessionKey) -> Result<()> {
        let Some(loaded) = self.loaded.get_mut(key) else { return Ok(()) };
        let has_mail = has_mail(&loaded.session);
        self.store.commit(&mut loaded.session, self.clock.wall()).inspect_err(|_| self.recover(key))?;
        self.unsaved.remove(key);
        self.has_mail |= has_mail;
        self.commits += 1;
        Ok(())
    }

    /// Stores one batch of the live metrics that are due by `until`. Nobody was told of them, so they can be tried again.
    pub(crate) fn save_batch(&mut self, until: i64) -> Result<()> {
        let due = std::iter::from_fn(|| self.unsaved.pop_due(until));
        let keys: Vec<_> = due.map(|(_, key)| key).take(BATCH_SIZE).collect();
        if keys.is_empty() {
            return Ok(());
        }
        let mut batch = keys.iter().filter_map(|key| self.loaded.get(key));
        let now = self.clock.wall();
        let saved = self.store.write(|write| batch.try_for_each(|loaded| write.save_session(&loaded.session, now)));
        saved.inspect_err(|_| keys.iter().for_each(|key| self.unsaved.set(key, self.clock.after(RETRY_STORE))))?;
        keys.iter().for_each(|key| self.loaded.get_mut(key).into_iter().for_each(|loaded| loaded.session.saved()));
        self.commits += 1;
        Ok(())
    }

    /// When the store's file has been removed or replaced, every session starts again from the new one.
    pub(crate) fn follow_store(&mut self) -> Result<()> {
        // A store that cannot be opened fails the calls that need it, and no others.
        let Some(replacements) = self.store.replacements().ok().filter(|count| *count != self.replacements) else {
            return Ok(());
        };
        for key in self.store.busy_sessions()?.into_iter().chain(self.loaded.keys().cloned()).collect::<Vec<_>>() {
            self.recover(&key);
        }
        self.replacements = replacements;
        Ok(())
    }

    /// The session is ahead of the store, or could not be read. It starts again from what is stored.
    pub(crate) fn recover(&mut self, key: &SessionKey) {
        self.let_go(key);
        self.behind.insert(key.clone());
        self.timers.set(key, self.clock.after(RETRY_STORE));
    }
}

fn has_mail(session: &Session) -> bool {
    let changes = session.changes();
    !changes.notices.is_empty() || changes.plans.iter().any(|change| change.card_due || change.repost)
}
