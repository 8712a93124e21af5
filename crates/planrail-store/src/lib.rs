//! The SQLite file that every planrail process of one user shares.
//!
//! Reads are methods of [`Store`]. Writes are methods of [`Transaction`], so that a change of state, its history and its
//! "card is due" mark are committed together.

mod active;
mod check;
mod children;
mod error;
mod history;
mod inbox;
mod lookup;
mod open;
mod outbox;
mod outputs;
mod plans;
mod promises;
mod retention;
mod sessions;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use planrail_core::Timestamp;
use rusqlite::{Connection, Params, Row, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use error::{Error, Result};
pub use open::home;
pub use outbox::{Notice, StoredCard};
pub use outputs::StoredOutput;
pub use plans::Query;
pub use retention::prune_daily;

/// One connection. Each thread that needs the store opens its own.
pub struct Store {
    connection: Connection,
    path: PathBuf,
    /// The last write waited for the lock in vain.
    is_locked_out: Cell<bool>,
}

/// The write lock. It dereferences to the store, so reads inside it see what cannot change before the commit.
pub struct Transaction<'a>(&'a Store);

/// The wall clock, which the core does not have.
pub fn now() -> Timestamp {
    SystemTime::now().into()
}

impl Store {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `work` in one transaction, which is committed when it returns `Ok`.
    pub fn write<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        // Taking the lock first lets SQLite wait for it. A read that turns into a write would fail at once.
        let lock = rusqlite::Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate);
        let lock = self.explain(lock);
        self.note_lockout(matches!(lock, Err(Error::Locked(_))))?;
        let lock = lock?;
        // A newer planrail may have migrated the file since this process opened it.
        self.pending_migrations()?;
        let value = work(&Transaction(self))?;
        self.explain(lock.commit())?;
        Ok(value)
    }

    /// Changes whenever another connection has committed. It costs no disk read, so it can be polled.
    pub fn data_version(&self) -> Result<i64> {
        Ok(self.row("PRAGMA data_version", [], |row| row.get(0))?.unwrap_or_default())
    }

    fn explain<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|cause| Error::from_sqlite(&self.path, cause))
    }

    fn rows<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        self.explain(self.connection.prepare_cached(sql).and_then(|mut query| query.query_map(params, read)?.collect()))
    }

    fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.rows(sql, params, read)?.into_iter().next())
    }
}

impl Transaction<'_> {
    /// Returns how many rows changed.
    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.explain(self.connection.prepare_cached(sql).and_then(|mut statement| statement.execute(params)))
    }
}

impl std::ops::Deref for Transaction<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.0
    }
}

/// A column that holds a value as JSON.
struct Json<T>(T);

impl<T: Serialize> rusqlite::ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<rusqlite::types::ToSqlOutput<'_>> {
        serde_json::to_string(&self.0)
            .map(Into::into)
            .map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
    }
}

impl<T: DeserializeOwned> rusqlite::types::FromSql for Json<T> {
    fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(rusqlite::types::FromSqlError::other)
    }
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    row.get(column).map(|Json(value)| value)
}
