//! Who may do what, and that a stop voids it.

use planrail_core::host;
use planrail_core::plan::ExecutionStatus;
use planrail_core::steer::{Event, Origin, RunState, Sender};
use planrail_core::view::Standing;

use crate::rig::*;

fn working() -> Rig {
    Rig::new().planned("a b:a").running("a")
}

/// Its one item has failed, and the person has been told.
fn closed_with_a_failure() -> Rig {
    let mut rig = Rig::new().planned("a").running("a");
    rig.fail("a1");
    rig.woken();
    rig.say("Step a failed because the disk is full.");
    rig
}

fn waiting_in_a_group() -> Rig {
    let mut rig = Rig::new().planned("a b:a");
    rig.say("May I drop the table?");
    rig.route = chat("chat", "bob");
    rig
}

#[test]
fn a_stop_voids_a_retry_of_a_closed_plan_that_is_in_flight() {
    let stops: [fn(&mut Rig); 3] =
        [Rig::stop, |rig| drop(rig.command("cancel").unwrap()), |rig| drop(rig.send(Event::Reset))];
    for (stop, late) in stops.into_iter().flat_map(|stop| [(stop, false), (stop, true)]) {
        let mut rig = closed_with_a_failure();
        rig.person("Try a again.");
        let spawn = rig.ask_spawn(MAIN, "a", "Go").unwrap();
        stop(&mut rig);
        says!(rig.tool("exec").unwrap_err(), "stopped");
        if late {
            rig.turn_dies();
            rig.wait(MINUTE);
            rig.person("What is the weather?");
        }
        rig.spawn_returns(MAIN, spawn, "a2");
        assert_eq!((&*rig.marks(), &rig.stop_requests[..]), ("✗", &["a2".to_owned()][..]));
        says!(rig.tool_of("a2", "exec").unwrap_err(), "stopped");
    }
    let mut unstopped = closed_with_a_failure();
    unstopped.person("Try a again.");
    unstopped.spawn("a").unwrap();
    unstopped.tool_of("a2", "exec").unwrap();
}

#[test]
fn a_heartbeat_cannot_write_a_stopped_title_anew_and_keeps_its_own_business() {
    for person_has_written in [false, true] {
        let mut rig = working();
        rig.stop();
        if person_has_written {
            rig.person("Thanks.");
            rig.say("You are welcome.");
        }
        rig.turn(Origin::Heartbeat);
        says!(rig.write_plan(TITLE, "x y").unwrap_err(), "stopped");
        rig.mark("○○").unwrap_err();
        rig.spawn("a").unwrap_err();
        rig.write_plan("Read the news", "n m").unwrap();
        rig.spawn("n").unwrap();
    }
}

#[test]
fn the_next_run_of_a_scheduled_job_may_repeat_its_stopped_title() {
    let mut rig = Rig::new();
    rig.turn(Origin::Unattended);
    rig.write_plan(TITLE, "a b").unwrap();
    rig.command_by(Sender::Owner, "cancel").unwrap();
    rig.write_plan(TITLE, "x y").unwrap_err();
    rig.turn(Origin::Unattended);
    rig.write_plan(TITLE, "x y").unwrap();
}

#[test]
fn no_retry_of_a_wake_that_a_stop_overtook_starts_anything() {
    let retries: [fn(&mut Rig) -> String; 3] = [
        Rig::again,
        |rig| rig.turn(Origin::Wake),
        |rig| {
            rig.person("Thanks.");
            rig.say("You are welcome.");
            rig.turn(Origin::Wake)
        },
    ];
    for retry in retries {
        let mut rig = working();
        rig.finish("a1");
        rig.woken();
        rig.stop();
        rig.turn_dies();
        retry(&mut rig);
        rig.write_plan(TITLE, "x y").unwrap_err();
        rig.write_plan("Fix it once more", "x y").unwrap_err();
        rig.spawn("b").unwrap_err();
        rig.tool("exec").unwrap_err();
    }
}

#[test]
fn a_bystander_does_not_end_a_wait() {
    let mut rig = waiting_in_a_group();
    says!(rig.person("What is the weather?"), "somebody else"; not "sessions_spawn");
    says!(rig.spawn("a").unwrap_err(), "waits for the person");
    says!(rig.mark("●○").unwrap_err(), "somebody else");
    rig.tool("web_fetch").unwrap();
    rig.say("It is sunny.");
    rig.turn(Origin::Host);
    rig.step(host::Event::PersonWrote { sender: Some(member("bob")), text: "Yes, drop it.".into() });
    rig.spawn("a").unwrap_err();
    rig.say("NO_REPLY");
    rig.is_left_alone();
    says!(rig.card(), "May I drop the table?");
}

