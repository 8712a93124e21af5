//! From a change to the agent's own todo list to the write that it stands for.
//!
//! Only what changed is written, since the list knows nothing of what workers and people have done to the plan.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{Call, Draft, Terms, Write};
use crate::ItemId;
use crate::observed::shows_same_job;
use crate::plan::{Item, Items, Plan, Status};
use crate::text::gist;

#[derive(Clone, Debug)]
pub struct OwnList {
    todos: Vec<Todo>,
    removed: Vec<Draft>,
    /// The place of the one entry that the call marks as completed.
    ticked: Option<usize>,
    /// The agent wrote all of it, so what is still there is there by choice.
    pub(crate) is_restated: bool,
    /// The title for a new plan.
    pub(crate) subject: String,
}

#[derive(Clone, Debug)]
struct Todo {
    now: Draft,
    /// `None` if it is new.
    was: Option<Draft>,
    /// It was there before, is still open, and no plan has taken it in.
    is_homeless: bool,
}

/// How a list stands to one plan.
pub(crate) struct Overlap<'a> {
    list: &'a OwnList,
    plan: Option<&'a Plan>,
    /// For each todo, the item that stands for it.
    items: Vec<Option<&'a Item>>,
    removed: Vec<&'a Item>,
}

/// An entry's id, if it has one, and the gist of its words.
type Key<'a> = (Option<&'a ItemId>, String);

impl OwnList {
    /// For a tool that takes the whole list.
    pub fn restated(before: Vec<Draft>, after: Vec<Draft>, subject: String) -> OwnList {
        OwnList::new(before, after, true, subject)
    }

    /// For tools that add, change or remove one entry.
    pub fn edited(before: Vec<Draft>, after: Vec<Draft>, subject: String) -> OwnList {
        OwnList::new(before, after, false, subject)
    }

    fn new(before: Vec<Draft>, after: Vec<Draft>, is_restated: bool, subject: String) -> OwnList {
        let mut places = pair(&Vec::from_iter(after.iter().map(key)), &Vec::from_iter(before.iter().map(key)));
        if !is_restated || keeps_its_ids(&before, &after, &places) {
            let taken: HashSet<usize> = places.iter().flatten().copied().collect();
            let free = before.iter().enumerate().filter(|(place, _)| !taken.contains(place));
            let mut by_id: HashMap<_, _> = free.filter_map(|(place, was)| Some((was.id.as_ref()?, place))).collect();
            for (now, place) in after.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
                *place = now.id.as_ref().and_then(|id| by_id.remove(id));
            }
        }
        let mut before: Vec<Option<Draft>> = before.into_iter().map(Some).collect();
        let todos = after.into_iter().zip(places).map(|(now, place)| Todo {
            now,
            was: place.and_then(|place| before[place].take()),
            is_homeless: false,
        });
        OwnList {
            todos: todos.collect(),
            removed: before.into_iter().flatten().collect(),
            ticked: None,
            is_restated,
            subject,
        }
    }

    /// A tick that is meant for one entry is not stale, even where the list had it already.
    pub fn ticking(mut self, id: Option<&str>) -> OwnList {
        self.ticked = id.and_then(|id| self.todos.iter().position(|todo| todo.now.id.as_deref() == Some(id)));
        self
    }

    /// Makes the tick a change, if the latest plan with that entry has opened it again.
    pub(crate) fn renew_tick<'p>(&mut self, mut latest_first: impl Iterator<Item = &'p Plan>) {
        let Some(place) = self.ticked else { return };
        let status = latest_first.find_map(|plan| Some(self.overlap(Some(plan)).items[place]?.status));
        if let Some(was) = self.todos[place].was.as_mut().filter(|_| status.is_some_and(Status::is_open)) {
            was.status = status;
        }
    }

    /// Finds the open entries that none of `plans` has.
    pub(crate) fn look_for_homes<'p>(&mut self, plans: impl Iterator<Item = &'p Plan>) {
        let mut is_placed = vec![false; self.todos.len()];
        for plan in plans {
            is_placed.iter_mut().zip(self.overlap(Some(plan)).items).for_each(|(is, item)| *is |= item.is_some());
        }
        for (todo, is_placed) in self.todos.iter_mut().zip(is_placed) {
            todo.is_homeless =
                !is_placed && todo.was.as_ref().is_some_and(|was| was.status.is_none_or(Status::is_open));
        }
    }

    /// It has an entry that is new, or that has changed and has no plan yet.
    pub(crate) fn adds_work(&self) -> bool {
        self.todos.iter().any(|todo| todo.was.is_none() || (todo.is_homeless && todo.has_changed()))
    }

    /// It says that work on an entry has begun, or is done.
    pub(crate) fn starts_work(&self) -> bool {
        self.todos.iter().any(|todo| matches!(todo.changes().status, Some(Status::InProgress | Status::Completed)))
    }

    /// There was no list before it.
    pub(crate) fn is_first(&self) -> bool {
        self.removed.is_empty() && self.todos.iter().all(|todo| todo.was.is_none())
    }

    /// `None` is a plan that is yet to be made.
    pub(crate) fn overlap<'a>(&'a self, plan: Option<&'a Plan>) -> Overlap<'a> {
        let items: Vec<&Item> = plan.into_iter().flat_map(|plan| plan.items.iter()).collect();
        let known = self.todos.iter().map(|todo| todo.was.as_ref().unwrap_or(&todo.now)).chain(&self.removed);
        let keys: Vec<Key> = items.iter().map(|item| (Some(&item.id), gist(&item.content))).collect();
        let mut found = pair(&Vec::from_iter(known.map(key)), &keys).into_iter().map(|place| Some(items[place?]));
        let items = found.by_ref().take(self.todos.len()).collect();
        Overlap { list: self, plan, items, removed: found.flatten().collect() }
    }
}

