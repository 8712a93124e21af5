//! One time for each session, in milliseconds of the steady clock.

use std::collections::{BTreeSet, HashMap};

use planrail_core::SessionKey;

#[derive(Default)]
pub(crate) struct Timers {
    by_time: BTreeSet<(i64, SessionKey)>,
    by_key: HashMap<SessionKey, i64>,
}

impl Timers {
    pub const AT_ONCE: i64 = i64::MIN;

    pub fn set(&mut self, key: &SessionKey, at: i64) {
        self.remove(key);
        self.by_key.insert(key.clone(), at);
        self.by_time.insert((at, key.clone()));
    }

    /// An earlier time stands.
    pub fn set_by(&mut self, key: &SessionKey, at: i64) {
        if self.by_key.get(key).is_none_or(|set| at < *set) {
            self.set(key, at);
        }
    }

    pub fn remove(&mut self, key: &SessionKey) {
        if let Some((key, at)) = self.by_key.remove_entry(key) {
            self.by_time.remove(&(at, key));
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = &SessionKey> {
        self.by_time.iter().map(|(_, key)| key)
    }

    pub fn first(&self) -> Option<i64> {
        self.by_time.first().map(|(at, _)| *at)
    }

    pub fn pop_due(&mut self, now: i64) -> Option<(i64, SessionKey)> {
        self.first().filter(|at| *at <= now)?;
        let (at, key) = self.by_time.pop_first()?;
        self.by_key.remove(&key);
        Some((at, key))
    }
}
