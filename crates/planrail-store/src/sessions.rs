//! Steered sessions: storing what one has changed, and restoring it.

use std::sync::Arc;

use planrail_core::plan::Plan;
use planrail_core::steer::{Memory, Session, Settings};
use planrail_core::{SessionKey, Timestamp};
use rusqlite::params;

use crate::{Json, Result, Store, Transaction, json};

impl Store {
    /// A session that was never stored comes back empty.
    pub fn session(&self, key: &SessionKey, settings: Arc<Settings>) -> Result<Session> {
        let memory: Option<Memory> =
            self.row("SELECT doc FROM sessions WHERE key = ?", [key.as_str()], |row| json(row, 0))?;
        let memory = memory.unwrap_or_default();
        let held = memory.held().iter().filter_map(|id| self.plan(id).transpose()).collect::<Result<_>>()?;
        let open = self.open_plans(key)?;
        let mut session = Session::restore(key.clone(), settings, memory, held);
        open.into_iter().for_each(|plan| session.adopt(plan));
        Ok(session)
    }

    /// The plans of a session that have not ended.
    pub fn open_plans(&self, session: &SessionKey) -> Result<Vec<Plan>> {
        let sql = "SELECT doc FROM plans INDEXED BY open_plans WHERE session = ? AND urgency < 3";
        self.rows(sql, [session.as_str()], |row| json(row, 0))
    }

    /// The sessions that have something to do without being asked.
    pub fn busy_sessions(&self) -> Result<Vec<SessionKey>> {
        self.rows("SELECT key FROM sessions WHERE busy", [], |row| Ok(row.get::<_, String>(0)?.into()))
    }

    /// After an error the session is ahead of the store, and must be restored.
    pub fn commit(&self, session: &mut Session, now: Timestamp) -> Result<()> {
        self.write(|write| write.save_session(session, now))?;
        session.saved();
        Ok(())
    }
}

impl Transaction<'_> {
    /// Call [`Session::saved`] after the commit.
    pub fn save_session(&self, session: &Session, now: Timestamp) -> Result<()> {
        let changes = session.changes();
        for change in changes.plans {
            self.save_plan(change.plan)?;
            for execution in &change.plan.executions {
                self.link_child(&execution.id.as_str().into(), session.key())?;
            }
            change.history.iter().try_for_each(|entry| self.record(entry))?;
            match change.plan.route {
                Some(_) if change.repost => self.repost_card(&change.plan.id)?,
                Some(_) if change.card_due => self.mark_card_due(&change.plan.id)?,
                _ => {}
            }
        }
        changes.notices.iter().try_for_each(|(route, text)| self.queue_notice(route, text, now))?;
        changes.promises.iter().try_for_each(|promise| self.save_promise(promise))?;
        let (key, busy) = (session.key().as_str(), session.next_deadline().is_some());
        if let Some(memory) = changes.memory {
            let sql = "INSERT INTO sessions (key, busy, updated_at, doc) VALUES (?1, ?2, ?3, ?4)
                       ON CONFLICT (key) DO UPDATE SET updated_at = ?3, doc = ?4";
            self.execute(sql, params![key, busy, now.0, Json(memory)])?;
        }
        self.execute("UPDATE sessions SET busy = ?2 WHERE key = ?1 AND busy != ?2", params![key, busy]).map(drop)
    }

    /// Forgets up to `limit` sessions that have had no turn since `cutoff`, and have no plan left.
    pub(crate) fn prune_sessions(&self, cutoff: Timestamp, limit: u32) -> Result<usize> {
        let sql = "DELETE FROM sessions WHERE key IN (
                       SELECT key FROM sessions WHERE NOT busy AND updated_at < ?
                       AND NOT EXISTS (SELECT 1 FROM plans WHERE session = key) LIMIT ?)";
        self.execute(sql, params![cutoff.0, limit])
    }
}
