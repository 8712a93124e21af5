//! A nudge needs evidence, and doubt waits where the person can see it. No model judges here.

use planrail_core::steer::{ConfirmationGate, Origin, Outcome, PromiseGuard};
use planrail_core::view::Standing;
use serde_json::json;

use crate::rig::*;

const PLAN_ONLY: &str = "Sketch out the office move, hands off for now.";

fn asked(request: &str, shape: &str) -> Rig {
    let mut rig = Rig::new();
    rig.person(request);
    rig.write_plan(TITLE, shape).unwrap();
    rig
}

/// The first step is done, and the agent has been woken for the second.
fn half_way(request: &str) -> Rig {
    let mut rig = asked(request, "a b:a").running("a");
    rig.finish("a1");
    rig.woken();
    rig
}

fn resume() -> serde_json::Value {
    json!({"title": TITLE, "resume": true})
}

#[test]
fn a_plan_and_nothing_else_waits_for_start() {
    for request in [PLAN_ONLY, "Please fix the monitor."] {
        for reply in ["The steps are on the card.", "NO_REPLY", "Los pasos están en la tarjeta.", "Which floor?"] {
            let mut rig = asked(request, "a b");
            rig.mark("◉○").unwrap();
            rig.say(reply);
            rig.restart();
            rig.is_left_alone();
            assert_eq!((rig.buttons(), rig.marks().as_str()), (vec!["start", "cancel"], "○○"), "{reply}");
            rig.command(&rig.button("start")).unwrap();
            says!(rig.woken(), "started the plan", "Call sessions_spawn now");
        }
    }
}

#[test]
fn a_plan_that_the_agent_promised_to_start_is_nudged() {
    for reply in ["On it, starting now.", "Shall I continue?"] {
        let mut rig = asked("Please fix the monitor.", "a b");
        rig.say(reply);
        says!(rig.woken(), "Call sessions_spawn now", "not the person's consent", "waitingFor");
    }
}

#[test]
fn doubt_says_so_on_the_card_and_sends_one_notice() {
    let mut rig = asked("Please fix the monitor.", "a b");
    rig.say("The steps are on the card.");
    says!(rig.card(), "Not started. Use Start");
    says!(rig.person("What is the weather?"), "resume: true"; not "Call sessions_spawn now");
    (0..5).for_each(|_| drop(rig.tool("web_search").unwrap()));
    rig.say("Sunny.");
    rig.is_left_alone();
    assert_eq!((rig.standing(), rig.notices.len()), (Standing::Proposed, 1));
}

#[test]
fn a_word_from_the_requester_ends_doubt_and_nobody_elses_does() {
    for by_write in [true, false] {
        let mut rig = asked("Please fix the monitor.", "a b");
        rig.say("The steps are on the card.");
        for begin in [|rig: &mut Rig| rig.bystander("Go ahead."), |rig: &mut Rig| rig.turn(Origin::Host)] {
            begin(&mut rig);
            let _ = rig.write(resume());
            rig.spawn("a").unwrap_err();
            rig.say("NO_REPLY");
        }
        rig.person("Go ahead.");
        if by_write {
            says!(rig.write(resume()).unwrap(), "Call sessions_spawn now"; not "Nothing changed");
        }
        rig.dispatch("a");
        assert_eq!(rig.standing(), Standing::Running);
    }
}

#[test]
fn a_restart_does_not_start_a_plan_that_had_not_begun() {
    let mut rig = asked("Please fix the monitor.", "a b");
    rig.restart();
    rig.is_left_alone();
    assert_eq!((rig.buttons()[0], rig.notices.len()), ("start", 1));
}

#[test]
fn consent_with_no_question_mark_and_questions_in_any_script_wait() {
    let replies = [
        "To authorise it, reply with: go 2208",
        "I'm waiting for your notes on the draft.",
        "¿Tiro las cajas viejas o las guardo para más tarde?",
        "هل أحذف الملفات القديمة؟",
        "Teil eins ist fertig.",
    ];
    for reply in replies {
        let mut rig = half_way("Please fix the monitor.");
        rig.say(reply);
        rig.is_left_alone();
        assert_eq!(rig.standing(), Standing::Waiting, "{reply}");
    }
    let mut rig = half_way("Please fix the monitor.");
    rig.say("The first step is done.");
    says!(rig.woken(), "Go on now");
}

#[test]
fn a_question_that_may_need_no_answer_goes_on_with_one_press() {
    let mut rig = half_way("Please fix the monitor.");
    rig.say("¿Sigo con el segundo paso?");
    says!(rig.card(), "¿Sigo con el segundo paso?");
    rig.command(&rig.button("resume")).unwrap();
    says!(rig.woken(), "Call sessions_spawn now");
}

#[test]
fn a_pause_in_a_third_language_is_not_overrun() {
    for reply in ["Teil eins ist fertig.", "The first step is done.", "NO_REPLY"] {
        let mut rig = asked("Mach nur den ersten Teil und warte dann auf mich.", "a b:a").running("a");
        rig.finish("a1");
        says!(rig.woken(), "If the person asked for a pause");
        rig.say(reply);
        rig.is_left_alone();
        says!(rig.card(), "not clear that you want this to go on");
        assert_eq!((rig.buttons()[0], rig.notices.len()), ("resume", 1));
    }
    let mut rig = half_way("Bitte repariere den Monitor, und zwar ganz.");
    rig.turn_dies();
    says!(rig.woken(), "Go on now");
}

