//! Opening a session, and taking one up again.

use super::*;

fn able() -> Value {
    json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true, "sessionCapabilities": {"list": {}}}})
}

fn named_list(session: &str, name: &str, statuses: [&str; 2]) -> Value {
    let entries = json!([{"content": "Read", "status": statuses[0]}, {"content": "Write", "status": statuses[1]}]);
    let update = json!({"sessionUpdate": "plan", "entries": entries, "_meta": {"qwenTodoPlan": {"id": name}}});
    json!({"method": "session/update", "params": {"sessionId": session, "update": update}})
}

/// The store that a session `s` has left, with one unfinished plan.
fn interrupted() -> TempDir {
    let peer = Peer::working();
    peer.say(named_list("s", "first", ["completed", "pending"]));
    peer.client.tracker.finish();
    peer.home
}

/// Each plan's title and revision, once the client has ended.
fn stored(peer: &Peer) -> Vec<(String, u32)> {
    peer.client.tracker.finish();
    let everything = planrail_store::Query { search: "", offset: 0, limit: 9 };
    let plans = planrail_store::Store::open(peer.home.path()).unwrap().plans(everything).unwrap();
    plans.into_iter().map(|plan| (plan.title, plan.revision)).collect()
}

#[test]
fn an_agent_of_another_protocol_version_is_not_given_a_session() {
    let mut peer = Peer::opening(Opening::New, TempDir::new().unwrap(), json!({"protocolVersion": 2}));
    assert!(peer.heard("/method").is_empty());
    assert_eq!(peer.dialogue().stage, Stage::Ended("it speaks version 2 of ACP, and planrail speaks version 1".into()));
}

#[test]
fn the_latest_session_is_looked_for_on_every_page_of_the_list() {
    let mut peer = Peer::opening(Opening::Latest, TempDir::new().unwrap(), able());
    let page = |id, time, next| json!({"sessions": [{"sessionId": id, "updatedAt": time}], "nextCursor": next});
    peer.say(json!({"id": 2, "result": page("old", "2026-01-01T12:00:00+08:00", Some("2"))}));
    peer.say(json!({"id": 3, "result": page("new", "2026-01-01T05:00:00Z", None)}));
    let place = json!({"cwd": "/project", "mcpServers": [], "sessionId": "new"});
    assert_eq!(peer.heard("/params"), [json!({"cwd": "/project"}), json!({"cwd": "/project", "cursor": "2"}), place]);
}

#[test]
fn an_agent_that_cannot_load_is_given_the_plan_which_stays_one_plan() {
    let mut peer = Peer::opening(Opening::Latest, interrupted(), json!({}));
    assert_eq!(peer.heard("/method"), ["session/new"]);
    peer.say(json!({"id": 2, "result": {"sessionId": "t"}}));
    for text in ["Go on", "And then?"] {
        peer.client.prompt(text).unwrap();
    }
    peer.say(named_list("t", "second", ["completed", "in_progress"]));
    peer.say(json!({"id": 3, "result": {"stopReason": "end_turn"}}));
    let given = peer.heard("/params/prompt/1/text");
    assert!(given[0].as_str().unwrap().contains("(pending): \"Write\"") && given[1].is_null());

    assert_eq!(stored(&peer), [("Go".into(), 2)]);

    let peer = Peer::opening(Opening::Session("t".into()), peer.home, able());
    peer.say(named_list("t", "second", ["completed", "in_progress"]));
    peer.say(json!({"id": 2, "result": {}}));
    peer.client.prompt("Finish it").unwrap();
    peer.say(named_list("t", "second", ["completed", "completed"]));
    assert_eq!(stored(&peer), [("Go".into(), 3)], "also when the session that took it over is loaded");
}

#[test]
fn a_session_that_the_agent_has_lost_goes_on_only_if_it_has_a_plan() {
    let lost = json!({"id": 2, "error": {"code": -32002, "message": "Not found"}});
    let mut peer = Peer::opening(Opening::Session("s".into()), interrupted(), able());
    peer.say(lost.clone());
    assert_eq!(peer.heard("/method"), ["session/load", "session/new"]);

    let peer = Peer::opening(Opening::Session("typo".into()), peer.home, able());
    peer.say(lost);
    assert!(
        matches!(&peer.dialogue().stage, Stage::Ended(reason) if reason.contains("typo") && reason.contains("Not found"))
    );
}

#[test]
fn a_restart_loads_the_session_in_the_mode_that_it_had() {
    let modes = json!({"currentModeId": "default", "availableModes": [{"id": "plan", "name": "Plan"}]});
    let mut peer = Peer::greeted(json!({"id": 2, "result": {"sessionId": "s", "modes": modes}}));
    peer.update(json!({"sessionUpdate": "current_mode_update", "currentModeId": "plan"}));
    assert_eq!(peer.client.restart(), Err(Refusal::Settled));
    peer.client.disconnect("it crashed".into());
    assert_eq!((peer.client.restart(), peer.client.restart()), (Ok(()), Err(Refusal::Settled)));

    peer.lines = peer.client.connect(Opening::Session("s".into()));
    peer.say(json!({"id": 3, "result": able()}));
    peer.say(json!({"id": 4, "result": {"modes": modes}}));
    assert_eq!(peer.heard("/method"), ["initialize", "session/load", "session/set_mode"]);
}

#[test]
fn a_prompt_that_a_crash_kept_from_the_agent_follows_the_retold_session() {
    let mut peer = Peer::working();
    peer.client.prompt("Later").unwrap();
    for (greeting, load) in [(4, 5), (6, 7)] {
        peer.client.disconnect("it crashed".into());
        peer.lines = peer.client.connect(Opening::Session("s".into()));
        peer.say(json!({"id": greeting, "result": able()}));
        peer.update(json!({"sessionUpdate": "user_message_chunk", "content": {"text": "Go"}}));
        peer.say(json!({"id": load, "result": {}}));
        assert_eq!(peer.heard("/method"), ["initialize", "session/load"]);
        let dialogue = peer.dialogue();
        let said = Vec::from_iter(dialogue.log.iter().map(|entry| &entry.said));
        assert_eq!(said, [&Said::Prompt("Go".into()), &Said::Unsent("Later".into())]);
    }
}
