//! Lists of plans by their words, their project and whether they were abandoned.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::Duration;

use planrail_core::Timestamp;
use planrail_core::plan::Plan;
use planrail_core::text::fold;
use rusqlite::types::Value;
use rusqlite::{ParamsFromIter, params, params_from_iter};

use super::read::Parts;
use super::{ENDED, Found, Query};
use crate::{Error, Result, Store};

const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
/// A plan that waits for its person is not abandoned while somebody is there to hear the answer. One that runs is, after
/// a day with no sign of life: nobody can vouch for an owner that is unknown, or on another machine.
const IS_ABANDONED: &str = "(urgency < 3 AND updated_order < :cutoff AND CASE urgency
    WHEN 0 THEN iif(json_valid(doc), doc ->> 'phase' IS 'interrupted', 0) OR EXISTS (
        SELECT 1 FROM presences WHERE session = plans.session AND owner IS NULL AND seen_at < :cutoff)
    WHEN 1 THEN saved_at < :cutoff AND NOT EXISTS (
        SELECT 1 FROM presences WHERE session = plans.session AND seen_at >= :cutoff)
    ELSE 1 END)";

/// A [`Query`] that can also filter. Make one with [`Listing::new`], and set what should differ.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Listing<'a> {
    pub query: Query<'a>,
    /// Only the plans of this folder, and of the folders below it.
    pub project: Option<&'a Path>,
    pub abandoned: Abandoned,
}

/// What to do with the plans that are interrupted or idle, and were untouched for the day before the given time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abandoned {
    Included,
    LeftOut(Timestamp),
    Only(Timestamp),
}

impl<'a> Listing<'a> {
    pub fn new(query: Query<'a>) -> Listing<'a> {
        Listing { query, project: None, abandoned: Abandoned::Included }
    }

    pub fn in_project(self, project: Option<&'a Path>) -> Listing<'a> {
        Listing { project, ..self }
    }

    pub fn with_abandoned(self, abandoned: Abandoned) -> Listing<'a> {
        Listing { abandoned, ..self }
    }

    /// The `WHERE` clause, and its values in the order in which it first names them.
    fn filter(&self) -> (String, Vec<Value>) {
        let (mut sql, mut values) = ("WHERE 1".to_owned(), Vec::new());
        if let Some(folder) = self.project.map(project_key) {
            // The range is what the index can serve. It also holds `/a-b`, which is not below `/a`.
            sql += " AND project >= :folder AND project < :beyond AND (project = :folder OR project >= :below)";
            let stem = folder.trim_end_matches(MAIN_SEPARATOR);
            let [below, beyond] = [0, 1].map(|step| format!("{stem}{}", char::from(MAIN_SEPARATOR as u8 + step)));
            values.extend([folder, beyond, below].map(Value::from));
        }
        if let Abandoned::LeftOut(now) | Abandoned::Only(now) = self.abandoned {
            sql += if self.abandoned == Abandoned::Only(now) { " AND " } else { " AND NOT " };
            sql += IS_ABANDONED;
            values.push(cutoff(now).into());
        }
        if !self.query.search.is_empty() {
            sql += " AND instr(fold(CAST(title || ' ' || id AS BLOB)), :search)";
            values.push(fold(self.query.search).into());
        }
        (sql, values)
    }

    pub(super) fn selection(&self) -> (String, ParamsFromIter<Vec<Value>>) {
        let (filter, mut values) = self.filter();
        values.extend([self.query.limit, self.query.offset].map(Value::from));
        (format!("{filter} ORDER BY urgency, updated_order DESC LIMIT :limit OFFSET :offset"), params_from_iter(values))
    }
}

impl Store {
    /// [`Store::page`] for a [`Listing`].
    pub fn listed(&self, listing: Listing<'_>) -> Result<Vec<Found>> {
        let (selection, values) = listing.selection();
        self.select(&selection, values, Parts::All)
    }

    /// [`Store::each_of_page`] for a [`Listing`].
    pub fn each_listed<E: From<Error>>(
        &self,
        listing: Listing<'_>,
        visit: impl FnMut(Found) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (selection, values) = listing.selection();
        self.each_selected(&selection, values, Parts::All, visit)
    }

    /// How many plans a listing has on all its pages.
    pub fn count_listed(&self, listing: Listing<'_>) -> Result<u32> {
        let (filter, values) = listing.filter();
        let count =
            self.row(&format!("SELECT count(*) FROM plans {filter}"), params_from_iter(values), |row| row.get(0));
        Ok(count?.unwrap_or_default())
    }

    /// What is going on in this very folder: of the latest `limit` plans that need a person, that run and that are idle,
    /// those that were not abandoned, and the plan that ended last. Its cost does not grow with the number of plans.
    pub fn current_in(&self, folder: &Path, limit: u32, now: Timestamp) -> Result<Vec<Plan>> {
        let selection = format!(
            "WHERE rowid IN (
                 SELECT rowid FROM plans INDEXED BY plans_by_project WHERE project = :folder AND urgency = :urgency
                 ORDER BY updated_order DESC LIMIT :limit
             ) AND NOT {IS_ABANDONED} ORDER BY updated_order DESC"
        );
        let (folder, mut plans) = (project_key(folder), Vec::new());
        for urgency in 0..=ENDED {
            let values = params![folder, urgency, if urgency == ENDED { 1 } else { limit }, cutoff(now)];
            plans.extend(self.select_readable(&selection, values)?);
        }
        Ok(plans)
    }

    /// Every folder that a plan names, in alphabetical order.
    pub fn projects(&self) -> Result<Vec<PathBuf>> {
        // One step in the index for each project, however many plans it has.
        let sql = "WITH RECURSIVE known (folder) AS (
                       SELECT '' UNION ALL
                       SELECT (SELECT min(project) FROM plans WHERE project > folder) FROM known WHERE folder IS NOT NULL
                   ) SELECT folder FROM known WHERE folder != ''";
        self.rows(sql, [], |row| row.get::<_, String>(0).map(PathBuf::from))
    }
}

fn cutoff(now: Timestamp) -> i64 {
    now.0.saturating_sub(ABANDONED_AFTER.as_millis() as i64)
}

/// One spelling for a folder, whether it was reached through a link, as `.`, or with a slash at its end.
pub(crate) fn project_key(folder: &Path) -> String {
    // On Windows a canonical path begins with `\\?\`, which nobody would know for their own folder.
    let real = folder.canonicalize().ok().filter(|_| cfg!(unix));
    let whole = real.or_else(|| std::path::absolute(folder).ok()).unwrap_or_else(|| folder.to_owned());
    whole.components().collect::<PathBuf>().to_string_lossy().into_owned()
}
