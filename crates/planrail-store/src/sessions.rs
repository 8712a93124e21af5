//! Steered sessions: storing what one has changed, and restoring it.

use std::sync::Arc;

use planrail_core::hosts::terminal;
use planrail_core::plan::{Plan, Route};
use planrail_core::steer::{Memory, Session, Settings, Unsaved};
use planrail_core::{PlanId, SessionKey, Timestamp};
use rusqlite::params;

use crate::file::Access;
use crate::{Error, Json, Result, Store, Transaction, json, name};

impl Store {
    /// A session that was never stored comes back empty. It does without a row that cannot be read.
    pub fn session(&self, key: &SessionKey, settings: Arc<Settings>) -> Result<Session> {
        self.linked(Access::Read, |_| {
            let memory = self.row("SELECT doc FROM sessions WHERE key = ?", [key.as_str()], |row| json(row, 0))?;
            let memory: Memory = memory.unwrap_or_default();
            let read = |ids: &[PlanId]| -> Result<Vec<Plan>> {
                ids.iter()
                    .filter_map(|id| self.find(id).map(|found| Some(found?.ok()?.without_attendance())).transpose())
                    .collect()
            };
            let mut others = self.open_plan_ids(key)?;
            others.retain(|id| !memory.held().contains(id));
            let mut held = read(memory.held())?;
            // Another session can have taken one over.
            held.retain(|plan| plan.session == *key);
            let mut session = Session::restore(key.clone(), settings, memory, held);
            read(&others)?.into_iter().for_each(|plan| session.adopt(plan));
            if self.replacements.get() > 0 {
                self.loaded_anew.borrow_mut().insert(key.clone());
            }
            Ok(session)
        })
    }

    /// The sessions that have something to do without being asked.
    pub fn busy_sessions(&self) -> Result<Vec<SessionKey>> {
        self.rows("SELECT key FROM sessions WHERE busy", [], |row| name(row, 0))
    }

    /// The sessions whose key begins with `prefix`, each with the chat that it was last written to from, the latest first.
    pub fn chats_of_sessions(&self, prefix: &str) -> Result<Vec<(SessionKey, Route)>> {
        let sql = "SELECT key, doc -> '$.request.route' AS route FROM sessions
                   WHERE substr(key, 1, length(?1)) = ?1 AND iif(json_valid(doc), json_type(doc, '$.request.route'), '') = 'object'
                   ORDER BY updated_at DESC";
        self.rows(sql, [prefix], |row| Ok((name(row, 0)?, json(row, 1)?)))
    }

    /// After an error the session is ahead of the store, and must be restored.
    pub fn commit(&self, session: &mut Session, now: Timestamp) -> Result<()> {
        self.write(|write| write.save_session(session, now))?;
        session.saved();
        Ok(())
    }
}

impl Transaction<'_> {
    /// Call [`Session::saved`] after the commit. A session that was loaded from a file which has since been replaced is
    /// refused, so that its holder loads it anew. Its live metrics, which nobody was told of, are dropped.
    pub fn save_session(&self, session: &Session, now: Timestamp) -> Result<()> {
        if self.replacements.get() > 0 && !self.loaded_anew.borrow().contains(session.key()) {
            return if session.unsaved() == Unsaved::Now { Err(Error::replaced(&self.path)) } else { Ok(()) };
        }
        let changes = session.changes();
        for change in changes.plans {
            let touched = session.touched(&change.plan.id);
            let executions = &change.plan.executions;
            let saved: Vec<_> = match self.save_parts(change.plan, touched, now)? {
                Some(touched) => touched.executions.iter().filter_map(|&place| executions.get(place)).collect(),
                None => executions.iter().collect(),
            };
            saved.iter().try_for_each(|execution| self.link_child(&execution.id.as_str().into(), session.key()))?;
            change.history.iter().try_for_each(|entry| self.record(entry))?;
            match change.plan.route {
                Some(_) if change.repost => self.repost_card(&change.plan.id)?,
                Some(_) if change.card_due => self.mark_card_due(&change.plan.id)?,
                _ => {}
            }
        }
        changes.notices.iter().try_for_each(|(route, text)| self.queue_notice(route, text, now))?;
        session.ledger_changes().try_for_each(|entry| self.save_promise(&entry))?;
        // No process waits for the deadlines of a terminal agent's session. They fall due at its next hook.
        let key = session.key().as_str();
        let busy = session.next_deadline().is_some() && !terminal::is_session(key);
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
