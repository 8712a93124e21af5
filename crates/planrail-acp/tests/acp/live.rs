//! The tracker and its store: live, reloaded and replayed sessions agree.

use std::sync::mpsc;
use std::time::Duration;

use planrail_acp::transcript::Recorder;
use planrail_acp::{Options, Side, Tracker};
use planrail_core::Timestamp;
use planrail_core::observed::OutputKind;
use planrail_core::plan::Plan;
use planrail_store::Store;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::lists::own_write;
use crate::wire::{Wire, feed, outline, recording, recordings, replay, stored, track, tracker};

const PATIENCE: Duration = Duration::from_secs(120);

fn outputs(home: &TempDir, plan: &Plan, execution: &str) -> Vec<(OutputKind, String)> {
    let outputs = Store::open(home.path()).unwrap().outputs(&plan.id, &execution.into(), 0).unwrap();
    outputs.into_iter().map(|it| (it.output.kind, it.output.text)).collect()
}

fn history(home: &TempDir, plan: &Plan) -> usize {
    Store::open(home.path()).unwrap().history(&plan.id).unwrap().len()
}

#[test]
fn the_store_and_the_recording_of_a_live_session_equal_its_replay() {
    for (name, transcript) in recordings() {
        let home = TempDir::new().unwrap();
        let file = home.path().join("recording.jsonl");
        let recorder = Some(Recorder::create(&file).unwrap());
        feed(&Tracker::start(Options { home: Some(home.path().into()), recorder, send: None }), &transcript);
        assert_eq!(stored(home.path()), replay(&transcript), "{name}");
        assert_eq!(replay(&std::fs::read_to_string(file).unwrap()), replay(&transcript), "{name}");
    }
}

