//! Finding plans. Whatever returns a list of [`Plan`] leaves out those that cannot be read.

use planrail_core::plan::Plan;
use planrail_core::{PlanId, SessionKey};
use rusqlite::{Row, params};

use super::read::Parts;
use super::{ENDED, Found, Listing};
use crate::{Error, Result, Store, name};

const HEADING: &str = "SELECT id, title, urgency, updated_order, version FROM plans";

/// One page of plans: those that need a person, then those that run, then the rest, the latest first in each.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// Text that the title or the id must contain, in any case and however its letters are composed.
    /// Empty matches all.
    pub search: &'a str,
    pub offset: u32,
    pub limit: u32,
}

/// What is known of a plan without reading it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Heading {
    pub id: PlanId,
    pub title: String,
    pub has_ended: bool,
    /// Greater for the plan that changed later, whatever the clock did.
    pub recency: (i64, i64),
}

impl Store {
    /// One that cannot be read is an error, which names it.
    pub fn plan(&self, id: &PlanId) -> Result<Option<Plan>> {
        self.find(id)?.transpose().map_err(|plan| Error::unreadable(&self.path, &plan))
    }

    pub fn find(&self, id: &PlanId) -> Result<Option<Found>> {
        Ok(self.select("WHERE id = ?", [id.as_str()], Parts::All)?.pop())
    }

    /// A plan without its executions, unless it cannot be read.
    pub fn list(&self, id: &PlanId) -> Result<Option<Plan>> {
        Ok(self.select("WHERE id = ?", [id.as_str()], Parts::List)?.pop().and_then(Found::ok))
    }

    pub fn plans(&self, query: Query<'_>) -> Result<Vec<Plan>> {
        Ok(self.page(query)?.into_iter().flatten().collect())
    }

    /// [`Store::plans`], with those that cannot be read in their places.
    pub fn page(&self, query: Query<'_>) -> Result<Vec<Found>> {
        self.listed(Listing::new(query))
    }

    /// Hands over the plans of [`Store::plans`] one at a time, so that any number of them fit in memory.
    pub fn each_plan<E: From<Error>>(
        &self,
        query: Query<'_>,
        mut visit: impl FnMut(Plan) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each_of_page(query, |found| found.map_or(Ok(()), &mut visit))
    }

    /// The same for [`Store::page`].
    pub fn each_of_page<E: From<Error>>(
        &self,
        query: Query<'_>,
        visit: impl FnMut(Found) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each_listed(Listing::new(query), visit)
    }

    /// Up to `limit` plans with this id or, failing that, this title or, failing that, an id that starts so.
    /// The latest is first.
    pub fn plans_named(&self, name: &str, limit: u32) -> Result<Vec<Plan>> {
        Ok(self.find_named(name, limit)?.into_iter().flatten().collect())
    }

    /// [`Store::plans_named`], with those that cannot be read.
    pub fn find_named(&self, name: &str, limit: u32) -> Result<Vec<Found>> {
        for test in [
            "id = ?1",
            "fold(CAST(title AS BLOB)) = fold(CAST(?1 AS BLOB))",
            "id > lower(?1) AND id < lower(?1) || '~' AND ?1 != ''",
        ] {
            let selection = format!("WHERE {test} ORDER BY updated_order DESC, version DESC LIMIT ?2");
            let found = self.select(&selection, params![name, limit], Parts::All)?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }

    /// The plan that changed last.
    pub fn latest_plan(&self) -> Result<Option<Plan>> {
        // Naming every urgency lets SQLite read just the head of each in the index.
        let selection = "WHERE urgency IN (0, 1, 2, 3) AND updated_order >= (
                             SELECT updated_order FROM plans WHERE urgency IN (0, 1, 2, 3)
                             ORDER BY updated_order DESC LIMIT 1 OFFSET ?1
                         ) ORDER BY updated_order DESC, version DESC LIMIT 1 OFFSET ?1";
        let mut unreadable = 0;
        loop {
            match self.select(selection, [unreadable], Parts::All)?.pop() {
                Some(Err(_)) => unreadable += 1,
                found => return Ok(found.and_then(Found::ok)),
            }
        }
    }

    /// Every plan of a session, oldest first.
    pub fn session_plans(&self, session: &SessionKey) -> Result<Vec<Plan>> {
        self.select_readable("WHERE session = ? ORDER BY created_order, rowid", [session.as_str()])
    }

    /// The plans of a session that have not ended, oldest first.
    pub fn open_plans(&self, session: &SessionKey) -> Result<Vec<Plan>> {
        let found = self.open_plan_ids(session)?.into_iter().filter_map(|id| self.find(&id).transpose());
        Ok(found.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    pub(crate) fn open_plan_ids(&self, session: &SessionKey) -> Result<Vec<PlanId>> {
        let sql = "SELECT id FROM plans INDEXED BY open_plans WHERE session = ? AND urgency < 3
                   ORDER BY created_order, rowid";
        self.rows(sql, [session.as_str()], |row| name(row, 0))
    }

    /// The ids of a session's latest plans, newest first.
    pub fn latest_of_session(&self, session: &SessionKey, limit: u32) -> Result<Vec<PlanId>> {
        Ok(self.headings(session, limit)?.into_iter().map(|heading| heading.id).collect())
    }

    /// Of a session's latest plans, newest first.
    pub fn headings(&self, session: &SessionKey, limit: u32) -> Result<Vec<Heading>> {
        let sql = format!("{HEADING} WHERE session = ? ORDER BY created_order DESC, rowid DESC LIMIT {limit}");
        self.rows(&sql, [session.as_str()], Heading::read)
    }

    /// Of all the plans in the sessions whose key begins with `prefix`, newest first.
    pub fn headings_under(&self, prefix: &str) -> Result<Vec<Heading>> {
        let sql =
            format!("{HEADING} WHERE substr(session, 1, length(?1)) = ?1 ORDER BY created_order DESC, rowid DESC");
        self.rows(&sql, [prefix], Heading::read)
    }

    pub fn heading(&self, id: &PlanId) -> Result<Option<Heading>> {
        self.row(&format!("{HEADING} WHERE id = ?"), [id.as_str()], Heading::read)
    }
}

impl Heading {
    fn read(row: &Row) -> rusqlite::Result<Heading> {
        let has_ended = row.get::<_, u8>(2)? == ENDED;
        Ok(Heading { id: name(row, 0)?, title: row.get(1)?, has_ended, recency: (row.get(3)?, row.get(4)?) })
    }
}
