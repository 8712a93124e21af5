//! The confirmation gate.

use planrail_core::steer::{ConfirmationGate, Origin, Settings};
use planrail_core::view::Standing;
use serde_json::json;

use crate::rig::*;

fn gated() -> Rig {
    let mut rig = Rig::with(|settings| settings.confirmation_gate = Settings::default().confirmation_gate);
    rig.person("Please fix the monitor.");
    says!(rig.write_plan(TITLE, "a b").unwrap_err(), "open questions", "again at once");
    assert_eq!(rig.marks(), "");
    rig
}

fn approving() -> Rig {
    Rig::with(|settings| settings.confirmation_gate = ConfirmationGate::Approve)
}

#[test]
fn the_second_write_passes_even_when_reworded() {
    for (title, shape) in [(TITLE, "a b"), ("Repair price watcher", "a b"), ("Fix the price monitor", "x y")] {
        assert!(gated().write_plan(title, shape).is_ok(), "{title}");
    }
}

#[test]
fn the_block_is_remembered_over_a_restart() {
    let mut rig = gated();
    rig.restart();
    rig.person("Go on.");
    rig.write_plan(TITLE, "a b").unwrap();
}

#[test]
fn the_persons_answer_may_change_the_whole_plan() {
    let mut rig = gated();
    rig.say("Which monitor do you mean?");
    rig.is_left_alone();
    rig.person("None: book my trip instead.");
    rig.write_plan("Book a trip", "x y").unwrap();
}

#[test]
fn each_new_title_is_gated_and_no_update_is() {
    let mut rig = gated();
    rig.write_plan(TITLE, "a b").unwrap();
    rig.dispatch("a");
    rig.person("Add a step, and book my trip.");
    rig.write_plan(TITLE, "a b c").unwrap();
    rig.write_plan("Book a trip", "x y").unwrap_err();
}

#[test]
fn a_write_that_is_wrong_hears_that_first() {
    let mut rig = Rig::with(|settings| settings.confirmation_gate = ConfirmationGate::Once);
    rig.person("Please fix the monitor.");
    says!(rig.write_plan(TITLE, "a:z").unwrap_err(), "\"z\"");
}

#[test]
fn a_run_with_nobody_to_ask_is_never_gated() {
    for gate in [ConfirmationGate::Once, ConfirmationGate::Approve] {
        for origin in [Origin::Heartbeat, Origin::Unattended] {
            let mut rig = Rig::with(|settings| settings.confirmation_gate = gate);
            rig.turn(origin);
            rig.write_plan(TITLE, "a b").unwrap();
            rig.spawn("a").unwrap();
        }
    }
}

#[test]
fn nothing_runs_before_start() {
    let mut rig = approving().planned("a b");
    assert_eq!((rig.standing(), rig.buttons()), (Standing::Proposed, vec!["start", "cancel"]));
    says!(rig.spawn("a").unwrap_err(), "press Start");
    says!(rig.tool("exec").unwrap_err(), "press Start");
    says!(rig.mark("◉○").unwrap(), "a stays pending"; not "Ready next");
    rig.say("I'll start as soon as you press Start.");
    rig.is_left_alone();

    rig.command(&rig.button("start")).unwrap();
    says!(rig.woken(), "The person started the plan", "sessions_spawn");
    rig.spawn("a").unwrap();
}

#[test]
fn side_calls_are_no_way_round_start() {
    let mut rig = approving().planned("a b");
    rig.person("Add a step.");
    rig.write_plan(TITLE, "a b c").unwrap();
    says!(rig.tool("exec").unwrap_err(), "press Start");
}

#[test]
fn the_title_alone_confirms_a_plan_that_was_turned_back() {
    let confirmations = [
        (json!({"title": TITLE}), "Step b"),
        (json!({"title": "fix the monitor", "message": "", "solo": false, "from": ""}), "Step b"),
        (
            json!({"title": TITLE, "merge": true, "items": [{"id": "b", "content": "Step b, in euros"}]}),
            "Step b, in euros",
        ),
    ];
    for (confirmation, second) in confirmations {
        let mut rig = Rig::with(|settings| settings.confirmation_gate = ConfirmationGate::Once);
        rig.person("Please fix the monitor.");
        says!(rig.write_plan(TITLE, "a b:a").unwrap_err(), "with only the title");
        rig.say("In which currency?");
        rig.restart();
        rig.person("Euros.");
        says!(rig.write(confirmation).unwrap(), "as the label");
        assert_eq!((rig.marks().as_str(), rig.plan().items[1].content.as_str()), ("○○", second));
    }
}

#[test]
fn an_empty_list_confirms_only_before_the_person_has_spoken() {
    let (mut at_once, mut later) = (gated(), gated());
    later.say("Which monitor?");
    later.person("Never mind, drop it.");
    for rig in [&mut at_once, &mut later] {
        rig.write(json!({"title": TITLE, "items": []})).unwrap();
    }
    assert_eq!((at_once.marks().as_str(), later.marks().as_str()), ("○○", ""));
}
