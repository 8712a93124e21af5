//! What the store knows of whoever works on a session.

use std::path::Path;

use planrail_acp::{ResumeCommand, Side, Tracker};
use planrail_core::hosts::terminal;
use planrail_core::plan::{Mode, Plan};
use planrail_core::view::Standing;
use planrail_store::{Presence, Process, Store};
use serde_json::json;
use tempfile::TempDir;

use crate::lists::own_write;
use crate::wire::{Wire, feed, outline, stored, tracker, wait_until};

fn attending(home: &Path) -> Tracker {
    let tracker = tracker(home);
    tracker.attend(ResumeCommand::new(&["qwen".into(), "--acp".into()], false));
    tracker
}

#[track_caller]
fn stands(home: &Path, standing: Standing) -> Plan {
    wait_until(|| stored(home).pop().filter(|plan| Standing::of(plan) == standing))
}

#[test]
fn a_plan_stands_as_its_agent_does() {
    let home = TempDir::new().unwrap();
    let (home, tracker) = (home.path(), attending(home.path()));
    let new = json!({"id": 1, "method": "session/new", "params": {"cwd": "/my shop"}});
    let own_turn = json!({"id": 0, "method": "_qwencode/start_turn", "params": {"sessionId": "s"}});
    let wire = Wire::default;
    for (said, standing) in [
        (
            wire().say(Side::Client, new).answer(1, json!({"sessionId": "s"})).prompt("Go").plan("p", "a"),
            Standing::Running,
        ),
        (wire().ask_to_start("x", "a"), Standing::Waiting),
        (wire().choose("no"), Standing::Running),
        (wire().end_turn(), Standing::Idle),
        (wire().say(Side::Agent, own_turn), Standing::Running),
        (wire().say(Side::Client, json!({"id": 0, "result": {"accepted": false}})), Standing::Idle),
    ] {
        feed(&tracker, &said.text);
        stands(home, standing);
    }
    tracker.finish();
    let plan = stands(home, Standing::Interrupted);
    assert!(plan.project().unwrap().ends_with("my shop"));
    assert_eq!(plan.resume_command(), Some("cd '/my shop' && planrail acp --resume s -- qwen --acp"));
}

#[test]
fn a_turn_runs_only_the_plan_that_was_written_last() {
    let home = TempDir::new().unwrap();
    let tracker = attending(home.path());
    let wire = own_write(Wire::new().prompt("Go"), "c", 1, json!([{"content": "Read", "status": "in_progress"}]));
    feed(&tracker, &wire.plan("p", "a").text);
    let standings =
        || Vec::from_iter(stored(home.path()).iter().map(|plan| (plan.id == "own".into(), Standing::of(plan))));
    let both = wait_until(|| Some(standings()).filter(|all| all.contains(&(false, Standing::Running))));
    assert!(both.contains(&(true, Standing::Idle)), "{both:?}");
}

#[test]
fn a_session_that_is_taken_up_again_has_no_running_subagent() {
    for reopening in [
        Wire::default().request(1, "session/resume").answer(1, json!({})),
        Wire::loading(|wire| wire.plan("p", "a").start("x", "a")),
    ] {
        let home = TempDir::new().unwrap();
        feed(&attending(home.path()), &Wire::new().plan("p", "a").start("x", "a").text);
        stands(home.path(), Standing::Interrupted);
        let tracker = attending(home.path());
        feed(&tracker, &reopening.text);
        let plan = wait_until(|| stored(home.path()).pop().filter(|plan| plan.deserted_at().is_none()));
        assert_eq!(outline(&[plan]), ["a ready x:cancelled !"]);
    }
}

#[test]
fn a_session_that_the_editor_closes_is_left() {
    let home = TempDir::new().unwrap();
    let tracker = attending(home.path());
    feed(&tracker, &Wire::new().plan("p", "a").request(2, "session/close").answer(2, json!({})).text);
    stands(home.path(), Standing::Interrupted);
}

#[test]
fn an_agent_with_hooks_gets_no_second_plan() {
    let home = TempDir::new().unwrap();
    let (store, key, now) = (Store::open(home.path()).unwrap(), terminal::session_key("s"), planrail_store::now());
    let theirs = Plan::new("theirs".into(), key.clone(), Mode::Steered, "qwen", "Of the hooks", now);
    let presence = Presence::new(Process::current(), "qwen");
    store.write(|write| write.save_plan(&theirs).and_then(|()| write.attend(&key, &presence, now))).unwrap();
    let history = |wire: Wire| own_write(wire.plan("p", "a").start("x", "a"), "c", 1, json!([{"content": "Read"}]));
    let ids = || Vec::from_iter(stored(home.path()).into_iter().map(|plan| plan.id));

    feed(&attending(home.path()), &history(Wire::new().prompt("Go")).text);
    assert_eq!(ids(), ["theirs".into()]);
    store.write(|write| write.leave(&key, now)).unwrap();
    feed(&attending(home.path()), &Wire::loading(history).text);
    assert_eq!(ids(), ["theirs".into()]);
}
