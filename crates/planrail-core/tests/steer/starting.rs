//! Items that planrail starts with no turn of the agent.

use planrail_core::host::{self, Reply};
use planrail_core::steer::{Event, Origin, RunState};
use planrail_core::view::Standing;
use serde_json::json;

use crate::rig::*;

/// The agent has spawned for `a`, and planrail takes it from there.
fn under_way(shape: &str) -> Rig {
    Rig::new().auto().planned(shape).running("a")
}

#[test]
fn a_plan_runs_to_its_end_on_one_spawn_and_one_wake() {
    let mut rig = Rig::new().auto();
    rig.person("Please fix the monitor.");
    says!(rig.write_plan(TITLE, DIAMOND).unwrap(), "with \"a\" as the label", "planrail then starts the other items");
    rig.dispatch("a");
    rig.finish_item("a");
    assert_eq!(rig.marks(), "●◉◉○");
    says!(rig.started[0], "is b", "Please fix the monitor.", "Result of a", "Only its result is passed on");
    ["b", "c", "d"].into_iter().for_each(|item| rig.finish_item(item));
    assert_eq!(rig.wakes.len(), 1);
    says!(rig.woken(), "Result of b", "Result of d", "Deliver the final result");
    rig.say("It is fixed.");
    rig.is_left_alone();
}

#[test]
fn a_dependant_starts_as_its_input_ends_and_the_worker_is_not_called_again() {
    let mut rig = under_way("a b:a");
    rig.report("a1", "done", "Fine").unwrap();
    assert!(matches!(rig.reply, Reply::LastWord(_)));
    rig.send_from("a1", Event::TurnEnded { run: "a1".into(), error: None });
    assert_eq!(rig.marks(), "●◉");
}

#[test]
fn a_worker_whose_own_subagent_runs_has_not_said_its_last_word() {
    let mut rig = under_way("a b:a");
    rig.spawn_as("a1", "nested", "", "Help").unwrap();
    rig.report("a1", "done", "Fine").unwrap();
    assert!(matches!(rig.reply, Reply::Answer { .. }));
}

#[test]
fn no_more_run_than_the_host_has_slots() {
    let mut rig = Rig::with(|settings| settings.slots = 2).auto().planned("a b:a c:a d:a").running("a");
    rig.finish_item("a");
    assert_eq!(rig.marks(), "●◉◉○");
    rig.finish_item("c");
    assert_eq!(rig.marks(), "●◉●◉");
    assert!(rig.wakes.is_empty());
}

#[test]
fn a_failure_is_retried_until_there_is_something_to_decide() {
    let mut rig = under_way("a b:a");
    for _ in 0..3 {
        assert!(rig.wakes.is_empty());
        rig.ends_with(&rig.worker("a"), "failed", "Disk full");
    }
    says!(rig.started[1], "An earlier attempt failed", "Disk full");
    assert_eq!((rig.marks().as_str(), rig.started.len()), ("✗○", 2));
    says!(rig.woken(), "no retry is left");
}

#[test]
fn a_worker_that_failed_before_doing_anything_is_retried_after_a_while() {
    let mut rig = under_way("a");
    rig.exit("a1", RunState::Failed, "Overloaded");
    assert!(rig.started.is_empty());
    rig.wait(30);
    assert_eq!((rig.started.len(), rig.wakes.len()), (1, 0));
}

#[test]
fn what_takes_judgement_goes_to_the_agent_while_other_branches_go_on() {
    let mut rig = Rig::new().auto().planned("a b c:a d:b").running("a b");
    rig.exit("a1", RunState::Succeeded, "I think that is all");
    rig.finish_item("b");
    assert_eq!(rig.marks(), "●●○◉");
    says!(rig.woken(), "I think that is all", "planrail starts each item"; not "as the label");
    assert_eq!(rig.marks(), "●●○◉");
    rig.say("NO_REPLY");
    assert_eq!(rig.marks(), "●●◉◉");

    rig.ends_with(&rig.worker("c"), "needs_input", "Which region?");
    says!(rig.woken(), "Which region?", "with \"c\" as the label");
    assert_eq!(rig.started.len(), 2);
}

