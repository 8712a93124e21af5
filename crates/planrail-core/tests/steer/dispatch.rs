//! Starting the right items, and waking the coordinator to do so.

use planrail_core::steer::{Event, Origin};
use planrail_core::view::Standing;

use crate::rig::*;

#[test]
fn a_blocked_running_or_completed_item_cannot_be_spawned_for() {
    let mut rig = Rig::new().planned(DIAMOND);
    says!(rig.spawn("d").unwrap_err(), "blocked by b (pending), c (pending)");
    let in_flight = rig.ask_spawn(MAIN, "a", "Go").unwrap();
    says!(rig.spawn("a").unwrap_err(), "already has a worker");
    rig.spawn_returns(MAIN, in_flight, "a1");
    says!(rig.spawn("a").unwrap_err(), "already has a worker");
    rig.finish("a1");
    says!(rig.spawn("a").unwrap_err(), "Item a is completed");
}

#[test]
fn the_directive_says_what_runs_what_is_blocked_and_what_is_ready() {
    let mut rig = Rig::new().planned("a b c:a,b").running("a");
    says!(rig.person("Hello"), "Running: a.", "Blocked: c (on a, b).", "Ready:\n- b");
}

#[test]
fn more_ready_items_than_slots_are_offered_as_slots_free_up() {
    let mut rig = Rig::new().planned("a b c d e f g h i j k l");
    says!(rig.again(), "for 5 ready items", "7 more wait");
    "a b c d e".split(' ').for_each(|item| drop(rig.spawn(item)));
    let spawn = rig.ask_spawn(MAIN, "f", "Go").unwrap();
    rig.send(Event::SpawnReturned { spawn, child: None });
    rig.say("NO_REPLY");
    assert_eq!((&*rig.marks(), rig.plan().executions.len()), ("◉◉◉◉◉○○○○○○○", 5));
    rig.finish("a1");
    says!(rig.woken(), "for the ready item", "\"f\"", "6 more wait");
    rig.spawn("f").unwrap();
    assert_eq!(rig.execution("f1").attempt, 1);
}

#[test]
fn a_workers_end_wakes_the_coordinator_on_the_plans_own_route() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.route = chat("elsewhere", "ann");
    rig.person("Hello");
    rig.say("Hello.");
    rig.finish("a1");
    rig.wait(MOMENT);
    assert_eq!(rig.wakes, [Some(chat("chat", "ann"))]);
    says!(rig.woken(), "<planrail_wake>", "Result of a1", "Ready:\n- b");
}

#[test]
fn the_hosts_own_announcement_spares_the_wake() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.finish("a1");
    rig.turn(Origin::Announce);
    rig.dispatch("b");
    rig.wait(4 * MINUTE);
    assert_eq!(rig.wakes, []);
}

#[test]
fn a_coordinator_that_yielded_is_woken_at_once_and_only_when_there_is_work() {
    let mut rig = Rig::new().planned("a b c d:a,b");
    "a b c".split(' ').for_each(|item| drop(rig.spawn(item)));
    rig.tool("sessions_yield").unwrap();
    rig.say("");
    rig.finish("a1");
    rig.wait(MINUTE);
    assert_eq!(rig.wakes, []);
    rig.finish("b1");
    rig.wait(2);
    assert_eq!(rig.wakes.len(), 1);
}

#[test]
fn an_end_in_mid_turn_waits_for_the_turn_and_for_its_announcement() {
    let mut rig = Rig::new().planned("a b:a");
    rig.spawn("a").unwrap();
    rig.finish("a1");
    rig.wait(2 * MINUTE);
    rig.say("NO_REPLY");
    assert_eq!(rig.wakes, []);
    says!(rig.woken(), "Ready:\n- b"; not "nothing running");
}

#[test]
fn a_wake_that_starts_no_turn_is_tried_three_times() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.finish("a1");
    rig.wait(HOUR);
    assert_eq!((rig.wakes.len(), &*rig.marks(), rig.standing()), (3, "●○", Standing::Stalled));
    says!(rig.notices.concat(), "Stalled");
}

#[test]
fn a_heartbeat_does_not_count_as_the_wake() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.finish("a1");
    rig.turn(Origin::Heartbeat);
    rig.say("HEARTBEAT_OK");
    says!(rig.woken(), "Result of a1");
}

