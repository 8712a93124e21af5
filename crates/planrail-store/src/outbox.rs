//! Putting cards and notices in the outbox.

use planrail_core::plan::Route;
use planrail_core::{PlanId, Timestamp};
use rusqlite::params;

use crate::{Json, Result, Store, Transaction};

impl Store {
    /// The chat has not seen the plan's last change.
    pub fn is_card_due(&self, plan: &PlanId) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM cards WHERE plan = ? AND changes > sent", [plan.as_str()], |_| Ok(()))?.is_some())
    }
}

impl Transaction<'_> {
    /// The plan changed in more than its live line.
    pub fn mark_card_due(&self, plan: &PlanId) -> Result<()> {
        let sql = "INSERT INTO cards (plan) VALUES (?) ON CONFLICT (plan) DO UPDATE SET changes = changes + 1";
        self.execute(sql, [plan.as_str()]).map(drop)
    }

    /// Asks for the card anew at the bottom of its chat.
    pub fn repost_card(&self, plan: &PlanId) -> Result<()> {
        self.mark_card_due(plan)?;
        self.execute("UPDATE cards SET reposts = reposts + 1 WHERE plan = ?", [plan.as_str()]).map(drop)
    }

    /// Queues one short message of plain text.
    pub fn queue_notice(&self, route: &Route, text: &str, now: Timestamp) -> Result<()> {
        self.execute("INSERT INTO notices (route, text, at) VALUES (?, ?, ?)", params![Json(route), text, now.0])
            .map(drop)
    }
}
