//! The current state of each plan: a head, and a row for each item and each execution.

mod delta;
mod head;
mod listing;
mod lookup;
mod read;
mod records;
mod urgency;
mod write;

pub(crate) use listing::project_key;
pub use listing::{Abandoned, Listing};
pub use lookup::{Heading, Query};
use planrail_core::{PlanId, Timestamp};
pub use read::{Found, Unreadable};
use rusqlite::params;
pub(crate) use urgency::ENDED;
use urgency::{Urgencies, Urgency};

use crate::{Result, Store, Transaction, name};

impl Store {
    /// The version of the last save of any plan.
    pub fn version(&self) -> Result<i64> {
        Ok(self.row("SELECT coalesce(max(version), 0) FROM plans", [], |row| row.get(0))?.unwrap_or_default())
    }

    /// The plans saved after `version`, each with its own, in the order of saving.
    pub fn saved_since(&self, version: i64) -> Result<Vec<(i64, PlanId)>> {
        let sql = "SELECT version, id FROM plans WHERE version > ? ORDER BY version";
        self.rows(sql, [version], |row| Ok((row.get(0)?, name(row, 1)?)))
    }
}

impl Transaction<'_> {
    /// Removes a plan with its history and its card's record. Returns whether there was one.
    pub fn remove_plan(&self, id: &PlanId) -> Result<bool> {
        Ok(self.execute("DELETE FROM plans WHERE id = ?", [id.as_str()])? > 0)
    }

    /// Pruning leaves it alone from now on.
    pub fn keep_plan(&self, id: &PlanId) -> Result<()> {
        self.execute("UPDATE plans SET kept = 1 WHERE id = ?", [id.as_str()]).map(drop)
    }

    /// Removes up to `limit` plans that ended, or were imported, before `cutoff`, and returns how many.
    pub fn prune_plans(&self, cutoff: Timestamp, limit: u32) -> Result<usize> {
        // After a clock that ran ahead, a plan's place in the order lies in the future and says nothing of its age.
        let sql = "DELETE FROM plans WHERE id IN (
                       SELECT id FROM (
                           SELECT id, kept FROM plans WHERE urgency = ?1 AND updated_order < ?2
                           UNION ALL
                           SELECT id, kept FROM plans WHERE urgency = ?1 AND updated_order > max(?2, ?4)
                           AND iif(json_valid(doc), doc ->> 'updated_at', NULL) < ?2
                       ) AS old
                       WHERE NOT kept AND NOT EXISTS (SELECT 1 FROM history WHERE plan = old.id AND at >= ?2) LIMIT ?3)";
        self.execute(sql, params![ENDED, cutoff.0, limit, crate::now().0])
    }
}