#[test]
fn another_plugins_wake_is_left_to_its_own_business() {
    let mut rig = Rig::new().planned("a").running("a");
    rig.finish("a1");
    rig.wait(MOMENT);
    rig.person("Is it done?");
    rig.say("Yes, the monitor is fixed.");
    rig.wait(HOUR);
    says!(rig.turn(Origin::Wake); not "NO_REPLY", "<planrail_wake>");
}

#[test]
fn a_dead_end_is_put_to_the_coordinator_as_a_decision() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.fail("a1");
    says!(rig.woken(), "Disk full", "Decision needed: b", "retry", "(2 left)", "skip", "re-plan", "stop");

    let mut rig = Rig::new().planned("a b:a");
    says!(rig.mark("✕○").unwrap(), "Decision needed: b"; not "retry");
}

#[test]
fn an_item_has_three_attempts_and_then_only_the_person_can_give_more() {
    let mut rig = Rig::new().planned("a b:a");
    for attempt in 1..=3 {
        rig.dispatch("a");
        assert_eq!(rig.execution(&format!("a{attempt}")).attempt, attempt);
        rig.fail(&format!("a{attempt}"));
        rig.turn(Origin::Announce);
    }
    says!(rig.again(), "no retry is left");
    says!(rig.spawn("a").unwrap_err(), "no attempt left");
    says!(rig.mark("○○").unwrap(), "attempts are spent");
    rig.person("I freed the disk. Try again.");
    rig.spawn("a").unwrap();
}

#[test]
fn a_retry_that_succeeds_takes_the_failure_off_the_card() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.fail("a1");
    says!(rig.card(), "Disk full");
    rig.woken();
    says!(rig.spawn("a").unwrap(), "An earlier attempt failed", "Disk full");
    rig.finish("a2");
    says!(rig.card(), "● Step a"; not "Disk full");
}

#[test]
fn a_dead_end_that_the_agent_has_explained_waits_for_the_person() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.fail("a1");
    rig.woken();
    rig.say("Step a failed because the disk is full.");
    rig.restart();
    rig.is_left_alone();
    assert_eq!((rig.standing(), rig.notices.len()), (Standing::NeedsDecision, 0));
}

#[test]
fn a_dead_end_met_while_talking_of_other_things_makes_one_sound() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.fail("a1");
    for _ in 0..2 {
        rig.person("What is the capital of Peru?");
        rig.say("It is Lima.");
    }
    assert_eq!(rig.notices, ["Fix the monitor: Needs a decision: retry, skip or stop."]);
}

#[test]
fn two_plans_with_the_same_ids_run_independently() {
    let mut rig = Rig::new().planned("a b:a");
    rig.write_plan("Book the trip", "a b:a").unwrap();
    says!(rig.again(), "\"Fix the monitor:a\"", "\"Book the trip:a\"");
    rig.spawn_as(MAIN, "trip", "Book the trip:a", "Go").unwrap();
    rig.spawn_as(MAIN, "fix", "Fix the monitor:a", "Go").unwrap();
    rig.finish("trip");
    assert_eq!(rig.marks(), "◉○ ●○");
}

#[test]
fn a_plan_that_waits_for_a_slot_goes_on_however_the_slot_is_freed() {
    let frees: [fn(&mut Rig); 2] = [|rig| rig.finish("a1"), |rig| drop(rig.command("cancel monitor").unwrap())];
    for free in frees {
        let mut rig = Rig::with(|settings| settings.slots = 1).planned("a").running("a");
        rig.person("Book the trip.");
        rig.write_plan("Book the trip", "x y").unwrap();
        rig.say("It is next in line.");
        rig.wait(2 * MINUTE);
        assert_eq!(rig.wakes, []);
        free(&mut rig);
        says!(rig.woken(), "Ready:\n- x");
    }
}

#[test]
fn two_chats_each_get_their_own_result() {
    let mut rig = Rig::new().planned("a").running("a");
    rig.route = chat("elsewhere", "ann");
    rig.person("Book the trip.");
    rig.write_plan("Book the trip", "x").unwrap();
    rig.dispatch("x");
    rig.finish("a1");
    rig.finish("x1");
    says!(rig.woken(), "belongs in another chat");
    rig.message("The monitor is fixed.");
    rig.say("NO_REPLY");
    rig.wait(MOMENT);
    assert_eq!(rig.wakes, [Some(chat("elsewhere", "ann"))]);
}
