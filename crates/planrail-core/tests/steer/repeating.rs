//! Running a plan again.

use planrail_core::host::{Event, Sender};
use planrail_core::plan::Plan;
use planrail_core::repeat;
use planrail_core::steer::{ConfirmationGate, Reply};
use serde_json::{Value, json};

use crate::rig::*;

/// A plan with a brief, a check and an approval, which the person has cancelled.
fn ended() -> Rig {
    let mut rig = Rig::with(|settings| settings.confirmation_gate = ConfirmationGate::Once);
    rig.person("Please fix the monitor.");
    let items = json!([
        {"id": "a", "content": "Step a", "agentTask": "Count the sheep", "check": "make"},
        {"id": "b", "content": "Step b", "blockedBy": ["a"], "approval": true},
    ]);
    rig.write(json!({"title": TITLE, "items": items})).unwrap_err();
    rig.write(json!({"title": TITLE})).unwrap();
    rig.dispatch("a");
    rig.command("cancel").unwrap();
    rig
}

fn again(rig: &mut Rig, sender: Sender) -> Reply {
    rig.step(Event::RunAgain { source: Ok(Box::new(rig.plan().clone())), sender })
}

fn write_from(rig: &mut Rig, arguments: Value) -> Reply {
    let source = Ok(Box::new(rig.plan().clone()));
    rig.step(Event::WriteFrom { source, arguments, route: Some(rig.route.clone()) })
}

#[test]
fn the_command_makes_a_new_plan_with_the_same_terms_and_has_it_started() {
    let mut rig = ended();
    assert!(matches!(again(&mut rig, member("bob")), Reply::Refusal(_)));
    assert!(matches!(again(&mut rig, member("ann")), Reply::Answer { .. }));
    assert_eq!(rig.marks(), "✕✕ ○○");
    says!(rig.woken(), "run again", "needs the person's approval", "as the label"; not "Do not resume it");
    says!(rig.spawn("a").unwrap(), "Count the sheep", "\"make\"");
    assert_eq!(again(&mut rig, member("ann")), Reply::Refusal(format!("{TITLE} is still open.")));
}

#[test]
fn a_write_passes_the_gate_and_can_change_what_it_takes() {
    let mut rig = ended();
    rig.person("Once more, in euros.");
    let items = json!([{"id": "b", "content": "Step b, in euros"}]);
    write_from(&mut rig, json!({"title": "Euros", "from": TITLE, "merge": true, "items": items}));
    assert_eq!((rig.plan().title.as_str(), rig.plan().items[1].content.as_str()), ("Euros", "Step b, in euros"));
    assert_eq!(rig.plan().check(&"a".into()), Some("make"));
}

#[test]
fn a_stopped_plan_is_not_repeated_unasked() {
    let mut rig = ended();
    rig.turn(planrail_core::host::Origin::Heartbeat);
    assert!(matches!(write_from(&mut rig, json!({"from": TITLE})), Reply::Refusal(_)));
}

#[test]
fn a_name_means_the_plan_that_somebody_wrote_and_is_never_guessed_at() {
    let mut rig = ended();
    let written = rig.plan().clone();
    again(&mut rig, member("ann"));
    let other = Plan { title: "Fix the printer".into(), id: "other".into(), ..written.clone() };
    let choose =
        |words| repeat::choose(words, vec![rig.plan().clone(), other.clone(), written.clone()]).map(|plan| plan.id);
    assert_eq!(choose("fix the monitor!"), Ok(written.id.clone()));
    assert_eq!(choose(&rig.plan().id), Ok(rig.plan().id.clone()));
    assert_eq!(choose("fix the"), Err(vec![TITLE.to_owned(), other.title.clone()]));
    assert_eq!(choose("monitor"), Err(vec![TITLE.to_owned()]));
    assert_eq!(choose("trip"), Err(Vec::new()));
}

#[test]
fn a_later_write_that_still_says_from_starts_nothing_anew() {
    let mut rig = ended();
    rig.person("Once more.");
    let arguments = json!({"title": TITLE, "from": TITLE});
    for _ in 0..2 {
        assert!(matches!(write_from(&mut rig, arguments.clone()), Reply::Answer { .. }));
    }
    assert_eq!(rig.marks(), "✕✕ ○○");
}

#[test]
fn what_the_person_skipped_or_wanted_a_pause_for_holds_again() {
    let mut rig = Rig::new().auto();
    rig.person("Do the first step, then wait for my go.");
    rig.write_plan(TITLE, "a b:a c:a").unwrap();
    rig.dispatch("a");
    rig.command("skip c").unwrap();
    rig.command("cancel").unwrap();
    rig.wakes.clear();
    again(&mut rig, member("ann"));
    says!(rig.woken(), "then wait for my go", "The person asked for a pause");
    rig.dispatch("a");
    rig.finish_item("a");
    assert_eq!(rig.marks(), "✕✕✕ ●○");
}
