//! Telling which written item is which known item, and filling in what the write left out.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Draft, Refusal, Room};
use crate::plan::{Item, Items, Status};
use crate::text::{gist, list, name};
use crate::{ItemId, limits};

/// The new list, and the known items that it calls by another id.
pub fn merge(known: &Items, drafts: &[Draft]) -> Result<(Items, HashMap<ItemId, ItemId>), Refusal> {
    let matches = recognise(known, drafts);
    let ids = assign_ids(known, drafts, &matches);
    let new_ids: HashMap<&ItemId, &ItemId> =
        matches.iter().zip(&ids).filter_map(|(old, id)| Some((&(*old)?.id, id))).collect();
    let contents =
        drafts.iter().zip(&matches).map(|(draft, old)| draft.content.as_ref().or(old.map(|old| &old.content)));
    let names = Names::new(&ids, contents);
    let skipped: HashSet<&str> = known.iter().filter(|item| item.record.skipped).map(|item| &*item.id).collect();

    let (mut items, mut room) = (Vec::with_capacity(drafts.len()), Room::in_place_of(known));
    for (index, ((draft, old), id)) in drafts.iter().zip(&matches).zip(&ids).enumerate() {
        let content = draft.content.as_ref().or(old.map(|old| &old.content));
        let content = content.ok_or_else(|| no_content("items", index, draft, known))?;
        let keep = |written: &Option<String>, field: fn(&Item) -> &Option<String>| {
            written.as_ref().or(old.and_then(|old| field(old).as_ref())).filter(|text| !text.is_empty()).cloned()
        };
        let blocked_by: Vec<&str> = match (&draft.blocked_by, old) {
            (Some(written), _) => written.iter().flat_map(|dependency| names.resolve(dependency)).collect(),
            (None, Some(old)) => old.blocked_by.iter().filter_map(|id| Some(new_ids.get(id)?.as_str())).collect(),
            (None, None) => Vec::new(),
        };
        let item = Item {
            active_form: keep(&draft.active_form, |item| &item.active_form),
            agent_task: keep(&draft.agent_task, |item| &item.agent_task),
            ..Item::new(id.clone(), content, draft.status.or(old.map(|old| old.status)).unwrap_or(Status::Pending))
        };
        items.push(room.admit(item, blocked_by.into_iter().filter(|dependency| !skipped.contains(dependency)))?);
    }
    let renamed = new_ids.into_iter().filter(|(old, new)| old != new).map(|(old, new)| (old.clone(), new.clone()));
    let renamed: HashMap<ItemId, ItemId> = renamed.collect();
    if !renamed.is_empty() {
        // The known list takes the new ids before it is replaced.
        let followers = known.iter().flat_map(|item| &item.blocked_by).filter_map(|id| renamed.get(id));
        Room::in_place_of(known).take(followers.map(|id| id.len()).sum())?;
    }
    Ok((Items::new(items)?, renamed))
}

/// The whole list that a merge stands for: every known item in its place, then the new ones. `field` names the list.
pub fn whole_list(known: &Items, drafts: &[Draft], field: &str) -> Result<Vec<Draft>, Refusal> {
    let (mut named, mut added) = (HashMap::new(), Vec::new());
    for (index, (draft, old)) in drafts.iter().zip(recognise(known, drafts)).enumerate() {
        match old {
            None if draft.content.is_none() => return Err(no_content(field, index, draft, known)),
            Some(old) if !named.contains_key(&old.id) => drop(named.insert(&old.id, draft.clone())),
            // An id that comes twice is for the graph's check to name.
            _ => added.push(draft.clone()),
        }
    }
    let in_place =
        |old: &Item| named.remove(&old.id).unwrap_or_else(|| Draft { id: Some(old.id.clone()), ..Draft::default() });
    Ok(known.iter().map(in_place).chain(added).collect())
}

/// Whether a list written under a finished plan's title is another job, rather than that plan restated or retried.
pub fn is_new_work(finished: &Items, drafts: &[Draft], may_repeat: bool) -> bool {
    let pairs: Vec<_> = drafts.iter().zip(recognise(finished, drafts)).collect();
    let same_words =
        |draft: &Draft, old: &Item| draft.content.as_ref().is_none_or(|new| gist(new) == gist(&old.content));
    let familiar = |(draft, old): &(&Draft, Option<&Item>)| old.is_some_and(|old| same_words(draft, old));
    let retried = |old: Option<&Item>| old.is_some_and(|old| old.status == Status::Failed);
    let to_do = |draft: &Draft| draft.status.is_none_or(Status::is_open);

    let anything_known = pairs.iter().any(|pair| familiar(pair) || retried(pair.1));
    let adds_work = pairs.iter().any(|pair| to_do(pair.0) && !familiar(pair) && !retried(pair.1));
    let starts_over = pairs.iter().all(|(draft, _)| to_do(draft))
        && pairs
            .iter()
            .any(|(draft, old)| draft.status.is_some() && old.is_some_and(|old| old.status == Status::Completed));
    !anything_known || adds_work || (may_repeat && starts_over)
}

