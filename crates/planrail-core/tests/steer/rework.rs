//! Rejecting a result, and editing an item that has begun.

use planrail_core::export::markdown;
use planrail_core::steer::{Origin, RunState};
use planrail_core::view::{Action, PlanView, Standing};
use serde_json::json;

use crate::rig::*;

type Deed = fn(&mut Rig);

/// Of the chain a → b → c → d, these items have been done, and the agent has been woken for the next.
fn done(items: &str) -> Rig {
    let mut rig = Rig::new().planned("a b:a c:b d:c");
    for item in items.split(' ') {
        rig.dispatch(item);
        rig.finish(&format!("{item}1"));
        rig.woken();
    }
    rig
}

#[test]
fn the_new_worker_gets_the_reason_and_the_rejected_result_whoever_rejects() {
    let ways: [fn(&mut Rig); 4] = [
        |rig| drop(rig.merge(json!([{"id": "a", "redo": "25,50 is 25.50"}])).unwrap()),
        |rig| {
            drop(
                rig.write(
                    json!({"title": TITLE, "items": [{"id": "a", "status": "completed", "redo": "25,50 is 25.50"}]}),
                )
                .unwrap(),
            )
        },
        |rig| drop(rig.command("redo a 25,50 is 25.50").unwrap()),
        |rig| {
            let press =
                Action::offered_for(rig.plan(), &rig.plan().items[0]).remove(0).press.because("25,50 is\n25.50");
            rig.command(&format!("press {press}")).unwrap();
            rig.command(&format!("press {press}")).unwrap_err();
        },
    ];
    for reject in ways {
        let mut rig = done("a");
        reject(&mut rig);
        assert_eq!(rig.marks(), "○○○○");
        says!(rig.card(), "Sent back: 25,50 is 25.50");
        rig.spawn("b").unwrap_err();
        says!(rig.spawn("a").unwrap(), "25,50 is 25.50", "Result of a1"; not "interrupted", "do not do it twice");
        says!(markdown(&PlanView::new(rig.plan(), rig.now)), "a · Rejected"; not "a · Completed");
    }
}

#[test]
fn nothing_starts_on_a_rejected_foundation() {
    let mut rig = done("a b");
    says!(rig.mark("✗●○○").unwrap(), "Out of date"; not "Ready next", "Call sessions_spawn");
    says!(rig.spawn("c").unwrap_err(), "out of date");
    says!(rig.mark("✗●◉○").unwrap(), "c stays pending");
    says!(rig.mark("✗●●○").unwrap(), "c stays pending");
    says!(rig.card(), "● Step b · out of date", "1 out of date");
}

#[test]
fn workers_downstream_are_stopped_even_in_flight() {
    for in_flight in [false, true] {
        let mut rig = done("a b");
        let spawn = rig.ask_spawn(MAIN, "c", "").unwrap();
        in_flight.then(|| rig.command("redo a Wrong").unwrap());
        rig.spawn_returns(MAIN, spawn, "c1");
        (!in_flight).then(|| rig.command("redo a Wrong").unwrap());
        assert_eq!((rig.marks().as_str(), &rig.stop_requests[..]), ("○●○○", &["c1".to_owned()][..]));
    }
}

#[test]
fn a_completed_descendant_waits_for_redo_or_keep() {
    let decisions: [(Deed, &str); 4] = [
        (|rig| drop(rig.command(&rig.button("keep")).unwrap()), "c"),
        (|rig| drop(rig.merge(json!([{"id": "b", "keep": true}])).unwrap()), "c"),
        (|rig| drop(rig.command(&rig.button("redo")).unwrap()), "b"),
        (|rig| drop(rig.merge(json!([{"id": "b", "redo": "New prices"}])).unwrap()), "b"),
    ];
    for (decide, next) in decisions {
        let mut rig = done("a b");
        rig.merge(json!([{"id": "a", "redo": "Wrong"}])).unwrap();
        rig.dispatch("a");
        rig.finish("a2");
        says!(rig.woken(), "Decide for each now"; not "Call sessions_spawn");
        rig.restart_sidecar();
        assert_eq!((rig.marks().as_str(), rig.standing()), ("●●○○", Standing::NeedsDecision));
        rig.spawn("b").unwrap_err();
        rig.spawn("c").unwrap_err();
        decide(&mut rig);
        let brief = rig.spawn(next).unwrap();
        assert_eq!(brief.contains("has since been replaced"), next == "b");
    }
}

