//! The store's folder, and the side files that SQLite keeps in it.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::header::{Generation, Header};
use super::patiently;
use super::watch::MainFile;
use crate::{Error, Result};

/// Held while side files are judged or made, so that nobody removes those that another has just made.
pub struct Folder<'a> {
    store: &'a Path,
    /// `None` where a folder cannot be locked, as on Windows.
    _lock: Option<File>,
}

impl Folder<'_> {
    pub fn create(store: &Path) -> io::Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        store.parent().map_or(Ok(()), |home| folder.recursive(true).create(home))
    }

    pub fn lock(store: &Path) -> Result<Folder<'_>> {
        patiently(|| Folder::try_lock(store))
    }

    pub fn try_lock(store: &Path) -> Result<Folder<'_>> {
        let folder = store.parent().and_then(|home| File::open(home.join(".")).ok());
        match folder.as_ref().map(File::try_lock) {
            Some(Err(TryLockError::WouldBlock)) => Err(Error::Locked(store.to_owned())),
            _ => Ok(Folder { store, _lock: folder }),
        }
    }

    /// Removes the side files that an earlier store has left. A process that still has them open keeps their content.
    pub fn remove_foreign_side_files(&self) -> io::Result<()> {
        let (log, index) = (log_path(self.store), side_path(self.store, "-shm"));
        let has_index = index.exists();
        let is_foreign = match if_present(File::open(&log))? {
            None => has_index,
            Some(log) => {
                let first = Generation::of_log(&log);
                if_present(MainFile::open(self.store))?.map_or(Header::Unlogged, |main| main.header()).disowns(first)
            }
        };
        if is_foreign {
            if_present(fs::remove_file(index))?;
            if_present(fs::remove_file(log))?;
        }
        Ok(())
    }
}

/// Makes an empty file that only its owner can read. It fails if there is one.
pub fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

pub fn log_path(store: &Path) -> PathBuf {
    side_path(store, "-wal")
}

/// SQLite keeps side files beside the file that a symbolic link leads to.
fn side_path(store: &Path, ending: &str) -> PathBuf {
    let target = store.is_symlink().then(|| store.canonicalize().ok()).flatten();
    let mut path = target.unwrap_or_else(|| store.to_owned()).into_os_string();
    path.push(ending);
    path.into()
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
