//! Small things that belong to no plan or session.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Json, Result, Store, Transaction, json};

impl Store {
    pub(crate) fn registered<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.row("SELECT doc FROM registry WHERE key = ?", [key], |row| json(row, 0))
    }
}

impl Transaction<'_> {
    pub(crate) fn register(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.execute("REPLACE INTO registry VALUES (?, ?)", params![key, Json(value)]).map(drop)
    }

    pub(crate) fn unregister(&self, key: &str) -> Result<()> {
        self.execute("DELETE FROM registry WHERE key = ?", [key]).map(drop)
    }
}
