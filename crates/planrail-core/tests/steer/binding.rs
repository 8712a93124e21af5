//! Which item a spawn is for.

use planrail_core::steer::{Child, Event, Origin, Reply, RunState, Spawn};
use serde_json::json;

use crate::rig::*;

fn described() -> Rig {
    let mut rig = Rig::new();
    rig.person("Please fix the monitor.");
    let items = json!([
        {"id": "a", "content": "Read the crash logs"},
        {"id": "b", "content": "Check the gold watch"},
        {"id": "c", "content": "Check the news watch", "agentTask": "Open the news feed and count its entries"},
    ]);
    rig.write(json!({"title": TITLE, "items": items})).unwrap();
    rig
}

#[test]
fn a_spawn_needs_an_open_plan() {
    let mut rig = Rig::new();
    rig.person("Please fix the monitor.");
    says!(rig.spawn("a").unwrap_err(), "Call plan_write first");
    rig.write_plan(TITLE, "a b").unwrap();
    rig.mark("●●").unwrap();
    says!(rig.spawn("other").unwrap_err(), "Call plan_write first");
}

#[test]
fn a_scheduled_run_spawns_without_a_plan_and_takes_no_item() {
    for origin in [Origin::Heartbeat, Origin::Unattended] {
        let mut rig = Rig::new();
        rig.turn(origin);
        rig.spawn("news").unwrap();

        let mut rig = Rig::new().planned("a b").running("a");
        rig.turn(origin);
        rig.spawn("news").unwrap();
        assert_eq!(rig.marks(), "◉○");
    }
}

#[test]
fn the_end_of_a_subagent_that_no_plan_has_is_not_hushed() {
    let mut rig = Rig::new().planned("a b");
    rig.mark("●●").unwrap();
    rig.say("The monitor is fixed.");
    rig.turn(Origin::Heartbeat);
    let spawn = rig.ask_spawn(MAIN, "news", "Read the news").unwrap();
    rig.send(Event::SpawnReturned { spawn, child: Some(Child { key: "news".into(), private: false }) });
    says!(rig.turn(Origin::Announce); not "NO_REPLY");
}

#[test]
fn a_label_outranks_the_task_which_outranks_the_queue() {
    let cases = [
        ("c", "Read the crash logs", "c"),
        ("Fix the monitor:c", "Go", "c"),
        ("c: news", "Go", "c"),
        ("Check the news watch", "Go", "c"),
        ("", "Open the news feed and count its entries", "c"),
        ("helper", "Please read the crash logs, and report.", "a"),
        ("helper", "Go", "b"),
    ];
    for (label, task, item) in cases {
        let mut rig = described();
        rig.mark("○◉○").unwrap();
        rig.spawn_as(MAIN, "w", label, task).unwrap();
        assert_eq!(rig.item_of("w"), Some(item), "{label} / {task}");
    }
}

#[test]
fn with_no_hint_spawns_follow_the_queue_and_then_plan_order() {
    let mut rig = described();
    rig.mark("○○◉").unwrap();
    rig.mark("○◉◉").unwrap();
    let items = ["x", "y", "z"].map(|key| {
        rig.spawn_as(MAIN, key, "", "Go").unwrap();
        rig.item_of(key).unwrap().to_owned()
    });
    assert_eq!(items, ["c", "b", "a"]);
    says!(rig.spawn("more").unwrap_err(), "no item of plan", "add an item");
}

#[test]
fn a_task_that_mentions_an_earlier_step_is_not_taken_for_it() {
    let mut rig = described();
    rig.mark("●○○").unwrap();
    rig.spawn_as(MAIN, "w", "", "We have read the crash logs. Now check the gold watch.").unwrap();
    assert_eq!(rig.item_of("w"), Some("b"));
}

#[test]
fn two_spawns_that_return_out_of_order_do_not_swap() {
    let mut rig = described();
    let [first, second] = ["One", "Two"].map(|task| rig.ask_spawn(MAIN, "", task).unwrap());
    rig.spawn_returns(MAIN, second, "second");
    rig.spawn_returns(MAIN, first, "first");
    assert_eq!([rig.item_of("first"), rig.item_of("second")], [Some("a"), Some("b")]);
}

#[test]
fn a_child_can_end_before_its_spawn_returns() {
    let mut rig = described();
    let spawn = rig.ask_spawn(MAIN, "b", "Look at it").unwrap();
    let child = rig.accept(MAIN, "w");
    says!(rig.child_begins("w", "[Subagent] Look at it"), "Check the gold watch");
    rig.finish("w");
    rig.send(Event::SpawnReturned { spawn, child });
    assert_eq!((&*rig.marks(), rig.plan().executions.len()), ("○●○", 1));
}

#[test]
fn a_doubled_return_or_end_counts_once() {
    let mut rig = described();
    let spawn = rig.ask_spawn(MAIN, "", "Go").unwrap();
    rig.spawn_returns(MAIN, spawn.clone(), "w");
    rig.spawn_returns(MAIN, spawn, "w");
    rig.list_runs(MAIN);
    assert_eq!((&*rig.marks(), rig.plan().executions.len()), ("◉○○", 1));
}

#[test]
fn a_late_end_of_the_first_attempt_does_not_end_the_second() {
    let mut rig = Rig::new().planned("a b").running("a");
    rig.fail("a1");
    rig.turn(Origin::Announce);
    rig.dispatch("a");
    rig.exit("a1", RunState::Succeeded, "Done after all");
    assert_eq!(rig.marks(), "◉○");
}

#[test]
fn a_bound_spawn_is_made_private() {
    let mut rig = described();
    let spawn = Spawn { call: "call".into(), label: "a".into(), task: "Go".into() };
    assert_eq!(rig.send(Event::SpawnAsked { run: rig.run(), spawn }), Reply::SpawnPrivately);
}

#[test]
fn a_spawn_that_went_ahead_while_planrail_was_down_is_bound_on_its_return() {
    let mut rig = described();
    let spawn = rig.ask_spawn(MAIN, "b", "Go").unwrap();
    rig.restart_sidecar();
    rig.spawn_returns(MAIN, spawn, "w");
    assert_eq!(rig.item_of("w"), Some("b"));
}

#[test]
fn a_spawn_that_returns_after_its_turn_has_ended_keeps_its_item() {
    let mut rig = Rig::new().planned("a b");
    let spawn = rig.ask_spawn(MAIN, "b", "Go").unwrap();
    rig.say("NO_REPLY");
    rig.person("Go on.");
    says!(rig.spawn("b").unwrap_err(), "already has a worker");
    rig.spawn_returns(MAIN, spawn, "w");
    assert_eq!((rig.item_of("w"), rig.wakes.len()), (Some("b"), 0));
}
