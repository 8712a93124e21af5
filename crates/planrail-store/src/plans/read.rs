//! Putting a plan together from its rows.

use std::collections::HashMap;
use std::fmt;

use planrail_core::plan::{Item, Items, Mode, Plan};
use planrail_core::text::brief;
use planrail_core::{ItemId, PlanId};
use rusqlite::{Params, Row};

use super::records::{ExecutionRecord, Head, ItemRecord};
use crate::{Error, Result, Store, json, name};

/// A stored plan, or why it cannot be read.
pub type Found = std::result::Result<Plan, Unreadable>;

/// A plan with a damaged row. It can be named and removed, and harms no other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreadable {
    pub id: PlanId,
    pub title: String,
    pub cause: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parts {
    List,
    All,
}

enum Fault {
    Store(Error),
    Row(String),
}

impl Store {
    /// `selection` is what follows `FROM plans`.
    pub(super) fn each_selected<E: From<Error>>(
        &self,
        selection: &str,
        params: impl Params,
        parts: Parts,
        mut visit: impl FnMut(Found) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each_row(&format!("SELECT id, session, title, doc, project FROM plans {selection}"), params, |row| {
            let text = |column| row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default();
            let text = |column| String::from_utf8_lossy(text(column)).into_owned();
            visit(match self.assemble(row, parts) {
                Ok(plan) => Ok(plan),
                Err(Fault::Row(cause)) => Err(Unreadable { id: text(0).into(), title: text(2), cause }),
                Err(Fault::Store(error)) => return Err(error.into()),
            })?;
            Ok(true)
        })
    }

    pub(super) fn select(&self, selection: &str, params: impl Params, parts: Parts) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        self.each_selected(selection, params, parts, |plan| {
            found.push(plan);
            Ok::<_, Error>(())
        })?;
        Ok(found)
    }

    pub(super) fn select_readable(&self, selection: &str, params: impl Params) -> Result<Vec<Plan>> {
        Ok(self.select(selection, params, Parts::All)?.into_iter().flatten().collect())
    }

    fn assemble(&self, row: &Row, parts: Parts) -> std::result::Result<Plan, Fault> {
        let mut plan = json::<Head>(row, 3)?.into_plan(name(row, 0)?, name(row, 1)?, row.get(2)?);
        plan.set_project(row.get::<_, String>(4).ok().map(Into::into));
        if let Some((attendance, resume)) = self.attendance(&plan.session, &plan.id)? {
            plan.set_attendance(attendance, resume);
        }
        let mut followers = HashMap::new();
        self.each_row("SELECT id, follows, doc FROM items WHERE plan = ?", [plan.id.as_str()], |row| {
            let item = json::<ItemRecord>(row, 2)?.into_item(name(row, 0)?, &mut plan.notes);
            let follows = row.get::<_, Option<String>>(1)?.map(ItemId::from);
            if followers.insert(follows, item).is_some() { Err(Fault::out_of_order()) } else { Ok(true) }
        })?;
        plan.items = in_order(followers)?;
        if parts == Parts::All {
            let sql = "SELECT id, doc FROM executions WHERE plan = ? ORDER BY place";
            self.each_row(sql, [plan.id.as_str()], |row| {
                let mut execution = json::<ExecutionRecord>(row, 1)?.into_execution(name(row, 0)?, &mut plan.notes);
                // Another process, which did not know of this execution, may have dropped its item.
                execution.item.take_if(|item| plan.mode == Mode::Observed && plan.items.get(item).is_none());
                plan.executions.push(execution);
                Ok::<_, Fault>(true)
            })?;
        }
        Ok(plan)
    }
}

/// `followers` has each item under the id of the one before it.
fn in_order(mut followers: HashMap<Option<ItemId>, Item>) -> std::result::Result<Items, Fault> {
    let mut list: Vec<Item> = Vec::with_capacity(followers.len());
    while let Some(item) = followers.remove(&list.last().map(|last| last.id.clone())) {
        list.push(item);
    }
    if !followers.is_empty() {
        return Err(Fault::out_of_order());
    }
    Items::new(list).map_err(|_| Fault::Row("its items do not form a graph".into()))
}

impl Fault {
    fn out_of_order() -> Fault {
        Fault::Row("its items do not form a list".into())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Store(error)
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Fault {
        let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
        Fault::Row(brief(&cause, 200))
    }
}

impl Unreadable {
    pub fn problem(&self) -> String {
        format!("the plan {} \"{}\" cannot be read ({})", self.id, brief(&self.title, 60), self.cause)
    }

    pub fn fix(&self) -> String {
        format!("Remove it with `planrail rm {}`, or restore a backup.", self.id)
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}", self.problem(), self.fix())
    }
}

impl std::error::Error for Unreadable {}
