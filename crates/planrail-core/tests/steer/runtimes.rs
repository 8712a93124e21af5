//! Turns that have other means than most: no tools, no reply, a subagent tool of their own, or nobody watching.

use planrail_core::host::{Event, Means, Origin, Reply, Tool, ToolKind};
use planrail_core::hosts::openclaw::Runtime;
use planrail_core::steer::Outcome;
use planrail_core::view::Standing;
use serde_json::json;

use crate::rig::*;

const REQUEST: &str = "Please fix the monitor.";
const PROMISE: &str = "Got it, I'll check the logs now.";

fn with_no_reply() -> Means {
    let mut means = Means::ALL;
    means.reply_is_sent = false;
    means
}

fn on_unknown_runtime(rig: &mut Rig, text: &str) -> String {
    rig.turn_with(Runtime::Unknown.means(Origin::Person), Origin::Person, text)
}

fn own_subagent(rig: &mut Rig) -> String {
    let tool = Tool::new("spawn_agent".into(), ToolKind::Delegates);
    format!("{:?}", rig.step(Event::ToolCalled { run: rig.run(), call: "own".into(), tool }))
}

#[test]
fn a_turn_with_no_tools_is_asked_for_nothing_and_spends_nothing() {
    let mut rig = Rig::new().planned("a b:a").running("a");
    rig.finish("a1");
    let prompt = rig.turn_with(Runtime::ClaudeCli.means(Origin::Announce), Origin::Announce, "");
    says!(prompt, "no tools"; not "sessions_spawn", "message");
    rig.end_pass("NO_REPLY");
    says!(rig.woken(), "Result of a1", "Ready:\n- b"; not "nothing running");
}

#[test]
fn an_announcement_with_no_tools_gives_way_to_a_wake_at_once() {
    for (has_tools, reply, wakes) in [(false, Reply::Needless, 1), (true, Reply::None, 0)] {
        let mut rig = Rig::new().planned("a b:a").running("a");
        rig.finish("a1");
        rig.step(Event::Announcing { child: "a1".into(), has_tools });
        assert_eq!(rig.reply, reply);
        rig.wait(1);
        assert_eq!(rig.wakes.len(), wakes);
    }
}

#[test]
fn a_promise_that_is_kept_with_no_new_prompt_is_not_nudged_again() {
    let mut rig = Rig::new();
    rig.person("Please check the logs for errors.");
    rig.draft(PROMISE).unwrap_err();
    rig.step(Event::PassBegan { run: rig.run() });
    rig.tool("exec").unwrap();
    rig.say("Found two errors. I'll keep an eye on them.");
    rig.is_left_alone();
    assert_eq!((rig.ledger(), rig.notices.len()), (vec![Outcome::PushedThenKept], 0));
}

#[test]
fn where_a_reply_is_not_sent_the_agent_is_told_and_its_question_is_passed_on() {
    for sends_it in [false, true] {
        let mut rig = Rig::new();
        says!(rig.turn_with(with_no_reply(), Origin::Person, REQUEST), "plan_available");
        says!(rig.write_plan(TITLE, "a b:a").unwrap(), "use the message tool"; not "short reply");
        let waiting = rig.write(json!({"title": TITLE, "waitingFor": "Which region?"})).unwrap();
        says!(waiting, "use the message tool"; not "Your reply reaches");
        if sends_it {
            rig.message("Which region?");
        }
        rig.say("Which region?");
        assert_eq!(rig.notices.iter().any(|notice| notice.contains("Which region?")), !sends_it);
    }
}

#[test]
fn a_result_in_a_reply_that_is_not_sent_is_asked_for_again() {
    let mut rig = Rig::new();
    rig.turn_with(with_no_reply(), Origin::Person, REQUEST);
    rig.write(json!({"title": TITLE, "solo": true, "items": graph("a")})).unwrap();
    rig.tool("exec").unwrap();
    rig.mark("●").unwrap();
    rig.say("It is fixed.");
    says!(rig.woken(), "result");
}

#[test]
fn a_runtimes_own_subagent_is_refused_with_the_way_to_one_that_shows() {
    let mut rig = Rig::new();
    rig.person(REQUEST);
    says!(own_subagent(&mut rig), "Refusal", "sessions_spawn", "Call plan_write first");
    rig.write_plan(TITLE, "a b:a").unwrap();
    says!(own_subagent(&mut rig), "Refusal", "Call sessions_spawn with label");
    rig.dispatch("a");
    rig.person("And what about the weather?");
    says!(own_subagent(&mut rig), "Refusal", "No item is ready");
}

#[test]
fn a_runtimes_own_subagent_passes_where_it_is_the_only_one_or_is_allowed() {
    let mut allowed = Rig::with(|settings| settings.coordinator_tools.push("spawn_agent".into()));
    allowed.person(REQUEST);
    let mut only_one = Rig::new();
    only_one.person(REQUEST);
    only_one.step(Event::ToolsKnown { can_spawn: false, can_message: true, can_run: true });
    let mut heartbeat = Rig::new();
    heartbeat.turn(Origin::Heartbeat);
    for rig in [&mut allowed, &mut only_one, &mut heartbeat] {
        assert_eq!(own_subagent(rig), "None");
    }
}

#[test]
fn on_an_unknown_runtime_a_plan_is_shown_and_nothing_is_refused_or_nudged() {
    let mut rig = Rig::new().auto().judged(Some("promise"));
    says!(on_unknown_runtime(&mut rig, REQUEST), "plan_available");
    rig.ask_spawn(MAIN, "", "With no plan").unwrap();
    let items = json!([{"id": "a", "content": "A", "check": "true"}, {"id": "b", "content": "B", "blockedBy": ["a"]}]);
    says!(rig.write(json!({"title": TITLE, "items": items})).unwrap(), "yourself"; not "planrail then starts");
    rig.tool("exec").unwrap();
    rig.ask_spawn(MAIN, "b", "Out of order").unwrap();
    rig.mark("●○").unwrap();
    says!(rig.card(), "1/2"; not "check passed");
    rig.draft(PROMISE).unwrap();
    rig.say(PROMISE);
    rig.restart();
    rig.is_left_alone();
    assert_eq!((rig.questions.len(), rig.started.len(), rig.standing()), (0, 0, Standing::Stalled));
}

#[test]
fn the_guards_come_back_with_a_known_runtime() {
    let mut rig = Rig::new();
    on_unknown_runtime(&mut rig, "Please check the logs for errors.");
    rig.say(PROMISE);
    rig.is_left_alone();
    rig.person("Please check the logs for errors.");
    rig.draft(PROMISE).unwrap_err();
}