#[test]
fn the_requester_or_an_owner_ends_a_wait() {
    for sender in [member("ann"), Sender::Owner] {
        let mut rig = waiting_in_a_group();
        rig.person("What is the weather?");
        rig.step(host::Event::PersonWrote { sender: Some(sender), text: "Yes, drop it.".into() });
        rig.spawn("a").unwrap();
    }
}

#[test]
fn a_question_to_a_bystander_does_not_hold_the_plan() {
    let mut rig = working();
    rig.route = chat("chat", "bob");
    rig.person("What is the weather?");
    rig.say("Which city do you mean?");
    rig.finish("a1");
    says!(rig.woken(), "Ready:\n- b");
}

#[test]
fn a_bystander_does_not_revive_a_stopped_plan() {
    let mut rig = working();
    rig.stop();
    rig.route = chat("chat", "bob");
    says!(rig.person("Carry on."), "somebody else");
    rig.mark("○○").unwrap_err();
    assert_eq!(rig.standing(), Standing::Stopped);
}

#[test]
fn a_strangers_stop_does_not_borrow_the_agents_kill() {
    let stops = [host::Event::StopElsewhere(member("bob")), host::Event::StopHeard(member("bob"))];
    for (stop, first) in stops.into_iter().flat_map(|stop| [(stop.clone(), true), (stop, false)]) {
        let mut rig = Rig::new().planned("a b");
        ["a", "b"].into_iter().for_each(|item| drop(rig.spawn(item)));
        rig.tool("subagents").unwrap();
        first.then(|| rig.step(stop.clone()));
        rig.exit("a1", RunState::Killed, "");
        (!first).then(|| rig.step(stop));
        assert_eq!((&*rig.marks(), rig.execution("b1").status), ("✗◉", ExecutionStatus::Running));
    }
}

#[test]
fn a_stop_from_elsewhere_takes_the_right_sender_and_a_kill() {
    for (sender, kills, standing) in
        [("ann", true, Standing::Stopped), ("ann", false, Standing::Running), ("bob", true, Standing::Waiting)]
    {
        let mut rig = working();
        rig.step(host::Event::StopElsewhere(member(sender)));
        kills.then(|| rig.exit("a1", RunState::Killed, ""));
        assert_eq!(rig.standing(), standing, "{sender} {kills}");
    }
}

#[test]
fn cancel_is_never_stale() {
    let mut rig = working();
    let (pause, cancel) = (rig.button("pause"), rig.button("cancel"));
    rig.command(&pause).unwrap();
    rig.command(&cancel).unwrap();
    assert_eq!((rig.standing(), rig.stop_requests.len()), (Standing::Stopped, 1));
    rig.command(&cancel).unwrap_err();

    let mut rig = Rig::new().planned("a").running("a");
    let cancel = rig.button("cancel");
    rig.fail("a1");
    rig.turn(Origin::Announce);
    let spawn = rig.ask_spawn(MAIN, "a", "Go").unwrap();
    rig.command(&cancel).unwrap();
    rig.spawn_returns(MAIN, spawn, "a2");
    assert_eq!(rig.stop_requests, ["a2"]);
}

#[test]
fn a_spawn_that_slipped_through_undoes_a_stop_only_for_the_requester() {
    for (writer, status) in [("bob", ExecutionStatus::Cancelled), ("ann", ExecutionStatus::Running)] {
        let mut rig = closed_with_a_failure();
        rig.stop();
        rig.route = chat("chat", writer);
        rig.person("Try a again.");
        rig.spawn_returns(MAIN, host::Spawn { call: "unseen".into(), label: "a".into(), task: "Go".into() }, "a2");
        assert_eq!(rig.execution("a2").status, status);
    }
}

#[test]
fn the_agent_hears_of_an_end_whose_wait_was_ended_in_mid_turn() {
    let mut rig = Rig::new().planned("a");
    rig.spawn("a").unwrap();
    rig.exit("a1", RunState::Killed, "");
    rig.step(host::Event::PersonWrote { sender: Some(member("ann")), text: "How is it going?".into() });
    rig.say("It is under way.");
    says!(rig.woken(), "killed");
}
