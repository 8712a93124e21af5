//! The SQLite file that every planrail process of one user shares.
//!
//! Reads are methods of [`Store`]. Writes are methods of [`Transaction`], so that a change of state, its history and its
//! "card is due" mark are committed together.

mod active;
mod backup;
mod check;
mod children;
mod emptied;
mod error;
mod file;
mod history;
mod hooks;
mod inbox;
mod outbox;
mod outputs;
mod plans;
mod presence;
mod process;
mod promises;
mod registry;
mod retention;
mod sessions;
mod sweep;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use planrail_core::{SessionKey, Timestamp};
use rusqlite::{Params, Row, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use check::Damage;
pub use error::{Error, Result};
pub use file::home;
use file::{Access, Link, Slot};
pub use outbox::{Notice, StoredCard};
pub use outputs::StoredOutput;
pub use planrail_core::plan::Doing;
pub use plans::{Abandoned, Found, Heading, Listing, Query, Unreadable};
pub use presence::{AskingSession, Presence};
pub use process::Process;
pub use retention::prune_daily;

/// One connection. Each thread that needs the store opens its own.
///
/// It follows its path: when the file is removed or replaced, it goes on with the one that is there now.
pub struct Store {
    path: PathBuf,
    /// Holds the link between uses, where another thread can close it if its file has gone.
    idle: Arc<Slot>,
    in_use: RefCell<Option<Link>>,
    replacements: Cell<u32>,
    /// The sessions that were loaded since the last replacement. Any other that a caller holds is of an old file.
    loaded_anew: RefCell<HashSet<SessionKey>>,
    sightings: RefCell<sweep::Sightings>,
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

    /// Runs `work` in one transaction. When this returns `Ok`, that is committed to the file at [`Store::path`].
    pub fn write<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.transact(true, work)
    }

    /// [`Store::write`] that does not wait for another writer.
    fn write_at_once<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.transact(false, work)
    }

    fn transact<T>(&self, waits: bool, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.linked(Access::Write, |link| {
            self.explain(link.wait_for_locks(waits))?;
            // Taking the lock first lets SQLite wait for it. A read that turns into a write would fail at once.
            let lock = rusqlite::Transaction::new_unchecked(&link.connection, TransactionBehavior::Immediate);
            let lock = self.explain(lock);
            self.explain(link.note_lockout(waits && matches!(lock, Err(Error::Locked(_)))))?;
            let lock = lock?;
            // A newer planrail may have migrated the file since this process opened it.
            file::pending_migrations(&link.connection, &self.path)?;
            let changes = link.connection.total_changes();
            let value = work(&Transaction(self))?;
            if link.connection.total_changes() != changes {
                link.stamp()?;
            }
            self.explain(lock.commit())?;
            if link.is_current() { Ok(value) } else { Err(Error::replaced(&self.path)) }
        })
    }

    /// Changes whenever another connection has committed. It reads next to nothing, so it can be polled.
    pub fn data_version(&self) -> Result<i64> {
        let version: Option<i64> = self.row("PRAGMA data_version", [], |row| row.get(0))?;
        Ok(version.unwrap_or_default() + (i64::from(self.replacements.get()) << 32))
    }

    /// How often the file has been found removed or replaced. When this grows, all that was read before is out of date.
    pub fn replacements(&self) -> Result<u32> {
        self.linked(Access::Read, |_| Ok(self.replacements.get()))
    }

    fn explain<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|cause| Error::from_sqlite(&self.path, cause))
    }

    /// Whatever `visit` reads is of the same moment as the rows. It returns whether to go on.
    fn each_row<E: From<Error>>(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> std::result::Result<bool, E>,
    ) -> std::result::Result<(), E> {
        self.linked(Access::Read, |link| {
            let mut query = self.explain(link.connection.prepare_cached(sql))?;
            let mut rows = self.explain(query.query(params))?;
            while let Some(row) = self.explain(rows.next())?
                && visit(row)?
            {}
            Ok(())
        })
    }

    /// A row that cannot be read costs only itself, and is left out. [`Store::damage`] finds such rows.
    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.each_row(sql, params, |row| {
            values.extend(read(row).ok());
            Ok::<_, Error>(true)
        })?;
        Ok(values)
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
        self.linked(Access::Write, |link| {
            self.explain(link.connection.prepare_cached(sql).and_then(|mut statement| statement.execute(params)))
        })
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

impl<T: Serialize> Json<T> {
    fn text(&self) -> rusqlite::Result<String> {
        serde_json::to_string(&self.0).map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
    }
}

impl<T: Serialize> rusqlite::ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<rusqlite::types::ToSqlOutput<'_>> {
        self.text().map(Into::into)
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

/// A column that holds an id or a key.
fn name<T: From<String>>(row: &Row, column: usize) -> rusqlite::Result<T> {
    row.get::<_, String>(column).map(T::from)
}
