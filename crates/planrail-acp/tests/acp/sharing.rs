//! A tracker beside others on one store, with a store that changes under it, and in a flood of output.

use std::path::Path;

use planrail_acp::Side;
use planrail_core::Timestamp;
use planrail_store::Store;
use serde_json::json;
use tempfile::TempDir;

use crate::wire::{Wire, feed, outline, stored, tracker, wait_until};

#[track_caller]
fn wait_for(home: &Path, expected: &str) {
    wait_until(|| (outline(&stored(home)) == [expected]).then_some(()));
}

#[test]
fn two_proxies_on_one_session_keep_each_others_subagents() {
    let home = TempDir::new().unwrap();
    let (one, other) = (tracker(home.path()), tracker(home.path()));
    feed(&one, &Wire::new().plan("p", "a b").start("x", "a").text);
    wait_for(home.path(), "a running x:running, b ready");
    feed(&other, &Wire::new().plan("p", "a b").start("y", "b").text);
    wait_for(home.path(), "a running x:running, b running y:running");
    feed(&one, &Wire::default().end("x", "completed").plan("p", "a:completed b c").text);
    one.finish();
    assert_eq!(outline(&stored(home.path())), ["a completed x:completed, b running y:running, c ready"]);
}

#[test]
fn one_more_subagent_writes_no_other_row() {
    let home = TempDir::new().unwrap();
    let tracker = tracker(home.path());
    feed(&tracker, &Wire::new().plan("p", "a b").start("x", "a").text);
    wait_for(home.path(), "a running x:running, b ready");
    // Changed behind the tracker's back, so that a rewrite would change them back.
    let store = Store::open(home.path()).unwrap();
    let mut plan = stored(home.path()).remove(0);
    plan.executions[0].label = "relabelled".into();
    plan.items.record_mut("a").unwrap().skipped = true;
    store.write(|write| write.save_plan(&plan)).unwrap();

    feed(&tracker, &Wire::default().start("y", "b").text);
    tracker.finish();
    let now = stored(home.path()).remove(0);
    assert_eq!((&now.items, &now.executions[0], now.executions.len()), (&plan.items, &plan.executions[0], 2));
}

#[cfg(unix)]
#[test]
fn a_plan_comes_back_whole_in_a_store_that_was_removed_or_restored() {
    let folder = TempDir::new().unwrap();
    let (home, backup) = (folder.path().join("home"), folder.path().join("backup.db"));
    let tracker = tracker(&home);
    feed(&tracker, &Wire::new().plan("p", "a b c").start("x", "a").text);
    wait_for(&home, "a running x:running, b ready, c ready");
    Store::open(&home).unwrap().back_up(&backup).unwrap();

    std::fs::remove_dir_all(&home).unwrap();
    feed(&tracker, &Wire::default().start("y", "b").text);
    wait_for(&home, "a running x:running, b running y:running, c ready");

    std::fs::rename(&backup, home.join("planrail.db")).unwrap();
    feed(&tracker, &Wire::default().start("z", "c").text);
    tracker.finish();
    assert_eq!(outline(&stored(&home)), ["a running x:running, b running y:running, c running z:running"]);
}

#[test]
fn more_output_than_memory_may_hold_is_all_stored_even_before_there_is_a_plan() {
    const PIECE: usize = 1 << 20;
    const PIECES: usize = 70;
    let home = TempDir::new().unwrap();
    let tracker = tracker(home.path());
    feed(&tracker, &Wire::new().start("x", "a").text);
    let content = json!({"text": "w".repeat(PIECE)});
    let update =
        json!({"sessionUpdate": "agent_message_chunk", "content": content, "_meta": {"parentToolCallId": "x"}});
    let line = json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}).to_string();
    (0..PIECES).for_each(|_| _ = tracker.feed(Side::Agent, line.as_bytes(), Timestamp(10)));
    feed(&tracker, &Wire::default().plan("p", "a").text);
    wait_for(home.path(), "a ready, unassigned x:running");
    tracker.finish();
    let outputs = Store::open(home.path()).unwrap().outputs(&stored(home.path())[0].id, &"x".into(), 0).unwrap();
    assert_eq!(outputs.iter().map(|stored| stored.output.text.len()).sum::<usize>(), PIECE * PIECES);
}
