//! The plan of a scheduled job, which has one turn.

use planrail_core::host::{Event, Reply};
use planrail_core::view::Standing;
use serde_json::{Value, json};

use crate::rig::*;

fn job(mut rig: Rig, items: Value) -> Rig {
    (rig.host.abilities.waits_in_turn, rig.route.requester) = (true, None);
    rig.job("Fix the monitor, as every Monday.");
    says!(rig.write(json!({"title": TITLE, "items": items})).unwrap(), "wait: true"; not "End your turn");
    rig.spawn("a").unwrap();
    rig
}

/// `None` while the call is pending.
fn wait(rig: &mut Rig) -> Option<String> {
    rig.step(Event::Write { arguments: json!({"title": TITLE, "wait": true}), route: None });
    if let Reply::Answer { text, .. } = &rig.reply { Some(text.clone()) } else { None }
}

#[test]
fn the_turn_waits_for_the_result_and_gives_it_once() {
    let mut rig = job(Rig::new().auto(), graph("a b:a"));
    assert_eq!(wait(&mut rig), None);
    rig.finish_item("a");
    says!(rig.started[0], "as every Monday");
    assert_eq!(wait(&mut rig), None);
    rig.finish_item("b");
    says!(wait(&mut rig).unwrap(), "Result of b", "Deliver the final result");
    rig.say("It is fixed.");
    rig.is_left_alone();
    assert!(rig.notices.is_empty());
}

#[test]
fn where_planrail_starts_nothing_the_wait_returns_for_each_spawn() {
    let mut rig = job(Rig::new(), graph("a b:a"));
    assert_eq!(wait(&mut rig), None);
    rig.finish_item("a");
    says!(wait(&mut rig).unwrap(), "with \"b\" as the label", "wait: true");
}

#[test]
fn a_job_that_leaves_is_sent_back_once_and_its_plan_ends_without_it() {
    let mut rig = job(Rig::new().auto(), graph("a b:a"));
    says!(rig.draft("It is under way.").unwrap_err(), "wait: true");
    rig.say("It is under way.");
    rig.finish_item("a");
    rig.finish_item("b");
    rig.is_left_alone();
    assert_eq!(rig.notices, [format!("{TITLE}\n● Step b\nResult of b")]);
}

#[test]
fn a_dead_end_that_no_turn_sees_is_put_to_the_person() {
    let mut rig = job(Rig::with(|settings| settings.max_attempts = 1).auto(), graph("a b:a"));
    rig.say("NO_REPLY");
    rig.ends_with("a1", "failed", "Disk full");
    assert!(rig.standing().needs_person() && rig.notices.len() == 1);
    assert!(rig.session.plan_left_to_chat().is_some());
}

#[test]
fn a_plan_that_needs_a_person_goes_to_its_chat_where_only_an_owner_answers() {
    let items = json!([{"id": "a", "content": "Step a"}, {"id": "b", "content": "Step b", "blockedBy": ["a"], "approval": true}]);
    let mut job = job(Rig::new().auto(), items);
    job.finish_item("a");
    says!(wait(&mut job).unwrap(), "Waiting for the person's approval", "Reply with what is done");
    assert!(job.session.plan_left_to_chat().is_none());
    job.say("Step b waits for your approval.");

    let mut chat = Rig::new().auto();
    chat.step(Event::HandedOver(Box::new(job.session.plan_left_to_chat().unwrap().clone())));
    chat.is_left_alone();
    chat.person("Yes");
    chat.write(json!({"title": TITLE, "approved": ["b"]})).unwrap();
    chat.say("NO_REPLY");
    assert_eq!((chat.standing(), chat.started.len()), (Standing::Waiting, 0));
    chat.command_by(planrail_core::host::Sender::Owner, "approve b").unwrap();
    chat.finish_item("b");
    says!(chat.woken(), "Result of a", "Deliver the final result");
}

#[test]
fn a_wait_that_also_writes_still_waits() {
    let mut rig = job(Rig::new().auto(), graph("a b:a"));
    rig.finish_item("a");
    rig.step(Event::Write { arguments: json!({"title": TITLE, "wait": true, "message": "Waiting"}), route: None });
    assert_eq!((&rig.reply, rig.marks().as_str()), (&Reply::Pending, "●◉"));
}

#[test]
fn the_result_is_posted_if_the_turn_fails_and_not_if_it_chooses_silence() {
    for fails in [true, false] {
        let mut rig = job(Rig::new().auto(), graph("a"));
        rig.finish_item("a");
        wait(&mut rig).unwrap();
        if fails {
            rig.turn_dies()
        } else {
            rig.say("NO_REPLY")
        }
        assert_eq!(rig.notices.len(), usize::from(fails));
    }
}