#[test]
fn promises_as_agents_word_them_are_sent_back() {
    let cases = [
        ("Find out why the build fails.", "The log is cut off again. Let me use the shell to see all of it"),
        ("Why does the build fail?", "The log is cut off again. Let me use the shell to see all of it"),
        ("把报告第二、三节核对一遍", "第一节改好了。继续核对第二、三节。"),
    ];
    for (request, reply) in cases {
        let mut rig = Rig::new();
        rig.person(request);
        says!(rig.draft(reply).unwrap_err(), "Do it now", "not the person's consent", "waitingFor");
        let mut rig = Rig::new();
        rig.person(request);
        rig.tool("exec").unwrap();
        rig.draft(reply).unwrap();
    }
}

#[test]
fn a_jobs_empty_promise_is_sent_back_within_its_run_and_is_always_in_the_ledger() {
    const PROMISE: &str = "I will check the backups now.";
    let mut rig = Rig::new();
    for works in [true, false] {
        rig.job("Check the backups.");
        rig.draft(PROMISE).unwrap_err();
        rig.again();
        works.then(|| rig.tool("exec").unwrap());
        rig.say(if works { "All three backups are fine." } else { PROMISE });
    }
    rig.host.abilities.sends_drafts_back = false;
    rig.job("Check the backups.");
    rig.say(PROMISE);
    rig.job("Check the backups.");
    rig.say("All three backups are fine.");
    rig.is_left_alone();
    assert_eq!(rig.ledger(), [Outcome::PushedThenKept, Outcome::Dropped, Outcome::Dropped]);
    assert_eq!(rig.notices, [""; 0]);

    let mut rig = Rig::with(|settings| settings.promise_guard = PromiseGuard::Observe);
    rig.job("Check the backups.");
    rig.draft(PROMISE).unwrap();
    rig.say(PROMISE);
    assert_eq!(rig.ledger(), [Outcome::Dropped]);
}

#[test]
fn setting_waiting_for_is_never_called_an_idle_write() {
    let mut rig = Rig::new().planned("a b");
    let whole = json!({"title": TITLE, "items": graph("a b"), "waitingFor": "The VPN code"});
    let bare = json!({"title": TITLE, "items": [], "waitingFor": "The VPN code"});
    for write in [&whole, &whole, &bare] {
        says!(rig.write(write.clone()).unwrap(), "waits for the person"; not "Nothing changed", "act on it", "Ready next");
    }
    assert_eq!(rig.marks(), "○○");
}

#[test]
fn words_resume_what_a_button_paused() {
    let mut rig = half_way("Please fix the monitor.");
    rig.command("pause").unwrap();
    says!(rig.write(resume()).unwrap(), "Not resumed");
    rig.say("NO_REPLY");
    let stale = rig.button("resume");
    says!(rig.person("30 people. Go on"), "resume: true");
    rig.spawn("b").unwrap_err();
    rig.write(resume()).unwrap();
    rig.dispatch("b");
    assert_eq!(rig.standing(), Standing::Running);
    rig.command(&stale).unwrap_err();
}

#[test]
fn words_from_before_a_pause_do_not_end_it() {
    let mut rig = Rig::new().planned("a b");
    rig.command("pause").unwrap();
    says!(rig.write(resume()).unwrap(), "Not resumed");
    assert_eq!(rig.standing(), Standing::Paused);
}

#[test]
fn an_owner_who_has_every_plan_proposed_gets_a_press() {
    let mut rig = Rig::with(|settings| settings.confirmation_gate = ConfirmationGate::Approve).planned("a b");
    rig.say("Here is the plan.");
    rig.person("Go ahead.");
    says!(rig.write(resume()).unwrap(), "press of Start");
    assert_eq!(rig.standing(), Standing::Proposed);
}

#[test]
fn an_edit_during_a_review_is_no_order_to_start() {
    let mut unbegun = asked("Please fix the monitor.", "a b c");
    unbegun.say("Does this order suit you?");
    let mut begun = asked("Please fix the monitor.", "a b:a c:a").running("a");
    begun.finish("a1");
    begun.woken();
    begun.write(json!({"title": TITLE, "waitingFor": "Your review"})).unwrap();
    begun.say("Have a look.");
    for mut rig in [unbegun, begun] {
        says!(rig.person("Drop the last step."), "only for a plan or a change to it", "It was waiting for the person");
        says!(rig.write(json!({"title": TITLE, "items": [{"id": "a"}, {"id": "b"}]})).unwrap(), "or a change to it");
        rig.draft("Got it.").unwrap();
        rig.say("Got it.");
        rig.is_left_alone();
        assert!(rig.standing().needs_person());
    }
}

#[test]
fn resume_on_a_stopped_plan_says_what_would_bring_it_back() {
    let mut rig = Rig::new().planned("a b").running("a");
    rig.stop();
    rig.person("Go on after all.");
    says!(rig.write(resume()).unwrap_err(), "Not resumed", "back to pending");
    let items = serde_json::json!([{"id": "a", "status": "pending"}]);
    let result = rig.write(serde_json::json!({"title": TITLE, "resume": true, "merge": true, "items": items}));
    says!(result.unwrap(), "Call sessions_spawn"; not "Not resumed");
}