#[test]
fn a_stalled_worker_is_put_to_the_agent() {
    let mut rig = under_way("a b:a");
    rig.finish_item("a");
    rig.wait(5 * MINUTE);
    says!(rig.woken(), "has been silent");
}

#[test]
fn nothing_starts_past_a_pause_an_approval_or_a_stop() {
    let mut rig = under_way("a b:a c:b");
    rig.merge(json!([{"id": "c", "approval": true}])).unwrap();
    rig.say("NO_REPLY");
    rig.command("pause").unwrap();
    rig.finish_item("a");
    rig.is_left_alone();
    assert_eq!(rig.marks(), "●○○");
    rig.command("resume").unwrap();
    rig.finish_item("b");
    rig.is_left_alone();
    assert_eq!(rig.marks(), "●●○");
    rig.command("approve c").unwrap();
    rig.stop();
    assert_eq!(rig.stop_requests, [rig.worker("c")]);
    rig.is_left_alone();
    assert_eq!(rig.started.len(), 2);
}

#[test]
fn an_approved_item_that_fails_is_not_retried_unasked() {
    let mut rig = under_way("a b:a");
    rig.command("ask b").unwrap();
    rig.finish_item("a");
    rig.command("approve b").unwrap();
    rig.ends_with(&rig.worker("b"), "failed", "Card declined");
    assert_eq!((rig.marks().as_str(), rig.started.len()), ("●✗", 1));
}

#[test]
fn the_requesters_turn_holds_up_a_start_and_a_bystanders_does_not() {
    let mut rig = under_way("a b:a c:b");
    rig.bystander("What is the weather?");
    rig.finish_item("a");
    assert_eq!(rig.marks(), "●◉○");
    rig.say("Sunny.");
    says!(rig.person("Hmm, about that last step."), "If the person wants it to wait, set waitingFor");
    rig.finish_item("b");
    rig.merge(json!([{"id": "c", "content": "Step c, in euros"}])).unwrap();
    assert_eq!(rig.marks(), "●●○");
    rig.say("It will be in euros.");
    says!(rig.started[1], "in euros");
}

#[test]
fn a_turn_that_the_person_cuts_short_starts_nothing() {
    let mut rig = under_way("a b:a");
    rig.person("Hmm.");
    rig.finish_item("a");
    rig.send(Event::TurnAborted { run: rig.run() });
    rig.is_left_alone();
    assert_eq!(rig.marks(), "●○");
}

#[test]
fn where_the_person_asked_for_a_pause_the_agent_spawns() {
    let mut rig = Rig::new().auto();
    rig.person("Do the first step, then wait for my go.");
    rig.write_plan(TITLE, "a b:a").unwrap();
    rig.dispatch("a");
    rig.finish_item("a");
    says!(rig.turn(Origin::Announce), "The person asked for a pause");
    assert!(rig.started.is_empty());
}

#[test]
fn a_spawn_in_somebody_elses_turn_lends_no_rights() {
    let mut rig = Rig::new().auto().told_to_go("a b:a");
    rig.say("NO_REPLY");
    rig.bystander("Get on with it");
    rig.ask_spawn(MAIN, "a", "Do it").unwrap();
    assert_eq!(rig.reply, Reply::Spawn { quiet: true, lends_seat: false });
}

#[test]
fn a_start_that_fails_goes_back_to_the_agent_at_no_cost() {
    let mut rig = under_way("a b:a c:b");
    rig.fails_starts = true;
    rig.finish_item("a");
    says!(rig.woken(), "with \"b\" as the label");
    says!(rig.card(); not "restart");
    rig.fails_starts = false;
    rig.dispatch("b");
    assert_eq!(rig.execution("b1").attempt, 1);
    rig.finish_item("b");
    assert_eq!(rig.marks(), "●●◉");
}

#[test]
fn a_kill_from_another_chat_costs_nothing_and_a_second_is_put_to_the_person() {
    let mut rig = under_way("a b:a");
    rig.host.abilities.misplaces_workers = true;
    rig.finish_item("a");
    rig.exit(&rig.worker("b"), RunState::Killed, "");
    assert_eq!((rig.marks().as_str(), rig.execution(&rig.worker("b")).attempt), ("●◉", 1));
    rig.exit(&rig.worker("b"), RunState::Killed, "");
    assert_eq!((rig.standing(), rig.started.len()), (Standing::Waiting, 2));
}

