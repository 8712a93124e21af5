//! Using a store in memory again, which is much quicker than making a new one.

use crate::{Result, Store};

impl Store {
    /// For the simulation. Only the setting for retention stays.
    ///
    /// # Panics
    /// If the store has a file.
    #[doc(hidden)]
    pub fn emptied(self) -> Result<Store> {
        assert_eq!(self.path().as_os_str(), ":memory:", "only a store in memory may be emptied");
        let sql = "SELECT 'DELETE FROM ' || name FROM sqlite_schema WHERE type = 'table' AND name != 'retention'";
        let deletions: Vec<String> = self.rows(sql, [], |row| row.get(0))?;
        self.write(|write| deletions.iter().try_for_each(|sql| write.execute(sql, []).map(drop)))?;
        Ok(self)
    }
}
