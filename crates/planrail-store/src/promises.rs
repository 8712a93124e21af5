//! The ledger of promises.

use planrail_core::Timestamp;
use planrail_core::steer::{LedgerEntry, Promise};
use rusqlite::params;

use crate::{Json, Result, Store, Transaction, json};

impl Store {
    /// The latest first.
    pub fn promises(&self, limit: u32) -> Result<Vec<Promise>> {
        Ok(self.ledger(limit)?.into_iter().map(|entry| entry.promise).collect())
    }

    /// [`Store::promises`], each with who judged it.
    pub fn ledger(&self, limit: u32) -> Result<Vec<LedgerEntry>> {
        self.rows("SELECT doc FROM promises ORDER BY seq DESC LIMIT ?", [limit], |row| json(row, 0))
    }
}

impl Transaction<'_> {
    pub(crate) fn save_promise(&self, entry: &LedgerEntry) -> Result<()> {
        let sql =
            "INSERT INTO promises (id, at, doc) VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET at = ?2, doc = ?3";
        self.execute(sql, params![entry.promise.id, entry.promise.at.0, Json(entry)]).map(drop)
    }

    pub(crate) fn prune_promises(&self, cutoff: Timestamp, limit: u32) -> Result<usize> {
        let sql = "DELETE FROM promises WHERE id IN (SELECT id FROM promises WHERE at < ? LIMIT ?)";
        self.execute(sql, params![cutoff.0, limit])
    }
}
