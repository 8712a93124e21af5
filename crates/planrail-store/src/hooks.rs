//! What the hooks of terminal agents leave for one another, since each is a process of its own.

use std::path::Path;

use planrail_core::hosts::terminal::KEY_PREFIX;
use planrail_core::{PlanId, Timestamp};
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::file::Access;
use crate::plans::project_key;
use crate::{Result, Store, Transaction, name};

const TICKETS: &str = "tickets";

impl Store {
    pub fn hook_fired_at(&self, agent: &str) -> Result<Option<Timestamp>> {
        self.registered(&format!("fired:{agent}"))
    }

    /// The calls of planrail's tools that hooks have seen, and that no MCP server has served yet.
    pub fn tickets<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        Ok(self.registered(TICKETS)?.unwrap_or_default())
    }

    /// The unfinished plans that terminal agents have left in this very folder, the latest first.
    pub fn plans_left_in(&self, project: &Path, limit: u32) -> Result<Vec<PlanId>> {
        let sql = "SELECT id FROM plans INDEXED BY plans_by_project CROSS JOIN presences USING (session)
                   WHERE plans.project = ?1 AND urgency = 0 AND owner IS NULL AND substr(session, 1, length(?2)) = ?2
                   ORDER BY updated_order DESC LIMIT ?3";
        self.rows(sql, params![project_key(project), KEY_PREFIX, limit], |row| name(row, 0))
    }

    /// For a process that knows the last one to have waited for the write lock in vain. It will not wait as long.
    pub fn expect_lockout(&self) -> Result<()> {
        self.linked(Access::Read, |link| self.explain(link.note_lockout(true)))
    }
}

impl Transaction<'_> {
    pub fn note_hook_fired(&self, agent: &str, now: Timestamp) -> Result<()> {
        self.register(&format!("fired:{agent}"), &now)
    }

    pub fn keep_tickets(&self, tickets: &[impl Serialize]) -> Result<()> {
        self.register(TICKETS, &tickets)
    }
}