#[test]
fn a_finished_plan_is_reopened_and_is_not_finished_while_anything_is_out_of_date() {
    let mut rig = done("a b c d");
    rig.say("All four are done, and the total is 2550.");
    says!(rig.bystander("Is that right?"); not "redo");
    rig.say("It is.");
    says!(rig.person("Is that right?"), "has finished", "redo");
    rig.say("It is.");
    rig.command("redo 3 The total is wrong").unwrap();
    says!(rig.woken(), "sent c back");
    rig.dispatch("c");
    rig.finish("c2");
    says!(rig.card(), "4/4 (1 out of date)", "Needs a decision"; not "100%");
    rig.stop();
    assert_eq!(rig.standing(), Standing::Stopped);
}

#[test]
fn the_agent_cannot_reject_for_ever_nor_by_repeating_itself() {
    let mut rig = done("a");
    for attempt in 2..=3 {
        rig.merge(json!([{"id": "a", "redo": "Wrong"}])).unwrap();
        rig.dispatch("a");
        rig.finish(&format!("a{attempt}"));
        rig.woken();
        rig.merge(json!([{"id": "a", "status": "completed", "redo": "Wrong"}])).unwrap();
        assert_eq!(rig.marks(), "●○○○");
    }
    says!(rig.merge(json!([{"id": "a", "redo": "Still wrong"}])).unwrap(), "attempts are spent");
    assert_eq!(rig.marks(), "✗○○○");
}

#[test]
fn a_stale_list_does_not_undo_the_persons_rejection() {
    let mut rig = done("a");
    rig.command("redo a Wrong").unwrap();
    says!(rig.mark("●○○○").unwrap(), "a stays pending");
}

fn edited() -> Rig {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.person("In euros, please.");
    says!(rig.merge(json!([{"id": "a", "content": "Step a, in euros"}])).unwrap(), "a: its worker is told");
    rig.say("It will be in euros.");
    rig
}

#[test]
fn an_edit_to_a_running_item_reaches_its_worker_at_its_next_step() {
    let steps: [fn(&mut Rig) -> Answer; 2] =
        [|rig| rig.tool_of("a1", "write"), |rig| rig.report("a1", "done", "In dollars")];
    for step in steps {
        let mut rig = edited();
        says!(step(&mut rig).unwrap_err(), "has just been changed", "in euros");
        rig.finish("a1");
        assert_eq!(rig.marks(), "●○");
    }
}

#[test]
fn a_worker_that_ends_before_it_hears_runs_again_at_no_cost() {
    let mut rig = edited();
    rig.exit("a1", RunState::Succeeded, "In dollars");
    assert_eq!(rig.marks(), "○○");
    says!(rig.woken(), "before its worker heard");
    says!(rig.spawn("a").unwrap(), "in euros", "In dollars");
    assert_eq!(rig.execution("a2").attempt, 1);
}

#[test]
fn new_words_on_a_completed_item_do_not_inherit_its_tick() {
    let mut rig = done("a");
    says!(rig.merge(json!([{"id": "a", "content": "Step a, in euros"}])).unwrap(), "new words were not taken");
    says!(rig.card(), "● Step a ·"; not "euros");
    rig.turn(Origin::Host);
    rig.merge(json!([{"id": "a", "content": "Step a, in euros", "status": "pending"}])).unwrap();
    says!(rig.card(), "○ Step a, in euros");
}

#[test]
fn a_report_from_before_an_edit_does_not_answer_it() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.report("a1", "done", "In dollars").unwrap();
    rig.turn(Origin::Host);
    rig.merge(json!([{"id": "a", "content": "Step a, in euros"}])).unwrap();
    rig.tool_of("a1", "write").unwrap_err();
    rig.fail("a1");
    assert_eq!(rig.marks(), "✗○");
}

#[test]
fn a_worker_whose_item_was_ticked_early_is_stopped_by_a_rejection_too() {
    for rejected in ["a", "b"] {
        let mut rig = done("a");
        rig.spawn("b").unwrap();
        rig.mark("●●○○").unwrap();
        rig.command(&format!("redo {rejected} Wrong")).unwrap();
        assert_eq!(rig.stop_requests, ["b1"], "{rejected}");
    }
}

#[test]
fn the_reason_for_a_rejection_outlasts_one_further_up() {
    let mut rig = done("a b");
    rig.merge(json!([{"id": "b", "redo": "Use euros"}])).unwrap();
    rig.dispatch("b");
    rig.command("redo a Wrong").unwrap();
    rig.woken();
    rig.dispatch("a");
    rig.finish("a2");
    rig.woken();
    says!(rig.spawn("b").unwrap(), "Use euros");
}

