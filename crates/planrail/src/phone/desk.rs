//! The files through which couriers, those who start them, and `doctor` know of one another.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Problem;

const FOLDER: &str = "phone";
/// The courier holds it alone. Whoever wants to know if there is one takes a share for a moment.
const COURIER_LOCK: &str = "courier.lock";
/// Each `planrail mcp` and `planrail acp` holds a share for as long as it lives.
const COMPANY_LOCK: &str = "company.lock";
const NOTE_EVERY: Duration = Duration::from_secs(60);
const LOCK_RETRY: Duration = Duration::from_millis(5);

pub struct Desk {
    pub home: PathBuf,
}

/// Who may have trouble that nobody sees.
#[derive(Clone, Copy)]
pub enum Party {
    Hook,
    Server,
    Courier,
}

impl Party {
    pub const ALL: [Party; 3] = [Party::Hook, Party::Server, Party::Courier];

    fn file(self) -> &'static str {
        match self {
            Party::Hook => "hook.trouble",
            Party::Server => "server.trouble",
            Party::Courier => "courier.trouble",
        }
    }
}

impl Desk {
    pub fn find() -> anyhow::Result<Desk> {
        Ok(Desk { home: std::path::absolute(planrail_store::home()?)? })
    }

    pub fn config(&self) -> PathBuf {
        self.home.join("config.toml")
    }

    pub fn has_courier(&self) -> bool {
        File::open(self.path(COURIER_LOCK)).is_ok_and(|lock| is_taken(lock.try_lock_shared()))
    }

    /// Makes this process the courier until the file is dropped. `None` if another is.
    pub fn take_over(&self) -> io::Result<Option<File>> {
        let lock = self.create(COURIER_LOCK)?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Some(lock)),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if self.has_courier() => return Ok(None),
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_RETRY),
            }
        }
    }

    /// A courier stays until the file is dropped.
    pub fn keep_company(&self) -> Option<File> {
        self.create(COMPANY_LOCK).ok().filter(|lock| lock.lock_shared().is_ok())
    }

    pub fn has_company(&self) -> bool {
        File::open(self.path(COMPANY_LOCK)).is_ok_and(|lock| is_taken(lock.try_lock()))
    }

    /// Replaces what is known of the party's trouble. If even that fails, there is nobody left to tell.
    pub fn note(&self, party: Party, trouble: Option<Problem>) {
        let path = self.path(party.file());
        let is_noted = |problem: &Problem| {
            let is_fresh = |at: SystemTime| at.elapsed().is_ok_and(|age| age < NOTE_EVERY);
            self.trouble(party).is_some_and(|(at, noted)| noted == *problem && is_fresh(at))
        };
        let _ = match trouble {
            Some(problem) if is_noted(&problem) => Ok(()),
            Some(Problem { text, fix }) => {
                self.create_folder().and_then(|()| fs::write(path, format!("{fix}\n{text}")))
            }
            None => fs::remove_file(path),
        };
    }

    pub fn trouble(&self, party: Party) -> Option<(SystemTime, Problem)> {
        let path = self.path(party.file());
        let (at, note) = (path.metadata().ok()?.modified().ok()?, fs::read_to_string(path).ok()?);
        note.split_once('\n').map(|(fix, text)| (at, Problem::new(text, fix)))
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.join(FOLDER).join(name)
    }

    fn create(&self, name: &str) -> io::Result<File> {
        self.create_folder()?;
        File::options().create(true).append(true).read(true).open(self.path(name))
    }

    /// A home that was removed stays so.
    fn create_folder(&self) -> io::Result<()> {
        fs::create_dir(self.home.join(FOLDER))
            .or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
    }
}

fn is_taken(attempt: Result<(), TryLockError>) -> bool {
    matches!(attempt, Err(TryLockError::WouldBlock))
}
