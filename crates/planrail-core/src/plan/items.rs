//! A list of items whose dependencies are known to form a graph with no cycle.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;

use serde::{Deserialize, Serialize, Serializer};

use super::{Item, Record, Status};
use crate::text::brief;
use crate::{ItemId, Timestamp, limits};

/// Only [`Items::new`] builds one, so no later code checks for cycles or unknown ids.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Vec<Item>")]
pub struct Items {
    list: Vec<Item>,
    positions: HashMap<ItemId, usize>,
    /// The positions of each item's dependencies, so that a walk of the graph hashes nothing.
    dependencies: Vec<Vec<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GraphError {
    #[error("the list has {0} items and the limit is {limit}. Merge small steps into milestones.", limit = limits::ITEMS)]
    TooMany(usize),
    #[error("two items have the id \"{0}\". Give each item its own id.")]
    DuplicateId(ItemId),
    #[error("item \"{item}\": blockedBy names \"{dependency}\", which is not in the list. Use one of: {known}.")]
    UnknownDependency { item: ItemId, dependency: ItemId, known: String },
    #[error("item \"{item}\": blockedBy repeats \"{dependency}\". Name it once.")]
    RepeatedDependency { item: ItemId, dependency: ItemId },
    #[error("item \"{0}\": blockedBy names the item itself. Remove that entry.")]
    SelfDependency(ItemId),
    #[error("blockedBy forms a cycle: {}. Remove one of these dependencies.", .0.join(" -> "))]
    Cycle(Vec<ItemId>),
}

impl Items {
    pub fn new(list: Vec<Item>) -> Result<Self, GraphError> {
        if list.len() > limits::ITEMS {
            return Err(GraphError::TooMany(list.len()));
        }
        let mut positions = HashMap::with_capacity(list.len());
        for (position, item) in list.iter().enumerate() {
            if positions.insert(item.id.clone(), position).is_some() {
                return Err(GraphError::DuplicateId(item.id.clone()));
            }
        }
        let mut items = Items { list, positions, dependencies: Vec::new() };
        items.list.iter().try_for_each(|item| items.check_references(item))?;
        items.find_dependencies();
        items.sort().map_err(GraphError::Cycle)?;
        Ok(items)
    }

    pub fn get(&self, id: &str) -> Option<&Item> {
        self.position(id).map(|position| &self.list[position])
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The dependencies of `item` that are not completed.
    pub fn waits_for<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Item> {
        item.blocked_by.iter().filter_map(|id| self.get(id)).filter(|dependency| dependency.status != Status::Completed)
    }

    /// Open items whose dependencies are all completed.
    pub(crate) fn unblocked(&self) -> impl Iterator<Item = &Item> {
        let is_done = |position: &usize| self.list[*position].status == Status::Completed;
        let open = self.list.iter().zip(&self.dependencies).filter(|(item, _)| item.status.is_open());
        open.filter(move |(_, dependencies)| dependencies.iter().all(is_done)).map(|(item, _)| item)
    }

    /// Every item's position, each after those of its dependencies.
    pub fn topological(&self) -> Vec<usize> {
        self.sort().unwrap_or_default()
    }

    /// Open items that can never start, because something that they wait for has failed or was cancelled.
    pub fn stranded(&self) -> Vec<&Item> {
        let is_lost = |item: &Item| matches!(item.status, Status::Failed | Status::Cancelled);
        if !self.list.iter().any(is_lost) {
            return Vec::new();
        }
        let mut dead: Vec<bool> = self.list.iter().map(is_lost).collect();
        for at in self.topological().into_iter().filter(|at| self.list[*at].status.is_open()) {
            dead[at] = self.dependencies[at].iter().any(|dependency| dead[*dependency]);
        }
        self.list.iter().zip(dead).filter(|(item, dead)| item.status.is_open() && *dead).map(|(item, _)| item).collect()
    }

    /// Returns whether the status changed.
    pub fn set_status(&mut self, id: &str, status: Status, now: Timestamp) -> bool {
        let Some(item) = self.position(id).map(|position| &mut self.list[position]) else { return false };
        let changed = item.status != status;
        item.move_to(status, now);
        changed
    }

    pub fn record_mut(&mut self, id: &str) -> Option<&mut Record> {
        self.position(id).map(|position| &mut self.list[position].record)
    }

    /// Every item that depends on one of these, directly or through others.
    pub(crate) fn downstream<'a>(&self, ids: impl Iterator<Item = &'a ItemId>) -> Vec<&Item> {
        let sources: HashSet<usize> = ids.filter_map(|id| self.position(id)).collect();
        if sources.is_empty() {
            return Vec::new();
        }
        let mut reached = vec![false; self.list.len()];
        for at in self.topological() {
            reached[at] = self.dependencies[at].iter().any(|other| reached[*other] || sources.contains(other));
        }
        self.list.iter().zip(reached).filter(|(_, reached)| *reached).map(|(item, _)| item).collect()
    }

