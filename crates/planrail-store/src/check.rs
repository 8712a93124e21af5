//! Finding out whether the file is sound.

use crate::{Error, Result, Store};

impl Store {
    /// Reads every page and takes the write lock once. Returns the number of plans.
    pub fn check(&self) -> Result<u32> {
        let verdict: Option<String> = self.row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if let Some(cause) = verdict.filter(|verdict| verdict != "ok") {
            return Err(Error::Damaged { path: self.path.clone(), cause: cause.replace('\n', " ") });
        }
        // SQLite falls back to reading when it may not write, and says so only at the first write.
        self.write(|lock| lock.execute("DELETE FROM inbox WHERE 0", []))?;
        Ok(self.row("SELECT count(*) FROM plans", [], |row| row.get(0))?.unwrap_or_default())
    }
}
