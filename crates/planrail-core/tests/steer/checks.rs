//! An item with a check is done when planrail has seen the check pass, and not before.

use planrail_core::host::CheckOutcome::{self, Forbidden, Passed};
use planrail_core::host::Event;
use planrail_core::steer::{ConfirmationGate, Origin, RunState};
use serde_json::json;

use crate::rig::*;

const CHECK: &str = "test -s out.csv < /dev/null";

fn failed() -> CheckOutcome {
    CheckOutcome::Failed("SECRET row 7 is empty".into())
}

/// `a` has a check, and `b` waits for it.
fn checked(rig: Rig) -> Rig {
    let mut rig = rig.planned("a b:a");
    rig.merge(json!([{"id": "a", "check": CHECK}])).unwrap();
    rig
}

fn at_work() -> Rig {
    checked(Rig::new()).running("a")
}

#[test]
fn a_worker_that_lies_is_refused_and_fails_and_its_retry_gets_the_output() {
    let mut rig = checked(Rig::new());
    says!(rig.spawn("a").unwrap(), "\"test -s out.csv < /dev/null\"");
    rig.say("NO_REPLY");
    says!(rig.report("a1", "done", "Verified").unwrap_err(), "test -s out.csv");
    rig.runs("a1", CHECK, failed());
    says!(rig.report("a1", "done", "Verified").unwrap_err(), "its check failed");
    rig.exit("a1", RunState::Succeeded, "Verified");
    assert_eq!(rig.marks(), "✗○");
    says!(rig.card(), "Its check failed. It said: Verified"; not "SECRET");
    says!(rig.woken(), "retry"; not "SECRET");
    says!(rig.spawn("a").unwrap(), "SECRET row 7 is empty");
    rig.runs("a2", CHECK, Passed);
    rig.finish("a2");
    says!(rig.card(), "● Step a · check passed");
}

#[test]
fn only_that_command_counts_and_only_as_the_last_change() {
    let cheats: [fn(&mut Rig); 7] = [
        |rig| rig.runs("a1", "true", Passed),
        |rig| rig.runs("a1", &format!("{CHECK} || true"), Passed),
        |rig| (rig.runs("a1", CHECK, Passed), drop(rig.tool_of("a1", "edit"))).0,
        |rig| (rig.runs("a1", CHECK, Passed), rig.runs("a1", CHECK, failed())).0,
        |rig| drop(rig.shell("a1", CHECK)),
        |rig| {
            let edit = rig.shell("a1", "sed -i d out.csv").unwrap();
            rig.runs("a1", CHECK, Passed);
            rig.shell_ends("a1", edit, Passed);
        },
        |rig| {
            rig.spawn_as("a1", "helper", "", "Tidy up").unwrap();
            rig.runs("a1", CHECK, Passed);
            rig.tool_of("helper", "write").unwrap();
        },
    ];
    for (number, cheat) in cheats.into_iter().enumerate() {
        let mut rig = at_work();
        cheat(&mut rig);
        assert!(rig.report("a1", "done", "Fine").is_err(), "cheat {number}");
        rig.exit("a1", RunState::Succeeded, "Fine");
        assert_eq!(rig.marks(), "✗○", "cheat {number}");
    }
}

#[test]
fn looking_after_a_pass_is_no_change_and_a_pass_needs_no_report() {
    let mut rig = at_work();
    rig.runs("a1", CHECK, Passed);
    rig.tool_of("a1", "read").unwrap();
    rig.exit("a1", RunState::Succeeded, "Wrote it");
    says!(rig.card(), "check passed"; not "assumed");
}

#[test]
fn an_edit_after_the_report_undoes_the_pass() {
    let mut rig = at_work();
    rig.runs("a1", CHECK, Passed);
    rig.report("a1", "done", "Fine").unwrap();
    rig.tool_of("a1", "edit").unwrap();
    rig.exit("a1", RunState::Succeeded, "");
    says!(rig.card(), "✗ Step a", "after its check");
}

#[test]
fn after_a_crash_a_pass_counts_only_if_its_report_was_taken() {
    let mut rig = at_work();
    rig.runs("a1", CHECK, Passed);
    rig.restart_sidecar();
    says!(rig.report("a1", "done", "Fine").unwrap_err(), "may have changed");
    rig.runs("a1", CHECK, Passed);
    rig.report("a1", "done", "Fine").unwrap();
    rig.restart();
    rig.record("a1", RunState::Lost, None);
    rig.wait(1);
    says!(rig.card(), "check passed");
}

#[test]
fn a_worker_with_no_shell_is_not_trapped() {
    for is_denied in [false, true] {
        let mut rig = at_work();
        match is_denied {
            true => rig.runs("a1", CHECK, Forbidden),
            false => {
                drop(rig.step_from("a1", Event::ToolsKnown { can_spawn: false, can_message: false, can_run: false }))
            }
        }
        rig.finish("a1");
        says!(rig.card(), "● Step a · reported done, check not run");
    }
}