impl Overlap<'_> {
    /// The plan has an entry that the list has.
    pub fn is_shared(&self) -> bool {
        self.items.iter().any(Option::is_some)
    }

    /// What they share is more than any two jobs may have in common.
    pub fn is_same_job(&self) -> bool {
        self.plan.is_some_and(|plan| shows_same_job(self.items.iter().flatten().copied(), plan, self.items.len()))
    }

    /// The plan has an entry that was in the list, and has changed or gone.
    pub fn is_touched(&self) -> bool {
        !self.removed.is_empty() || self.pairs().any(|(todo, item)| item.is_some() && todo.has_changed())
    }

    fn pairs(&self) -> impl Iterator<Item = (&Todo, Option<&Item>)> {
        self.list.todos.iter().zip(self.items.iter().copied())
    }

    /// The write that brings the plan in line, if it needs one. A plan that is not the list's own takes only statuses.
    pub fn write(&self, title: &str) -> Option<Call> {
        let is_own = self.plan.is_none_or(|plan| plan.notes.own.listed);
        let (drafts, merge) = if is_own { self.edits() } else { (self.statuses(), true) };
        (!drafts.is_empty()).then(|| Call {
            terms: vec![Terms::default(); drafts.len()],
            write: Write { title: Some(title.to_owned()), items: Some(drafts), ..Write::default() },
            merge: merge && self.plan.is_some(),
            is_own_list: true,
            ..Call::default()
        })
    }

    fn statuses(&self) -> Vec<Draft> {
        self.pairs().filter_map(|(todo, item)| Some(naming(item?, Some(todo.changes_to(item?).status?)))).collect()
    }

    /// With whether they are to be merged.
    fn edits(&self) -> (Vec<Draft>, bool) {
        let nothing = Items::default();
        let known = self.plan.map_or(&nothing, |plan| &plan.items);
        let is_wanted =
            |todo: &Todo| todo.was.is_none() || todo.is_homeless || (self.list.is_restated && todo.is_open());
        let own: Vec<_> = self.pairs().filter(|(todo, item)| item.is_some() || is_wanted(todo)).collect();
        let id_for = |todo: &Todo, item: Option<&Item>| {
            item.map(|item| item.id.clone()).or(todo.now.id.clone().filter(|id| known.get(id).is_none()))
        };
        // An item whose id is yet to be made can be named by its words.
        let name =
            |&(todo, item): &(&Todo, _)| id_for(todo, item).map(|id| id.to_string()).or(todo.now.content.clone());
        let names: HashMap<&str, String> = own.iter().filter_map(|it| it.0.now.id.as_deref().zip(name(it))).collect();
        let written = own.iter().map(|&(todo, item)| {
            let draft = item.map_or_else(|| todo.now.clone(), |item| todo.changes_to(item));
            let rename = |ids: &Vec<String>| ids.iter().filter_map(|id| names.get(id.as_str()).cloned()).collect();
            Draft { id: id_for(todo, item), blocked_by: draft.blocked_by.as_ref().map(rename), ..draft }
        });
        // Beside its namesake, a new entry cannot be taken for that item under another id.
        let added = own.iter().filter(|(_, item)| item.is_none());
        let added: HashSet<String> = added.map(|(todo, _)| key(&todo.now).1).collect();
        let is_needed = |draft: &Draft| {
            let item = draft.id.as_ref().and_then(|id| known.get(id));
            item.is_none_or(|item| *draft != naming(item, None) || added.contains(&gist(&item.content)))
        };

        let dropped: Vec<&Item> = self.removed.iter().copied().filter(|item| item.status.is_open()).collect();
        let is_appended = own.iter().skip_while(|(_, item)| item.is_some()).all(|(_, item)| item.is_none());
        if dropped.is_empty() && (is_appended || !self.plan.is_some_and(Plan::is_active)) {
            return (written.filter(is_needed).collect(), true);
        }
        // Leaving out all that remains would not end the plan.
        if !self.list.is_restated && !own.iter().any(|(_, item)| item.is_some_and(|item| item.status.is_open())) {
            return (dropped.iter().map(|item| naming(item, Some(Status::Cancelled))).collect(), true);
        }
        let named = own.iter().filter_map(|(_, item)| *item).chain(dropped).map(|item| &item.id);
        let named: HashSet<&ItemId> = named.collect();
        let others = known.iter().filter(|item| !named.contains(&item.id)).map(|item| naming(item, None));
        (others.chain(written).collect(), false)
    }
}

