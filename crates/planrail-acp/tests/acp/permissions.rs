//! A call is an attempt only once it is allowed, and the person's stop is no failure.

use planrail_acp::Side;
use planrail_core::plan::Remark;
use serde_json::json;

use crate::wire::Wire;

fn prompted() -> Wire {
    Wire::new().prompt("Go").plan("p", "a b")
}

fn in_background(wire: Wire, id: &str, todo: &str) -> Wire {
    wire.start(id, todo).end(id, "background")
}

#[test]
fn a_subagent_runs_only_once_it_is_allowed() {
    let wire = (prompted().announce("x").announce("y").ends_as(&["a ready, b ready"]))
        .ask_to_start("x", "a")
        .ends_as(&["a ready, b ready"])
        .choose("yes")
        .ends_as(&["a running x:running, b ready"]);
    let plans = wire.plans();
    assert_eq!(plans[0].executions[0].started_at, plans[0].updated_at);
}

#[test]
fn an_agent_that_calls_it_in_progress_while_it_asks_is_not_believed() {
    let asked = prompted().start("x", "a").ask_to_start("x", "a").start("x", "a").ends_as(&["a ready, b ready"]);
    asked.clone().choose("yes").ends_as(&["a running x:running, b ready"]);
    asked.choose("no").fail("x").ends_as(&["a ready, b ready"]);
}

#[test]
fn a_rejected_call_and_those_behind_it_are_no_attempts() {
    let wire = (prompted().announce("x").announce("y").ask_to_start("x", "a").choose("no").fail("x").fail("y"))
        .ends_as(&["a ready, b ready"]);
    assert_eq!(wire.start("z", "a").plans()[0].executions[0].attempt, 1);
    Wire::loading(|wire| wire.plan("p", "a").start("x", "a").fail("x")).ends_as(&["a ready"]);
}

#[test]
fn stop_ends_the_turns_work_whatever_the_agent_reports() {
    let stopped = in_background(prompted().start("x", "a").announce("y"), "z", "b").stop();
    let expected = ["a ready x:cancelled !, b running z:running"];
    let late = stopped.clone().ends_as(&expected).end("x", "failed").fail("y").start("x", "a").ends_as(&expected);
    assert_eq!(late.plans()[0].executions[0].result, None);
    stopped.end("x", "completed").ends_as(&["a ready x:completed, b running z:running"]);
}

#[test]
fn a_turn_of_the_agents_own_can_be_cancelled_too() {
    let says = |wire: Wire, method, reason| {
        wire.say(Side::Agent, json!({"method": method, "params": {"sessionId": "s", "reason": reason}}))
    };
    let own = says(Wire::new().plan("p", "a"), "_qwencode/start_turn", "").start("x", "a");
    says(own, "_qwencode/end_turn", "cancelled").ends_as(&["a ready x:cancelled !"]);
}

#[test]
fn a_load_does_not_bring_the_subagents_of_a_dead_agent_back_to_life() {
    let history = |wire: Wire| in_background(wire.plan("p", "a b").start("x", "a"), "y", "b");
    let mut wire = history(Wire::new());
    let died_at = wire.plans()[0].updated_at;
    wire.text += &Wire::loading(|wire| history(wire).end("x", "failed")).text;
    let wire = wire.ends_as(&["a ready x:cancelled !, b ready y:cancelled !"]);
    assert!(wire.plans()[0].executions.iter().all(|it| it.remark == Some(Remark::Interrupted)));

    let row = |status| json!([{"id": "r", "toolUseId": "y", "status": status, "isBackgrounded": true}]);
    let paused = wire.snapshot(row("paused")).ends_as(&["a ready x:cancelled !, b paused y:paused"]);
    assert!(paused.plans()[0].executions[1].ended_at.is_some_and(|end| end.since(died_at).as_millis() < 5));
    paused.snapshot(row("running")).ends_as(&["a ready x:cancelled !, b running y:running"]);
}

#[test]
fn a_subagent_that_is_only_idle_is_assumed_done_unless_it_died_with_its_agent() {
    let child = |wire: Wire, state| {
        wire.update(json!({"sessionUpdate": "subagent_update", "sessionId": "x", "state": {"state": state}}))
    };
    let remark = |wire: &Wire| wire.plans()[0].executions[0].remark;
    let mut wire = child(prompted(), "running");
    assert_eq!(remark(&child(wire.clone(), "idle")), Some(Remark::Assumed));
    wire.text += &child(Wire::loading(|wire| child(child(wire, "running"), "idle")), "idle").text;
    assert_eq!(remark(&wire), Some(Remark::Interrupted));
}
