//! The current state of each plan.

use planrail_core::plan::Plan;
use planrail_core::view::Standing;
use planrail_core::{PlanId, SessionKey, Timestamp};
use rusqlite::params;

use crate::{Json, Result, Store, Transaction, json};

pub(crate) const ENDED: u8 = 3;
pub(crate) const PAGE: &str = "SELECT doc FROM plans WHERE ?1 = '' OR instr(lower(title || ' ' || id), lower(?1))
                               ORDER BY urgency, updated_at DESC LIMIT ?2 OFFSET ?3";

/// One page of plans: those that need a person, then those that run, then the rest, the latest first in each.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// Text that the title or the id must contain, in any case. Empty matches all.
    pub search: &'a str,
    pub offset: u32,
    pub limit: u32,
}

impl Store {
    pub fn plan(&self, id: &PlanId) -> Result<Option<Plan>> {
        self.row("SELECT doc FROM plans WHERE id = ?", [id.as_str()], |row| json(row, 0))
    }

    pub fn plans(&self, query: Query<'_>) -> Result<Vec<Plan>> {
        self.rows(PAGE, params![query.search, query.limit, query.offset], |row| json(row, 0))
    }

    /// The plan that changed last.
    pub fn latest_plan(&self) -> Result<Option<Plan>> {
        // Naming every urgency lets SQLite read just the head of each in the index.
        let sql = "SELECT doc FROM plans WHERE urgency IN (0, 1, 2, 3) AND updated_at = (
                       SELECT updated_at FROM plans WHERE urgency IN (0, 1, 2, 3) ORDER BY updated_at DESC LIMIT 1
                   ) ORDER BY version DESC LIMIT 1";
        self.row(sql, [], |row| json(row, 0))
    }

    /// Every plan of a session, oldest first.
    pub fn session_plans(&self, session: &SessionKey) -> Result<Vec<Plan>> {
        let sql = "SELECT doc FROM plans WHERE session = ? ORDER BY created_at, rowid";
        self.rows(sql, [session.as_str()], |row| json(row, 0))
    }

    /// The ids of a session's latest plans, newest first.
    pub fn latest_of_session(&self, session: &SessionKey, limit: u32) -> Result<Vec<PlanId>> {
        let sql = "SELECT id FROM plans WHERE session = ? ORDER BY created_at DESC, rowid DESC LIMIT ?";
        self.rows(sql, params![session.as_str(), limit], |row| Ok(row.get::<_, String>(0)?.into()))
    }

    /// The version of the last save of any plan.
    pub fn version(&self) -> Result<i64> {
        Ok(self.row("SELECT coalesce(max(version), 0) FROM plans", [], |row| row.get(0))?.unwrap_or_default())
    }

    /// The plans saved after `version`, each with its own, in the order of saving.
    pub fn saved_since(&self, version: i64) -> Result<Vec<(i64, PlanId)>> {
        let sql = "SELECT version, id FROM plans WHERE version > ? ORDER BY version";
        self.rows(sql, [version], |row| Ok((row.get(0)?, row.get::<_, String>(1)?.into())))
    }
}

impl Transaction<'_> {
    pub fn save_plan(&self, plan: &Plan) -> Result<()> {
        let Plan { id, session, title, created_at, updated_at, .. } = plan;
        let doc = Json(plan);
        let doc = self.explain(rusqlite::ToSql::to_sql(&doc))?;
        let values = params![id.as_str(), session.as_str(), title, urgency(plan), created_at.0, updated_at.0, doc];
        // SQLite rewrites the index of each column that is set, changed or not, and most saves change neither of these.
        let sql =
            "UPDATE plans SET title = ?3, updated_at = ?6, version = (SELECT max(version) + 1 FROM plans), doc = ?7
                   WHERE id = ?1 AND session = ?2 AND urgency = ?4";
        if self.execute(sql, values)? > 0 {
            return Ok(());
        }
        let sql = "INSERT INTO plans (id, session, title, urgency, created_at, updated_at, version, doc)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, (SELECT coalesce(max(version), 0) + 1 FROM plans), ?7)
                   ON CONFLICT (id) DO UPDATE
                   SET session = ?2, title = ?3, urgency = ?4, updated_at = ?6, version = excluded.version, doc = ?7";
        self.execute(sql, values).map(drop)
    }

    /// Removes a plan with its history and its card's record. Returns whether there was one.
    pub fn remove_plan(&self, id: &PlanId) -> Result<bool> {
        Ok(self.execute("DELETE FROM plans WHERE id = ?", [id.as_str()])? > 0)
    }

    /// Removes up to `limit` plans that ended, or were imported, before `cutoff`, and returns how many.
    pub fn prune_plans(&self, cutoff: Timestamp, limit: u32) -> Result<usize> {
        let sql = "DELETE FROM plans WHERE id IN (
                       SELECT id FROM plans WHERE urgency = ?1 AND updated_at < ?2
                       AND NOT EXISTS (SELECT 1 FROM history WHERE plan = plans.id AND at >= ?2) LIMIT ?3)";
        self.execute(sql, params![ENDED, cutoff.0, limit])
    }
}

fn urgency(plan: &Plan) -> u8 {
    match Standing::of(plan) {
        standing if standing.needs_person() => 0,
        Standing::Running => 1,
        standing if standing.has_ended() => ENDED,
        _ => 2,
    }
}
