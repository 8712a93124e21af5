//! A stop, and everything that may not happen after it.

use planrail_core::plan::{ExecutionStatus, Remark};
use planrail_core::steer::{Event, Origin, RunState, Spawn};
use planrail_core::view::Standing;

use crate::rig::*;

fn working() -> Rig {
    Rig::new().planned("a b:a").running("a")
}

#[test]
fn a_stop_ends_workers_and_their_own_and_wakes_nobody() {
    let mut rig = working();
    rig.spawn_as("a1", "nested", "", "Go").unwrap();
    rig.stop();
    assert_eq!(rig.stop_requests, ["nested", "a1"]);
    assert_eq!((&*rig.marks(), rig.execution("a1").status), ("✕✕", ExecutionStatus::Cancelled));
    says!(rig.card(), "Stopped");
    rig.restart();
    rig.is_left_alone();
    assert_eq!((rig.session.next_deadline(), rig.notices.len()), (None, 0));
}

#[test]
fn the_agent_cancelling_the_rest_is_a_stop() {
    let mut rig = working();
    rig.person("Never mind, drop it.");
    let mut write = rig.marked("✕✕");
    write["message"] = "No longer needed".into();
    rig.write(write).unwrap();
    rig.say("Dropped.");
    assert_eq!((rig.standing(), rig.stop_requests.len()), (Standing::Stopped, 1));
    says!(rig.card(), "No longer needed");
    rig.is_left_alone();
}

#[test]
fn what_the_agent_says_in_private_of_its_own_stop_is_passed_on() {
    let mut rig = working();
    rig.finish("a1");
    rig.turn(Origin::Announce);
    rig.mark("●✕").unwrap();
    rig.say("The monitor was never broken.");
    assert_eq!(rig.notices, ["The monitor was never broken."]);
}

#[test]
fn cancelling_one_item_stops_only_its_worker() {
    let mut rig = Rig::new().planned("a b").running("a b");
    rig.person("Drop a.");
    rig.mark("✕◉").unwrap();
    assert_eq!((rig.standing(), &rig.stop_requests[..]), (Standing::Running, &["a1".to_owned()][..]));
}

#[test]
fn a_kill_that_arrives_before_its_stop_is_no_failure() {
    for shape in ["a", "a b:a"] {
        let mut rig = Rig::new().planned(shape).running("a");
        rig.exit("a1", RunState::Killed, "");
        rig.stop();
        assert_eq!((rig.execution("a1").status, rig.standing()), (ExecutionStatus::Cancelled, Standing::Stopped));
        says!(rig.marks(); not "✗");
        rig.is_left_alone();
    }
}

#[test]
fn a_strangers_stop_counts_only_if_the_host_obeyed_it() {
    let mut rig = working();
    rig.send(Event::StopHeard(member("bob")));
    assert_eq!(rig.standing(), Standing::Running);
    rig.exit("a1", RunState::Killed, "");
    assert_eq!(rig.standing(), Standing::Stopped);
}

#[test]
fn a_kill_soon_after_an_earlier_stop_does_not_stop_the_next_plan() {
    let mut rig = working();
    rig.stop();
    rig.person("Book the trip.");
    rig.write_plan("Book the trip", "x y").unwrap();
    rig.spawn("x").unwrap();
    rig.exit("x1", RunState::Killed, "");
    assert_eq!(rig.marks(), "✕✕ ✗○");
}

#[test]
fn somebody_elses_plan_is_still_seen_through() {
    let mut rig = Rig::new().planned("a");
    rig.spawn("a").unwrap();
    rig.finish("a1");
    rig.route = chat("chat", "bob");
    rig.person("What is the weather?");
    rig.send(Event::StopHeard(member("bob")));
    rig.turn_dies();
    says!(rig.woken(), "Deliver the final result");
}

#[test]
fn a_worker_that_will_not_stop_is_named_and_kept_from_its_tools() {
    let mut rig = working();
    rig.ignores_stops = true;
    rig.stop();
    rig.is_left_alone();
    assert_eq!((rig.execution("a1").remark, rig.stop_requests.len()), (Some(Remark::Unstoppable), 5));
    says!(rig.tool_of("a1", "exec").unwrap_err(), "stopped");
}

#[test]
fn a_late_result_revives_nothing() {
    let mut rig = working();
    rig.ignores_stops = true;
    rig.stop();
    rig.exit("a1", RunState::Succeeded, "All done");
    rig.is_left_alone();
    assert_eq!(rig.marks(), "✕✕");
}

#[test]
fn the_hosts_own_turns_are_told_and_can_start_nothing() {
    let mut rig = working();
    rig.stop();
    says!(rig.turn(Origin::Announce), "<plan_stopped>", "NO_REPLY");
    says!(rig.spawn("b").unwrap_err(), "was stopped");
    rig.spawn("other").unwrap_err();
    rig.mark("○○").unwrap_err();
    rig.write_plan("Fix it once more", "x y").unwrap_err();
}

