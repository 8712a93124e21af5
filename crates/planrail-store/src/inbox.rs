//! Button presses on their way to the process that owns the plan's session.

use planrail_core::Timestamp;
use planrail_core::view::Press;
use rusqlite::params;

use crate::{Result, Store, Transaction};

impl Store {
    /// Oldest first, each with the number that [`Transaction::remove_press`] takes and the time it was made.
    pub fn presses(&self) -> Result<Vec<(i64, Press, Timestamp)>> {
        let rows = self.rows("SELECT seq, press, at FROM inbox ORDER BY seq", [], |row| {
            Ok((row.get(0)?, row.get::<_, String>(1)?, Timestamp(row.get(2)?)))
        })?;
        Ok(rows.into_iter().filter_map(|(seq, press, at)| Some((seq, Press::read(&press)?, at))).collect())
    }
}

impl Transaction<'_> {
    pub fn send_press(&self, press: &Press, now: Timestamp) -> Result<()> {
        let values = params![press.plan.as_str(), press.to_string(), now.0];
        self.execute("INSERT INTO inbox (plan, press, at) VALUES (?, ?, ?)", values).map(drop)
    }

    pub fn remove_press(&self, seq: i64) -> Result<()> {
        self.execute("DELETE FROM inbox WHERE seq = ?", [seq]).map(drop)
    }
}
