//! The append-only record of what happened to each plan.

use planrail_core::plan::Entry;
use planrail_core::{PlanId, Timestamp};
use rusqlite::params;

use crate::{Json, Result, Store, Transaction, json};

impl Store {
    /// Oldest first.
    pub fn history(&self, plan: &PlanId) -> Result<Vec<Entry>> {
        self.rows("SELECT at, fact FROM history WHERE plan = ? ORDER BY seq", [plan.as_str()], |row| {
            Ok(Entry { plan: plan.clone(), at: Timestamp(row.get(0)?), fact: json(row, 1)? })
        })
    }

    /// One page of what changed the plan itself, newest first. The starts and ends of executions are left out.
    pub fn latest_history(&self, plan: &PlanId, offset: u32, limit: u32) -> Result<Vec<Entry>> {
        let sql = r#"SELECT at, fact FROM history WHERE plan = ? AND fact NOT GLOB '{"execution_*'
                     ORDER BY seq DESC LIMIT ? OFFSET ?"#;
        self.rows(sql, params![plan.as_str(), limit, offset], |row| {
            Ok(Entry { plan: plan.clone(), at: Timestamp(row.get(0)?), fact: json(row, 1)? })
        })
    }
}

impl Transaction<'_> {
    /// The entry's plan must have been saved.
    pub fn record(&self, entry: &Entry) -> Result<()> {
        let values = params![entry.plan.as_str(), entry.at.0, Json(&entry.fact)];
        self.execute("INSERT INTO history (plan, at, fact) VALUES (?, ?, ?)", values).map(drop)
    }
}