#[test]
fn a_cancelled_plan_does_not_come_back_as_new_work_while_another_runs() {
    let mut rig = working();
    rig.person("Book the trip.");
    rig.write_plan("Book the trip", "x y").unwrap();
    rig.dispatch("x");
    rig.command("cancel monitor").unwrap();
    rig.turn(Origin::Announce);
    rig.write_plan(TITLE, "a b c").unwrap_err();
    rig.spawn("y").unwrap();
}

#[test]
fn a_spawn_in_flight_is_stopped_when_it_returns() {
    let mut rig = Rig::new().planned("a b");
    let spawn = rig.ask_spawn(MAIN, "a", "Go").unwrap();
    rig.stop();
    rig.spawn_returns(MAIN, spawn, "w");
    assert_eq!((&*rig.marks(), &rig.stop_requests[..]), ("✕✕", &["w".to_owned()][..]));
}

#[test]
fn the_retry_of_a_last_item_is_stopped_too() {
    let mut rig = Rig::new().planned("a").running("a");
    rig.fail("a1");
    rig.turn(Origin::Announce);
    let spawn = rig.ask_spawn(MAIN, "a", "Go").unwrap();
    rig.stop();
    rig.spawn_returns(MAIN, spawn, "w");
    rig.mark("○").unwrap_err();
    assert_eq!((&*rig.marks(), &rig.stop_requests[..]), ("✗", &["w".to_owned()][..]));
}

#[test]
fn the_person_can_revive_it_with_no_attempt_lost() {
    let mut rig = working();
    rig.stop();
    says!(rig.person("Sorry, carry on."), "<plan_stopped>", "back to pending");
    rig.mark("○○").unwrap();
    says!(rig.spawn("a").unwrap(), "Check first");
    assert_eq!((&*rig.marks(), rig.execution("a2").attempt), ("◉○", 1));
}

#[test]
fn a_stop_after_the_last_item_keeps_the_receipt_and_asks_for_no_result() {
    let mut rig = Rig::new().planned("a").running("a");
    rig.finish("a1");
    rig.stop();
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Completed);
}

#[test]
fn wakes_that_were_already_queued_cannot_start_the_plan_anew() {
    let mut rig = working();
    rig.finish("a1");
    rig.wait(2 * MINUTE);
    rig.stop();
    for _ in 0..rig.wakes.len() {
        says!(rig.turn(Origin::Wake), "<plan_stopped>");
        rig.write_plan(TITLE, "x y").unwrap_err();
        rig.say("NO_REPLY");
    }
    assert_eq!((rig.wakes.len(), &*rig.marks()), (2, "●✕"));
}

#[test]
fn a_kill_that_nobody_explains_is_the_persons_and_wakes_nobody() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.exit("a1", RunState::Killed, "");
    rig.is_left_alone();
    assert_eq!((&*rig.marks(), rig.standing()), ("✗○", Standing::Waiting));
    says!(rig.person("Go on"), "Decision needed");
}

#[test]
fn a_kill_by_the_agent_leaves_it_the_decision() {
    let mut rig = Rig::new().planned("a b:a");
    rig.spawn("a").unwrap();
    rig.tool("subagents").unwrap();
    rig.say("NO_REPLY");
    rig.exit("a1", RunState::Killed, "");
    says!(rig.woken(), "Decision needed");
}

#[test]
fn a_turn_that_the_host_cut_short_is_not_pushed() {
    let mut rig = Rig::new().planned("a b:a");
    rig.send(Event::TurnAborted { run: rig.run() });
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Waiting);
}

#[test]
fn a_stop_reaches_a_subagent_of_a_plan_that_is_over() {
    let mut rig = Rig::new().planned("a").running("a");
    rig.finish("a1");
    rig.woken();
    rig.say("The monitor is fixed.");
    rig.wait(MINUTE);
    let spawn = Spawn { call: "unseen".into(), label: "a".into(), task: "Once more".into() };
    rig.spawn_returns(MAIN, spawn, "a2");
    rig.send(Event::StopHeard(member("ann")));
    assert_eq!(rig.execution("a2").status, ExecutionStatus::Cancelled);
}

#[test]
fn a_heartbeat_that_a_reset_overtakes_cannot_start_the_plan_anew() {
    let mut rig = working();
    rig.turn(Origin::Heartbeat);
    rig.send(Event::Reset);
    rig.write_plan(TITLE, "x y").unwrap_err();
}

#[test]
fn a_spawn_that_outlives_both_its_worker_and_a_stop_is_stopped() {
    let mut rig = Rig::new().planned("a").running("a");
    let spawn = rig.ask_spawn("a1", "", "Help").unwrap();
    rig.finish("a1");
    rig.stop();
    rig.spawn_returns("a1", spawn, "nested");
    assert_eq!(rig.stop_requests, ["nested"]);
}
