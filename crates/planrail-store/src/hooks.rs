//! What the hooks of terminal agents leave for one another, since each is a process of its own.

use planrail_core::Timestamp;

use crate::{Result, Store, Transaction};

impl Store {
    pub fn hook_fired_at(&self, agent: &str) -> Result<Option<Timestamp>> {
        self.registered(&format!("fired:{agent}"))
    }
}

impl Transaction<'_> {
    pub fn note_hook_fired(&self, agent: &str, now: Timestamp) -> Result<()> {
        self.register(&format!("fired:{agent}"), &now)
    }
}
