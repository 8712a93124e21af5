//! Buttons and `/plan`.

use planrail_core::steer::{Origin, Sender};
use planrail_core::view::Standing;

use crate::rig::*;

fn working() -> Rig {
    Rig::new().planned("a b:a").running("a")
}

/// Item `a` has failed, and the person knows.
fn stuck() -> Rig {
    let mut rig = Rig::with(|settings| settings.max_attempts = 1).planned("a b:a").running("a");
    rig.fail("a1");
    rig.woken();
    rig.say("Step a failed because the disk is full.");
    rig
}

#[test]
fn buttons_show_only_when_they_apply() {
    let mut rig = working();
    assert_eq!(rig.buttons(), ["pause", "cancel"]);
    rig.command("pause").unwrap();
    assert_eq!(rig.buttons(), ["resume", "cancel"]);
    rig.command("cancel").unwrap();
    assert_eq!(rig.buttons(), [""; 0]);
    assert_eq!(stuck().buttons(), ["pause", "cancel", "retry", "skip"]);
}

#[test]
fn pause_lets_work_finish_and_starts_nothing_until_resume() {
    let mut rig = working();
    assert_eq!(rig.command("pause").unwrap(), "Paused: Fix the monitor");
    rig.finish("a1");
    says!(rig.turn(Origin::Announce), "The person paused the plan", "Start nothing");
    says!(rig.spawn("b").unwrap_err(), "paused");
    rig.say("NO_REPLY");
    rig.person("Hello");
    rig.say("Hello.");
    rig.restart();
    rig.is_left_alone();
    assert_eq!((&*rig.marks(), rig.standing()), ("●○", Standing::Paused));
    rig.command("resume").unwrap();
    says!(rig.woken(), "The person resumed the plan", "Ready:\n- b");
}

#[test]
fn a_paused_plan_whose_last_worker_ends_still_gives_its_result() {
    let mut rig = Rig::new().planned("a").running("a");
    rig.command("pause").unwrap();
    rig.finish("a1");
    says!(rig.woken(), "Deliver the final result");
}

#[test]
fn a_paused_plan_that_gets_work_again_is_not_pushed() {
    let mut rig = Rig::new().planned("a");
    rig.spawn("a").unwrap();
    rig.command("pause").unwrap();
    rig.fail("a1");
    rig.write_plan(TITLE, "a").unwrap();
    rig.mark("○").unwrap();
    rig.say("NO_REPLY");
    rig.is_left_alone();
}

#[test]
fn cancel_works_at_once_and_the_agent_is_told() {
    let mut rig = working();
    rig.command("cancel").unwrap();
    assert_eq!((&*rig.marks(), rig.stop_requests.len()), ("✕✕", 1));
    rig.is_left_alone();
    says!(rig.person("Hello"), "The person stopped plan");
}

#[test]
fn cancel_reaches_an_agent_that_is_doing_the_work_itself() {
    let mut rig = Rig::with(|settings| settings.coordinator_mode = false).planned("a b");
    rig.mark("◉○").unwrap();
    rig.command("cancel").unwrap();
    says!(rig.tool("exec").unwrap_err(), "was stopped");
    rig.mark("●◉").unwrap_err();
    rig.person("What is the weather?");
    rig.tool("exec").unwrap();
}

#[test]
fn retry_gives_one_more_attempt() {
    let mut rig = stuck();
    rig.command(&rig.button("retry")).unwrap();
    says!(rig.woken(), "asked to retry a", "Ready:\n- a");
    rig.dispatch("a");
    rig.fail("a2");
    says!(rig.woken(), "no retry is left");
}

#[test]
fn a_retry_that_crosses_a_question_is_kept_until_that_is_answered() {
    let mut rig = Rig::with(|settings| settings.max_attempts = 1).planned("a b:a").running("a");
    rig.fail("a1");
    rig.woken();
    rig.command(&rig.button("retry")).unwrap();
    rig.say("Another attempt would overwrite the backup. Which copy should I keep?");
    rig.is_left_alone();
    says!(rig.card(), "To be tried again", "Which copy should I keep?");
    says!(rig.person("The newer one."), "asked to retry a");
    rig.dispatch("a");
}

#[test]
fn skip_frees_what_waited_and_a_stale_list_does_not_tie_it_again() {
    let mut rig = stuck();
    assert_eq!(rig.command("skip a").unwrap(), "Skipped: Step a");
    says!(rig.woken(), "skipped a, so b must do without it");
    rig.write_plan(TITLE, "a b:a").unwrap();
    rig.spawn("b").unwrap();
    assert_eq!(rig.marks(), "✕◉");
}

#[test]
fn an_item_is_named_by_its_id_its_number_or_its_words() {
    for typed in ["retry", "retry a", "RETRY 1", "retry step a", "retry a Fix the monitor", "重试 a"] {
        assert_eq!(stuck().command(typed).as_deref(), Ok("Retrying: Step a"), "{typed}");
    }
    says!(stuck().command("retry b").unwrap_err(), "does not apply");
}

#[test]
fn with_two_plans_a_command_needs_a_name() {
    let mut rig = working();
    rig.person("Book the trip.");
    rig.write_plan("Book the trip", "x y").unwrap();
    says!(rig.command("pause").unwrap_err(), "Which one?", "Fix the monitor", "Book the trip");
    says!(rig.command("pause dinner").unwrap_err(), "No plan has that name");
    assert_eq!(rig.command("pause trip").unwrap(), "Paused: Book the trip");
    assert_eq!(rig.command(&format!("resume {}", rig.plan().id)).unwrap(), "Resumed: Book the trip");
}

#[test]
fn a_bare_command_brings_the_card_back() {
    says!(Rig::new().command("").unwrap_err(), "no plan");
    let mut rig = working();
    let cards = rig.cards_sent;
    rig.command("").unwrap();
    assert_eq!(rig.cards_sent, cards + 1);
}

#[test]
fn only_the_person_who_asked_or_an_owner_may_steer() {
    let mut rig = working();
    let namesake = Sender::Member { channel: "slack".into(), id: "ann".into() };
    for (sender, typed) in
        [(member("bob"), "cancel".into()), (member("bob"), rig.button("cancel")), (namesake, "pause".into())]
    {
        says!(rig.command_by(sender, &typed).unwrap_err(), "Only the person who asked");
    }
    assert_eq!(rig.standing(), Standing::Running);
    rig.command_by(Sender::Owner, "pause").unwrap();
}

#[test]
fn a_doubled_stale_or_forged_press_changes_nothing() {
    let mut rig = stuck();
    let (pause, retry, skip) = (rig.button("pause"), rig.button("retry"), rig.button("skip"));
    rig.command(&pause).unwrap();
    rig.command("resume").unwrap();
    rig.command(&retry).unwrap();
    let before = rig.plan().clone();
    for press in [pause, retry, skip, format!("press {}:cancel", before.id), "press nothing:x".into()] {
        rig.command(&press).unwrap_err();
    }
    assert_eq!(*rig.plan(), before);
}

#[test]
fn the_finished_card_is_a_receipt() {
    let mut rig = Rig::new().planned("a").running("a");
    rig.wait(84);
    rig.finish("a1");
    says!(rig.card(), "1/1", "Result of a1", "1.5m", "100");
}
