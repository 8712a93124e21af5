//! Finding plans by what a person types, and reading all of them.

use planrail_core::plan::Plan;
use rusqlite::params;

use crate::plans::PAGE;
use crate::{Error, Query, Result, Store, json};

impl Store {
    /// Up to `limit` plans with this id or, failing that, this title or, failing that, an id that starts so.
    /// The latest is first.
    pub fn plans_named(&self, name: &str, limit: u32) -> Result<Vec<Plan>> {
        for test in ["id = ?1", "title = ?1 COLLATE NOCASE", "id > lower(?1) AND id < lower(?1) || '~' AND ?1 != ''"] {
            let sql = format!("SELECT doc FROM plans WHERE {test} ORDER BY updated_at DESC, version DESC LIMIT ?2");
            let plans = self.rows(&sql, params![name, limit], |row| json(row, 0))?;
            if !plans.is_empty() {
                return Ok(plans);
            }
        }
        Ok(Vec::new())
    }

    /// Hands over the plans of [`Store::plans`] one at a time, so that any number of them fit in memory.
    pub fn each_plan<E: From<Error>>(
        &self,
        query: Query<'_>,
        mut visit: impl FnMut(Plan) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut statement = self.explain(self.connection.prepare(PAGE))?;
        let plans = statement.query_map(params![query.search, query.limit, query.offset], |row| json(row, 0));
        self.explain(plans)?.try_for_each(|plan| visit(self.explain(plan)?))
    }
}
