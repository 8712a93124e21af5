//! `planrail replay --json`

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::home::{Home, assert_has};

pub fn transcript(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../planrail-acp/tests/transcripts").join(name)
}

/// The fields of `actual` that `expected` has. A number there stands for a list of that length.
fn project(actual: &Value, expected: &Value) -> Value {
    match (actual, expected) {
        (Value::Array(list), Value::Number(_)) => json!(list.len()),
        (Value::Array(list), Value::Array(like)) if list.len() == like.len() => {
            list.iter().zip(like).map(|(actual, expected)| project(actual, expected)).collect()
        }
        (_, Value::Object(like)) => like.iter().map(|(key, like)| (key.clone(), project(&actual[key], like))).collect(),
        _ => actual.clone(),
    }
}

#[test]
fn every_recorded_session_ends_as_expected_and_stores_nothing() {
    let home = Home::new();
    let files = std::fs::read_dir(transcript("")).unwrap().map(|entry| entry.unwrap().path());
    let transcripts: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "jsonl")).collect();
    assert!(transcripts.len() >= 15);
    for path in transcripts {
        let expected = serde_json::from_slice(&std::fs::read(path.with_extension("expect.json")).unwrap()).unwrap();
        let actual = home.json(&["replay", "--json", path.to_str().unwrap()]);
        assert_eq!(project(&actual, &expected), expected, "{}", path.display());
    }
    assert!(!home.file().exists());
}

#[test]
fn a_transcript_opens_as_editors_and_crashes_leave_it() {
    let home = Home::new();
    let clean = std::fs::read_to_string(transcript("qwen-diamond.jsonl")).unwrap();
    let replay = |text: &str| home.command(&["replay", "--json", &home.write("t.jsonl", text)]).output().unwrap();
    let expected = replay(&clean);
    assert!(expected.status.success() && expected.stderr.is_empty());
    for variant in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("\n{}", clean.replace('\n', "\n \t\n")),
        clean.trim_end().to_owned(),
        clean
            .replace("\"totalTokens\":110", "\"totalTokens\":110.0")
            .replace("\"totalTokens\":220", "\"totalTokens\":220.0"),
        clean.replace("{\"t\":", "{\"t\":\"").replace(",\"from\":", "\",\"from\":"),
        format!("{clean}{{\""),
        format!("{clean}{{\"t\":99999,\"from\":\"agent\",\"msg\":{{\"jsonr"),
    ] {
        assert_eq!(replay(&variant), expected);
    }
    let interrupted = replay(&clean.replacen('\n', "\nnpm warn deprecated\n", 1));
    assert_eq!(interrupted.stdout, expected.stdout);
    assert_has(&String::from_utf8_lossy(&interrupted.stderr), "line 2 of the transcript is not JSON");
    assert_eq!(serde_json::from_slice::<Value>(&replay("").stdout).unwrap(), json!({"plans": [], "active": false}));
}

#[test]
fn times_may_be_quoted() {
    let home = Home::new();
    let update = json!({"sessionUpdate": "plan", "entries": [{"content": "Read"}]});
    let message = json!({"method": "session/update", "params": {"sessionId": "s", "update": update}});
    let line = json!({"t": "4802", "start": "1000000", "from": "agent", "msg": message});
    let end = home.json(&["replay", "--json", &home.write("t.jsonl", line.to_string())]);
    assert_eq!(end["plans"][0]["createdAt"], 1_004_802);
}

#[test]
fn a_file_that_is_no_transcript_is_refused_with_the_cause() {
    let home = Home::new();
    let refusal = |text: &str| home.fail(&["replay", "--json", &home.write("t.jsonl", text)]);
    assert_has(&refusal("{\"jsonrpc\":\"2.0\",\"method\":\"initialize\"}\n"), "line 1 has no \"from\"");
    let carriage_returns = std::fs::read_to_string(transcript("qwen-diamond.jsonl")).unwrap().replace('\n', "\r");
    assert_has(&refusal(&carriage_returns), "line 1 is not JSON");
    assert_has(&refusal("\n# Notes\n"), "line 2 is not JSON");
    let utf16: Vec<u8> = "\u{feff}{\"t\":8}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_has(&home.fail(&["replay", "--json", &home.write("wide.jsonl", utf16)]), "line 1 is not UTF-8 text");
    assert_has(&home.fail(&["replay", "--json", "gone.jsonl"]), "cannot replay gone.jsonl");
}
