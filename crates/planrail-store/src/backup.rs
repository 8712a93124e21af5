//! Writing the store anew: into a backup, or in place to wipe what was removed.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::file::{Access, create_private};
use crate::{Error, Result, Store};

impl Store {
    /// Writes a whole copy to `target`, which must not exist. Other processes go on meanwhile.
    pub fn back_up(&self, target: &Path) -> io::Result<()> {
        if target.symlink_metadata().is_ok() {
            return Err(io::Error::new(ErrorKind::AlreadyExists, "it exists already, and was left untouched"));
        }
        // A copy that was cut short must not pass for a backup.
        let mut partial = std::path::absolute(target)?.into_os_string();
        partial.push(format!(".{}.partial", std::process::id()));
        let name = partial.to_str().ok_or_else(|| io::Error::new(ErrorKind::InvalidInput, "its path is not UTF-8"))?;
        let file = create_private(name.as_ref())?;
        let copied = self.linked(Access::Read, |link| Ok::<_, Error>(link.connection.execute("VACUUM INTO ?", [name])));
        let copied = copied.map_err(io::Error::other).and_then(|copied| copied.map_err(io::Error::other));
        let outcome = copied.and_then(|_| file.sync_all()).and_then(|()| fs::rename(name, target));
        outcome.inspect_err(|_| drop(fs::remove_file(name)))
    }

    /// Shrinks the file, and leaves no text of removed plans in it or in its log.
    pub fn wipe(&self) -> Result<()> {
        // Writing first refuses a newer file, and marks the log as this file's.
        let write_something = || self.write(|write| write.execute("UPDATE retention SET days = days", []).map(drop));
        write_something()?;
        self.linked(Access::Write, |link| self.explain(link.connection.execute_batch("VACUUM")))?;
        let was_held_up = self.row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if was_held_up == Some(true) { Err(Error::Locked(self.path.clone())) } else { write_something() }
    }
}
