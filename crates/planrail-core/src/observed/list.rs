//! Todo lists: whole lists with no title, each of which replaces the last.

use std::collections::{HashMap, HashSet};

use crate::ids::digest;
use crate::plan::{Diff, Item, Items, Plan, Status};
use crate::text::gist;
use crate::write::{Draft, Names, Refusal, Room, assign_ids, recognise};
use crate::{ItemId, limits};

/// A list that an agent has already accepted from its model, and reports.
#[derive(Clone, Debug, Default)]
pub struct List {
    /// The agent's name for the plan.
    pub plan: Option<String>,
    /// The tool call that wrote it.
    pub call: Option<String>,
    /// A known item keeps the content, status and brief that its entry lacks. It keeps its dependencies only if the
    /// entry's are one blank string, because agents leave out an empty list.
    pub todos: Vec<Draft>,
}

impl List {
    /// Nobody would hear a refusal, so a broken graph loses its bad edges and keeps its items.
    pub(super) fn items(&self, known: &Items) -> Result<Items, Refusal> {
        if self.todos.len() > limits::ITEMS {
            return Err(Refusal(format!("the list is over the limit of {} items.", limits::ITEMS)));
        }
        let mut todos = self.todos.clone();
        let mut seen = HashSet::new();
        for todo in &mut todos {
            let too_long = |text: &str| text.chars().nth(limits::TEXT_CHARS).is_some();
            if todo.content.as_deref().into_iter().chain(todo.id.as_deref()).any(too_long) {
                return Err(Refusal(format!("an entry is over the limit of {} characters.", limits::TEXT_CHARS)));
            }
            todo.id.take_if(|id| !seen.insert(id.clone()));
        }
        let ids = identify(known, &todos);
        let positions: HashMap<&str, usize> = ids.iter().enumerate().map(|(at, id)| (id.as_str(), at)).collect();
        let names = Names::new(&ids, contents(known, &todos, &ids));
        let build = |allowed: fn(usize, usize) -> bool| {
            let mut room = Room::in_place_of(known);
            let item = |(at, (todo, id)): (usize, (&Draft, &ItemId))| {
                let old = known.get(id);
                let mut blocked_by: Vec<&str> = match (todo.blocked_by.as_deref().unwrap_or_default(), old) {
                    ([blank], Some(old)) if blank.is_empty() => old.blocked_by.iter().map(ItemId::as_str).collect(),
                    (written, _) => written.iter().filter_map(|name| names.item(name)).collect(),
                };
                let mut seen = HashSet::new();
                blocked_by.retain(|id| positions.get(id).is_some_and(|&to| allowed(at, to) && seen.insert(to)));
                let content = todo.content.as_ref().or(old.map(|old| &old.content)).cloned().unwrap_or_default();
                let status = todo.status.or(old.map(|old| old.status)).unwrap_or(Status::Pending);
                let agent_task = todo.agent_task.clone().or_else(|| old?.agent_task.clone());
                room.admit(Item { agent_task, ..Item::new(id.clone(), content, status) }, blocked_by.into_iter())
            };
            Ok(Items::new(todos.iter().zip(&ids).enumerate().map(item).collect::<Result<_, Refusal>>()?)?)
        };
        // Edges that all point up the list cannot form a cycle.
        build(|from, to| to != from).or_else(|_: Refusal| build(|from, to| to < from))
    }

    /// The items that the entries repeat, if every entry repeats one.
    pub(super) fn repeats<'a>(&self, known: &'a Items) -> Option<Vec<&'a Item>> {
        let same = |(todo, item): (&Draft, Option<&'a Item>)| {
            item.filter(|item| todo.id.as_ref().is_none_or(|id| *id == item.id))
                .filter(|item| todo.content.as_deref().map(gist) == Some(gist(&item.content)))
        };
        self.todos.iter().zip(recognise(known, &self.todos)).map(same).collect()
    }

    /// A quick test, which settles nearly every revision.
    pub(super) fn repeats_items_of(&self, plan: &Plan) -> bool {
        let pairs = self.todos.iter().zip(plan.items.iter());
        let repeated = pairs.filter(|(todo, item)| todo.content.as_ref() == Some(&item.content));
        super::shows_same_job(repeated.map(|(_, item)| item), plan, self.todos.len())
    }

    pub(super) fn fingerprint(&self) -> String {
        let mut parts = vec![self.plan.as_deref().unwrap_or_default(), self.call.as_deref().unwrap_or_default()];
        for todo in &self.todos {
            parts.extend(todo.id.as_deref().into_iter().chain(todo.content.as_deref()));
            parts.extend(todo.status.map(Status::as_str));
            parts.extend(todo.blocked_by.iter().flatten().map(String::as_str));
        }
        digest(&parts)
    }
}

/// Each todo's id: the one that it gives, else that of the known item with its words, else a new one.
pub(super) fn identify(known: &Items, todos: &[Draft]) -> Vec<ItemId> {
    let mut matches = recognise(known, todos);
    let claimed: HashSet<&ItemId> = matches.iter().flatten().map(|item| &item.id).collect();
    for ((todo, found), in_place) in todos.iter().zip(&mut matches).zip(known.iter()) {
        // Claude rewords an item while it is in progress: "Run the tests" is "Running the tests" until it ends.
        let starts_or_ends = (todo.status == Some(Status::InProgress)) != (in_place.status == Status::InProgress);
        if found.is_none() && starts_or_ends && todos.len() == known.len() && !claimed.contains(&in_place.id) {
            *found = Some(in_place);
        }
    }
    assign_ids(known, todos, &matches)
}

/// Each todo's words: its own, or those of the known item with its id.
pub(super) fn contents<'a>(
    known: &'a Items,
    todos: &'a [Draft],
    ids: &'a [ItemId],
) -> impl Iterator<Item = Option<&'a String>> {
    todos.iter().zip(ids).map(|(todo, id)| todo.content.as_ref().or(known.get(id).map(|old| &old.content)))
}

/// Whether `items`, written with no plan id, go on with `plan`. After its end only a restatement does.
pub(super) fn continues(plan: &Plan, items: &Items) -> bool {
    let restates = || {
        let diff = Diff::between(&plan.items, items);
        diff.added.is_empty() && diff.edited.is_empty() && !items.iter().any(|item| item.status.is_open())
    };
    plan.is_active() || (plan.phase != crate::plan::Phase::Cleared && restates())
}