    /// Gives the item with the id of `old` its words back.
    pub(crate) fn restore_words(&mut self, old: &Item) {
        if let Some(item) = self.position(&old.id).map(|position| &mut self.list[position]) {
            (item.content, item.agent_task) = (old.content.clone(), old.agent_task.clone());
        }
    }

    /// Cancels an item and frees what waited for it.
    pub fn skip(&mut self, id: &ItemId, now: Timestamp) {
        self.set_status(id, Status::Cancelled, now);
        for item in &mut self.list {
            item.record.skipped |= item.id == *id;
            item.blocked_by.retain(|dependency| dependency != id);
        }
        self.find_dependencies();
    }

    /// Takes each item's record from the list that this one replaces.
    pub(super) fn inherit(&mut self, earlier: &Items, now: Timestamp) {
        for item in &mut self.list {
            let written = item.status;
            (item.status, item.record) = match earlier.get(&item.id) {
                Some(known) => (known.status, known.record.clone()),
                None => (Status::Pending, Record::default()),
            };
            item.move_to(written, now);
        }
    }

    fn find_dependencies(&mut self) {
        let of = |item: &Item| item.blocked_by.iter().filter_map(|id| self.position(id)).collect();
        self.dependencies = self.list.iter().map(of).collect();
    }

    fn check_references(&self, item: &Item) -> Result<(), GraphError> {
        let mut seen = HashSet::new();
        for dependency in &item.blocked_by {
            let names = || (item.id.clone(), dependency.clone());
            if *dependency == item.id {
                return Err(GraphError::SelfDependency(item.id.clone()));
            }
            if self.get(dependency).is_none() {
                let others: Vec<&str> =
                    self.list.iter().map(|other| &*other.id).filter(|id| **id != *item.id).collect();
                let known =
                    if others.is_empty() { "(there is no other item)".into() } else { brief(&others.join(", "), 300) };
                let (item, dependency) = names();
                return Err(GraphError::UnknownDependency { item, dependency, known });
            }
            if !seen.insert(dependency) {
                let (item, dependency) = names();
                return Err(GraphError::RepeatedDependency { item, dependency });
            }
        }
        Ok(())
    }

    /// A depth-first walk, whose stack is the path to print when it meets a cycle.
    fn sort(&self) -> Result<Vec<usize>, Vec<ItemId>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            New,
            OnPath,
            Done,
        }
        let mut visits = vec![Visit::New; self.list.len()];
        let mut order = Vec::with_capacity(self.list.len());
        let mut path = Vec::new();
        for root in 0..self.list.len() {
            if visits[root] == Visit::New {
                path.push((root, self.dependencies[root].iter()));
            }
            while let Some((position, dependencies)) = path.last_mut() {
                visits[*position] = Visit::OnPath;
                match dependencies.next().copied() {
                    None => {
                        visits[*position] = Visit::Done;
                        order.push(*position);
                        path.pop();
                    }
                    Some(next) if visits[next] == Visit::New => path.push((next, self.dependencies[next].iter())),
                    Some(next) if visits[next] == Visit::OnPath => {
                        let cycle = path.iter().map(|step| step.0).skip_while(|step| *step != next).chain([next]);
                        return Err(cycle.map(|step| self.list[step].id.clone()).collect());
                    }
                    Some(_) => {}
                }
            }
        }
        Ok(order)
    }
}

impl Deref for Items {
    type Target = [Item];

    fn deref(&self) -> &[Item] {
        &self.list
    }
}

impl TryFrom<Vec<Item>> for Items {
    type Error = GraphError;

    fn try_from(list: Vec<Item>) -> Result<Self, GraphError> {
        Items::new(list)
    }
}

impl Serialize for Items {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.list.serialize(serializer)
    }
}
