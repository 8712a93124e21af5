//! A write that sets only statuses and the message. It looks at no item that it does not name.

use std::collections::HashSet;

use super::{Applied, Draft, set_message};
use crate::plan::{Diff, Item, Items, Mention, Plan, Status};
use crate::{ItemId, Timestamp};

#[derive(Debug)]
pub struct Amendment {
    /// In the plan's order.
    pub(crate) statuses: Vec<(ItemId, Status)>,
    pub(super) message: Option<String>,
}

impl Amendment {
    /// The statuses that `drafts` set, if each names a known item by its id and changes nothing else in it.
    pub(super) fn statuses_in(known: &Items, drafts: &[Draft]) -> Option<Vec<(ItemId, Status)>> {
        let mut named = HashSet::new();
        let mut statuses = Vec::new();
        for draft in drafts {
            let item =
                known.get(draft.id.as_ref()?).filter(|item| named.insert(&item.id) && keeps_words(draft, item))?;
            statuses.extend(draft.status.map(|status| (item.id.clone(), status)));
        }
        statuses.sort_by_key(|(id, _)| known.position(id));
        Some(statuses)
    }

    /// Returns `None` when neither a status nor the message changed.
    pub fn apply(self, plan: &mut Plan, now: Timestamp) -> Option<Diff> {
        self.carry_out(plan, now, |_, _| {}).diff
    }

    /// `correct` sees the plan as it stands, and may change or remove statuses that the write has no right to set.
    pub(crate) fn carry_out(
        mut self,
        plan: &mut Plan,
        now: Timestamp,
        correct: impl FnOnce(&Plan, &mut Vec<(ItemId, Status)>),
    ) -> Applied {
        correct(plan, &mut self.statuses);
        let mut diff = Diff::default();
        for (id, status) in self.statuses {
            if plan.items.set_status(&id, status, now) {
                diff.moved.extend(plan.items.get(&id).map(|item| Mention {
                    id,
                    content: item.content.clone(),
                    status,
                }));
            }
        }
        plan.revision += u32::from(!diff.is_empty());
        let changed = set_message(plan, self.message) || !diff.is_empty();
        if changed {
            plan.updated_at = now;
        }
        Applied { diff: changed.then_some(diff), kept: Vec::new() }
    }
}

fn keeps_words(draft: &Draft, item: &Item) -> bool {
    let Draft { id: _, status: _, content, active_form, blocked_by, agent_task } = draft;
    let same_dependencies =
        |written: &Vec<String>| written.iter().map(String::as_str).eq(item.blocked_by.iter().map(ItemId::as_str));
    content.as_ref().is_none_or(|content| *content == item.content)
        && (active_form.is_none() || *active_form == item.active_form)
        && (agent_task.is_none() || *agent_task == item.agent_task)
        && blocked_by.as_ref().is_none_or(same_dependencies)
}
