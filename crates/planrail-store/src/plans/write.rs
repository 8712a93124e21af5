//! Saving a plan. Only rows that differ are written.

use std::collections::{BTreeSet, HashMap};

use planrail_core::plan::{Execution, ExecutionNotes, ExecutionStatus, Item, Phase, Plan, Touched};
use planrail_core::{ItemId, PlanId, Timestamp};
use rusqlite::params;

use super::Urgency;
use super::head::NewHead;
use super::records::{ExecutionRecord, ItemRecord, head};
use crate::{Json, Result, Transaction, name};

impl Transaction<'_> {
    pub fn save_plan(&self, plan: &Plan) -> Result<()> {
        self.save_parts(plan, None, crate::now()).map(drop)
    }

    /// [`Transaction::save_plan`] for a plan that differs from the stored one only in its own fields and in `touched`.
    pub fn save_touched(&self, plan: &Plan, touched: &Touched) -> Result<()> {
        self.save_parts(plan, Some(touched), crate::now()).map(drop)
    }

    /// Returns `touched` if that was all that needed saving.
    pub(crate) fn save_parts<'a>(
        &self,
        plan: &Plan,
        touched: Option<&'a Touched>,
        now: Timestamp,
    ) -> Result<Option<&'a Touched>> {
        let Plan { id, session, title, .. } = plan;
        let stored = self.stored_head(id)?;
        let new = NewHead { id, session, title, head: &head(plan), urgency: Urgency::of(plan), has_news: false };
        self.save_head(new, stored.as_ref(), now)?;
        // The rows are as the caller left them unless the plan was removed, or is one that an import may rewrite.
        let is_as_left = stored.is_some_and(|it| it.session == *session && *it.head.phase != Phase::Dormant);
        let touched = touched.filter(|_| is_as_left);
        match touched {
            Some(Touched { order: false, items, .. }) if self.update_items(plan, items)? => {}
            _ => self.save_items(plan)?,
        }
        let save = |place: usize, execution: &Execution| {
            self.save_execution(id, place as i64, execution, plan.notes.executions.get(&execution.id))
        };
        if let Some(touched) = touched {
            let mut changed = touched.executions.iter().filter_map(|&place| Some((place, plan.executions.get(place)?)));
            changed.try_for_each(|(place, execution)| save(place, execution))?;
        } else {
            (0..).zip(&plan.executions).try_for_each(|(place, execution)| save(place, execution))?;
            let sql = "DELETE FROM executions WHERE plan = ? AND place >= ?";
            self.execute(sql, params![id.as_str(), plan.executions.len() as i64])?;
        }
        Ok(touched)
    }

    /// Returns whether each had a row to update.
    fn update_items(&self, plan: &Plan, ids: &BTreeSet<ItemId>) -> Result<bool> {
        for id in ids {
            let Some(item) = plan.items.get(id) else { return Ok(false) };
            if !self.update_item(plan, item, &self.item_doc(plan, item)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn item_doc(&self, plan: &Plan, item: &Item) -> Result<String> {
        self.explain(Json(ItemRecord::new(item, &plan.notes)).text())
    }

    fn update_item(&self, plan: &Plan, item: &Item, doc: &str) -> Result<bool> {
        let sql = "UPDATE items SET doc = ? WHERE plan = ? AND id = ?";
        Ok(self.execute(sql, params![doc, plan.id.as_str(), item.id.as_str()])? > 0)
    }

    pub(super) fn save_items(&self, plan: &Plan) -> Result<()> {
        let rows = self.rows("SELECT id, follows, doc FROM items WHERE plan = ?", [plan.id.as_str()], |row| {
            Ok((name(row, 0)?, (row.get(1)?, row.get(2).unwrap_or_default())))
        })?;
        let mut stored: HashMap<ItemId, (Option<String>, String)> = rows.into_iter().collect();
        let mut follows = None;
        for item in plan.items.iter() {
            let doc = self.item_doc(plan, item)?;
            match stored.remove(&item.id).filter(|(stored, _)| stored.as_deref() == follows) {
                Some((_, stored)) if stored == doc => {}
                Some(_) => drop(self.update_item(plan, item, &doc)?),
                None => {
                    let sql = "INSERT INTO items (plan, id, follows, doc) VALUES (?1, ?2, ?3, ?4)
                               ON CONFLICT (plan, id) DO UPDATE SET follows = ?3, doc = ?4";
                    self.execute(sql, params![plan.id.as_str(), item.id.as_str(), follows, doc])?;
                }
            }
            follows = Some(item.id.as_str());
        }
        let sql = "DELETE FROM items WHERE plan = ? AND id = ?";
        stored.keys().try_for_each(|dropped| self.execute(sql, [plan.id.as_str(), dropped.as_str()]).map(drop))
    }

    pub(super) fn save_execution(
        &self,
        plan: &PlanId,
        place: i64,
        execution: &Execution,
        notes: Option<&ExecutionNotes>,
    ) -> Result<()> {
        let record = Json(ExecutionRecord::new(execution, notes));
        let (doc, is_running) = (self.explain(record.text())?, execution.status == ExecutionStatus::Running);
        let values = params![plan.as_str(), place, execution.id.as_str(), is_running, doc];
        // Live metrics leave the indexes alone. SQLite writes no page for a row that stays as it is.
        let sql = "UPDATE executions SET doc = ?5 WHERE plan = ?1 AND place = ?2 AND +id = ?3 AND +running = ?4";
        if self.execute(sql, values)? == 0 {
            let sql = "INSERT INTO executions (plan, place, id, running, doc) VALUES (?1, ?2, ?3, ?4, ?5)
                       ON CONFLICT (plan, place) DO UPDATE SET id = ?3, running = ?4, doc = ?5";
            self.execute(sql, values)?;
        }
        Ok(())
    }
}
