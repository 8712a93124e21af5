//! The sessions that something may concern when its host cannot say which.

use planrail_core::{SessionKey, Timestamp};

use crate::{Result, Store};

const RECENT_MS: i64 = 60_000;

impl Store {
    /// Steered sessions that have work under way, a plan that has not ended, or a change in the last minute. In order.
    pub fn active_sessions(&self, now: Timestamp) -> Result<Vec<SessionKey>> {
        let sql = "SELECT key FROM sessions
                   WHERE busy OR updated_at >= ? OR key IN (SELECT session FROM plans WHERE urgency < 3) ORDER BY key";
        self.rows(sql, [now.0.saturating_sub(RECENT_MS)], |row| Ok(row.get::<_, String>(0)?.into()))
    }
}
