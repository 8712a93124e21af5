//! `plan_write` in a session: which plan it means, and what it may not undo.

use planrail_core::plan::{Fact, Phase};
use planrail_core::steer::{Event, Origin};
use planrail_core::view::Standing;
use serde_json::json;

use crate::rig::*;

fn finished() -> Rig {
    let mut rig = Rig::new().planned("a b");
    rig.mark("●●").unwrap();
    rig.say("The monitor is fixed.");
    rig
}

#[test]
fn the_same_title_updates_and_another_starts_a_plan() {
    let mut rig = Rig::new().planned("a b");
    rig.write_plan("fix the monitor.", "a b c").unwrap();
    rig.write_plan("Book the trip", "x y").unwrap();
    assert_eq!(rig.marks(), "○○○ ○○");
}

#[test]
fn an_empty_list_clears_the_plan_and_stops_its_workers() {
    let mut rig = Rig::new().planned("a b");
    rig.spawn("a").unwrap();
    says!(rig.write(json!({"title": TITLE, "items": []})).unwrap(), "cleared", "Unfinished: a", "b \"Step b\"");
    assert_eq!((rig.standing(), &rig.stop_requests[..]), (Standing::Cleared, &["a1".to_owned()][..]));
    rig.say("I dropped it.");
    rig.is_left_alone();
}

#[test]
fn clearing_a_finished_plan_keeps_its_receipt() {
    let mut rig = finished();
    rig.person("Thanks");
    says!(rig.write(json!({"title": TITLE, "items": []})).unwrap(), "receipt");
    assert_eq!(rig.standing(), Standing::Completed);
}

#[test]
fn new_work_under_a_finished_title_is_a_new_plan() {
    let mut rig = finished();
    rig.person("It broke again, in another way. Fix it.");
    rig.write_plan(TITLE, "x y").unwrap();
    assert_eq!(rig.marks(), "●● ○○");
}

#[test]
fn the_same_job_asked_for_again_is_a_new_plan() {
    let mut rig = finished();
    rig.person("Do that again.");
    rig.mark("◉○").unwrap();
    assert_eq!(rig.marks(), "●● ◉○");
}

#[test]
fn restating_a_finished_plan_makes_no_plan_and_no_second_answer() {
    let mut rig = finished();
    rig.turn(Origin::Host);
    says!(rig.mark("●●").unwrap(), "Nothing changed"; not "result");
    assert_eq!(rig.marks(), "●●");
}

#[test]
fn retrying_a_failed_item_of_a_finished_plan_is_the_same_plan() {
    let mut rig = Rig::new().planned("a b");
    rig.mark("●✗").unwrap();
    rig.say("Step b failed.");
    rig.person("Try b again.");
    rig.mark("●○").unwrap();
    assert_eq!(rig.marks(), "●○");
}

#[test]
fn a_refusal_leaves_the_plan_and_its_card_alone() {
    let mut rig = Rig::new().planned("a b");
    let before = (rig.plan().clone(), rig.cards_sent);
    says!(rig.write_plan(TITLE, "a:b b:a").unwrap_err(), "a -> b -> a");
    assert_eq!((rig.plan().clone(), rig.cards_sent), before);
}

#[test]
fn one_item_sent_names_the_lost_ones_and_keeps_their_worker_visible() {
    let mut rig = Rig::new().planned("a b c");
    rig.spawn("a").unwrap();
    says!(rig.write_plan(TITLE, "b").unwrap(), "Dropped while unfinished: a \"Step a\", c \"Step c\"");
    assert!(
        rig.history.iter().any(|entry| matches!(&entry.fact, Fact::Revised { diff, .. } if diff.dropped.len() == 2))
    );
    assert!(rig.execution("a1").status.is_live() && rig.item_of("a1").is_none());

    rig.write_plan(TITLE, "a b c").unwrap();
    assert_eq!((rig.item_of("a1"), &*rig.marks()), (Some("a"), "◉○○"));
}

#[test]
fn only_the_finished_item_and_then_the_whole_list_is_one_plan_that_never_finished() {
    let mut rig = Rig::new().planned("a b c");
    says!(rig.write(json!({"title": TITLE, "items": [{"id": "a", "status": "completed"}]})).unwrap(), "1/3 done");
    let cards = rig.cards_sent;
    rig.mark("●○○").unwrap();
    assert_eq!((&*rig.marks(), rig.cards_sent), ("●○○", cards));
}

#[test]
fn a_stale_list_of_only_what_a_worker_finished_does_not_finish_the_plan() {
    let mut rig = Rig::new().planned("a b");
    rig.spawn("a").unwrap();
    rig.finish("a1");
    rig.write(json!({"title": TITLE, "items": [{"id": "a", "status": "in_progress"}]})).unwrap();
    assert_eq!(rig.marks(), "●○");
}

