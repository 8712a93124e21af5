//! Leaving items out never finishes a plan. Models that have finished one step often send only that step.
//! Nor does it let anything start on a result that is out of date.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Refusal, Room};
use crate::ItemId;
use crate::plan::{Item, Items, Mode, Plan, Status};
use crate::text::gist;

/// If `items` would end `plan` while leaving out unfinished items, or has an open item that waited for an out-of-date
/// one which it leaves out, puts back all that it leaves out, in the plan's order. Returns the unfinished and the
/// out-of-date ones among them.
pub(crate) fn keep_unfinished(plan: &Plan, items: &mut Items) -> Vec<ItemId> {
    let outdated = outdated_and_left_out(plan, items);
    let is_open = |id: &ItemId| items.get(id).is_some_and(|item| item.status.is_open());
    let frees_work = plan.items.downstream(outdated.iter().copied()).iter().any(|item| is_open(&item.id));
    if !plan.is_active() || (items.iter().any(|item| item.status.is_open()) && !frees_work) {
        return Vec::new();
    }
    let successors = successors(&plan.items, items);
    let left_out = plan.items.iter().filter(|old| !successors.contains_key(&old.id));
    let unfinished = left_out.filter(|old| old.status.is_open() || outdated.contains(&old.id));
    let unfinished: Vec<ItemId> = unfinished.map(|old| old.id.clone()).collect();
    if !unfinished.is_empty() {
        let whole = |rejoin| whole_list(&plan.items, items, &successors, rejoin);
        // Rejoining can close a cycle, and the two lists together can be over the limits.
        *items = whole(true).or_else(|_| whole(false)).unwrap_or_else(|_| plan.items.clone());
    }
    unfinished
}

/// With those that this very list puts out of date.
fn outdated_and_left_out<'a>(plan: &'a Plan, sent: &Items) -> HashSet<&'a ItemId> {
    let is_completed = |item: &Item| item.status == Status::Completed;
    let is_rejected = |old: &&Item| is_completed(old) && sent.get(&old.id).is_some_and(|new| !is_completed(new));
    let rejected = plan.items.iter().filter(|_| plan.mode == Mode::Steered).filter(is_rejected).map(|old| &old.id);
    let outdated = plan.items.downstream(rejected).into_iter().chain(plan.outdated_items());
    outdated.filter(|old| is_completed(old) && sent.get(&old.id).is_none()).map(|old| &old.id).collect()
}

/// What stands for each known item in the new list: the item with its id, or else a new one with its words.
fn successors<'a>(known: &'a Items, sent: &'a Items) -> HashMap<&'a ItemId, &'a Item> {
    let mut added: HashMap<String, VecDeque<&Item>> = HashMap::new();
    for item in sent.iter().filter(|item| known.get(&item.id).is_none()) {
        added.entry(gist(&item.content)).or_default().push_back(item);
    }
    let mut successor = |old: &Item| sent.get(&old.id).or_else(|| added.get_mut(&gist(&old.content))?.pop_front());
    known.iter().filter_map(|old| Some((&old.id, successor(old)?))).collect()
}

/// With `rejoin`, the items that were sent get back their dependencies on those that were not.
fn whole_list(
    known: &Items,
    sent: &Items,
    successors: &HashMap<&ItemId, &Item>,
    rejoin: bool,
) -> Result<Items, Refusal> {
    let (mut list, mut room) = (Vec::new(), Room::in_place_of(known));
    for old in known.iter() {
        list.push(match successors.get(&old.id) {
            Some(&new) => {
                let lost = old.blocked_by.iter().filter(|id| rejoin && !successors.contains_key(id));
                let mut blocked_by: Vec<&ItemId> = new.blocked_by.iter().chain(lost).collect();
                let earlier: HashMap<&ItemId, usize> = old.blocked_by.iter().zip(0..).collect();
                blocked_by.sort_by_key(|id| earlier.get(id).copied().unwrap_or(usize::MAX));
                room.admit(new.clone(), blocked_by.into_iter().map(ItemId::as_str))?
            }
            None => {
                let blocked_by = old.blocked_by.iter().map(|id| successors.get(id).map_or(id, |new| &new.id).as_str());
                room.admit(old.clone(), blocked_by)?
            }
        });
    }
    let placed: HashSet<&ItemId> = successors.values().map(|item| &item.id).collect();
    for new in sent.iter().filter(|item| !placed.contains(&item.id)) {
        list.push(room.admit(new.clone(), new.blocked_by.iter().map(ItemId::as_str))?);
    }
    Ok(Items::new(list)?)
}
