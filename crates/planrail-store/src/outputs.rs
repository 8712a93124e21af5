//! What observed subagents said and did. No query for a plan reads it.

use planrail_core::observed::Output;
use planrail_core::{ExecutionId, PlanId, SessionKey, Timestamp};
use rusqlite::params;

use crate::{Error, Json, Result, Store, Transaction, json};

#[derive(Clone, Debug, PartialEq)]
pub struct StoredOutput {
    /// Names the output and gives its order. One that is read again under the same position replaces the earlier.
    pub position: i64,
    pub version: i64,
    pub output: Output,
}

impl Store {
    /// An execution's outputs that were added or changed after `version`, in order. Start with 0, and go on with the
    /// highest version read.
    pub fn outputs(&self, plan: &PlanId, execution: &ExecutionId, version: i64) -> Result<Vec<StoredOutput>> {
        let sql = "SELECT position, version, doc FROM outputs WHERE plan = ? AND execution = ? AND version > ?
                   ORDER BY position";
        self.rows(sql, params![plan.as_str(), execution.as_str(), version], |row| {
            Ok(StoredOutput { position: row.get(0)?, version: row.get(1)?, output: json(row, 2)? })
        })
    }
}

impl Transaction<'_> {
    /// Adds an output, or merges it into the one with its key. The plan must have been saved.
    pub fn save_output(&self, plan: &PlanId, execution: &ExecutionId, output: &Output) -> Result<()> {
        let (plan, execution) = (plan.as_str(), execution.as_str());
        let sql = "SELECT doc FROM outputs WHERE plan = ? AND execution = ? AND key = ?";
        let mut known: Option<Output> = self.row(sql, params![plan, execution, output.key], |row| json(row, 0))?;
        if known.as_mut().is_some_and(|known| !known.merge(output)) {
            return Ok(());
        }
        let sql = "INSERT INTO outputs (plan, execution, key, version, doc)
                   VALUES (?1, ?2, ?3,
                           (SELECT coalesce(max(version), 0) + 1 FROM outputs WHERE plan = ?1 AND execution = ?2), ?4)
                   ON CONFLICT (plan, execution, key) WHERE key IS NOT NULL
                   DO UPDATE SET version = excluded.version, doc = ?4";
        self.execute(sql, params![plan, execution, output.key, Json(known.as_ref().unwrap_or(output))]).map(drop)
    }

    /// Keeps the output of an execution that has no plan yet. [`Transaction::save_delta`] gives it to its plan.
    pub fn save_waiting_output(&self, session: &SessionKey, execution: &ExecutionId, output: &Output) -> Result<()> {
        let sql = "INSERT INTO waiting_outputs (session, execution, at, doc) VALUES (?, ?, ?, ?)";
        self.execute(sql, params![session.as_str(), execution.as_str(), crate::now().0, Json(output)]).map(drop)
    }

    /// The execution will not get a plan.
    pub fn remove_waiting_outputs(&self, session: &SessionKey, execution: &ExecutionId) -> Result<()> {
        let sql = "DELETE FROM waiting_outputs WHERE session = ? AND execution = ?";
        self.execute(sql, [session.as_str(), execution.as_str()]).map(drop)
    }

    pub(crate) fn claim_waiting_outputs(
        &self,
        session: &SessionKey,
        plan: &PlanId,
        execution: &ExecutionId,
    ) -> Result<()> {
        let sql = "SELECT doc FROM waiting_outputs WHERE session = ? AND execution = ? ORDER BY seq";
        self.each_row(sql, [session.as_str(), execution.as_str()], |row| {
            json(row, 0).map_or(Ok(()), |output| self.save_output(plan, execution, &output))?;
            Ok::<_, Error>(true)
        })?;
        self.remove_waiting_outputs(session, execution)
    }

    /// What a process that was killed has left.
    pub(crate) fn prune_waiting_outputs(&self, cutoff: Timestamp, limit: u32) -> Result<usize> {
        let sql = "DELETE FROM waiting_outputs WHERE seq IN (SELECT seq FROM waiting_outputs WHERE at < ? LIMIT ?)";
        self.execute(sql, params![cutoff.0, limit])
    }
}
