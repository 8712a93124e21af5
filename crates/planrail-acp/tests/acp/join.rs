//! Which item each subagent belongs to, and what becomes of it.

use planrail_acp::Side;
use serde_json::json;

use crate::wire::Wire;

#[test]
fn the_todo_id_may_come_after_the_call() {
    (Wire::new()
        .plan("p", "a b<a")
        .call("x", json!({"sessionUpdate": "tool_call", "status": "pending", "rawInput": {}})))
    .ends_as(&["a ready, b blocked <a"])
    .call("x", json!({"rawInput": {"todo_id": "b"}}))
    .ends_as(&["a ready, b running <a x:running"]);
}

#[test]
fn a_numeric_todo_id_is_the_same_id() {
    let call = json!({"status": "in_progress", "rawInput": {"todo_id": 2}});
    Wire::new().plan("p", "1 2").call("x", call).ends_as(&["1 ready, 2 running x:running"]);
}

#[test]
fn a_tag_binds_the_call_of_any_agent_and_leaves_its_label() {
    let call = |id: &str, kind: &str, description: &str| {
        let input = json!({"description": description});
        json!({"sessionUpdate": "tool_call", "toolCallId": id, "title": "delegate", "kind": kind, "rawInput": input})
    };
    let wire = (Wire::new().plan("p", "a b").update(call("x", "other", "Check [TODO: b ] twice")))
        .update(call("shell", "execute", "[todo:a] list the files"))
        .ends_as(&["a ready, b running x:running"]);
    assert_eq!(wire.plans()[0].executions[0].label, "Check twice");
}

#[test]
fn an_id_belongs_to_the_plan_that_was_active_at_the_call() {
    (Wire::new().plan("p", "a").start("x", "a").plan("p", "").start("between", "a").plan("q", "a").start("y", "a"))
        .end("x", "failed")
        .ends_as(&["a ready x:failed !, unassigned between:running", "a running y:running"]);
}

#[test]
fn a_call_before_the_first_plan_is_unassigned_in_it() {
    Wire::new().start("x", "a").plan("p", "a").ends_as(&["a ready, unassigned x:running"]);
}

#[test]
fn a_call_after_the_end_of_a_plan_is_unassigned_in_it() {
    let wire = Wire::new().plan("p", "a:completed").start("x", "a").plan("q", "a");
    wire.ends_as(&["a completed, unassigned x:running", "a ready"]);
}

#[test]
fn a_call_made_in_one_breath_with_its_plan_is_bound() {
    let announced = json!({"sessionUpdate": "tool_call", "status": "pending", "rawInput": {"todo_id": "a"}});
    let wire = Wire::new().plan("old", "a:completed").call("x", announced).plan("p", "a");
    wire.end("x", "completed").ends_as(&["a completed", "a ready x:completed"]);
}

#[test]
fn a_subagent_outlives_its_item() {
    Wire::new().plan("p", "a b").start("x", "b").plan("p", "a").ends_as(&["a ready, unassigned x:running"]);
}

#[test]
fn executions_are_an_overlay_on_the_status() {
    (Wire::new().plan("p", "a:completed b<a c<b").start("x", "a").start("y", "b").end("y", "failed"))
        .ends_as(&["a running x:running, b ready <a y:failed !, c blocked <b"])
        .end("x", "cancelled")
        .start("z", "b")
        .end("z", "completed")
        .ends_as(&["a completed x:cancelled !, b ready <a y:failed z:completed !, c blocked <b"]);
}

#[test]
fn reports_may_come_twice_and_out_of_order() {
    let wire = Wire::new().plan("p", "a").end("x", "failed").start("x", "a").start("x", "a");
    wire.call("x", json!({"status": "completed"})).ends_as(&["a ready x:failed !"]);
}

#[test]
fn the_end_of_a_turn_and_an_empty_snapshot_end_nothing() {
    let wire = Wire::new().request(2, "session/prompt").plan("p", "a").start("x", "a").snapshot(json!([]));
    wire.answer(2, json!({"stopReason": "end_turn"})).ends_as(&["a running x:running"]);
}

#[test]
fn a_snapshot_nests_by_row_and_leaves_out_shells() {
    let rows = json!([
        {"id": "r3", "toolUseId": "z", "parentAgentId": "r2", "depth": 2, "status": "failed"},
        {"id": "r2", "toolUseId": "y", "parentAgentId": "r1", "depth": 1, "status": "running"},
        {"id": "r1", "toolUseId": "x", "depth": 0, "status": "paused"},
        {"id": "r4", "toolUseId": "sh", "kind": "shell", "status": "running"},
    ]);
    Wire::new().plan("p", "a").start("x", "a").snapshot(rows).ends_as(&["a paused x:paused(y:running(z:failed))"]);
}

