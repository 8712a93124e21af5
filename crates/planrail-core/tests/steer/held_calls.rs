//! A worker whose call the host holds until somebody approves it.

use planrail_core::host::{CheckOutcome, Event};
use planrail_core::steer::RunState;

use crate::rig::*;

fn working() -> Rig {
    Rig::new().planned("a b:a").running("a")
}

fn held(rig: &mut Rig, worker: &str, request: &str, is_held: bool) {
    rig.step_from(worker, Event::CallHeld { request: request.into(), is_held });
}

#[test]
fn the_card_says_so_until_every_request_is_answered() {
    let mut rig = working();
    rig.shell("a1", "make").unwrap();
    rig.shell("a1", "make docs").unwrap();
    for request in ["one", "one", "two"] {
        held(&mut rig, "a1", request, true);
    }
    says!(rig.card(), "Waiting for approval · 2 steps", "Answer it where the gateway asked"; not "Running a command");
    held(&mut rig, "a1", "one", false);
    says!(rig.card(), "Waiting for approval");
    held(&mut rig, "a1", "two", false);
    says!(rig.card(), "Running a command · 2 steps"; not "approval");
}

#[test]
fn the_wait_survives_the_sidecar_and_is_no_stall() {
    let mut rig = working();
    held(&mut rig, "a1", "one", true);
    rig.restart_sidecar();
    rig.wait(29 * MINUTE);
    says!(rig.card(), "Waiting for approval");
    held(&mut rig, "a1", "one", false);
    rig.wait(MINUTE);
    assert_eq!((rig.execution("a1").remark, rig.wakes.len()), (None, 0));
}

#[test]
fn it_ends_with_the_call_the_pass_or_the_worker_when_no_answer_is_heard() {
    let endings: [fn(&mut Rig, _); 4] = [
        |rig, call| rig.shell_ends("a1", call, CheckOutcome::Passed),
        |rig, _| _ = rig.step_from("a1", Event::TurnEnded { run: "1".into(), failed: true }),
        |rig, _| _ = rig.child_begins("a1", "Go on"),
        |rig, _| {
            rig.record("a1", RunState::Lost, None);
            rig.wait(MINUTE);
        },
    ];
    for end in endings {
        let mut rig = working();
        let call = rig.shell("a1", "make").unwrap();
        held(&mut rig, "a1", "one", true);
        rig.tool_of("a1", "read").unwrap();
        says!(rig.card(), "Waiting for approval");
        end(&mut rig, call);
        says!(rig.card(), "Step a"; not "approval");
    }
}

#[test]
fn a_nested_subagents_wait_shows_on_its_step() {
    let mut rig = working();
    rig.spawn_as("a1", "nested", "part", "Go").unwrap();
    held(&mut rig, "nested", "one", true);
    says!(rig.card(), "Waiting for approval");
    held(&mut rig, "nested", "one", false);
    says!(rig.card(), "Step a"; not "approval");
}
