mod sessions;
mod turns;

use tempfile::TempDir;

use super::*;

/// The agent's end of a client.
struct Peer {
    client: Arc<Client>,
    lines: mpsc::UnboundedReceiver<String>,
    home: TempDir,
}

impl Peer {
    /// `greeting` answers `initialize`.
    fn opening(opening: Opening, home: TempDir, greeting: Value) -> Peer {
        let setup = Setup { folder: "/project".into(), mcp_servers: vec![], home: home.path().into(), recorder: None };
        let client = Client::new(setup, None, ResumeCommand::default());
        let mut peer = Peer { lines: client.connect(opening), client, home };
        assert_eq!(peer.heard("/method"), ["initialize"]);
        peer.say(json!({"id": 1, "result": greeting}));
        peer
    }

    fn greeted(session: Value) -> Peer {
        let greeting = json!({"authMethods": [{"id": "key", "name": "Key", "description": "Set KEY"}]});
        let mut peer = Peer::opening(Opening::New, TempDir::new().unwrap(), greeting);
        assert_eq!(peer.heard("/method"), ["session/new"]);
        peer.say(session);
        peer
    }

    fn working() -> Peer {
        let mut peer = Peer::greeted(json!({"id": 2, "result": {"sessionId": "s"}}));
        peer.client.prompt("Go").unwrap();
        assert_eq!(peer.heard("/method"), ["session/prompt"]);
        peer
    }

    fn say(&self, message: Value) {
        self.client.receive(&message.to_string());
    }

    fn update(&self, update: Value) {
        self.say(json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}));
    }

    /// Returns the request's serial.
    fn ask(&self, id: u32, session: &str, call: Value) -> u64 {
        let options = json!([{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]);
        let params = json!({"sessionId": session, "options": options, "toolCall": call});
        self.say(json!({"id": id, "method": "session/request_permission", "params": params}));
        self.dialogue().permissions.last().unwrap().serial
    }

    /// One field of each message that the client has sent since the last call.
    fn heard(&mut self, pointer: &str) -> Vec<Value> {
        let field = |line: String| serde_json::from_str::<Value>(&line).unwrap().pointer(pointer).cloned();
        std::iter::from_fn(|| self.lines.try_recv().ok()).map(|line| field(line).unwrap_or_default()).collect()
    }

    fn dialogue(&self) -> watch::Ref<'_, Dialogue> {
        self.client.dialogue.borrow()
    }
}

fn answer(choice: &str, note: &str) -> Answer {
    Answer { choice: choice.into(), note: note.into(), ..Answer::default() }
}

fn plan(call: &str, text: &str) -> Value {
    json!({"toolCallId": call, "kind": "switch_mode", "rawInput": {"plan": text}})
}

#[test]
fn a_request_under_a_session_id_of_a_subagent_is_answered_once() {
    let mut peer = Peer::working();
    let serial = peer.ask(7, "grandchild", json!({"toolCallId": "c", "title": "Run", "rawInput": {"command": "ls"}}));
    assert!(peer.dialogue().permissions[0].is_from_subagent);
    assert_eq!(peer.client.answer(serial, answer("maybe", "")), Err(Refusal::NotOffered));
    assert_eq!(peer.client.answer(serial, answer("yes", "")), Ok(()));
    assert_eq!(peer.client.answer(serial, answer("no", "Stop")), Err(Refusal::Settled));
    assert_eq!(peer.heard("/result/outcome/optionId"), ["yes"]);
    assert_eq!(peer.dialogue().log.len(), 1, "a subagent's call is not the main agent's");
}

#[test]
fn the_note_of_a_rejection_is_the_next_prompt_and_the_next_plan_knows_the_last() {
    let mut peer = Peer::working();
    peer.client.prompt("Later").unwrap();
    peer.client.answer(peer.ask(0, "s", plan("a", "One")), answer("no", "Add tests")).unwrap();
    assert_eq!(peer.heard("/result/outcome/optionId"), ["no"]);
    peer.say(json!({"id": 3, "result": {"stopReason": "end_turn"}}));
    assert_eq!(peer.heard("/params/prompt/0/text"), ["Add tests"]);

    let second = peer.ask(1, "s", plan("b", "Two"));
    assert_eq!(peer.dialogue().permissions[0].rejected_plan.as_deref(), Some("One"));
    peer.client.answer(second, answer("yes", "But use tabs")).unwrap();
    peer.ask(2, "s", plan("c", "Another job"));
    assert_eq!(peer.dialogue().permissions[0].rejected_plan, None);
    assert_eq!(peer.dialogue().queue, ["But use tabs", "Later"]);
}

