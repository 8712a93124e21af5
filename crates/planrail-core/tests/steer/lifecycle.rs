//! Plans that the agent walks away from, and plans that it does not close.

use planrail_core::steer::{Event, Origin};
use planrail_core::view::Standing;

use crate::rig::*;

fn all_work_ended() -> Rig {
    let mut rig = Rig::new().planned("a b").running("a b");
    rig.finish("a1");
    rig.finish("b1");
    rig
}

#[test]
fn three_strikes_stall_the_plan_and_a_restart_gives_no_new_budget() {
    let ends: [fn(&mut Rig); 2] = [|rig| rig.say("NO_REPLY"), Rig::turn_dies];
    for end in ends {
        let mut rig = Rig::new().told_to_go("a b");
        end(&mut rig);
        for _ in 0..2 {
            rig.restart_sidecar();
            says!(rig.woken(), "Go on now", "cancel");
            end(&mut rig);
        }
        rig.restart();
        rig.is_left_alone();
        says!(rig.card(), "Stalled");
        assert_eq!(rig.notices.len(), 1);
    }
}

#[test]
fn progress_clears_the_strikes_and_going_back_and_forth_does_not() {
    let strikes_out = |writes: [&str; 3]| {
        let mut rig = Rig::new().told_to_go("a b c d");
        for marks in writes {
            rig.say("NO_REPLY");
            rig.woken();
            rig.mark(marks).unwrap();
        }
        rig.say("NO_REPLY");
        rig.standing() == Standing::Stalled
    };
    assert!(!strikes_out(["●○○○", "●●○○", "●●●○"]));
    assert!(strikes_out(["●○○○", "○○○○", "●○○○"]));
}

#[test]
fn a_providers_retry_of_one_turn_is_one_strike() {
    let mut rig = Rig::new().told_to_go("a b");
    for _ in 0..4 {
        rig.turn_dies();
        rig.again();
    }
    rig.turn_dies();
    assert_eq!(rig.standing(), Standing::Idle);
}

#[test]
fn the_person_gets_a_stalled_plan_going_by_writing() {
    let mut rig = Rig::new().told_to_go("a b");
    rig.say("NO_REPLY");
    rig.wait(HOUR);
    assert_eq!(rig.standing(), Standing::Stalled);
    says!(rig.person("Go on."), "Ready:");
    rig.dispatch("a");
    assert_eq!(rig.standing(), Standing::Running);
}

#[test]
fn done_but_not_ticked_off_is_nudged_and_answered_once() {
    let mut rig = Rig::with(|settings| settings.coordinator_mode = false).planned("a b c");
    rig.mark("●◉○").unwrap();
    rig.tool("exec").unwrap();
    rig.say("The monitor is fixed.");
    assert_eq!(rig.standing(), Standing::Idle);
    says!(rig.woken(), "mark what is done", "do not repeat it");
    says!(rig.mark("●●●").unwrap(), "Otherwise reply NO_REPLY"; not "Give the person the result");
    rig.say("NO_REPLY");
    rig.is_left_alone();
    assert_eq!(rig.notices.len(), 0);
}

#[test]
fn an_answer_from_before_the_work_is_not_its_result() {
    let mut rig = Rig::with(|settings| settings.coordinator_mode = false).told_to_go("a b");
    rig.say("The monitor has two faults.");
    rig.woken();
    rig.tool("exec").unwrap();
    rig.mark("●●").unwrap();
    rig.say("NO_REPLY");
    says!(rig.woken(), "Deliver the final result");
}

#[test]
fn a_delivered_result_closes_the_plan_with_no_further_write() {
    let mut rig = all_work_ended();
    says!(rig.turn(Origin::Announce), "Result of a1", "Result of b1", "use the message tool", "target \"chat\"");
    rig.message("The monitor is fixed.");
    rig.say("NO_REPLY");
    says!(rig.turn(Origin::Announce), "has had every result"; not "Deliver");
    rig.say("NO_REPLY");
    rig.is_left_alone();
    assert_eq!((rig.session.next_deadline(), rig.notices.len()), (None, 0));
}

#[test]
fn a_result_given_where_nobody_hears_it_is_asked_for_again() {
    let mut rig = all_work_ended();
    rig.send(Event::ToolsKnown { can_spawn: true, can_message: false });
    says!(rig.turn(Origin::Announce), "you will be woken");
    rig.say("The monitor is fixed.");
    says!(rig.woken(), "Deliver the final result", "Your reply reaches the person");
    rig.say("The monitor is fixed.");
    rig.is_left_alone();
}

#[test]
fn a_reply_written_before_the_last_worker_ended_is_not_the_result() {
    let mut rig = Rig::new().planned("a").running("a");
    rig.person("How is it going?");
    rig.finish("a1");
    rig.say("Step a is still running.");
    says!(rig.woken(), "Deliver the final result");
}

#[test]
fn after_two_nudges_planrail_closes_the_plan_itself() {
    let mut rig = all_work_ended();
    rig.turn(Origin::Announce);
    for _ in 0..2 {
        rig.say("NO_REPLY");
        rig.woken();
    }
    rig.say("NO_REPLY");
    rig.is_left_alone();
    says!(rig.notices.concat(), "gave no result");
    says!(rig.person("Hello"), "<plan_available>");
}

#[test]
fn a_scheduled_jobs_session_is_never_woken() {
    let mut rig = Rig::new();
    rig.turn(Origin::Unattended);
    rig.write_plan(TITLE, "a b").unwrap();
    rig.say("NO_REPLY");
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Stalled);
}

#[test]
fn a_session_holds_only_its_latest_closed_plans() {
    let mut rig = Rig::new();
    for n in 0..30 {
        rig.person("Please fix the monitor.");
        rig.write_plan(&format!("Job {n}"), "a").unwrap();
        rig.mark("●").unwrap();
        rig.say("It is fixed.");
    }
    assert!(rig.session.plans().count() <= 9);
}

#[test]
fn a_plan_made_in_the_retry_of_a_turn_has_no_extra_push() {
    let mut rig = Rig::new();
    rig.person("Please fix the monitor.");
    rig.turn_dies();
    rig.again();
    rig.write_plan(TITLE, "a b").unwrap();
    rig.says_go();
    for _ in 0..2 {
        rig.say("NO_REPLY");
        rig.woken();
    }
    rig.say("NO_REPLY");
    assert_eq!(rig.standing(), Standing::Stalled);
}
