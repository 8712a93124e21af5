//! The agent's own turns, and stopping.

use planrail_core::plan::ExecutionStatus;

use super::*;

impl Peer {
    fn launch_in_background(&self, call: &str) {
        let content =
            json!([{"type": "content", "content": {"text": format!("Launched.\ntask_id: row-{call} (internal)")}}]);
        let output = json!({"type": "task_execution", "status": "background"});
        self.update(json!({"sessionUpdate": "tool_call", "toolCallId": call, "status": "completed", "content": content, "rawOutput": output}));
    }

    fn end_prompt(&self, id: u32) {
        self.say(json!({"id": id, "result": {"stopReason": "end_turn"}}));
    }

    fn begin_own_turn(&self) {
        self.say(json!({"id": 0, "method": "_qwencode/start_turn", "params": {"sessionId": "s"}}));
    }
}

#[test]
fn a_prompt_waits_for_a_turn_of_the_agents_own() {
    let mut peer = Peer::working();
    peer.begin_own_turn();
    peer.end_prompt(3);
    assert_eq!(peer.dialogue().stage, Stage::Idle);
    peer.begin_own_turn();
    peer.client.prompt("Later").unwrap();
    assert_eq!(peer.heard("/result/accepted"), [false, true]);
    assert_eq!(peer.dialogue().stage, Stage::Working);
    peer.say(json!({"method": "_qwencode/end_turn", "params": {"sessionId": "s", "reason": "end_turn"}}));
    assert_eq!(peer.heard("/params/prompt/0/text"), ["Later"]);
}

#[test]
fn stop_spares_the_background_subagents_of_earlier_turns_until_it_is_pressed_between_turns() {
    let mut peer = Peer::working();
    peer.launch_in_background("old");
    peer.end_prompt(3);
    peer.client.prompt("More").unwrap();
    peer.launch_in_background("new");
    peer.client.cancel().unwrap();
    assert_eq!(peer.heard("/params/taskId"), [Value::Null, Value::Null, "row-new".into()]);
    peer.end_prompt(4);
    peer.client.cancel().unwrap();
    assert!(peer.heard("/params/taskId").contains(&"row-old".into()));

    peer.begin_own_turn();
    assert_eq!(peer.heard("/result/accepted"), [Value::Null, false.into()]);
    assert_eq!(peer.dialogue().stage, Stage::Idle);
}

#[test]
fn a_subagent_with_a_session_of_its_own_is_shown_and_stopped_by_that() {
    let mut peer = Peer::working();
    peer.update(json!({"sessionUpdate": "subagent_update", "sessionId": "kid", "title": "Look",
                       "capabilities": {"cancel": {}}, "state": {"state": "running"}}));
    peer.ask(0, "kid", json!({"toolCallId": "c"}));
    let dialogue = peer.dialogue();
    assert_eq!(dialogue.title_of(dialogue.permissions[0].call.parent.as_ref().unwrap()), Some("Look"));
    drop(dialogue);
    peer.client.stop_subagent(&"kid".into()).unwrap();
    assert_eq!(peer.heard("/params"), [json!({"sessionId": "kid"})]);
    assert_eq!(peer.dialogue().stopping_since(), None);
}

#[test]
fn calls_that_the_person_called_off_have_not_failed() {
    let peer = Peer::working();
    let report =
        |call, status| peer.update(json!({"sessionUpdate": "tool_call_update", "toolCallId": call, "status": status}));
    [("broken", "in_progress"), ("running", "in_progress"), ("behind", "pending")]
        .into_iter()
        .for_each(|(call, status)| report(call, status));
    peer.client.answer(peer.ask(0, "s", json!({"toolCallId": "asked"})), answer("no", "")).unwrap();
    ["asked", "behind", "broken"].into_iter().for_each(|call| report(call, "failed"));
    peer.client.cancel().unwrap();
    report("running", "failed");
    let statuses = Vec::from_iter(peer.dialogue().log.iter().filter_map(|entry| entry.call()?.status));
    assert_eq!(statuses[0], ExecutionStatus::Failed);
    assert_eq!(statuses[1..], [ExecutionStatus::Cancelled; 3]);
    assert!(peer.dialogue().can_restart(), "the agent has not ended its turn");
}

#[test]
fn once_the_agent_has_moved_on_from_a_rejection_a_failure_is_a_failure() {
    let speaks = json!({"sessionUpdate": "agent_message_chunk", "content": {"text": "Then another way."}});
    let runs = json!({"sessionUpdate": "tool_call", "toolCallId": "next", "status": "in_progress"});
    for moves_on in [speaks, runs] {
        let peer = Peer::working();
        peer.client.answer(peer.ask(0, "s", json!({"toolCallId": "asked"})), answer("no", "")).unwrap();
        peer.update(moves_on);
        peer.update(json!({"sessionUpdate": "tool_call", "toolCallId": "later", "status": "failed"}));
        assert_eq!(peer.dialogue().log.last().unwrap().call().unwrap().status, Some(ExecutionStatus::Failed));
    }
}
