//! With coordinator mode off, a subagent that has no item works on its parent's plan.

use planrail_core::steer::{Origin, RunState};
use planrail_core::view::Standing;
use serde_json::json;

use crate::rig::*;

fn delegated() -> Rig {
    let mut rig = Rig::with(|settings| settings.coordinator_mode = false).planned("a b");
    says!(
        rig.spawn_as(MAIN, "delegate", "", "Do it all").unwrap(),
        "<parent_plan>",
        "Fix the monitor",
        "- b [pending]"
    );
    rig
}

#[test]
fn only_a_label_or_a_task_binds() {
    let mut rig = delegated();
    rig.spawn("a").unwrap();
    rig.spawn_as(MAIN, "w", "", "Step b").unwrap();
    assert_eq!(["delegate", "a1", "w"].map(|child| rig.item_of(child)), [None, Some("a"), Some("b")]);
}

#[test]
fn its_writes_move_the_same_plan_and_the_parent_carries_on() {
    let mut rig = delegated();
    rig.say("NO_REPLY");
    rig.child_writes("delegate", rig.marked("◉○")).unwrap();
    rig.tool_of("delegate", "read").unwrap();
    says!(rig.card(), "Reading a file");
    rig.child_writes("delegate", rig.marked("●○")).unwrap();
    rig.exit("delegate", RunState::Succeeded, "Half is done");
    says!(rig.woken(), "Half is done", "Ready:\n- b");
    assert_eq!(rig.marks(), "●○");
}

#[test]
fn the_parents_stale_list_does_not_undo_them() {
    let mut rig = delegated();
    rig.child_writes("delegate", rig.marked("●○")).unwrap();
    rig.mark("○◉").unwrap();
    assert_eq!(rig.marks(), "●◉");
}

#[test]
fn it_can_neither_start_nor_clear_a_plan() {
    let mut rig = delegated();
    for write in [json!({"title": "Another", "items": graph("x y")}), json!({"title": TITLE, "items": []})] {
        says!(rig.child_writes("delegate", write).unwrap_err(), "Use the title \"Fix the monitor\"");
    }
    rig.child_writes("stranger", rig.marked("●●")).unwrap_err();
    assert_eq!(rig.marks(), "○○");
}

#[test]
fn cancelling_the_last_item_does_not_lose_its_result() {
    let mut rig = delegated();
    rig.say("NO_REPLY");
    rig.child_writes("delegate", rig.marked("●○")).unwrap();
    rig.child_writes("delegate", rig.marked("●✕")).unwrap();
    rig.exit("delegate", RunState::Succeeded, "Step b was needless");
    says!(rig.turn(Origin::Announce), "Step b was needless", "Deliver the final result");
    assert_eq!(rig.standing(), Standing::Ended);
}

#[test]
fn finishing_another_plan_of_the_session_brings_its_result() {
    let mut rig = delegated();
    rig.write_plan("Book the trip", "x").unwrap();
    rig.say("Which airline should I use?");
    rig.command("resume trip").unwrap();
    rig.woken();
    rig.mark("◉").unwrap();
    rig.child_writes("delegate", rig.marked("●")).unwrap();
    rig.say("NO_REPLY");
    says!(rig.woken(), "Deliver the final result");
}
