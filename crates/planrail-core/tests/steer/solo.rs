//! Plans whose work the agent does itself.

use serde_json::json;

use crate::rig::*;

fn solo(mut rig: Rig) -> (Rig, String) {
    rig.person("Please fix the monitor.");
    let text = rig.write(json!({"title": TITLE, "solo": true, "items": graph("a b:a")})).unwrap();
    (rig, text)
}

#[test]
fn the_agent_works_and_is_still_held_to_the_plan() {
    let (mut rig, text) = solo(Rig::new().auto());
    says!(text, "Do the ready items yourself", "in the same step"; not "sessions_spawn");
    rig.tool("exec").unwrap();
    rig.mark("●○").unwrap();
    rig.say("I'll do the second step now.");
    says!(rig.woken(), "Do the ready items yourself");
    rig.command("pause").unwrap();
    says!(rig.tool("exec").unwrap_err(), "paused");
}

#[test]
fn it_works_beside_a_plan_that_the_agent_coordinates() {
    let mut rig = Rig::new();
    rig.person("Plan the trip.");
    rig.write_plan("Trip", "x").unwrap();
    rig.dispatch("x");
    let (mut rig, _) = solo(rig);
    (0..5).for_each(|_| drop(rig.tool("exec").unwrap()));
}

#[test]
fn an_owner_can_forbid_it() {
    let mut rig = Rig::new();
    rig.host.abilities.allows_solo = false;
    let (mut rig, text) = solo(rig);
    says!(text, "solo is turned off", "sessions_spawn");
    says!(rig.tool("exec").unwrap_err(), "you coordinate");
}

#[test]
fn a_check_that_is_made_up_for_does_not_bring_the_result_twice() {
    let mut rig = Rig::new();
    rig.person("Please fix the monitor.");
    let items = json!([{"id": "a", "content": "Step a", "status": "in_progress", "check": "make"}]);
    says!(rig.write(json!({"title": TITLE, "solo": true, "items": items})).unwrap(), "run the check alone");
    rig.tool("exec").unwrap();
    rig.say("The monitor is fixed.");
    rig.woken();
    rig.runs(MAIN, "make", planrail_core::host::CheckOutcome::Passed);
    rig.mark("●").unwrap();
    rig.say("NO_REPLY");
    rig.is_left_alone();
}
