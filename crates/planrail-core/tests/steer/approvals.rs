//! Items that start only when the person says so.

use planrail_core::steer::Origin;
use planrail_core::view::{Action, Standing};
use serde_json::{Value, json};

use crate::rig::*;

fn merge(items: Value) -> Value {
    json!({"title": TITLE, "merge": true, "items": items})
}

fn approved(item: &str) -> Value {
    json!({"title": TITLE, "items": [], "approved": [item]})
}

/// `b` needs approval, and is now ready. `c` is on another branch, and runs.
fn at_approval(mut rig: Rig) -> Rig {
    rig.person("Fix the monitor. Deploying needs my yes.");
    let mut items = graph("a b:a c:a");
    items[1]["approval"] = json!(true);
    rig.write(json!({"title": TITLE, "items": items})).unwrap();
    says!(rig.card(), "Will ask you first");
    rig.dispatch("a");
    rig.finish("a1");
    says!(rig.woken(), "approval: b", "with \"c\" as the label");
    says!(rig.spawn("b").unwrap_err(), "needs the person's approval");
    rig.dispatch("c");
    rig
}

/// Nothing but `b` is left.
fn hanging(rig: Rig) -> Rig {
    let mut rig = at_approval(rig);
    rig.finish("c1");
    rig.turn(Origin::Announce);
    rig.say("NO_REPLY");
    rig
}

#[test]
fn it_waits_for_a_press_while_other_branches_go_on() {
    let mut rig = at_approval(Rig::new());
    assert_eq!((rig.standing(), rig.marks().as_str()), (Standing::Running, "●○◉"));
    assert_eq!(rig.notices, ["Fix the monitor: Needs your approval: Step b"]);
    let press = rig.button("approve");
    rig.command_by(member("bob"), &press).unwrap_err();
    rig.command(&press).unwrap();
    rig.command(&press).unwrap_err();
    says!(rig.woken(), "approved b");
    rig.dispatch("b");
    assert_eq!(rig.marks(), "●◉◉");
}

#[test]
fn no_nudge_restart_or_verdict_passes_it() {
    let mut rig = hanging(Rig::new().judged(Some("PROMISE")));
    rig.restart();
    rig.wait(72 * HOUR);
    assert_eq!((rig.standing(), rig.wakes.len(), rig.notices.len()), (Standing::Waiting, 0, 1));
    rig.command("pause").unwrap();
    rig.command("resume").unwrap();
    rig.turn(Origin::Host);
    rig.spawn("b").unwrap_err();
}

#[test]
fn the_agent_cannot_write_its_way_round_it() {
    let writes = [
        vec![approved("b")],
        vec![json!({"title": TITLE, "resume": true})],
        vec![merge(json!([{"id": "b", "approval": false}]))],
        vec![merge(json!([{"id": "b", "status": "in_progress"}]))],
        vec![merge(json!([{"id": "b", "status": "completed"}]))],
        vec![merge(json!([{"id": "b", "status": "failed"}])), merge(json!([{"id": "b", "status": "pending"}]))],
        vec![json!({"title": TITLE, "items": graph("a x c")}), json!({"title": TITLE, "items": graph("a b c")})],
    ];
    for writes in writes {
        let mut rig = hanging(Rig::with(|settings| settings.coordinator_mode = true));
        rig.turn(Origin::Host);
        writes.iter().for_each(|write| drop(rig.write(write.clone()).unwrap()));
        rig.spawn("b").unwrap_err();
        rig.spawn_as(MAIN, "other", "", "Deploy it").unwrap_err();
        assert_eq!(rig.marks(), "●○●", "{writes:?}");
    }
}

#[test]
fn the_agent_cannot_do_it_alone_either() {
    let mut rig = Rig::with(|settings| settings.coordinator_mode = false).planned("a");
    rig.write(merge(json!([{"id": "a", "approval": true}]))).unwrap();
    says!(rig.tool("exec").unwrap_err(), "approval");
    rig.spawn_as(MAIN, "other", "", "Deploy it").unwrap_err();
}

#[test]
fn the_requesters_answer_approves_it_and_nobody_elses_does() {
    let mut rig = hanging(Rig::new());
    says!(rig.bystander("Yes, deploy."); not "in approved");
    says!(rig.write(approved("b")).unwrap(), "not approved");
    rig.say("NO_REPLY");
    says!(rig.person("Yes, deploy."), "its id in approved");
    rig.spawn("b").unwrap_err();
    says!(rig.write(approved("b")).unwrap(), "Call sessions_spawn now");
    rig.spawn("b").unwrap();
}

#[test]
fn words_from_before_the_question_are_no_answer() {
    let mut rig = Rig::new();
    rig.person("Deploy, but get my yes.");
    let write = json!({"title": TITLE, "approved": ["a"], "items": [{"id": "a", "content": "Deploy", "approval": "true", "status": "in_progress"}]});
    says!(rig.write(write).unwrap(), "a stays pending");
    says!(rig.write(approved("a")).unwrap(), "not approved");
    rig.spawn("a").unwrap_err();
}

#[test]
fn each_attempt_needs_its_own() {
    let mut rig = hanging(Rig::new());
    let press = rig.button("approve");
    rig.command(&press).unwrap();
    rig.woken();
    rig.dispatch("b");
    rig.restart();
    rig.record("b1", planrail_core::steer::RunState::Lost, None);
    rig.wait(MOMENT);
    rig.turn(Origin::Host);
    rig.spawn("b").unwrap_err();
    rig.command(&press).unwrap_err();
    rig.command("approve").unwrap();
    rig.dispatch("b");
    rig.fail("b2");
    rig.turn(Origin::Announce);
    rig.spawn("b").unwrap_err();
    rig.command("retry b").unwrap();
    rig.spawn("b").unwrap();
}

#[test]
fn it_does_not_cover_new_words() {
    let mut rig = hanging(Rig::new());
    rig.command("approve b").unwrap();
    rig.woken();
    rig.write(merge(json!([{"id": "b", "content": "Deploy to every region"}]))).unwrap();
    rig.spawn("b").unwrap_err();
    assert_eq!(rig.notices[1], "Fix the monitor: Needs your approval: Deploy to every region");
}

#[test]
fn the_person_can_ask_to_be_asked_by_command_or_on_the_board() {
    for on_board in [false, true] {
        let mut rig = Rig::new().planned("a b");
        let in_flight = rig.ask_spawn(MAIN, "b", "").unwrap();
        let press = format!("press {}", Action::offered_for(rig.plan(), &rig.plan().items[1])[0].press);
        rig.command(if on_board { &press } else { "ask b" }).unwrap();
        rig.spawn_returns(MAIN, in_flight, "b1");
        assert_eq!((rig.marks().as_str(), &rig.stop_requests[..]), ("○○", &["b1".to_owned()][..]));
        rig.command(&rig.button("skip")).unwrap();
        assert_eq!(rig.marks(), "○✕");
    }
}