#[test]
fn after_a_new_prompt_only_a_like_plan_is_compared_with_the_one_turned_down() {
    for (next, is_compared) in [("Design the export. Build the button.", true), ("Repair the login page.", false)] {
        let peer = Peer::working();
        peer.client.answer(peer.ask(0, "s", plan("a", "Design the export.")), answer("no", "")).unwrap();
        peer.say(json!({"id": 3, "result": {"stopReason": "end_turn"}}));
        peer.client.prompt("Something else").unwrap();
        peer.ask(1, "s", plan("b", next));
        assert_eq!(peer.dialogue().permissions[0].rejected_plan.is_some(), is_compared);
    }
}

#[test]
fn a_note_titles_no_plan() {
    let peer = Peer::working();
    peer.client.answer(peer.ask(0, "s", plan("a", "One")), answer("no", "No, add a button too")).unwrap();
    peer.say(json!({"id": 3, "result": {"stopReason": "end_turn"}}));
    peer.update(json!({"sessionUpdate": "plan", "entries": [{"content": "Build the button"}]}));
    peer.client.tracker.finish();
    let plan = planrail_store::Store::open(peer.home.path()).unwrap().latest_plan().unwrap().unwrap();
    assert_eq!(plan.title, "Go");
}

#[test]
fn the_mode_stays_while_a_plan_awaits_approval() {
    let modes = json!({"currentModeId": "plan", "availableModes": [{"id": "auto-edit", "name": "Auto"}]});
    let peer = Peer::greeted(json!({"id": 2, "result": {"sessionId": "s", "modes": modes}}));
    let serial = peer.ask(0, "s", plan("a", "One"));
    assert_eq!(peer.client.set_mode("auto-edit"), Err(Refusal::NotOffered));
    peer.client.answer(serial, answer("yes", "")).unwrap();
    assert_eq!(peer.client.set_mode("auto-edit"), Ok(()));
}

#[test]
fn a_question_that_takes_one_answer_gets_the_last() {
    let mut peer = Peer::working();
    let serial = peer.ask(0, "s", json!({"_meta": {"qwenQuestions": [{}, {"multiSelect": true}, {}]}}));
    let replies = [(0, "Postgres"), (0, "MySQL"), (1, "A"), (1, "B"), (2, "Yes"), (2, " ")];
    let replies = Vec::from(replies.map(|(position, reply)| (position, reply.to_owned())));
    peer.client.answer(serial, Answer { replies, ..answer("yes", "") }).unwrap();
    assert_eq!(peer.heard("/result/answers"), [json!({"0": "MySQL", "1": "A, B", "2": "Yes"})]);
}

#[test]
fn a_long_answer_of_a_tool_keeps_its_end_and_a_plan_in_markdown_is_logged() {
    let peer = Peer::working();
    let output = format!("{}Error 2", "ok\n".repeat(20_000));
    peer.update(json!({"sessionUpdate": "tool_call", "toolCallId": "c", "status": "failed", "rawOutput": output}));
    peer.update(
        json!({"sessionUpdate": "plan_update", "plan": {"type": "markdown", "planId": "p", "content": "# Go"}}),
    );
    let dialogue = peer.dialogue();
    assert!(dialogue.log[1].call().unwrap().text.ends_with("Error 2"));
    assert_eq!(dialogue.log[2].call().unwrap().plan.as_deref(), Some("# Go"));
}

#[test]
fn stopping_answers_every_open_request_and_sends_nothing_that_waited() {
    let mut peer = Peer::working();
    peer.ask(0, "s", json!({"toolCallId": "a"}));
    peer.client.prompt("Later").unwrap();
    peer.client.cancel().unwrap();
    peer.say(json!({"id": 3, "result": {"stopReason": "cancelled"}}));
    assert_eq!(peer.heard("/result/outcome/outcome"), [Value::Null, "cancelled".into()]);
    let dialogue = peer.dialogue();
    assert!(dialogue.log[1].call().unwrap().has_ended());
    let said: Vec<_> = dialogue.log[2..].iter().map(|entry| &entry.said).collect();
    assert_eq!(said, [&Said::Unsent("Later".into()), &Said::Stopped("cancelled".into())]);
}

#[test]
fn a_request_goes_when_its_call_ends_or_the_agent_takes_it_back() {
    let mut peer = Peer::working();
    for (id, call) in [(0, "a"), (1, "b"), (2, "c")] {
        peer.ask(id, "s", json!({"toolCallId": call}));
    }
    peer.update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "a", "status": "failed"}));
    peer.say(json!({"method": "$/cancel_request", "params": {"requestId": 2}}));
    assert_eq!(peer.heard("/id"), [0, 2]);
    assert_eq!(peer.dialogue().permissions.len(), 1);
}

