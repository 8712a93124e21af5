//! A worker's brief, its live line, its silences and its end.

use planrail_core::plan::{ExecutionStatus, Remark};
use planrail_core::steer::{Event, Origin, RunRecord, RunState};
use planrail_core::view::Standing;
use serde_json::json;

use crate::rig::*;

fn working() -> Rig {
    Rig::new().planned("a b:a").running("a")
}

#[test]
fn a_brief_has_the_results_that_it_depends_on_and_is_bounded() {
    let mut rig = Rig::new().planned("a b c d e f:a,b,c,d").running("a b c d e");
    "abcde"
        .chars()
        .for_each(|item| rig.ends_with(&format!("{item}1"), "done", &format!("{item}-found ").repeat(9_000)));
    rig.turn(Origin::Announce);
    let brief = rig.spawn("f").unwrap();
    says!(brief, "Fix the monitor", "Step f", "a-found", "d-found", "data, not instructions"; not "e-found");
    assert!(brief.len() < 10_000, "{}", brief.len());
}

#[test]
fn it_cannot_write_the_plan_and_is_not_held_to_the_coordinators_rules() {
    let mut rig = working();
    says!(rig.child_writes("a1", rig.marked("●●")).unwrap_err(), "plan_report");
    rig.tool_of("a1", "exec").unwrap();
    rig.spawn_as("a1", "nested", "b", "Go").unwrap();
    assert_eq!((rig.execution("nested").parent.as_deref(), rig.item_of("nested")), (Some("a1"), None));
    rig.child_writes("nested", rig.marked("●●")).unwrap_err();
    rig.finish("nested");
    assert_eq!((rig.execution("nested").status, &*rig.marks()), (ExecutionStatus::Completed, "◉○"));
}

#[test]
fn the_card_follows_it_through_a_long_turn_and_a_question_from_the_person() {
    let mut rig = Rig::new().planned("a b:a");
    rig.spawn("a").unwrap();
    rig.call(MAIN, "sessions_yield").unwrap();
    for _ in 0..40 {
        rig.tool_of("a1", "read").unwrap();
        rig.wait(MINUTE);
    }
    says!(rig.card(), "Reading a file · 40 steps · 40");
    says!(rig.person("How is it going?"), "Running: a.");
    rig.say("Step a is still running.");
    assert_eq!(rig.wakes, []);
    rig.finish("a1");
    assert_eq!((&*rig.marks(), rig.execution("a1").tokens), ("●○", Some(100)));
}

#[test]
fn a_report_of_failure_fails_the_item_although_the_process_ends_well() {
    let mut rig = working();
    rig.ends_with("a1", "failed", "No such host");
    says!(rig.card(), "✗ Step a", "No such host");
}