#[test]
fn a_dropped_items_worker_follows_its_words_and_not_its_generated_id() {
    let mut rig = Rig::new();
    rig.person("Please fix the monitor.");
    rig.write(json!({"title": TITLE, "items": ["Read logs", "Check backups"]})).unwrap();
    rig.spawn("t2").unwrap();
    rig.write(json!({"title": TITLE, "items": ["Read logs"]})).unwrap();
    rig.write(json!({"title": TITLE, "items": ["Read logs", "Mail the team"]})).unwrap();
    assert_eq!(rig.item_of("t21"), None);
    rig.write(json!({"title": TITLE, "items": ["Read logs", "Mail the team", "Check backups"]})).unwrap();
    assert_eq!(rig.item_of("t21"), Some("t3"));
}

#[test]
fn a_rewording_keeps_its_id_and_worker_with_no_warning() {
    let mut rig = Rig::new();
    rig.person("Please fix the monitor.");
    rig.write(json!({"title": TITLE, "items": ["Check backups", "Restore"]})).unwrap();
    rig.spawn("t1").unwrap();
    says!(rig.write(json!({"title": TITLE, "items": ["check Backups.", "Restore"]})).unwrap(); not "Dropped", "Added");
    assert_eq!((rig.item_of("t11"), &*rig.marks()), (Some("t1"), "◉○"));
}

#[test]
fn the_same_write_again_sends_no_card_and_is_no_progress() {
    let mut rig = Rig::new().told_to_go("a b");
    let cards = rig.cards_sent;
    for _ in 0..5 {
        says!(rig.write_plan(TITLE, "a b").unwrap(), "Nothing changed", "Ready next: a", "sessions_spawn");
    }
    assert_eq!(rig.cards_sent, cards);
    rig.say("NO_REPLY");
    for _ in 0..2 {
        rig.woken();
        rig.write_plan(TITLE, "a b").unwrap();
        rig.say("NO_REPLY");
    }
    assert_eq!(rig.standing(), Standing::Stalled);
}

#[test]
fn a_stale_list_rolls_nothing_back() {
    let mut rig = Rig::new().planned("a b c");
    ["a", "b", "c"].into_iter().for_each(|item| drop(rig.spawn(item)));
    rig.finish("a1");
    rig.fail("b1");
    says!(rig.mark("◉◉○").unwrap(), "a stays completed", "b stays failed", "c stays in_progress");
    assert_eq!(rig.marks(), "●✗◉");
}

#[test]
fn a_stale_list_under_new_ids_rolls_nothing_back() {
    let mut rig = Rig::new().planned("a b");
    rig.spawn("a").unwrap();
    rig.fail("a1");
    let items = json!([{"id": 1, "content": "Step a", "status": "in_progress"}, {"id": 2, "content": "Step b"}]);
    rig.write(json!({"title": TITLE, "items": items})).unwrap();
    assert_eq!((rig.item_of("a1"), &*rig.marks()), (Some("1"), "✗○"));
}

#[test]
fn what_a_worker_completed_stays_so_after_the_agent_was_told() {
    let mut rig = Rig::new().planned("a b").running("a");
    rig.finish("a1");
    rig.turn(Origin::Announce);
    says!(rig.mark("○○").unwrap(), "a worker finished it");
    assert_eq!(rig.marks(), "●○");
}

#[test]
fn forward_progress_and_a_deliberate_retry_are_accepted() {
    let mut rig = Rig::new().planned("a b c").running("a");
    rig.fail("a1");
    rig.turn(Origin::Announce);
    rig.mark("○●◉").unwrap();
    assert_eq!(rig.marks(), "○●◉");
}

#[test]
fn a_blocked_item_cannot_be_marked_in_progress() {
    let mut rig = Rig::new().planned("a b:a");
    says!(rig.mark("○◉").unwrap(), "b stays pending");
    rig.mark("●◉").unwrap();
    assert_eq!(rig.marks(), "●◉");
}

#[test]
fn an_item_that_the_person_dropped_does_not_return() {
    let mut rig = Rig::new().planned("a b c").running("a");
    rig.person("Drop step c.");
    rig.mark("◉○✕").unwrap();
    rig.say("Dropped.");
    rig.send(Event::Compacted);
    rig.finish("a1");
    rig.restart();
    says!(rig.woken(), "- c [cancelled]", "Ready:\n- b"; not "- c \"");
    for stale in ["●○○", "●○✗"] {
        says!(rig.mark(stale).unwrap(), "c stays cancelled");
    }
    says!(rig.spawn("c").unwrap_err(), "Item c is cancelled");
}

#[test]
fn a_plan_goes_where_the_request_came_from_and_stays_there() {
    let mut rig = Rig::new().planned("a b").running("a");
    rig.route = chat("elsewhere", "ann");
    rig.person("Add a step.");
    rig.write_plan(TITLE, "a b c").unwrap();
    assert_eq!((&rig.plan().route, &rig.plan().phase), (&Some(chat("chat", "ann")), &Phase::Open));
}
