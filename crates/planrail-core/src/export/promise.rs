//! The public JSON of an entry in the ledger of promises.

use serde::Serialize;

use crate::Timestamp;
use crate::steer::{LedgerEntry, Outcome, Promise};

/// Fields may be added, but never renamed or removed.
#[derive(Debug, Serialize)]
pub struct PromiseJson<'a> {
    at: Timestamp,
    session: &'a str,
    request: &'a str,
    reply: &'a str,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    judge: Option<&'static str>,
}

impl<'a> PromiseJson<'a> {
    pub fn new(Promise { at, session, request, reply, outcome, .. }: &'a Promise) -> Self {
        let outcome = match outcome {
            Outcome::Kept => "kept",
            Outcome::Pushed => "pushed",
            Outcome::PushedThenKept => "pushed_then_kept",
            Outcome::Dropped => "dropped",
        };
        PromiseJson { at: *at, session, request, reply, outcome, judge: None }
    }

    pub fn of_entry(entry: &'a LedgerEntry) -> Self {
        PromiseJson { judge: Some(entry.judge.as_str()), ..PromiseJson::new(&entry.promise) }
    }
}
