//! The row of a plan in `plans`, and its place in the order of plans.

use planrail_core::{PlanId, SessionKey, Timestamp};
use rusqlite::params;
use serde::Serialize;

use super::Urgency;
use super::records::Head;
use crate::{Json, Result, Transaction, json, name};

pub struct StoredHead {
    pub session: SessionKey,
    pub title: String,
    pub head: Head<'static>,
    urgency: u8,
    order: i64,
}

pub struct NewHead<'a, N> {
    pub id: &'a PlanId,
    pub session: &'a SessionKey,
    pub title: &'a str,
    pub head: &'a Head<'a, N>,
    pub urgency: Urgency,
    /// Something has happened that is more than a live metric, even if the plan's date has not moved.
    pub has_news: bool,
}

impl Transaction<'_> {
    /// `None` too when it cannot be read: then there is nothing to build on.
    pub(super) fn stored_head(&self, id: &PlanId) -> Result<Option<StoredHead>> {
        self.row("SELECT session, title, doc, urgency, updated_order FROM plans WHERE id = ?", [id.as_str()], |row| {
            let (session, title, head) = (name(row, 0)?, row.get(1)?, json(row, 2)?);
            Ok(StoredHead { session, title, head, urgency: row.get(3)?, order: row.get(4)? })
        })
    }

    pub(super) fn save_head(
        &self,
        new: NewHead<'_, impl Serialize>,
        stored: Option<&StoredHead>,
        now: Timestamp,
    ) -> Result<()> {
        let NewHead { id, session, title, head, urgency, has_news } = new;
        let urgency = urgency.attended(self.attendance(session, id)?.map(|(attendance, _)| attendance).as_ref());
        let is_as_recent = |old: &Head| !has_news && (old.updated_at, old.revision) == (head.updated_at, head.revision);
        let order = match stored.filter(|stored| is_as_recent(&stored.head)) {
            Some(stored) => stored.order,
            None => {
                let sql = "SELECT updated_order FROM plans WHERE urgency IN (0, 1, 2, 3)
                           ORDER BY updated_order DESC LIMIT 1";
                place_in_order(head.updated_at, self.row(sql, [], |row| row.get(0))?, now)
            }
        };
        // SQLite rewrites the index of each column that is set, changed or not, and most saves change none of these.
        if let Some(stored) = stored.filter(|stored| (&stored.session, stored.urgency) == (session, urgency)) {
            let reorder = if stored.order == order { "" } else { ", updated_order = ?3" };
            let sql = format!(
                "UPDATE plans SET title = ?1, saved_at = ?2{reorder}, version = (SELECT max(version) + 1 FROM plans),
                 doc = ?4 WHERE id = ?5"
            );
            return self.execute(&sql, params![title, now.0, order, Json(head), id.as_str()]).map(drop);
        }
        let sql = "SELECT max(created_order) FROM plans WHERE session = ?";
        let created = place_in_order(head.created_at, self.row(sql, [session.as_str()], |row| row.get(0))?, now);
        let sql = "INSERT INTO plans (id, session, title, urgency, created_order, updated_order, doc, saved_at, version, project)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, (SELECT coalesce(max(version), 0) + 1 FROM plans),
                           (SELECT project FROM presences WHERE session = ?2))
                   ON CONFLICT (id) DO UPDATE
                   SET session = ?2, title = ?3, urgency = ?4, updated_order = ?6, doc = ?7, saved_at = ?8,
                       version = excluded.version, project = coalesce(excluded.project, project)";
        let values = params![id.as_str(), session.as_str(), title, urgency, created, order, Json(head), now.0];
        self.execute(sql, values).map(drop)
    }
}

/// Plans are in the order of their dates, so that an imported one falls into its place. But when the `last` lies in the
/// future the clock has been set back, and what is saved now comes after it all the same.
fn place_in_order(date: Timestamp, last: Option<i64>, now: Timestamp) -> i64 {
    last.filter(|last| *last > now.0).map_or(date.0, |last| last.saturating_add(1))
}
