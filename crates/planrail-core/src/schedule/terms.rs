//! What a write does to the notes of its items. No edit sheds an item's terms.

use std::collections::HashMap;

use super::spawns::words_of;
use crate::ItemId;
use crate::plan::{Approval, Item, ItemNotes, Items, Plan, Status};
use crate::write::Terms;

const DROPPED_KEPT: usize = 64;

/// The notes that a write changes, worked out while the plan is still as it was.
#[derive(Default)]
pub(super) struct NewNotes {
    notes: HashMap<ItemId, ItemNotes>,
}

impl NewNotes {
    /// `list` is what the write makes of the plan's items, or `None` if it leaves their words alone.
    pub fn of(plan: &Plan, list: Option<&Items>, terms: &[(ItemId, Terms)]) -> Self {
        let mut notes = HashMap::new();
        let has_notes = !plan.notes.items.is_empty() || !plan.notes.own.dropped.is_empty();
        if let Some(list) = list.filter(|_| has_notes) {
            let left_out = plan.items.iter().filter(|old| list.get(&old.id).is_none());
            let left_out = left_out.filter_map(|old| Some((words_of(&old.content), plan.notes.items.get(&old.id)?)));
            let earlier = plan.notes.own.dropped.iter().map(|(words, notes)| (words.clone(), notes));
            let dropped: HashMap<String, &ItemNotes> = earlier.chain(left_out).collect();
            for item in list.iter() {
                let carried = match plan.items.get(&item.id) {
                    Some(old) => plan.notes.items.get(&item.id).filter(|_| is_reworded(old, item)),
                    None if dropped.is_empty() => None,
                    None => dropped.get(&words_of(&item.content)).copied(),
                };
                notes.extend(carried.map(|carried| (item.id.clone(), for_new_words(carried))));
            }
        }
        for (id, terms) in terms {
            let known = || plan.notes.items.get(id).cloned().unwrap_or_default();
            let has_begun = plan.items.get(id).is_some_and(|old| old.status == Status::InProgress)
                && plan.runs_of(id).next_back().is_some_and(|run| run.status.is_live());
            let notes = notes.entry(id.clone()).or_insert_with(known);
            if terms.approval && notes.approval.is_none() {
                notes.approval = Some(if has_begun { Approval::Used } else { Approval::Needed });
            }
        }
        notes.retain(|id, notes| plan.notes.items.get(id) != Some(notes));
        NewNotes { notes }
    }

    pub fn needs_approval(&self, plan: &Plan, item: &ItemId) -> bool {
        let approval = self.notes.get(item).or(plan.notes.items.get(item)).and_then(|notes| notes.approval);
        matches!(approval, Some(Approval::Needed | Approval::Asked(_)))
    }

    /// Returns the items whose notes have changed.
    pub fn apply(self, plan: &mut Plan, dropped: &[Item]) -> Vec<ItemId> {
        let notes = &mut plan.notes;
        let shed = dropped.iter().filter_map(|item| Some((words_of(&item.content), notes.items.remove(&item.id)?)));
        notes.own.dropped.extend(shed.collect::<Vec<_>>());
        notes.own.dropped.drain(..notes.own.dropped.len().saturating_sub(DROPPED_KEPT));
        let stay = self.notes.into_iter().filter(|(id, _)| plan.items.get(id).is_some());
        stay.map(|(id, new)| (notes.items.insert(id.clone(), new), id).1).collect()
    }
}

/// It is another job than the one that was approved or done.
pub(super) fn is_reworded(old: &Item, new: &Item) -> bool {
    let differ = |a: &str, b: &str| a != b && crate::text::gist(a) != crate::text::gist(b);
    let task = |item: &'_ Item| item.agent_task.clone().unwrap_or_default();
    differ(&old.content, &new.content) || (old.agent_task != new.agent_task && differ(&task(old), &task(new)))
}

fn for_new_words(notes: &ItemNotes) -> ItemNotes {
    let approval = notes.approval.map(|approval| if approval == Approval::Used { approval } else { Approval::Needed });
    ItemNotes { approval }
}