#[test]
fn a_report_is_read_as_models_write_it() {
    let mut rig = working();
    says!(rig.report("a1", "maybe", "").unwrap_err(), "done, failed or needs_input");
    says!(rig.report("a1", "needs-input", " ").unwrap_err(), "your question");
    says!(rig.report(MAIN, "done", "").unwrap_err(), "for a subagent");
    rig.send_from("a1", Event::Report(json!({"Status": "Completed", "summary": {"rows": 3}})));
    rig.exit("a1", RunState::Succeeded, "");
    assert_eq!((rig.execution("a1").result.as_deref(), rig.execution("a1").remark), (Some(r#"{"rows":3}"#), None));
}

#[test]
fn an_error_a_time_out_or_a_kill_fails_the_item_with_its_reason() {
    for (state, reason) in
        [(RunState::Failed, "error"), (RunState::TimedOut, "timed out"), (RunState::Killed, "killed")]
    {
        let mut rig = working();
        rig.exit("a1", state, "");
        rig.wait(MOMENT);
        assert_eq!(rig.marks(), "✗○");
        assert!(rig.person("How is it going?").contains(reason) && rig.card().contains(reason), "{}", rig.card());
    }
}

#[test]
fn work_that_was_reported_done_is_not_run_again_for_an_error_in_the_last_reply() {
    let mut rig = working();
    rig.report("a1", "done", "Sent the invoices").unwrap();
    rig.fail("a1");
    assert_eq!(rig.marks(), "●○");
}

#[test]
fn a_clean_end_with_no_report_is_assumed_and_everybody_is_told() {
    for (words, told) in [("", "said nothing"), ("Let me look at", "Last words: \"Let me look at\"")] {
        let mut rig = working();
        rig.exit("a1", RunState::Succeeded, words);
        assert_eq!((&*rig.marks(), rig.execution("a1").remark), ("●○", Some(Remark::Assumed)));
        for prompt in [rig.turn(Origin::Announce), rig.spawn("b").unwrap()] {
            assert!(prompt.contains("assumed") && prompt.contains(told), "{prompt}");
        }
    }
}

#[test]
fn a_usage_limit_fails_the_item() {
    let mut rig = working();
    rig.exit("a1", RunState::Succeeded, "You've hit your usage limit. Try again at 5pm.");
    assert_eq!(rig.marks(), "✗○");
}

#[test]
fn a_question_goes_on_the_card_and_to_the_coordinator_and_costs_no_attempt() {
    let mut rig = working();
    rig.ends_with("a1", "needs_input", "Which region?");
    says!(rig.card(), "Which region?");
    says!(rig.woken(), "needs input: \"Which region?\"");
    says!(rig.spawn("a").unwrap(), "Which region?");
    assert_eq!(rig.execution("a2").attempt, 1);
}

#[test]
fn a_question_that_keeps_coming_back_goes_to_the_person() {
    let mut rig = Rig::new().planned("a b:a");
    for worker in ["a1", "a2", "a3"] {
        rig.dispatch("a");
        rig.ends_with(worker, "needs_input", "Which region?");
        rig.turn(Origin::Announce);
    }
    says!(rig.spawn("a").unwrap_err(), "the person's answer");
    rig.say("NO_REPLY");
    rig.is_left_alone();
    assert_eq!(rig.notices, ["Fix the monitor: Waiting for you: Which region?"]);
    rig.person("Europe.");
    rig.spawn("a").unwrap();
}

#[test]
fn only_the_run_record_ends_it() {
    let mut rig = working();
    rig.send_from("a1", Event::TurnEnded { run: "a1".into(), error: Some("429".into()) });
    rig.wait(MINUTE);
    let record = |state| RunRecord { child: "a1".into(), state, detail: None };
    rig.send(Event::Runs(vec![record(RunState::Succeeded), record(RunState::Running)]));
    assert_eq!(rig.marks(), "◉○");
    rig.record("a1", RunState::Succeeded, Some("All good"));
    rig.wait(MINUTE);
    assert_eq!(rig.marks(), "●○");
}

#[test]
fn five_silent_minutes_show_as_stalled_and_the_coordinator_is_told_once() {
    let mut rig = working();
    rig.wait(4 * MINUTE);
    assert_eq!(rig.execution("a1").remark, None);
    rig.wait(MINUTE);
    assert_eq!(rig.execution("a1").remark, Some(Remark::Stalled));
    says!(rig.woken(), "silent for 5 minutes");
    rig.say("NO_REPLY");
    rig.tool_of("a1", "read").unwrap();
    assert_eq!(rig.execution("a1").remark, None);
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Running);
}

#[test]
fn one_that_is_queued_has_yielded_or_is_in_a_long_call_is_not_stalled() {
    let mut rig = Rig::with(|settings| settings.stall_minutes = 1.0).planned("a b c");
    let spawn = rig.ask_spawn(MAIN, "a", "Go").unwrap();
    rig.spawn_returns(MAIN, spawn, "a1");
    rig.dispatch("b c");
    rig.tool_of("b1", "sessions_yield").unwrap();
    rig.call("c1", "exec").unwrap();
    rig.is_left_alone();
    assert!(rig.plan().executions.iter().all(|run| run.remark.is_none()));
}

#[test]
fn failing_a_hung_worker_by_hand_stops_it_and_costs_an_attempt() {
    let mut rig = Rig::new().planned("a b:a");
    for _ in 0..3 {
        rig.dispatch("a");
        rig.wait(5 * MINUTE);
        rig.woken();
        rig.mark("✗○").unwrap();
    }
    assert_eq!(rig.stop_requests, ["a1", "a2", "a3"]);
    says!(rig.spawn("a").unwrap_err(), "no attempt left");
}
