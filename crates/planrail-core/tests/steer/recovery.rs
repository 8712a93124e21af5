//! After `kill -9`.

use planrail_core::plan::Remark;
use planrail_core::steer::{Event, Origin, RunState};
use planrail_core::view::Standing;

use crate::rig::*;

fn working() -> Rig {
    Rig::new().planned("a b:a").running("a")
}

#[test]
fn a_worker_outlives_the_sidecar_with_its_binding_and_its_report() {
    let mut rig = working();
    rig.report("a1", "done", "Found it").unwrap();
    rig.restart_sidecar();
    rig.exit("a1", RunState::Succeeded, "");
    says!(rig.woken(), "a \"Step a\" completed: \"Found it\"");
}

#[test]
fn a_finished_run_is_recorded_and_a_lost_one_is_an_interrupted_attempt() {
    let mut rig = Rig::new().planned("a b c:a,b").running("a b");
    rig.record("a1", RunState::Succeeded, Some("Found it"));
    rig.record("b1", RunState::Failed, Some("gateway restarted"));
    rig.restart();
    assert_eq!((&*rig.marks(), rig.execution("b1").remark), ("●○○", Some(Remark::Interrupted)));
    says!(rig.woken(), "Found it", "was interrupted");
    rig.spawn("a").unwrap_err();
    says!(rig.spawn("b").unwrap(), "Check first what was already done");
    assert_eq!(rig.execution("b2").attempt, 2);
}

#[test]
fn the_gateways_own_turn_spares_the_wake() {
    let mut rig = Rig::new().planned("a b:a");
    rig.restart();
    rig.wait(10);
    rig.turn(Origin::Host);
    rig.dispatch("a");
    rig.wait(4 * MINUTE);
    assert_eq!(rig.wakes, []);
}

#[test]
fn a_turn_that_was_cut_short_is_taken_up_again() {
    let mut rig = Rig::new().told_to_go("a b:a");
    rig.restart();
    says!(rig.woken(), "The gateway restarted", "Ready:\n- a");
}

#[test]
fn a_question_or_a_result_just_before_the_crash_still_counts() {
    for (marks, reply) in [("○○", "Which region should I use?"), ("●●", "The monitor is fixed.")] {
        let mut rig = Rig::new().planned("a b");
        rig.mark(marks).unwrap();
        rig.draft(reply).unwrap();
        rig.end_pass(reply);
        rig.restart();
        rig.is_left_alone();
    }
}

#[test]
fn the_end_of_a_turn_is_not_lost_with_the_sidecar() {
    let mut rig = Rig::new().told_to_go("a b");
    rig.end_pass("NO_REPLY");
    rig.restart_sidecar();
    says!(rig.woken(), "open items and nothing running");
}

#[test]
fn a_woken_turn_that_brings_the_gateway_down_spends_budget() {
    let mut rig = Rig::new().told_to_go("a b");
    rig.restart();
    for _ in 0..3 {
        rig.woken();
        rig.restart();
    }
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Stalled);
}

#[test]
fn a_worker_that_always_brings_the_gateway_down_runs_out_of_attempts() {
    let mut rig = Rig::new().planned("a b:a");
    for worker in ["a1", "a2", "a3"] {
        rig.dispatch("a");
        rig.record(worker, RunState::Lost, None);
        rig.restart();
        rig.woken();
    }
    assert_eq!(rig.marks(), "✗○");
}

#[test]
fn after_six_days_the_clock_has_stopped_and_the_plan_waits_for_the_person() {
    for state in [RunState::Running, RunState::Failed] {
        let mut rig = working();
        rig.record("a1", state, None);
        rig.now.0 += 6 * 24 * HOUR as i64 * 1000;
        rig.restart();
        rig.is_left_alone();
        let run = rig.execution("a1");
        assert_eq!((run.remark, run.ended_at), (Some(Remark::Interrupted), Some(run.started_at)));
        assert_eq!((rig.standing(), rig.notices.len()), (Standing::Interrupted, 1));

        rig.turn(Origin::Announce);
        says!(rig.spawn("a").unwrap_err(), "waits for the person");
        says!(rig.person("Carry on."), "only if the person now asks");
        rig.spawn("a").unwrap();
        assert_eq!(rig.standing(), Standing::Running);
    }
}

#[test]
fn a_plan_left_for_a_day_while_the_gateway_was_down_wakes_nobody() {
    let mut rig = Rig::new().planned("a b");
    rig.mark("◉○").unwrap();
    rig.now.0 += 25 * HOUR as i64 * 1000;
    rig.restart();
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Interrupted);
}

#[test]
fn a_turn_whose_end_went_with_the_sidecar_is_judged_by_its_draft() {
    let mut rig = Rig::new().planned("a b");
    rig.call(MAIN, "read").unwrap();
    rig.draft("Which region should I use?").unwrap();
    rig.restart_sidecar();
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Waiting);
}

#[test]
fn a_wake_whose_first_pass_began_unseen_is_known_by_its_second() {
    let mut rig = Rig::new().told_to_go("a");
    rig.say("NO_REPLY");
    rig.wait(MINUTE);
    rig.send(Event::ToolCalled { run: "unseen".into(), call: "1".into(), name: "read".into() });
    let pass =
        rig.send(Event::TurnBegan { run: "unseen".into(), origin: Origin::Wake, prompt: "".into(), route: None });
    says!(format!("{pass:?}"), "<planrail_wake>");
}

#[test]
fn a_stop_that_waited_for_the_sidecar_comes_before_an_overdue_wake() {
    for stops in [true, false] {
        let mut rig = working();
        rig.finish("a1");
        rig.now = rig.now + std::time::Duration::from_secs(MINUTE);
        rig.restart_sidecar();
        stops.then(|| rig.stop());
        rig.wait(1);
        assert_eq!(rig.wakes.len(), usize::from(!stops));
    }
}
