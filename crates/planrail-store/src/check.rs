//! Finding out whether the file is sound.

use planrail_core::observed::Output;
use planrail_core::plan::{Fact, Route};
use planrail_core::steer::{Memory, Promise};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{Error, Query, Result, Store, Unreadable, json};

const PROBE: &str = "probe";
/// About what a few large plans take.
const PROBE_BYTES: usize = 256 * 1024;

/// The rows that cannot be read, which planrail does without.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Damage {
    pub plans: Vec<Unreadable>,
    /// Each other table that has any, and how many.
    pub rows: Vec<(&'static str, u32)>,
}

impl Store {
    /// Reads every page, and writes some. Returns the number of plans.
    pub fn check(&self) -> Result<u32> {
        let verdict: Option<String> = self.row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if let Some(cause) = verdict.filter(|verdict| verdict != "ok") {
            return Err(Error::Damaged { path: self.path.clone(), cause: cause.replace('\n', " ") });
        }
        // Only a write finds a full disk, and the log may have room that the file has not.
        self.write(|write| write.register(PROBE, &" ".repeat(PROBE_BYTES)))?;
        let checkpoint = self.row("PRAGMA wal_checkpoint", [], |_| Ok(()));
        self.write(|write| write.unregister(PROBE)).and(checkpoint)?;
        Ok(self.row("SELECT count(*) FROM plans", [], |row| row.get(0))?.unwrap_or_default())
    }

    /// Reads every row.
    pub fn damage(&self) -> Result<Damage> {
        let mut plans = Vec::new();
        self.each_of_page(Query { search: "", offset: 0, limit: u32::MAX }, |found| {
            plans.extend(found.err());
            Ok::<_, Error>(())
        })?;
        let rows = [
            self.unreadable::<Fact>("history", "fact")?,
            self.unreadable::<Memory>("sessions", "doc")?,
            self.unreadable::<crate::presence::Record>("presences", "doc")?,
            self.unreadable::<crate::Process>("owners", "doc")?,
            self.unreadable::<Promise>("promises", "doc")?,
            self.unreadable::<Output>("outputs", "doc")?,
            self.unreadable::<Route>("notices", "route")?,
            self.unreadable::<IgnoredAny>("cards", "doc")?,
            self.unreadable::<IgnoredAny>("chat_ledgers", "doc")?,
        ];
        Ok(Damage { plans, rows: rows.into_iter().filter(|(_, count)| *count > 0).collect() })
    }

    fn unreadable<T: DeserializeOwned>(&self, table: &'static str, column: &str) -> Result<(&'static str, u32)> {
        let mut count = 0;
        self.each_row(&format!("SELECT {column} FROM {table} WHERE {column} NOT NULL"), [], |row| {
            count += u32::from(json::<T>(row, 0).is_err());
            Ok::<_, Error>(true)
        })?;
        Ok((table, count))
    }
}
