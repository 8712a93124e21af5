//! Finding, creating and migrating the file.

use std::fs::{DirBuilder, OpenOptions};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use rusqlite::{Connection, TransactionBehavior};

use crate::{Error, Result, Store};

const FILE_NAME: &str = "planrail.db";
const LOCK_WAIT: Duration = Duration::from_secs(5);
const LOCK_WAIT_AGAIN: Duration = Duration::from_millis(100);

/// `user_version` counts how many of these a file has had. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/01-initial.sql"), include_str!("migrations/02-rows.sql")];

/// `$PLANRAIL_HOME`, or `planrail` in the platform's data folder.
pub fn home() -> Result<PathBuf> {
    match std::env::var_os("PLANRAIL_HOME").filter(|home| !home.is_empty()) {
        // A JSON config passes `~` on as it stands.
        Some(home) => match Path::new(&home).strip_prefix("~") {
            Ok(rest) => Ok(std::env::home_dir().ok_or(Error::NoHome)?.join(rest)),
            Err(_) => Ok(home.into()),
        },
        None => Ok(etcetera::base_strategy::choose_native_strategy()
            .map_err(|_| Error::NoHome)?
            .data_dir()
            .join("planrail")),
    }
}

impl Store {
    /// Opens the store in [`home`].
    pub fn open_default() -> Result<Store> {
        Store::open(&home()?)
    }

    /// Opens the store in the folder `home`, and creates both if need be.
    pub fn open(home: &Path) -> Result<Store> {
        let path = home.join(FILE_NAME);
        create_private(home, &path).map_err(|cause| Error::from_io(&path, cause))?;
        let connection = Connection::open(&path).map_err(|cause| Error::from_sqlite(&path, cause))?;
        Store { connection, path, is_locked_out: false.into() }.prepare()
    }

    /// A store that lives and dies with this value.
    pub fn in_memory() -> Result<Store> {
        let path = PathBuf::from(":memory:");
        let connection = Connection::open_in_memory().map_err(|cause| Error::from_sqlite(&path, cause))?;
        Store { connection, path, is_locked_out: false.into() }.prepare()
    }

    fn prepare(self) -> Result<Store> {
        self.explain(self.connection.busy_timeout(LOCK_WAIT))?;
        self.connection.set_prepared_statement_cache_capacity(64);
        let is_current = self.pending_migrations()?.is_empty();
        // Not only for a new file: a restored backup is not in WAL mode either.
        self.enable_wal()?;
        if !is_current {
            let lock = rusqlite::Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate);
            let lock = self.explain(lock)?;
            // Asked again, because another process may have migrated while this one waited for the lock.
            self.pending_migrations()?.iter().try_for_each(|sql| self.explain(lock.execute_batch(sql)))?;
            self.explain(
                lock.pragma_update(None, "user_version", MIGRATIONS.len() as i64).and_then(|()| lock.commit()),
            )?;
        }
        // In WAL mode, NORMAL survives `kill -9`. A power cut can lose the last commits, but not damage the file.
        self.explain(self.connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"))?;
        // The log grows while a slow reader holds it, as in `planrail ls | less`, and would keep that size.
        self.explain(self.connection.pragma_update(None, "journal_size_limit", 16 << 20))?;
        Ok(self)
    }

    /// Once a write has waited in vain the next ones give up soon, so that a lock that stays does not stall the caller.
    pub(crate) fn note_lockout(&self, is_locked_out: bool) -> Result<()> {
        if self.is_locked_out.replace(is_locked_out) == is_locked_out {
            return Ok(());
        }
        self.explain(self.connection.busy_timeout(if is_locked_out { LOCK_WAIT_AGAIN } else { LOCK_WAIT }))
    }

    pub(crate) fn pending_migrations(&self) -> Result<&'static [&'static str]> {
        let done: u32 = self.row("PRAGMA user_version", [], |row| row.get(0))?.unwrap_or_default();
        MIGRATIONS.get(done as usize..).ok_or_else(|| Error::Newer(self.path.clone()))
    }

    /// SQLite does not wait for the lock that this needs, and two processes can meet a new file together.
    fn enable_wal(&self) -> Result<()> {
        const PAUSE: Duration = Duration::from_millis(10);
        let deadline = std::time::Instant::now() + LOCK_WAIT;
        loop {
            match self.explain(self.connection.pragma_update(None, "journal_mode", "WAL")) {
                Err(Error::Locked(_)) if std::time::Instant::now() < deadline => std::thread::sleep(PAUSE),
                outcome => return outcome,
            }
        }
    }
}

/// SQLite gives its side files the mode of the main one, so that one is created first.
fn create_private(home: &Path, file: &Path) -> std::io::Result<()> {
    let (mut folder, mut options) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    folder.recursive(true).create(home)?;
    // An existing file is not opened here: closing it would drop the POSIX locks of this process's other connections.
    match options.write(true).create_new(true).open(file) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