impl Todo {
    fn is_open(&self) -> bool {
        self.now.status.is_none_or(Status::is_open)
    }

    fn has_changed(&self) -> bool {
        self.was.as_ref().is_some_and(|was| *was != self.now)
    }

    /// Most lists cannot cancel an entry, so an agent ticks off the one that the person has skipped.
    fn changes_to(&self, item: &Item) -> Draft {
        let mut changes = self.changes();
        changes.status.take_if(|status| item.is_skipped() && *status == Status::Completed);
        changes
    }

    fn changes(&self) -> Draft {
        let Todo { now, was, .. } = self;
        // A list that is written afresh says "pending" of all that its author has not done itself.
        let Some(was) = was else {
            return Draft { status: now.status.filter(|it| *it != Status::Pending), ..Draft::default() };
        };
        Draft {
            id: None,
            content: now.content.clone().filter(|_| now.content != was.content),
            status: now.status.filter(|_| now.status != was.status),
            active_form: now.active_form.clone().filter(|_| now.active_form != was.active_form),
            blocked_by: now.blocked_by.clone().filter(|_| now.blocked_by != was.blocked_by),
            agent_task: now.agent_task.clone().filter(|_| now.agent_task != was.agent_task),
        }
    }
}

/// Whether an id alone shows a reworded entry. Another job's list is numbered as the last one was, and may end in the
/// same step. `places` pairs the entries that have kept their words.
fn keeps_its_ids(before: &[Draft], after: &[Draft], places: &[Option<usize>]) -> bool {
    let kept = after.iter().zip(places).filter_map(|(now, place)| Some((&before[(*place)?], now)));
    let is_open = |draft: &Draft| draft.status.is_none_or(Status::is_open);
    let in_place = kept.filter(|(was, now)| was.id == now.id && (is_open(was) || !is_open(now))).count();
    in_place > 0 && 2 * in_place >= before.len().min(after.len())
}

fn naming(item: &Item, status: Option<Status>) -> Draft {
    Draft { id: Some(item.id.clone()), status, ..Draft::default() }
}

fn key(draft: &Draft) -> Key<'_> {
    (draft.id.as_ref(), gist(draft.content.as_deref().unwrap_or_default()))
}

/// For each of `these`, its place among `those`: by id and words, and then by words, in order.
fn pair(these: &[Key], those: &[Key]) -> Vec<Option<usize>> {
    let mut exact: HashMap<&Key, usize> = those.iter().zip(0..).filter(|(key, _)| key.0.is_some()).collect();
    let mut places: Vec<Option<usize>> = these.iter().map(|key| exact.remove(key)).collect();
    let taken: HashSet<usize> = places.iter().flatten().copied().collect();
    let mut by_words: HashMap<&str, VecDeque<usize>> = HashMap::new();
    for (place, (_, words)) in those.iter().enumerate().filter(|(place, _)| !taken.contains(place)) {
        by_words.entry(words).or_default().push_back(place);
    }
    for ((_, words), place) in these.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
        *place = by_words.get_mut(words.as_str()).and_then(VecDeque::pop_front);
    }
    places
}
