//! The sessions that something may concern when its host cannot say which.

use planrail_core::hosts::terminal;
use planrail_core::{SessionKey, Timestamp};

use crate::{Result, Store, name};

const RECENT_MS: i64 = 60_000;

impl Store {
    /// A gateway's sessions that have work under way, a plan that has not ended, or a change in the last minute. In order.
    pub fn active_sessions(&self, now: Timestamp) -> Result<Vec<SessionKey>> {
        let sql = "SELECT key FROM sessions
                   WHERE busy OR updated_at >= ? OR key IN (SELECT session FROM plans WHERE urgency < 3) ORDER BY key";
        let mut keys: Vec<SessionKey> = self.rows(sql, [now.0.saturating_sub(RECENT_MS)], |row| name(row, 0))?;
        keys.retain(|key| !terminal::is_session(key));
        Ok(keys)
    }

    /// Those whose key begins with `prefix`, and that have a plan which waits for a person.
    pub fn sessions_that_need_people(&self, prefix: &str) -> Result<Vec<SessionKey>> {
        let sql = "SELECT DISTINCT session FROM plans INDEXED BY open_plans
                   WHERE urgency < 3 AND session > ?1 AND session < ?1 || char(127) AND urgency = 0";
        self.rows(sql, [prefix], |row| Ok(row.get::<_, String>(0)?.into()))
    }
}
