//! Bringing a file up to the present format.

use std::path::Path;

use rusqlite::{Connection, TransactionBehavior};

use super::Link;
use crate::{Error, Result};

/// `user_version` counts how many of these a file has had. A released one never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/01-initial.sql"),
    include_str!("../migrations/02-rows.sql"),
    include_str!("../migrations/03-presence.sql"),
];

pub fn pending_migrations(connection: &Connection, path: &Path) -> Result<&'static [&'static str]> {
    let done = connection.prepare_cached("PRAGMA user_version").and_then(|mut it| it.query_row([], |row| row.get(0)));
    let done: u32 = done.map_err(|cause| Error::from_sqlite(path, cause))?;
    MIGRATIONS.get(done as usize..).ok_or_else(|| Error::Newer(path.to_owned()))
}

pub fn migrate(link: &Link, path: &Path) -> Result<()> {
    let explain = |cause| Error::from_sqlite(path, cause);
    if pending_migrations(&link.connection, path)?.is_empty() {
        return Ok(());
    }
    let lock =
        rusqlite::Transaction::new_unchecked(&link.connection, TransactionBehavior::Immediate).map_err(explain)?;
    // Asked again, because another process may have migrated while this one waited for the lock.
    pending_migrations(&lock, path)?.iter().try_for_each(|sql| lock.execute_batch(sql)).map_err(explain)?;
    lock.pragma_update(None, "user_version", MIGRATIONS.len() as i64).map_err(explain)?;
    link.stamp()?;
    lock.commit().map_err(explain)?;
    // So that the file itself has a generation. If this fails, the log still holds everything.
    let _ = link.connection.execute_batch("PRAGMA wal_checkpoint");
    Ok(())
}