#[test]
fn unknown_requests_are_refused_and_noise_is_ignored() {
    let mut peer = Peer::working();
    peer.client.receive("Loaded cached credentials.\n");
    peer.say(json!({"method": "x/notice"}));
    peer.say(json!({"id": 0, "method": "fs/read_text_file"}));
    assert_eq!(peer.heard("/error/code"), [METHOD_NOT_FOUND]);
}

#[test]
fn a_request_that_cannot_be_read_is_refused_and_the_person_is_told() {
    let deep = "[".repeat(200) + &"]".repeat(200);
    let (many, long) = (format!("[{}0]", "0,".repeat(1_000_000)), format!("\"{}\"", "x".repeat(64 << 20)));
    let mut peer = Peer::working();
    for (input, cause) in [(&*deep, "recursion"), ("1e999", "range"), (&many, "values"), (&long, "64 MiB")] {
        let mut line = Line::default();
        let start = r#"{"method":"session/request_permission","params":{"toolCall":{"rawInput":"#;
        [start, input, "}},\"id\":9}\n"].iter().for_each(|piece| line.push(piece.as_bytes()));
        peer.client.receive_line(&line);
        assert_eq!(peer.heard("/id"), [9]);
        assert!(matches!(&peer.dialogue().log.last().unwrap().said, Said::Error(text) if text.contains(cause)));
    }
    assert_eq!(peer.dialogue().stage, Stage::Working);
}

#[test]
fn an_answer_that_cannot_be_read_still_ends_the_turn() {
    let peer = Peer::working();
    peer.client.receive(r#"{"id":3,"result":{"stopReason":"end_turn","usage":1e999}}"#);
    assert_eq!(peer.dialogue().stage, Stage::Idle);
    assert!(matches!(&peer.dialogue().log[1].said, Said::Error(text) if text.contains("range")));
}

#[test]
fn pieces_of_a_reply_join_without_those_of_subagents() {
    let peer = Peer::working();
    for (text, parent) in [("Hel", None), ("Mine", Some("call")), ("lo", None)] {
        let meta = json!({"parentToolCallId": parent});
        peer.update(json!({"sessionUpdate": "agent_message_chunk", "content": {"text": text}, "_meta": meta}));
    }
    assert_eq!(peer.dialogue().log[1].said, Said::Reply("Hello".into()));
}

#[test]
fn pieces_of_two_messages_do_not_join() {
    let peer = Peer::working();
    for (text, message) in [("O", "1"), ("ne", "1"), ("Two", "2")] {
        peer.update(json!({"sessionUpdate": "agent_message_chunk", "content": {"text": text}, "messageId": message}));
    }
    assert_eq!(peer.dialogue().log[1].said, Said::Reply("One".into()));
}

#[test]
fn a_notice_that_comes_twice_is_logged_once() {
    let peer = Peer::working();
    let meta = json!({"qwenDiscreteMessage": true, "backgroundTask": {}});
    for _ in 0..2 {
        peer.update(json!({"sessionUpdate": "agent_message_chunk", "content": {"text": "Ended"}, "_meta": meta}));
    }
    assert_eq!(peer.dialogue().log[1].said, Said::Reply("\n\nEnded\n\n".into()));
}

#[test]
fn modes_offered_as_a_config_option_are_set_as_one() {
    let modes = json!([{"value": "build", "name": "Build"}, {"value": "plan", "name": "Plan"}]);
    let option = json!({"id": "m", "category": "mode", "currentValue": "build", "options": modes});
    let mut peer = Peer::greeted(json!({"id": 2, "result": {"sessionId": "s", "configOptions": [option]}}));
    assert_eq!(peer.client.set_mode("yolo"), Err(Refusal::NotOffered));
    peer.client.set_mode("plan").unwrap();
    assert_eq!(peer.heard("/params"), [json!({"sessionId": "s", "configId": "m", "value": "plan"})]);
    peer.say(json!({"id": 3, "result": {}}));
    assert_eq!(peer.dialogue().modes.current.as_deref(), Some("plan"));
}

#[test]
fn an_agent_that_wants_a_sign_in_says_how() {
    let peer = Peer::greeted(json!({"id": 2, "error": {"code": -32000, "message": "Authentication required"}}));
    assert_eq!(peer.dialogue().stage, Stage::Ended("Authentication required\nSet KEY".into()));
    assert_eq!(peer.client.prompt("Go"), Err(Refusal::NoAgent));
}
