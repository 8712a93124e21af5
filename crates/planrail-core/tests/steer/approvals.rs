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

/// `b` has been approved, and its worker runs.
fn approved_and_running() -> Rig {
    let mut rig = hanging(Rig::new());
    rig.command("approve b").unwrap();
    rig.woken();
    rig.running("b")
}

#[test]
fn a_running_worker_is_not_turned_to_words_that_nobody_approved() {
    let mut rig = approved_and_running();
    rig.turn(Origin::Host);
    let result = rig.merge(json!([{"id": "b", "agentTask": "Deploy to every region"}])).unwrap();
    says!(result, "b: the new words were not taken"; not "worker is told");
    rig.tool_of("b1", "exec").unwrap();
    assert_eq!(rig.plan().items[1].agent_task, None);
}

#[test]
fn marking_it_in_progress_first_does_not_stretch_it_to_new_words() {
    let mut rig = hanging(Rig::new());
    rig.command("approve b").unwrap();
    rig.woken();
    rig.mark("●◉●").unwrap();
    rig.merge(json!([{"id": "b", "content": "Deploy to every region"}])).unwrap();
    says!(rig.spawn("b").unwrap(), "Step b"; not "every region");
}

#[test]
fn one_that_was_used_starts_no_second_attempt() {
    fn in_progress(rig: &mut Rig) {
        let items = json!([{"id": "a"}, {"id": "b", "content": "Step b", "status": "in_progress"}, {"id": "c"}]);
        says!(rig.write(json!({"title": TITLE, "items": items})).unwrap(), "b stays pending");
    }
    let ways: [fn(&mut Rig); 3] = [
        |rig| {
            rig.stop();
            rig.person("Go on after all.");
            in_progress(rig);
        },
        |rig| {
            rig.turn(Origin::Host);
            rig.write_plan(TITLE, "a c x").unwrap();
            rig.finish("b1");
            in_progress(rig);
        },
        |rig| {
            rig.finish("b1");
            rig.woken();
            let result = rig.merge(json!([{"id": "b", "redo": "Wrong region"}])).unwrap();
            says!(result, "Waiting for the person's approval: b"; not "Ready next", "Call sessions_spawn");
        },
    ];
    for way in ways {
        let mut rig = approved_and_running();
        way(&mut rig);
        says!(rig.spawn("b").unwrap_err(), "approval");
    }
}

#[test]
fn an_item_that_is_dropped_and_put_back_while_it_runs_is_not_asked_about_again() {
    let mut rig = approved_and_running();
    rig.turn(Origin::Host);
    rig.write_plan(TITLE, "a c x").unwrap();
    let items = json!([{"id": "a"}, {"id": "b", "content": "Step b", "status": "in_progress"}, {"id": "c"}]);
    says!(rig.write(json!({"title": TITLE, "items": items})).unwrap(); not "stays", "approval");
    assert_eq!((rig.marks().as_str(), rig.item_of("b1"), rig.notices.len()), ("●◉●", Some("b"), 1));
}

#[test]
fn it_does_not_outlast_the_result_that_it_was_given_on() {
    let mut rig = hanging(Rig::new());
    rig.command("approve b").unwrap();
    rig.woken();
    rig.merge(json!([{"id": "a", "redo": "Wrong build"}])).unwrap();
    rig.dispatch("a");
    rig.finish("a2");
    rig.woken();
    says!(rig.spawn("b").unwrap_err(), "approval");
}

#[test]
fn a_plan_that_is_written_afresh_under_its_title_still_asks() {
    let ends: [fn(&mut Rig); 3] = [
        |rig| (rig.fail("b1"), drop(rig.woken())).0,
        |rig| (rig.stop(), drop(rig.person("Go on, and add x."))).0,
        |rig| (drop(rig.turn(Origin::Host)), drop(rig.write(json!({"title": TITLE, "items": []})).unwrap())).0,
    ];
    for end in ends {
        let mut rig = approved_and_running();
        end(&mut rig);
        says!(rig.write_plan(TITLE, "b x").unwrap(), "created");
        says!(rig.spawn("b").unwrap_err(), "approval");
    }
}

#[test]
fn approving_an_item_never_starts_another_plan() {
    let mut rig = hanging(Rig::new());
    rig.person("Sketch out the backups, hands off for now.");
    rig.write_plan("Set up backups", "x y").unwrap();
    rig.say("The steps are on the card.");
    assert_eq!(rig.standing(), Standing::Proposed);
    says!(rig.command("approve").unwrap_err(), "Which one?", "/plan approve b", "/plan start");
    says!(rig.command("approve b").unwrap(), "Approved: Step b");
    assert_eq!(rig.standing(), Standing::Proposed);
    says!(rig.command("approve backups").unwrap(), "Started: Set up backups");
}

#[test]
fn it_survives_a_list_that_leaves_out_hundreds_of_items() {
    let item = |n: usize| json!({"id": format!("s{n}"), "content": format!("Step {n}")});
    let mut items: Value = (0..300).map(item).collect();
    let plain = items.clone();
    items.as_array_mut().unwrap().iter_mut().for_each(|item| item["approval"] = json!(true));
    let mut rig = Rig::new();
    rig.person("Fix the monitor. Each step needs my yes.");
    for items in [items, json!([item(299)]), plain] {
        rig.write(json!({"title": TITLE, "items": items})).unwrap();
    }
    assert_eq!(rig.plan().awaiting_approval().len(), 300);
}

#[test]
fn an_answer_covers_the_edit_that_it_asks_for_even_on_a_paused_plan() {
    let mut rig = hanging(Rig::new());
    rig.command("pause").unwrap();
    says!(rig.person("Make it formal. Go on."), "resume: true", "in the same call");
    let items = json!([{"id": "b", "content": "Step b, formally"}]);
    rig.write(json!({"title": TITLE, "merge": true, "resume": true, "approved": ["b"], "items": items})).unwrap();
    rig.spawn("b").unwrap();
    assert_eq!(rig.notices.len(), 1);
}