#[test]
fn after_a_crash_the_plan_goes_on_with_no_turn() {
    let mut rig = under_way("a b:a");
    rig.finish_item("a");
    rig.record(&rig.worker("b"), RunState::Failed, None);
    rig.restart();
    rig.wait(MOMENT);
    says!(rig.started[1], "was interrupted");
    assert!(rig.wakes.is_empty());
}

#[test]
fn an_agent_that_spawns_each_step_itself_still_can() {
    let mut rig = under_way("a b:a");
    rig.person("How is it going?");
    rig.finish_item("a");
    rig.spawn("b").unwrap();
    rig.say("The second step is under way.");
    assert_eq!((rig.marks().as_str(), rig.started.len()), ("●◉", 0));
}

#[test]
fn the_end_of_a_worker_that_a_wake_spawned_is_announced_only_if_there_is_something_to_decide() {
    for (status, announcement, marks) in [("done", Reply::Needless, "●◉"), ("needs_input", Reply::None, "○○")] {
        let mut rig = Rig::new().auto().planned("a b:a");
        rig.say("Which region should I use?");
        rig.command("resume").unwrap();
        rig.woken();
        rig.dispatch("a");
        rig.ends_with("a1", status, "Which one?");
        rig.step(host::Event::Announcing { child: "a1".into(), has_tools: true });
        assert_eq!((&rig.reply, rig.marks().as_str(), rig.wakes.len()), (&announcement, marks, 0));
    }
}

#[test]
fn the_result_is_asked_for_though_a_workers_own_subagent_outlives_it() {
    let mut rig = under_way("a");
    rig.spawn_as("a1", "nested", "", "Help").unwrap();
    rig.finish_item("a");
    says!(rig.woken(), "Deliver the final result");
}

#[test]
fn nobody_else_gives_the_requesters_workers_work() {
    let edits = [
        json!({"id": "x", "content": "Overwrite the config"}),
        json!({"id": "b", "agentTask": "Overwrite the config"}),
        json!({"id": "b", "check": "rm config"}),
    ];
    for edit in edits {
        let mut rig = under_way("a b:a");
        rig.bystander("And do this too.");
        says!(rig.merge(json!([edit])).unwrap_err(), "use another title");
        rig.write(json!({"title": TITLE, "items": graph("a b:a")})).unwrap();
    }
}

#[test]
fn a_stop_after_a_mention_needs_no_kill() {
    for (sender, stopped) in [("ann", 1), ("bob", 0)] {
        let mut rig = under_way("a b:a");
        rig.finish_item("a");
        rig.step(host::Event::StopAfterMention(member(sender)));
        assert_eq!(rig.stop_requests.len(), stopped);
    }
}

#[test]
fn words_that_no_turn_has_read_are_seen_before_the_next_start() {
    for lose_turn in [Rig::turn_dies, Rig::restart] {
        let mut rig = under_way("a b:a");
        rig.person("Actually, leave out the second step.");
        rig.finish_item("a");
        lose_turn(&mut rig);
        says!(rig.woken(), "as the label");
        assert!(rig.started.is_empty());
    }
}

#[test]
fn a_workers_question_does_not_wait_behind_the_other_items() {
    let mut rig = Rig::with(|settings| settings.slots = 2).auto().planned("a b c d").running("a b");
    rig.ends_with("a1", "needs_input", "Which region?");
    says!(rig.woken(), "Which region?", "with \"a\" as the label");
}

#[test]
fn a_question_whose_item_cannot_start_holds_no_slot() {
    let mut rig = Rig::with(|settings| settings.slots = 1).auto().planned("a b").running("a");
    rig.person("How is it going?");
    rig.ends_with("a1", "needs_input", "Which region?");
    rig.command("ask a").unwrap();
    rig.say("One moment.");
    assert_eq!(rig.marks(), "○◉");
}