#[test]
fn a_session_that_is_retold_whole_adds_nothing() {
    for (name, transcript) in recordings() {
        let updates = transcript.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["msg"].take());
        let updates: Vec<_> = updates.filter(|message| message["method"] == "session/update").collect();
        let session = updates[0]["params"]["sessionId"].to_string();
        let retelling = Wire::loading(|wire| updates.into_iter().fold(wire, |wire, it| wire.say(Side::Agent, it)));
        let retelling = retelling.text.replace(r#""sessionId":"s""#, &format!(r#""sessionId":{session}"#));

        let home = TempDir::new().unwrap();
        // Whatever ran at the end is interrupted by any load, even one that retells nothing.
        let reopening =
            Wire::loading(|wire| wire).text.replace(r#""sessionId":"s""#, &format!(r#""sessionId":{session}"#));
        let transcript = transcript + &reopening;
        let live = track(home.path(), &transcript);
        let entries = history(&home, &live[0]);
        assert_eq!(track(home.path(), &retelling), live, "{name}");
        assert_eq!(history(&home, &live[0]), entries, "{name}");
        assert_eq!(replay(&(transcript + &retelling)), live, "{name}");
    }
}

#[test]
fn a_subagent_keeps_its_task_its_steps_and_its_result() {
    let home = TempDir::new().unwrap();
    let plans = track(home.path(), &recording("qwen-nested"));
    let inner = outputs(&home, &plans[0], "agent_inner");
    assert_eq!(inner.first().unwrap(), &(OutputKind::Task, "Look through the archive.".into()));
    assert!(inner.iter().any(|(kind, text)| *kind == OutputKind::Tool && text.starts_with("Found 1 file")));
    assert_eq!(inner.last().unwrap(), &(OutputKind::Result, "One file in the archive.".into()));
}

#[test]
fn a_reload_that_carries_less_erases_nothing_and_one_that_carries_more_adds_it() {
    let home = TempDir::new().unwrap();
    let piece =
        json!({"sessionUpdate": "agent_message_chunk", "content": {"text": "Hm"}, "_meta": {"parentToolCallId": "x"}});
    let wire = Wire::new().plan("p", "a b").start("x", "a").update(piece).end("x", "failed").plan("p", "a:completed b");
    let live = track(home.path(), &wire.text);
    assert_eq!(track(home.path(), &Wire::loading(|wire| wire.plan("p", "a b").start("x", "a")).text), live);

    let further = Wire::loading(|wire| wire.plan("p", "a:completed b c").start("y", "b").end("y", "completed"));
    let plans = track(home.path(), &further.text);
    assert_eq!(outline(&plans), ["a completed x:failed !, b ready y:completed, c ready"]);
    assert_eq!(outputs(&home, &plans[0], "x"), [(OutputKind::Text, "Hm".into())]);
}

#[test]
fn a_session_that_is_resumed_or_compacted_goes_on_with_its_plan() {
    let home = TempDir::new().unwrap();
    let list = |first, second| [("Read", first), ("Write", second)];
    let live = track(home.path(), &Wire::new().plain(&list("pending", "pending")).text);
    let compacted = Wire::loading(|wire| wire.plain(&list("completed", "pending")));
    let resumed = Wire::default().request(1, "session/resume").plain(&list("completed", "in_progress"));
    for (wire, revision) in [(compacted, 2), (resumed, 3)] {
        let plans = track(home.path(), &wire.text);
        assert_eq!(Vec::from_iter(plans.iter().map(|plan| (&plan.id, plan.revision))), [(&live[0].id, revision)]);
    }
}

#[test]
fn what_happens_while_the_store_is_broken_is_saved_when_it_is_mended() {
    let folder = TempDir::new().unwrap();
    let home = folder.path().join("store");
    std::fs::write(&home, "a file where the folder should be").unwrap();
    let tracker = tracker(&home);
    feed(&tracker, &recording("qwen-diamond"));
    std::fs::remove_file(&home).unwrap();
    tracker.finish();
    assert_eq!(stored(&home), replay(&recording("qwen-diamond")));
}

fn sending(home: &TempDir) -> (Tracker, impl Fn() -> (Side, Value) + use<>) {
    let (sender, sent) = mpsc::channel();
    let recorder = Some(Recorder::create(&home.path().join("recording.jsonl")).unwrap());
    let send = Box::new(move |to, line: String| drop(sender.send((to, serde_json::from_str(&line).unwrap()))));
    let tracker = Tracker::start(Options { home: Some(home.path().into()), recorder, send: Some(send) });
    (tracker, move || sent.recv_timeout(PATIENCE).unwrap())
}

#[test]
fn an_agent_that_refuses_one_snapshot_is_asked_for_the_other_and_the_answers_are_the_trackers_own() {
    let home = TempDir::new().unwrap();
    let (tracker, next) = sending(&home);
    let is_own = |answer: Value| tracker.feed(Side::Agent, answer.to_string().as_bytes(), Timestamp(2_000)).is_own;
    feed(&tracker, &Wire::loading(|wire| wire.plan("p", "a").start("x", "a")).text);

    let (to, mut request) = next();
    assert_eq!((to, request["method"].as_str()), (Side::Agent, Some("qwen/status/session/agents")));
    while request["method"] != "qwen/status/session/tasks" {
        assert!(is_own(json!({"id": request["id"], "error": {"code": -32601}})));
        request = next().1;
    }
    assert!(!is_own(json!({"id": "planrail-1", "result": {}})));
    assert!(is_own(json!({"id": request["id"], "result": {"tasks": [{"toolUseId": "x", "status": "paused"}]}})));
    tracker.finish();
    assert_eq!(outline(&stored(home.path())), ["a paused x:paused"]);
}

#[test]
fn a_plan_that_the_stream_only_names_is_fetched_for_the_editor_and_the_transcript() {
    let home = TempDir::new().unwrap();
    let first = own_write(
        Wire::new(),
        "c1",
        1,
        json!([{"id": "a", "content": "Read", "status": "cancelled"}, {"id": "b", "content": "Write"}]),
    );
    track(home.path(), &first.text.replace(r#""sessionId":"s""#, r#""sessionId":"earlier""#));

    let (tracker, next) = sending(&home);
    feed(&tracker, &own_write(Wire::new(), "c2", 1, json!(null)).text);
    let (to, update) = next();
    let entry = |id, content, status| json!({"content": content, "priority": "medium", "status": status, "_meta": {"qwenTodo": {"id": id}}});
    let expected = json!({
        "sessionUpdate": "plan",
        "entries": [entry("a", "Read (cancelled)", "completed"), entry("b", "Write", "pending")],
        "_meta": {"qwenTodoPlan": {"id": "own"}, "qwenTranscript": {"planToolCallId": "c2"}},
    });
    assert_eq!((to, &update["params"]["update"]), (Side::Client, &expected));
    tracker.finish();
    assert_eq!(replay(&std::fs::read_to_string(home.path().join("recording.jsonl")).unwrap()), stored(home.path()));
}
