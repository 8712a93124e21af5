//! Needless questions are held back. Real ones reach the person, and silence every push.

use planrail_core::steer::{ConfirmationGate, Event, Origin};
use planrail_core::view::Standing;
use serde_json::json;

use crate::rig::*;

const NEEDLESS: &str = "Shall I continue?";

#[track_caller]
fn waits_until_the_person_writes(mut rig: Rig) {
    rig.restart();
    rig.wait(48 * HOUR);
    assert_eq!((rig.standing(), rig.wakes.len()), (Standing::Waiting, 0));
    rig.person("Here you are.");
    assert_ne!(rig.standing(), Standing::Waiting);
}

#[test]
fn asking_leave_to_follow_the_plan_is_held_back() {
    let mut rig = Rig::new().planned("a b");
    says!(rig.draft(NEEDLESS).unwrap_err(), "do not ask whether to go on");
    rig.again();
    rig.dispatch("a b");
    rig.wait(4 * MINUTE);
    assert_eq!((rig.standing(), rig.wakes.len(), rig.notices.len()), (Standing::Running, 0, 0));
}

#[test]
fn one_that_goes_out_anyway_stores_no_waiting_and_wakes_the_agent_once() {
    for question in [NEEDLESS, "要继续吗？"] {
        let mut rig = Rig::new().planned("a b");
        rig.say(question);
        assert_eq!(rig.standing(), Standing::Idle);
        says!(rig.woken(), "do not ask whether to go on");
        rig.say(question);
        waits_until_the_person_writes(rig);
    }
}

#[test]
fn real_questions_are_delivered_and_wait() {
    let questions = [
        "Which region should I use?",
        "Do you want the fast fix or the thorough one?",
        "This will delete the production table, go ahead?",
        "This will cost about $400. Shall I proceed?",
        "I need you to log in first.",
        "这会删除生产数据表，确定要继续吗？",
    ];
    for question in questions {
        let mut rig = Rig::new().planned("a b");
        rig.draft(question).unwrap();
        rig.say(question);
        assert!(rig.card().contains(question) && rig.notices.is_empty(), "{}", rig.card());
        waits_until_the_person_writes(rig);
    }
}

#[test]
fn nothing_is_held_back_with_no_plan_or_with_the_guard_off() {
    let mut rig = Rig::new();
    rig.person("Please fix the monitor.");
    rig.draft(NEEDLESS).unwrap();
    Rig::with(|settings| settings.confirmation_guard = false).planned("a b").draft(NEEDLESS).unwrap();
}

#[test]
fn the_gates_own_round_reaches_the_person() {
    let mut rig = Rig::with(|settings| settings.confirmation_gate = ConfirmationGate::Once);
    rig.turn(Origin::Host);
    rig.write_plan(TITLE, "a b").unwrap();
    rig.person("Book a trip.");
    rig.write_plan("Book a trip", "x y").unwrap_err();
    rig.draft(NEEDLESS).unwrap();
}

#[test]
fn a_check_in_that_was_asked_for_reaches_the_person_every_time() {
    let mut rig = Rig::new();
    rig.person("Fix the monitor, and check with me after each step.");
    rig.write_plan(TITLE, "a b c").unwrap();
    for marks in ["●○○", "●●○"] {
        rig.mark(marks).unwrap();
        rig.draft(NEEDLESS).unwrap();
        rig.say(NEEDLESS);
        assert_eq!(rig.standing(), Standing::Waiting);
        rig.person("Yes.");
    }
}

#[test]
fn a_pause_that_was_asked_for_needs_no_question() {
    let mut rig = Rig::new();
    rig.person("Do phase 1, then wait.");
    rig.write_plan(TITLE, "a b:a").unwrap();
    rig.dispatch("a");
    rig.finish("a1");
    says!(rig.woken(), "asked for a pause");
    rig.say("Phase 1 is done.");
    says!(rig.card(), "Waiting");
    waits_until_the_person_writes(rig);
}

#[test]
fn the_agent_can_say_outright_that_it_waits() {
    let mut rig = Rig::new().planned("a b");
    rig.write(json!({"title": TITLE, "waitingFor": "The VPN code"})).unwrap();
    rig.say("Over to you.");
    says!(rig.card(), "The VPN code");
    waits_until_the_person_writes(rig);
}

#[test]
fn an_answer_inside_the_turn_ends_the_waiting() {
    let mut rig = Rig::new().planned("a b");
    rig.write(json!({"title": TITLE, "waitingFor": "The VPN code"})).unwrap();
    rig.tool("ask_user").unwrap();
    rig.dispatch("a");
    assert_eq!(rig.standing(), Standing::Running);
}

#[test]
fn a_question_in_a_private_turn_is_passed_on() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.finish("a1");
    rig.turn(Origin::Announce);
    rig.say("Which region should I use?");
    assert_eq!(rig.notices, ["Fix the monitor: Waiting for you: Which region should I use?"]);
    waits_until_the_person_writes(rig);
}

#[test]
fn a_workers_end_does_not_wake_a_plan_that_waits() {
    let mut rig = Rig::new().planned("a b");
    rig.spawn("a").unwrap();
    rig.say("Which region should I use?");
    rig.finish("a1");
    waits_until_the_person_writes(rig);
}

#[test]
fn an_answer_that_joins_the_running_turn_ends_the_wait() {
    let mut rig = Rig::new().told_to_go("a b:a");
    rig.write(json!({"waitingFor": "Which region?"})).unwrap();
    rig.send(Event::PersonWrote("Europe".into()));
    rig.say("NO_REPLY");
    says!(rig.woken(), "Ready:\n- a");
}

#[test]
fn a_complaint_that_has_not_gone_out_lapses_when_an_item_is_completed() {
    let mut rig = Rig::new().planned("a b");
    rig.spawn("a").unwrap();
    rig.draft("Shall I continue?").unwrap_err();
    rig.end_pass("Shall I continue?");
    rig.turn(Origin::Heartbeat);
    rig.finish("a1");
    rig.say("");
    says!(rig.woken(), "Ready:\n- b"; not "do not ask whether to go on");
}