#[test]
fn only_a_later_snapshot_sets_a_background_subagent_running_again() {
    let rows = json!([{"id": "r", "toolUseId": "x", "status": "running", "isBackgrounded": true}]);
    (Wire::new().plan("p", "a").start("x", "a").request(9, "qwen/status/session/agents").end("x", "completed"))
        .answer(9, json!({"tasks": rows}))
        .ends_as(&["a ready x:completed"])
        .snapshot(rows)
        .ends_as(&["a running x:running"]);
}

#[test]
fn a_request_of_the_agent_is_no_answer_to_the_clients_with_the_same_id() {
    let wire = Wire::new().plan("p", "a").start("x", "a").request(9, "qwen/status/session/tasks");
    (wire.say(Side::Agent, json!({"id": 9, "method": "craft/drainMidTurnQueue"})))
        .say(Side::Client, json!({"id": 9, "error": {"code": -32601}}))
        .answer(9, json!({"tasks": [{"id": "r", "toolUseId": "x", "status": "paused"}]}))
        .ends_as(&["a paused x:paused"]);
}

#[test]
fn subagents_that_name_each_other_as_parent_are_not_lost() {
    let under =
        |parent: &str| json!({"status": "in_progress", "_meta": {"toolName": "agent", "parentToolCallId": parent}});
    (Wire::new().plan("p", "a").start("x", "a").call("y", under("x")).call("x", under("y")).call("z", under("z")))
        .ends_as(&["a running x:running(y:running), unassigned z:running"]);
}

#[test]
fn a_subagent_whose_parent_is_never_seen_is_not_lost() {
    let orphan = json!({"status": "in_progress", "_meta": {"toolName": "agent", "parentToolCallId": "gone"}});
    let wire = Wire::new().plan("p", "a").call("y", orphan.clone()).ends_as(&["a ready, unassigned y:running"]);
    wire.start("gone", "a").ends_as(&["a running gone:running(y:running)"]);
}

#[test]
fn a_long_result_is_cut_in_the_plan_and_none_is_invented() {
    let output = json!({"type": "task_execution", "status": "completed", "result": "é".repeat(5_000)});
    let wire = Wire::new().plan("p", "a b").start("x", "a").start("y", "b").end("y", "completed");
    let plans = wire.call("x", json!({"status": "completed", "rawOutput": output})).plans();
    let lengths = plans[0].executions.iter().map(|it| it.result.as_ref().map(|result| result.chars().count()));
    assert_eq!(Vec::from_iter(lengths), [Some(2_000), None]);
}

#[test]
fn claudes_background_subagent_runs_until_the_turn_ends() {
    let meta = |response| json!({"claudeCode": {"toolName": "Agent", "toolResponse": response}});
    let input = json!({"description": "[todo:a] Look", "subagent_type": "general-purpose"});
    (Wire::new().request(2, "session/prompt").plan("p", "a"))
        .call(
            "x",
            json!({"sessionUpdate": "tool_call", "status": "pending", "rawInput": input, "_meta": meta(json!(null))}),
        )
        .call("x", json!({"status": "completed", "_meta": meta(json!({"status": "async_launched"}))}))
        .ends_as(&["a running x:running"])
        .answer(2, json!({"stopReason": "cancelled"}))
        .ends_as(&["a ready x:cancelled !"]);
}

#[test]
fn a_subagent_with_a_session_of_its_own_speaks_and_nests_under_that() {
    let child = |wire: Wire, by: &str, id: &str, state| {
        let update =
            json!({"sessionUpdate": "subagent_update", "sessionId": id, "title": "[todo:a] Look", "state": state});
        wire.say(Side::Agent, json!({"method": "session/update", "params": {"sessionId": by, "update": update}}))
    };
    let (running, idle) = (json!({"state": "running"}), |reason| json!({"state": "idle", "stopReason": reason}));
    let wire = child(Wire::new().plan("p", "a"), "s", "x", json!({"state": "idle"})).ends_as(&["a ready"]);
    let wire = child(child(wire, "s", "x", running.clone()), "x", "y", json!({"state": "unknown"}));
    let wire = child(wire.ends_as(&["a running x:running(y:paused)"]), "x", "y", idle("error"));
    let wire = child(wire, "s", "x", idle("end_turn")).ends_as(&["a ready x:completed(y:failed)"]);
    child(wire, "s", "x", running).ends_as(&["a running x:running(y:failed)"]);
}
