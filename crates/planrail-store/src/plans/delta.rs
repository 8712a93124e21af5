//! Saving what changed in an observed plan. Several processes may follow one, so each writes only what it has heard.

use planrail_core::PlanId;
use planrail_core::observed::{Delta, Origin};
use planrail_core::plan::Execution;

use super::Urgencies;
use super::head::NewHead;
use super::records::head;
use crate::{Result, Transaction};

impl Transaction<'_> {
    /// Where a stored plan came from. `None` if there is none that a delta could build on.
    pub fn origin(&self, id: &PlanId) -> Result<Option<Origin>> {
        Ok(self.stored_head(id)?.map(|stored| stored.head.provenance.unwrap_or_default().origin))
    }

    /// Executions that the delta does not name stay as they are. A delta with no list needs a stored plan that can be
    /// read: this returns whether it could be saved.
    pub fn save_delta(&self, delta: &Delta) -> Result<bool> {
        let (id, now, has_news) = (&delta.plan, crate::now(), !delta.history.is_empty());
        if let Some(list) = &delta.list {
            let (urgencies, mut head) = (Urgencies::of(list.clone()), head(list));
            head.urgencies = Some(urgencies);
            let (session, title, urgency) = (&list.session, &list.title, urgencies.when(false));
            let new = NewHead { id, session, title, head: &head, urgency, has_news };
            self.save_head(new, self.stored_head(id)?.as_ref(), now)?;
            self.save_items(list)?;
        }
        let Some(stored) = self.stored_head(id)? else { return Ok(false) };
        let urgencies = match stored.head.urgencies {
            Some(urgencies) => Some(urgencies),
            None => self.list(id)?.map(Urgencies::of),
        };
        let Some(urgencies) = urgencies else { return Ok(false) };

        for execution in &delta.moved_away {
            self.execute("DELETE FROM executions WHERE plan = ? AND id = ?", [id.as_str(), execution.as_str()])?;
        }
        for execution in &delta.executions {
            self.save_execution(id, self.place_of(id, execution)?, execution, None)?;
            self.claim_waiting_outputs(&delta.session, id, &execution.id)?;
        }
        let sql = "SELECT 1 FROM executions INDEXED BY running_executions WHERE plan = ? AND running LIMIT 1";
        let urgency = urgencies.when(self.row(sql, [id.as_str()], |_| Ok(()))?.is_some());
        let mut head = stored.head.clone();
        (head.updated_at, head.urgencies) = (head.updated_at.max(delta.updated_at), Some(urgencies));
        let new = NewHead { id, session: &stored.session, title: &stored.title, head: &head, urgency, has_news };
        self.save_head(new, Some(&stored), now)?;

        delta.history.iter().try_for_each(|entry| self.record(entry))?;
        delta.outputs.iter().try_for_each(|(execution, output)| self.save_output(id, execution, output))?;
        Ok(true)
    }

    /// Its own, or else the one after the last.
    fn place_of(&self, plan: &PlanId, execution: &Execution) -> Result<i64> {
        let sql = "SELECT coalesce(
                       (SELECT max(place) FROM executions INDEXED BY executions_by_id WHERE plan = ?1 AND id = ?2),
                       (SELECT max(place) + 1 FROM executions WHERE plan = ?1))";
        Ok(self.row(sql, [plan.as_str(), execution.id.as_str()], |row| row.get(0))?.unwrap_or_default())
    }
}
