//! Which session each subagent works for, so that its events find their plan in a process that has loaded nothing.

use planrail_core::SessionKey;

use crate::{Result, Store, Transaction, name};

impl Store {
    /// The session whose plan `child` works, or worked, for.
    pub fn root_of(&self, child: &SessionKey) -> Result<Option<SessionKey>> {
        let sql = "SELECT root FROM children WHERE child = ?";
        self.row(sql, [child.as_str()], |row| name(row, 0))
    }
}

impl Transaction<'_> {
    /// For a child that has no execution yet. [`Transaction::save_session`] links those that have.
    pub fn link_child(&self, child: &SessionKey, root: &SessionKey) -> Result<()> {
        let sql = "INSERT INTO children VALUES (?1, ?2) ON CONFLICT (child) DO UPDATE SET root = ?2 WHERE root != ?2";
        self.execute(sql, [child.as_str(), root.as_str()]).map(drop)
    }
}