/// The drafts of a new plan, with those that only name an item of the finished one written out in full.
pub fn spell_out(finished: &Items, drafts: &[Draft]) -> Vec<Draft> {
    let spell = |draft: &Draft| match draft.id.as_ref().and_then(|id| finished.get(id)) {
        Some(old) if draft.content.is_none() => Draft {
            content: Some(old.content.clone()),
            status: draft.status.or(Some(old.status)),
            agent_task: draft.agent_task.clone().or(old.agent_task.clone()),
            ..draft.clone()
        },
        _ => draft.clone(),
    };
    drafts.iter().map(spell).collect()
}

/// Each draft's known item: by id, then by its exact words, then by their gist.
pub(crate) fn recognise<'a>(known: &'a Items, drafts: &[Draft]) -> Vec<Option<&'a Item>> {
    let mut matches: Vec<_> = drafts.iter().map(|draft| known.get(draft.id.as_ref()?)).collect();
    for key in [str::to_owned, gist] {
        if matches.iter().all(Option::is_some) {
            break;
        }
        let claimed: HashSet<&ItemId> = matches.iter().flatten().map(|item| &item.id).collect();
        let mut unclaimed: HashMap<String, VecDeque<&Item>> = HashMap::new();
        for item in known.iter().filter(|item| !claimed.contains(&item.id)) {
            unclaimed.entry(key(&item.content)).or_default().push_back(item);
        }
        for (draft, found) in drafts.iter().zip(&mut matches).filter(|(_, found)| found.is_none()) {
            *found = draft.content.as_ref().and_then(|content| unclaimed.get_mut(&key(content))?.pop_front());
        }
    }
    matches
}

pub(crate) fn assign_ids(known: &Items, drafts: &[Draft], matches: &[Option<&Item>]) -> Vec<ItemId> {
    let taken: HashSet<&str> =
        known.iter().map(|item| &*item.id).chain(drafts.iter().filter_map(|d| d.id.as_deref())).collect();
    // Counting on from the highest keeps the id of a dropped item from going to another.
    let mut last =
        known.iter().filter_map(|item| item.id.strip_prefix('t')?.parse::<u32>().ok()).max().map_or(0, u64::from);
    let mut generate = || loop {
        last += 1;
        let id = format!("t{last}");
        if !taken.contains(id.as_str()) {
            return ItemId::from(id);
        }
    };
    let given = drafts.iter().zip(matches).map(|(draft, old)| draft.id.clone().or(old.map(|old| old.id.clone())));
    given.map(|id| id.unwrap_or_else(&mut generate)).collect()
}

fn no_content(field: &str, index: usize, draft: &Draft, known: &Items) -> Refusal {
    let ids = list(known.iter().map(|item| name(&item.id)), 30);
    Refusal(match &draft.id {
        Some(id) if !known.is_empty() => {
            format!(
                "{field}[{index}] has no content, and the plan has no item {}. Add content, or use one of: {ids}.",
                name(id)
            )
        }
        _ => format!("{field}[{index}] has no content. A new item needs it; to update a plan, reuse its exact title."),
    })
}

/// The ways in which a dependency can name an item of the new list.
pub(crate) struct Names<'a> {
    in_order: &'a [ItemId],
    ids: HashSet<&'a str>,
    /// `None` where two items have the same words.
    by_content: HashMap<&'a str, Option<&'a ItemId>>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(ids: &'a [ItemId], contents: impl Iterator<Item = Option<&'a String>>) -> Self {
        let mut by_content = HashMap::new();
        for (id, content) in ids.iter().zip(contents).filter_map(|(id, content)| Some((id, content?))) {
            by_content.entry(content.as_str()).and_modify(|first| *first = None).or_insert(Some(id));
        }
        Names { in_order: ids, ids: ids.iter().map(ItemId::as_str).collect(), by_content }
    }

    /// What cannot be resolved is passed on as written, for the graph's check to name.
    fn resolve<'b>(&'b self, written: &'b str) -> Vec<&'b str> {
        let several = || written.split([',', '，']).take(limits::ITEMS + 1).map(|part| self.one(part.trim())).collect();
        self.one(written).map(|id| vec![id]).or_else(several).unwrap_or_else(|| vec![written])
    }

    /// The id of the item with this id, or else of the only one with these words.
    pub(crate) fn item(&self, written: &str) -> Option<&'a str> {
        self.ids.get(written).copied().or_else(|| self.by_content.get(written)?.map(ItemId::as_str))
    }

    fn one(&self, written: &str) -> Option<&'a str> {
        let index = written.parse::<usize>().ok().filter(|_| !self.ids.contains(written));
        index.and_then(|index| self.in_order.get(index)).map(ItemId::as_str).or_else(|| self.item(written))
    }
}