#[test]
fn leaving_an_out_of_date_item_out_is_no_decision() {
    for rejected_before in [true, false] {
        let mut rig = done("a b");
        rejected_before.then(|| rig.merge(json!([{"id": "a", "status": "failed"}])).unwrap());
        let items = json!([{"id": "a", "status": "failed"}, {"id": "c"}, {"id": "d"}]);
        says!(rig.write(json!({"title": TITLE, "items": items})).unwrap(), "kept", "Out of date"; not "Ready next");
        says!(rig.spawn("c").unwrap_err(), "out of date");
    }

    let mut rig = done("a b c d");
    rig.merge(json!([{"id": "c", "redo": "Wrong"}])).unwrap();
    rig.dispatch("c");
    rig.finish("c2");
    rig.woken();
    rig.write(json!({"title": TITLE, "items": [{"id": "c", "status": "completed"}]})).unwrap();
    says!(rig.card(), "4/4 (1 out of date)");
}

#[test]
fn an_item_that_comes_back_unfinished_is_not_out_of_date() {
    let mut rig = done("a b");
    rig.merge(json!([{"id": "a", "redo": "Wrong"}])).unwrap();
    rig.write_plan(TITLE, "a x").unwrap();
    let items = json!([{"id": "a"}, {"id": "b", "content": "Step b", "status": "completed", "check": "make test"}]);
    says!(rig.write(json!({"title": TITLE, "items": items})).unwrap(), "b stays pending"; not "Out of date");
    says!(rig.card(); not "out of date");
}

#[test]
fn redo_means_the_latest_plan_that_has_such_an_item() {
    let mut rig = done("a b c d");
    rig.say("All four are done.");
    let first = rig.plan().id.clone();
    rig.person("Now please renew the certificate.");
    rig.write_plan("Renew the certificate", "a x").unwrap();
    rig.dispatch("a");
    rig.command("redo 1 Wrong domain").unwrap_err();
    rig.command("redo a Wrong domain").unwrap_err();
    assert_eq!(rig.marks(), "●●●● ◉○");
    rig.command("redo d Wrong").unwrap();
    rig.command(&format!("redo a Wrong {first}")).unwrap();
    assert_eq!(rig.marks(), "○●●○ ◉○");
}

#[test]
fn redo_asks_which_when_an_older_plan_is_still_open() {
    let mut rig = done("a");
    rig.write_plan("Renew the certificate", "a x").unwrap();
    rig.mark("●●").unwrap();
    says!(rig.command("redo 1 Wrong").unwrap_err(), "Which one?");
    says!(rig.command("redo 2 Wrong").unwrap(), "Step x");
}

#[test]
fn a_redo_that_can_do_nothing_says_why() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.person("No, in euros.");
    says!(rig.merge(json!([{"id": "a", "redo": "In euros"}])).unwrap(), "a: redo is only for a completed item");
}

#[test]
fn a_keep_that_is_left_over_in_a_list_decides_nothing() {
    let mut rig = done("a b");
    rig.command("redo a Wrong").unwrap();
    says!(rig.merge(json!([{"id": "b", "keep": true}])).unwrap(), "b: not kept yet"; not "Do not write it again");
    says!(rig.spawn("c").unwrap_err(), "out of date");
    rig.command("keep b").unwrap();
    rig.spawn("c").unwrap();
}

#[test]
fn a_late_report_completes_nothing_that_has_changed_since() {
    let changes: [(Deed, &str); 3] = [
        (|_| {}, "●●○○"),
        (|rig| drop(rig.merge(json!([{"id": "b", "content": "Step b, in euros"}])).unwrap()), "●✗○○"),
        (
            |rig| {
                rig.merge(json!([{"id": "a", "redo": "Wrong"}])).unwrap();
                rig.dispatch("a");
                rig.finish("a2");
            },
            "●✗○○",
        ),
    ];
    for (change, marks) in changes {
        let mut rig = done("a");
        rig.dispatch("b");
        rig.record("b1", RunState::TimedOut, None);
        rig.wait(5 * MINUTE);
        rig.turn(Origin::Host);
        assert_eq!(rig.marks(), "●✗○○");
        change(&mut rig);
        rig.report("b1", "done", "In dollars").unwrap();
        assert_eq!(rig.marks(), marks);
    }
}
