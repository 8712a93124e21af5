//! The store of each release opens whole. `e2e/sidecar/write-release-store.mjs` wrote them, and they never change.

use std::fs;
use std::path::Path;

use planrail_core::SessionKey;
use planrail_core::observed::Output;
use planrail_core::plan::{Fact, Status};
use planrail_core::steer::{Event, Memory, Promise, RunRecord, RunState};
use planrail_store::Store;
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::home::Home;

pub const RELEASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/releases");
/// Flags that are no longer written when they are off.
const LEFT_OUT_WHEN_OFF: [&str; 2] = ["resting", "halted"];

/// Each release's store in a fresh home, and what that release listed.
fn releases() -> Vec<(Home, Value)> {
    let files = fs::read_dir(RELEASES).unwrap().map(|entry| entry.unwrap().path());
    let restore = |file: &Path| {
        let home = Home::new();
        home.write("store/planrail.db", fs::read(file).unwrap());
        (home, serde_json::from_slice(&fs::read(file.with_extension("json")).unwrap()).unwrap())
    };
    files.filter(|file| file.extension().is_some_and(|ending| ending == "db")).map(|file| restore(&file)).collect()
}

/// `now` may have gained fields.
fn assert_keeps(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            let kept =
                then.iter().filter(|(field, then)| **then != false || !LEFT_OUT_WHEN_OFF.contains(&field.as_str()));
            kept.for_each(|(field, then)| assert_keeps(&now[field], then, &format!("{place}.{field}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_keeps(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

/// A field that was renamed with no migration would be read as its default, without a word.
pub fn assert_read_whole<T: Serialize + DeserializeOwned>(
    then: &Connection,
    now: &Connection,
    table: &str,
    column: &str,
) {
    let docs = docs(now, table, column);
    let read = docs.into_iter().map(|doc| json!(serde_json::from_value::<T>(doc).unwrap()));
    assert_keeps(&read.collect(), &json!(self::docs(then, table, column)), table);
}

fn docs(store: &Connection, table: &str, column: &str) -> Vec<Value> {
    let mut query = store.prepare(&format!("SELECT {column} FROM {table} ORDER BY rowid")).unwrap();
    let texts: Vec<String> = query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    assert!(!texts.is_empty(), "{table} is empty");
    texts.iter().map(|text| serde_json::from_str(text).unwrap()).collect()
}

pub fn assert_plans_are_whole(then: &Connection, now: &Store) {
    for doc in docs(then, "plans", "doc") {
        assert_keeps(&json!(now.plan(&doc["id"].as_str().unwrap().into()).unwrap()), &doc, "plan");
    }
}

#[test]
fn this_release_has_left_its_stores() {
    for folder in [".", "phases"] {
        assert!(Path::new(RELEASES).join(folder).join(concat!(env!("CARGO_PKG_VERSION"), ".db")).exists());
    }
}

#[test]
fn every_stored_field_is_still_read() {
    for (home, listed) in releases() {
        let then = Connection::open(home.write("then.db", fs::read(home.file()).unwrap())).unwrap();
        let now =
            json!({"plans": home.json(&["ls", "--json"]), "promises": home.json(&["ls", "--promises", "--json"])});
        assert_keeps(&now, &listed, "ls");
        home.store().check().unwrap();
        assert_plans_are_whole(&then, &home.store());
        let store = Connection::open(home.file()).unwrap();
        assert_read_whole::<Fact>(&then, &store, "history", "fact");
        assert_read_whole::<Memory>(&then, &store, "sessions", "doc");
        assert_read_whole::<Promise>(&then, &store, "promises", "doc");
        assert_read_whole::<Output>(&then, &store, "outputs", "doc");
    }
}

#[test]
fn a_worker_that_ran_before_the_upgrade_completes_its_item_after_it() {
    for (home, _) in releases() {
        let store = home.store();
        let plan = store.plans_named("November report", 1).unwrap().remove(0);
        let mut session = store.session(&plan.session, Default::default()).unwrap();
        let child = SessionKey::from(plan.executions.last().unwrap().id.as_str());
        let ended = RunRecord { child, state: RunState::Succeeded, detail: None };
        session.handle(plan.updated_at, &plan.session, Event::Runs(vec![ended]));
        store.commit(&mut session, plan.updated_at).unwrap();
        let statuses: Vec<_> = store.plan(&plan.id).unwrap().unwrap().items.iter().map(|item| item.status).collect();
        assert_eq!(statuses, [Status::Completed, Status::Completed, Status::Pending]);
    }
}