#[test]
fn the_main_agent_is_held_to_it_too_and_may_always_run_it() {
    let mut rig = checked(Rig::new());
    says!(rig.mark("●○").unwrap(), "a stays pending", "test -s out.csv");
    rig.shell(MAIN, "ls").unwrap_err();
    rig.runs(MAIN, CHECK, failed());
    says!(rig.mark("●○").unwrap(), "its check failed");
    rig.runs(MAIN, CHECK, Passed);
    rig.mark("●○").unwrap();
    says!(rig.card(), "● Step a · check passed");
}

#[test]
fn the_main_agents_pass_does_not_outlast_a_change_or_its_turn() {
    let lapses: [fn(&mut Rig); 2] = [|rig| drop(rig.tool("write").unwrap()), |rig| drop(rig.turn(Origin::Host))];
    for lapse in lapses {
        let mut rig = checked(Rig::with(|settings| settings.coordinator_mode = false));
        rig.runs(MAIN, CHECK, Passed);
        lapse(&mut rig);
        says!(rig.mark("●○").unwrap(), "a stays pending");
    }
}

#[test]
fn a_check_is_no_way_round_a_pause() {
    let mut rig = checked(Rig::new());
    rig.command("pause").unwrap();
    rig.shell(MAIN, CHECK).unwrap_err();
}

#[test]
fn a_check_that_is_changed_or_removed_after_work_began_shows_on_the_receipt() {
    for (check, shown) in [("true", "check was changed"), ("none", "check was removed")] {
        let mut rig = at_work();
        rig.turn(Origin::Host);
        says!(rig.merge(json!([{"id": "a", "check": check}])).unwrap(), "its worker is told");
        rig.tool_of("a1", "exec").unwrap_err();
        rig.runs("a1", "true", Passed);
        rig.finish("a1");
        assert!(rig.card().contains(shown), "{}", rig.card());
    }
    let mut rig = checked(Rig::new());
    rig.merge(json!([{"id": "a", "check": "make test"}, {"id": "b", "check": ""}])).unwrap();
    says!(rig.card(); not "was changed");
}

#[test]
fn dropping_an_item_and_putting_it_back_does_not_shed_its_check() {
    let mut rig = checked(Rig::new());
    rig.write_plan(TITLE, "b").unwrap();
    let items = json!([{"id": "z", "content": "Step a", "status": "completed"}, {"id": "b"}]);
    says!(rig.write(json!({"title": TITLE, "items": items})).unwrap(), "z stays pending");
}

#[test]
fn the_approval_card_shows_it() {
    let rig = checked(Rig::with(|settings| settings.confirmation_gate = ConfirmationGate::Approve));
    says!(rig.card(), "Check: test -s out.csv");
}

#[test]
fn the_main_agent_can_put_right_the_failure_that_ended_a_plan() {
    let mut rig = Rig::new().planned("a");
    rig.merge(json!([{"id": "a", "check": CHECK}])).unwrap();
    rig.dispatch("a");
    rig.exit("a1", RunState::Succeeded, "Verified");
    rig.woken();
    rig.runs(MAIN, CHECK, Passed);
    rig.mark("●").unwrap();
    says!(rig.card(), "● Step a · check passed");
}

#[test]
fn a_step_added_to_a_plan_that_has_just_ended_sheds_no_check_and_repeats_no_work() {
    let mut rig = at_work();
    rig.runs("a1", CHECK, Passed);
    rig.finish("a1");
    rig.woken();
    rig.merge(json!([{"id": "b", "check": "make test"}])).unwrap();
    rig.dispatch("b");
    rig.fail("b1");
    rig.woken();
    let items = json!([
        {"id": "a", "status": "completed", "check": CHECK},
        {"id": "fix", "content": "Free the disk"},
        {"id": "b", "status": "pending"},
    ]);
    rig.write(json!({"title": TITLE, "items": items})).unwrap();
    assert_eq!((rig.marks().as_str(), rig.plan().check(&"b".into())), ("●✗ ●○○", Some("make test")));
}

#[test]
fn a_later_request_inherits_no_pass() {
    let mut rig = at_work();
    rig.runs("a1", CHECK, Passed);
    rig.finish("a1");
    rig.woken();
    rig.mark("●●").unwrap();
    rig.say("Both are done.");
    rig.person("Please fix the monitor again.");
    let items = json!([{"id": "a", "status": "completed"}, {"id": "x", "content": "Step x"}]);
    rig.write(json!({"title": TITLE, "items": items})).unwrap();
    says!(rig.card(), "● Step a · reported done");
}
