//! What can go wrong with the store, each with its fix.

use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;
use rusqlite::ffi::SQLITE_IOERR_SHMSIZE;

use crate::Unreadable;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no home folder to keep plans in. Set PLANRAIL_HOME.")]
    NoHome,
    #[error("{0} was written by a newer planrail, and was left untouched. Upgrade planrail.")]
    Newer(PathBuf),
    #[error("{0} cannot be written: the disk is full. Free some space; nothing stored was lost.")]
    Full(PathBuf),
    #[error(
        "{path} cannot be opened for writing ({cause}). Fix its permissions, or set PLANRAIL_HOME to another folder."
    )]
    Unwritable { path: PathBuf, cause: String },
    #[error("{0} is held by another program that does not let go. Close that program and try again.")]
    Locked(PathBuf),
    #[error("{path} is damaged ({cause}), and was left untouched. Restore a backup, or move it away to start afresh.")]
    Damaged { path: PathBuf, cause: String },
    #[error("{path} could not be used ({cause}). Check the disk and its free space.")]
    Other { path: PathBuf, cause: String },
}

impl Error {
    pub(crate) fn from_sqlite(path: &Path, error: rusqlite::Error) -> Error {
        let (path, cause) = (path.to_owned(), error.to_string());
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Error::Full(path),
            // On a full disk, the first thing to fail is often the making of the `-shm` file.
            _ if error.sqlite_error().is_some_and(|error| error.extended_code == SQLITE_IOERR_SHMSIZE) => {
                Error::Full(path)
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Error::Locked(path),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                Error::Unwritable { path, cause }
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Error::Damaged { path, cause },
            _ => Error::Other { path, cause },
        }
    }

    pub(crate) fn replaced(path: &Path) -> Error {
        let cause = "it was removed or replaced while in use, so this was not saved; try again".into();
        Error::Other { path: path.to_owned(), cause }
    }

    pub(crate) fn unreadable(path: &Path, plan: &Unreadable) -> Error {
        Error::Damaged {
            path: path.to_owned(),
            cause: format!("{}; `planrail rm {}` removes it", plan.problem(), plan.id),
        }
    }

    pub(crate) fn from_io(path: &Path, error: std::io::Error) -> Error {
        match error.kind() {
            std::io::ErrorKind::StorageFull => Error::Full(path.to_owned()),
            _ => Error::Unwritable { path: path.to_owned(), cause: error.to_string() },
        }
    }
}
