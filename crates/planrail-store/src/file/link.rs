//! One connection to one file: opening it, and leaving it without harm to the file that has taken its place.

use std::cell::Cell;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use planrail_core::text::fold;
use rusqlite::config::DbConfig;
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, OpenFlags};

use super::folder::{Folder, create_private};
use super::header::Generation;
use super::migrate::{migrate, pending_migrations};
use super::watch::{MainFile, Watch};
use super::{LOCK_WAIT, Slot, outdated, patiently};
use crate::{Error, Result};

const LOCK_WAIT_AGAIN: Duration = Duration::from_millis(100);
/// No writer holds up a reader. Only the last connection to close does, while it moves the log into the file.
const LOG_IS_TIDIED_WITHIN: Duration = Duration::from_millis(20);
const SETTINGS: &str = "
    -- In WAL mode, NORMAL survives `kill -9`. A power cut can lose the last commits, but not damage the file.
    PRAGMA synchronous = NORMAL;
    -- On macOS that holds only with this: a plain fsync leaves the data in the drive's cache.
    PRAGMA fullfsync = ON;
    PRAGMA foreign_keys = ON;
    -- The log grows while a slow reader holds it, as in `planrail ls | less`, and would keep that size.
    PRAGMA journal_size_limit = 16777216";

pub struct Link {
    /// Declared first, because it must close before the watch does.
    pub connection: Connection,
    watch: Option<Arc<Watch>>,
    /// The last write waited for the lock in vain.
    is_locked_out: Cell<bool>,
}

impl Link {
    /// `slot` is where the link will lie between uses.
    pub fn open(path: &Path, slot: &Arc<Slot>) -> Result<Link> {
        let (in_files, in_sqlite) = (|cause| Error::from_io(path, cause), |cause| Error::from_sqlite(path, cause));
        patiently(|| outdated::close(|other| other == path))?;
        Folder::create(path).map_err(in_files)?;
        let folder = Folder::lock(path)?;
        folder.remove_foreign_side_files().map_err(in_files)?;
        // SQLite gives its side files the mode of the main one, so that one is created first.
        if let Some(error) = create_private(path).err().filter(|error| error.kind() != ErrorKind::AlreadyExists) {
            return Err(in_files(error));
        }
        let main = MainFile::open(path).map_err(in_files)?;
        let connection = Connection::open(path).and_then(configure).map_err(in_sqlite)?;
        pending_migrations(&connection, path)?;
        // Not only for a new file: a restored backup is not in WAL mode either. SQLite does not wait for this lock.
        patiently(|| connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA user_version").map_err(in_sqlite))?;
        let watch = Arc::new(Watch::new(path, main).map_err(in_files)?);
        outdated::look_after(&watch, slot);
        drop(folder);
        let link = Link { connection, watch: Some(watch), is_locked_out: false.into() };
        migrate(&link, path).map(|()| link)
    }

    /// For one look, which changes nothing. `None` if the file is in an older format.
    pub fn read_only(path: &Path) -> Result<Option<Link>> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)
            .and_then(|connection| connection.busy_timeout(LOG_IS_TIDIED_WITHIN).map(|()| connection))
            .map_err(|cause| Error::from_sqlite(path, cause))?;
        let is_present = pending_migrations(&connection, path)?.is_empty();
        Ok(is_present.then(|| Link { connection, watch: None, is_locked_out: false.into() }))
    }

    /// `path` is for errors.
    pub fn in_memory(path: &Path) -> Result<Link> {
        let connection = Connection::open_in_memory().and_then(configure);
        let connection = connection.map_err(|cause| Error::from_sqlite(path, cause))?;
        let link = Link { connection, watch: None, is_locked_out: false.into() };
        migrate(&link, path).map(|()| link)
    }

    pub fn has_file(&self) -> bool {
        self.watch.is_some()
    }

    pub fn is_current(&self) -> bool {
        self.watch.as_ref().is_none_or(|watch| watch.is_current())
    }

    /// Ends a transaction that changed something. The first after a checkpoint starts a new generation.
    pub fn stamp(&self) -> Result<()> {
        let Some(watch) = &self.watch else { return Ok(()) };
        let in_file = watch.generation().ok_or_else(|| Error::replaced(&watch.path))?;
        let stamp = || {
            let in_log: i32 =
                self.connection.prepare_cached("PRAGMA application_id")?.query_row([], |row| row.get(0))?;
            if Generation(in_log.cast_unsigned()) != in_file {
                return Ok(());
            }
            self.connection.pragma_update(None, "application_id", in_file.next().0.cast_signed())
        };
        stamp().map_err(|cause| Error::from_sqlite(&watch.path, cause))
    }

    /// Once a write has waited in vain the next ones give up soon, so that a lock that stays does not stall the caller.
    pub fn note_lockout(&self, is_locked_out: bool) -> rusqlite::Result<()> {
        self.is_locked_out.set(is_locked_out);
        self.wait_for_locks(true)
    }

    pub fn wait_for_locks(&self, waits: bool) -> rusqlite::Result<()> {
        let patience = if self.is_locked_out.get() { LOCK_WAIT_AGAIN } else { LOCK_WAIT };
        self.connection.busy_timeout(if waits { patience } else { Duration::ZERO })
    }
}

impl Drop for Link {
    /// Nobody is left to hear of a failure here, and the next link judges the side files anew.
    fn drop(&mut self) {
        let Some(watch) = self.watch.as_ref().filter(|watch| !watch.is_current()) else { return };
        // SQLite would write the log into whatever the file now holds, and remove side files by their names.
        let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        // Whoever opens a file that was written over holds the folder, and waits for this connection to close.
        let lock = if watch.generation().is_some() { Folder::lock } else { Folder::try_lock };
        let Ok(folder) = lock(&watch.path) else { return };
        // A file that was moved away gets the commits that were still in its log.
        if folder.remove_foreign_side_files().is_ok() && watch.may_checkpoint() {
            let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(FULL)");
        }
    }
}

fn configure(connection: Connection) -> rusqlite::Result<Connection> {
    connection.busy_timeout(LOCK_WAIT)?;
    connection.set_prepared_statement_cache_capacity(96);
    connection.execute_batch(SETTINGS)?;
    // SQLite's own `lower` knows only ASCII. This takes bytes, so that a damaged title fails no search.
    connection.create_scalar_function("fold", 1, FunctionFlags::SQLITE_DETERMINISTIC, |call| {
        Ok(fold(&String::from_utf8_lossy(call.get_raw(0).as_bytes().unwrap_or_default())))
    })?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// SQLite ignores a pragma that it does not know, and only macOS would show the difference.
    #[test]
    fn every_connection_asks_for_a_full_sync() {
        let link = Link::in_memory(Path::new("test")).unwrap();
        assert_eq!(link.connection.query_row("PRAGMA fullfsync", [], |row| row.get(0)), Ok(true));
    }
}
