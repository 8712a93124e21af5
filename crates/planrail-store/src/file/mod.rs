//! Finding the file, and staying with whichever file is in its place.

mod folder;
mod header;
mod link;
mod migrate;
mod outdated;
mod watch;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use etcetera::BaseStrategy;
pub(crate) use folder::create_private;
pub(crate) use link::Link;
pub(crate) use migrate::pending_migrations;

use crate::{Error, Result, Store};

const FILE_NAME: &str = "planrail.db";
const IN_MEMORY: &str = ":memory:";
const LOCK_WAIT: Duration = Duration::from_secs(5);

pub(crate) type Slot = Mutex<Option<Link>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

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
        let store = Store::unlinked(home.join(FILE_NAME));
        *lock(&store.idle) = Some(Link::open(&store.path, &store.idle)?);
        Ok(store)
    }

    /// The store in `home` for one quick look. It makes no store, cannot write or search, and waits for no writer.
    /// `None` if there is none, or it has yet to be migrated.
    pub fn peek(home: &Path) -> Result<Option<Store>> {
        let store = Store::unlinked(home.join(FILE_NAME));
        let link = if store.path.is_file() { Link::read_only(&store.path)? } else { None };
        // In use for good, since it does not follow its path.
        Ok(link.map(|link| store.in_use.replace(Some(link))).map(|_| store))
    }

    /// A store that lives and dies with this value.
    pub fn in_memory() -> Result<Store> {
        let store = Store::unlinked(IN_MEMORY.into());
        *lock(&store.idle) = Some(Link::in_memory(&store.path)?);
        Ok(store)
    }

    fn unlinked(path: PathBuf) -> Store {
        let (in_use, replacements, loaded_anew, sightings) = Default::default();
        Store { path, idle: Arc::default(), in_use, replacements, loaded_anew, sightings }
    }

    /// Runs `work` on the file that is at the path now. Uses inside `work` stay with that file.
    pub(crate) fn linked<T, E: From<Error>>(
        &self,
        access: Access,
        work: impl FnOnce(&Link) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        if let Some(link) = &*self.in_use.borrow() {
            return work(link);
        }
        let mut idle = lock(&self.idle);
        self.in_use.replace(Some(self.follow(idle.take(), access)?));
        let _loan = Loan { in_use: &self.in_use, idle };
        self.linked(access, work)
    }

    /// While there is no file, reads find an empty store. Only a write makes one, so that a process which merely polls
    /// does not get in the way of somebody who is moving files.
    fn follow(&self, link: Option<Link>, access: Access) -> Result<Link> {
        let is_missing = || !self.path.metadata().is_ok_and(|file| file.len() > 0);
        match link {
            Some(link) if link.has_file() && link.is_current() => return Ok(link),
            Some(link) if self.path == Path::new(IN_MEMORY) => return Ok(link),
            Some(link) if !link.has_file() && is_missing() => {
                return if access == Access::Read { Ok(link) } else { Link::open(&self.path, &self.idle) };
            }
            outdated => drop(outdated),
        }
        self.replacements.set(self.replacements.get().saturating_add(1));
        self.loaded_anew.take();
        match access {
            Access::Read if is_missing() => Link::in_memory(&self.path),
            _ => Link::open(&self.path, &self.idle),
        }
    }
}

/// Puts the link back when its use ends, even by a panic.
struct Loan<'a> {
    in_use: &'a RefCell<Option<Link>>,
    idle: MutexGuard<'a, Option<Link>>,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        *self.idle = self.in_use.take();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Repeats `attempt` while it finds a lock taken, for as long as SQLite itself would wait.
fn patiently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + LOCK_WAIT;
    loop {
        match attempt() {
            Err(Error::Locked(_)) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(1)),
            outcome => return outcome,
        }
    }
}
