//! The ledger of promises.

use planrail_core::Timestamp;
use planrail_core::steer::Promise;
use rusqlite::params;

use crate::{Json, Result, Store, Transaction, json};

impl Store {
    /// The latest first.
    pub fn promises(&self, limit: u32) -> Result<Vec<Promise>> {
        self.rows("SELECT doc FROM promises ORDER BY seq DESC LIMIT ?", [limit], |row| json(row, 0))
    }
}

impl Transaction<'_> {
    pub(crate) fn save_promise(&self, promise: &Promise) -> Result<()> {
        let sql =
            "INSERT INTO promises (id, at, doc) VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET at = ?2, doc = ?3";
        self.execute(sql, params![promise.id, promise.at.0, Json(promise)]).map(drop)
    }

    pub(crate) fn prune_promises(&self, cutoff: Timestamp, limit: u32) -> Result<usize> {
        let sql = "DELETE FROM promises WHERE id IN (SELECT id FROM promises WHERE at < ? LIMIT ?)";
        self.execute(sql, params![cutoff.0, limit])
    }
}
