//! Noticing the owners that died without leaving. There is no daemon and no heartbeat: whoever reads, looks.

use std::collections::HashMap;

use planrail_core::{SessionKey, Timestamp};

use crate::file::{Access, Link};
use crate::{Error, Process, Result, Store, Transaction, json, name};

/// What one connection's sweeps have seen of each owner.
pub(crate) type Sightings = HashMap<String, Seen>;

#[derive(Clone, Copy)]
pub(crate) struct Seen {
    is_alive: bool,
    last_alive: Option<Timestamp>,
}

impl Store {
    /// Makes every session whose process has died leave, as of its last sign of life. It costs a look at each live
    /// owner, and writes only when one has died.
    ///
    /// It never waits for a lock. If the store is locked or cannot be written, what this connection reads is
    /// interrupted all the same, and a later sweep stores it.
    pub fn sweep(&self, now: Timestamp) -> Result<()> {
        let owners = self.rows("SELECT id, doc FROM owners", [], |row| Ok((row.get(0)?, json(row, 1)?)))?;
        let earlier = self.sightings.take();
        let look = |(owner, process): (String, Process)| {
            let is_alive = process.is_alive();
            let last_alive = if is_alive { Some(now) } else { earlier.get(&owner).and_then(|seen| seen.last_alive) };
            (owner, Seen { is_alive, last_alive })
        };
        let sightings: Sightings = owners.into_iter().map(look).collect();
        let dead = Vec::from_iter(sightings.iter().filter(|(_, seen)| !seen.is_alive).map(|(owner, _)| owner.clone()));
        self.sightings.replace(sightings);
        let is_read_only = |link: &Link| self.explain(link.connection.is_readonly(rusqlite::MAIN_DB));
        if dead.is_empty() || self.linked(Access::Read, is_read_only)? {
            return Ok(());
        }
        match self.write_at_once(|write| dead.iter().try_for_each(|owner| write.bury(owner))) {
            Err(Error::Locked(_) | Error::Unwritable { .. } | Error::Full(_)) => Ok(()),
            outcome => outcome,
        }
    }

    pub(crate) fn is_known_dead(&self, owner: &str) -> bool {
        self.sightings.borrow().get(owner).is_some_and(|seen| !seen.is_alive)
    }

    /// The latest of what the owner said, what it saved, and the last sweep of this connection that found it alive.
    pub(crate) fn last_sign_of_life(&self, session: &SessionKey, owner: &str) -> Result<Timestamp> {
        let sql = "SELECT max(seen_at, (
                       SELECT coalesce(max(saved_at), 0) FROM plans INDEXED BY open_plans WHERE session = ?1 AND urgency < 3
                   )) FROM presences WHERE session = ?1";
        let stored = self.row(sql, [session.as_str()], |row| row.get(0).map(Timestamp))?;
        let sighted = self.sightings.borrow().get(owner).and_then(|seen| seen.last_alive);
        Ok(stored.max(sighted).unwrap_or_default())
    }
}

impl Transaction<'_> {
    fn bury(&self, owner: &str) -> Result<()> {
        for session in self.rows("SELECT session FROM presences WHERE owner = ?", [owner], |row| name(row, 0))? {
            self.leave(&session, self.last_sign_of_life(&session, owner)?)?;
        }
        self.execute("DELETE FROM owners WHERE id = ?", [owner]).map(drop)
    }
}
