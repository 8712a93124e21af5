//! Ends that race or mislead.

use planrail_core::host::{Child, Event, Usage};
use planrail_core::steer::{Origin, RunState};
use serde_json::json;

use crate::rig::*;

fn ends_saying(rig: &mut Rig, words: &str, tokens: u64, last_output: u64) {
    let usage: Usage = serde_json::from_value(json!({"tokens": tokens, "lastOutput": last_output})).unwrap();
    rig.step_from("a1", Event::TurnEnded { run: "a1".into(), failed: false });
    rig.step_from("a1", Event::Output { run: "a1".into(), text: words.into(), usage: Some(usage) });
    rig.record("a1", RunState::Succeeded, None);
    rig.wait(1);
}

#[test]
fn half_way_is_never_a_plain_100_percent() {
    let mut rig = Rig::new().planned("a b").running("a b");
    rig.finish("b1");
    rig.exit("a1", RunState::Succeeded, "90 of 250 done, carrying on");
    says!(rig.card(), "2/2 (1 assumed)", "Step a · assumed done", "Step b · reported done"; not "100%");
    says!(rig.woken(), "90 of 250 done", "its redo");
}

#[test]
fn an_assumed_end_is_put_to_the_coordinator_before_its_dependants_start() {
    let mut rig = Rig::new().planned("a b:a");
    rig.spawn("a").unwrap();
    rig.exit("a1", RunState::Succeeded, "90 of 250 done, carrying on");
    says!(rig.spawn("b").unwrap_err(), "90 of 250 done", "its redo");
    rig.spawn("b").unwrap();
}

#[test]
fn a_limit_fails_the_attempt_in_any_wording_and_a_quoted_one_does_not() {
    const QUOTE: &str = "The API said \"rate limit reached\", so I waited. All rows are in.";
    // Whether it used a tool, its last words, its tokens, and those of its last words.
    let cases = [
        (false, "You've hit your session limit.", 50, 8, "✗"),
        (false, "Plus de crédit. Réessayez demain.", 0, 0, "✗"),
        (true, "Bitte später erneut versuchen.", 900, 0, "✗"),
        (true, QUOTE, 900, 20, "●"),
        (true, QUOTE, 0, 0, "●"),
        (false, "Autumn moonlight, a worm digs silently into the chestnut.", 50, 14, "●"),
    ];
    for (worked, words, tokens, last_output, mark) in cases {
        let mut rig = Rig::new().planned("a").running("a");
        worked.then(|| rig.tool_of("a1", "exec").unwrap());
        ends_saying(&mut rig, words, tokens, last_output);
        assert_eq!(rig.marks(), mark, "{words}");
    }
}

#[test]
fn a_report_just_after_a_time_out_is_heard_before_a_retry_is_offered() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.record("a1", RunState::TimedOut, None);
    rig.list_runs(MAIN);
    says!(rig.turn(Origin::Announce); not "retry");
    rig.spawn("a").unwrap_err();
    rig.say("NO_REPLY");
    rig.report("a1", "done", "The order was placed").unwrap();
    rig.wait(1);
    says!(rig.woken(), "The order was placed"; not "retry");
}

#[test]
fn a_worker_that_was_given_up_can_report_and_do_nothing_else() {
    for is_retried in [false, true] {
        let mut rig = Rig::new().planned("a b:a").running("a");
        rig.exit("a1", RunState::TimedOut, "Timed out");
        rig.wait(MOMENT);
        says!(rig.woken(), "retry");
        is_retried.then(|| rig.spawn("a").unwrap());
        rig.say("NO_REPLY");
        says!(rig.tool_of("a1", "exec").unwrap_err(), "plan_report");
        rig.report("a1", "done", "The order was placed").unwrap();
        says!(rig.woken(), "The order was placed", "twice");
        assert_eq!(rig.marks(), if is_retried { "◉○" } else { "●○" });
    }
}

fn spawn_errs(rig: &mut Rig) {
    let spawn = rig.ask_spawn(MAIN, "a", "Do it").unwrap();
    rig.step(Event::SpawnInDoubt { spawn, child: Child { key: "a0".into(), private: true } });
}

#[test]
fn a_spawn_that_errs_and_names_a_live_child_makes_one_worker_that_can_be_stopped() {
    let mut rig = Rig::new().planned("a");
    rig.accept(MAIN, "a0");
    spawn_errs(&mut rig);
    says!(rig.spawn("a").unwrap_err(), "already has a worker");
    rig.say("NO_REPLY");
    rig.wait(2 * MINUTE);
    assert_eq!(rig.marks(), "◉");
    rig.stop();
    assert_eq!(rig.stop_requests, ["a0"]);
}

#[test]
fn a_child_that_never_shows_frees_its_item_and_cannot_work_beside_the_retry() {
    let mut rig = Rig::new().planned("a");
    spawn_errs(&mut rig);
    rig.say("NO_REPLY");
    rig.wait(MINUTE);
    says!(rig.woken(), "It never started");
    rig.spawn("a").unwrap();
    rig.tool_of("a0", "exec").unwrap_err();
}

#[test]
fn a_plan_that_workers_keep_up_to_date_is_never_called_stale() {
    let mut rig = Rig::new().planned("a b:a c:b d:c e:d f:e g:f h:g i:h j:i k:j");
    for item in "abcdefghij".chars() {
        rig.dispatch(&item.to_string());
        rig.finish(&format!("{item}1"));
        says!(rig.turn(Origin::Announce); not "stale", "cancel");
    }
}
