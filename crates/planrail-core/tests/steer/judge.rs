//! The agent's own model as the judge of its words.

use planrail_core::host::Event;
use planrail_core::steer::{Judge, Origin, Outcome};
use planrail_core::view::Standing;
use serde_json::json;

use crate::rig::*;

const VERDICTS: [&str; 5] = ["WAIT", "NEEDLESS", "PROMISE", "UNFINISHED", "DONE"];
const REQUEST: &str = "Revisa los registros del servidor, por favor.";
const PROMISE: &str = "Ahora mismo lo reviso y te cuento.";

#[test]
fn it_catches_a_promise_in_a_language_that_nothing_else_reads() {
    let mut rig = Rig::new().judged(Some("PROMISE"));
    rig.person(REQUEST);
    says!(rig.draft(PROMISE).unwrap_err(), "Do it now");
    says!(rig.questions[0], "Revisa los registros", "Ahora mismo");
    rig.again();
    rig.tool("exec").unwrap();
    rig.say("Hay tres errores en los registros de hoy.");
    assert_eq!((rig.ledger(), rig.judges()), (vec![Outcome::PushedThenKept], vec![Judge::Model]));
    assert_eq!(rig.questions.len(), 1);
}

#[test]
fn it_can_withhold_a_nudge() {
    for verdict in ["WAIT", "DONE"] {
        let mut rig = Rig::new().judged(Some(verdict));
        rig.person("Please use Fahrenheit.");
        rig.draft("On it.").unwrap();
        rig.say("On it.");
        rig.is_left_alone();
        assert_eq!((rig.ledger(), rig.questions.len()), (vec![], 1));
    }
    let mut rig = Rig::new().judged(Some("WAIT")).planned("a b");
    rig.draft("Shall I continue?").unwrap();
    rig.say("Shall I continue?");
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Waiting);
}

#[test]
fn it_can_cause_a_nudge_for_a_plan_that_has_not_begun() {
    for (verdict, is_nudged) in VERDICTS.into_iter().zip([false, true, true, true, false]) {
        let mut rig = Rig::new().judged(Some(verdict));
        rig.person(REQUEST);
        rig.write_plan(TITLE, "a b").unwrap();
        rig.say("Los pasos están en la tarjeta.");
        rig.wait(MOMENT);
        assert_eq!(
            (rig.wakes.len(), rig.buttons()[0]),
            if is_nudged { (1, "pause") } else { (0, "start") },
            "{verdict}"
        );
    }
}

#[test]
fn a_slow_or_unreadable_answer_falls_back_on_the_facts() {
    for verdict in [None, Some(""), Some("As an AI, I cannot say."), Some("PROMISE or WAIT")] {
        let mut rig = Rig::new().judged(verdict);
        rig.person("Please check the logs.");
        rig.draft("On it.").unwrap_err();
        assert_eq!(rig.judges(), [Judge::Builtin]);

        let mut rig = Rig::new().judged(verdict).planned("a b");
        rig.say("Los pasos están en la tarjeta.");
        rig.restart_sidecar();
        rig.is_left_alone();
        assert_eq!((rig.buttons()[0], rig.questions.len()), ("start", 1));
    }
}

#[test]
fn an_answer_that_missed_the_draft_still_counts_for_the_turn() {
    let mut rig = Rig::new().judged(None);
    rig.person(REQUEST);
    rig.draft(PROMISE).unwrap();
    rig.end_pass(PROMISE);
    rig.wait(8);
    rig.step(Event::Consulted { run: rig.run(), answer: Some("PROMISE".into()) });
    says!(rig.woken(), "Do it now");
}

#[test]
fn an_answer_that_comes_after_the_turn_was_judged_changes_nothing() {
    let mut rig = Rig::new().judged(None).planned("a b");
    rig.say("Los pasos están en la tarjeta.");
    rig.wait(MINUTE);
    rig.step(Event::Consulted { run: rig.run(), answer: Some("PROMISE".into()) });
    rig.is_left_alone();
    assert_eq!(rig.standing(), Standing::Proposed);
}

#[test]
fn a_verdict_is_not_carried_over_to_the_next_draft() {
    let mut rig = Rig::new().judged(Some("NEEDLESS")).planned("a b");
    rig.draft("¿Sigo adelante?").unwrap_err();
    rig.again();
    rig.say("¿Puedo borrar la base de datos?");
    rig.is_left_alone();
    assert_eq!((rig.standing(), rig.questions.len()), (Standing::Waiting, 1));
}

#[test]
fn it_is_not_asked_when_facts_settle_the_turn() {
    let turns: [fn(Rig) -> Rig; 8] = [
        |mut rig| (rig.person(REQUEST), rig.tool("exec").unwrap(), rig.say(PROMISE), rig).3,
        |mut rig| (rig.person("What is 2 + 2?"), rig.say("It is 4."), rig).2,
        |mut rig| (rig.turn(Origin::Heartbeat), rig.say(PROMISE), rig).2,
        |rig| rig.planned("a b").running("a b"),
        |rig| after(rig, |rig| (rig.spawn("a").unwrap(), rig.say(PROMISE)).1),
        |rig| after(rig, |rig| (rig.command("pause").unwrap(), rig.say(PROMISE)).1),
        |rig| after(rig, |rig| (rig.stop(), rig.say(PROMISE)).1),
        |rig| after(rig, |rig| (rig.write(json!({"waitingFor": "The code"})).unwrap(), rig.say(PROMISE)).1),
    ];
    for verdict in VERDICTS {
        for (number, turn) in turns.iter().enumerate() {
            let mut rig = turn(Rig::new().judged(Some(verdict)));
            rig.wait(MINUTE);
            assert_eq!((rig.questions.len(), rig.wakes.len()), (0, 0), "turn {number}");
        }
    }
}

fn after(rig: Rig, act: fn(&mut Rig)) -> Rig {
    let mut rig = rig.planned("a b");
    act(&mut rig);
    rig
}

#[test]
fn no_verdict_overrides_a_pause_that_was_asked_for() {
    for verdict in VERDICTS {
        let mut rig = Rig::new().judged(Some(verdict));
        rig.person("Do phase 1, then wait.");
        rig.write_plan(TITLE, "a b:a").unwrap();
        rig.dispatch("a");
        rig.finish("a1");
        rig.woken();
        rig.say("¿Sigo adelante?");
        rig.is_left_alone();
    }
}

#[test]
fn a_days_budget_is_stored_and_renewed() {
    let mut rig = Rig::new().judged(Some("DONE"));
    for _ in 0..105 {
        rig.person(REQUEST);
        rig.say("Hay tres errores en los registros de hoy.");
        rig.restart();
    }
    assert_eq!(rig.questions.len(), 100);
    rig.wait(24 * HOUR);
    rig.person(REQUEST);
    rig.say(PROMISE);
    assert_eq!(rig.questions.len(), 101);
}
