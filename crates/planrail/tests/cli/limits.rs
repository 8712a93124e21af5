//! What is too large or cannot be parsed, at every door, in a process whose memory is capped.
#![cfg(unix)]

use std::fs::File;
use std::process::Output;

use serde_json::{Value, json};

use crate::home::{BINARY, Home, assert_has, failure, success};

const GREETING: &str = r#"{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#;
const PING: &str = r#"{"jsonrpc":"2.0","id":"last","method":"ping"}"#;

/// Runs planrail with `input` both as its standard input and as the file `input`.
fn capped(home: &Home, args: &[&str], input: impl AsRef<[u8]>) -> Output {
    let input = File::open(home.write("input", input)).unwrap();
    home.program("sh")
        .args(["-c", r#"ulimit -d 400000; exec "$@""#, "sh", BINARY])
        .args(args)
        .stdin(input)
        .output()
        .unwrap()
}

/// 20 MB that would take 700 once parsed.
fn zeros() -> String {
    format!("[{}0]", "0,".repeat(10_000_000))
}

/// A list of 3 MB that would take 1,000 once each position is an id.
fn long_ids_by_position() -> String {
    let positions = json!(Vec::from_iter(0..500));
    let first = (0..500).map(|n| json!({"id": format!("{n:04000}"), "content": "Step"}).to_string());
    let then = (0..500).map(|_| format!(r#"{{"content":"Step","blockedBy":{positions}}}"#));
    format!("[{}]", first.chain(then).collect::<Vec<_>>().join(","))
}

/// The server's answer to `request`, after which it must still serve.
fn mcp(request: impl AsRef<[u8]>) -> Value {
    let input = [GREETING.as_bytes(), request.as_ref(), PING.as_bytes()].join(&b'\n');
    let output = success(capped(&Home::new(), &["mcp"], input));
    let mut answers: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(answers.len(), 3, "{output}");
    answers.retain(|answer| answer["id"] != 0 && answer["id"] != "last");
    answers.remove(0)
}

/// The id comes last, as the TypeScript SDK writes it.
fn plan_write(items: impl AsRef<[u8]>) -> String {
    let start = br#"{"method":"tools/call","params":{"name":"plan_write","arguments":{"title":"T","items":"#;
    let answer = mcp([start, items.as_ref(), br#"}},"jsonrpc":"2.0","id":7}"#].concat());
    assert_eq!(answer["id"], 7);
    answer.to_string()
}

fn update(entries: &str) -> String {
    let update = format!(r#"{{"sessionUpdate":"plan","entries":{entries}}}"#);
    format!(r#"{{"jsonrpc":"2.0","method":"session/update","params":{{"sessionId":"s","update":{update}}}}}"#)
}

#[test]
fn mcp_refuses_what_is_too_large() {
    assert_has(&plan_write(zeros()), "1000000 values");
    assert_has(&plan_write(format!("\"{}\"", zeros())), "1000000 values");
    assert_has(&plan_write(long_ids_by_position()), "16 MiB");
}

#[test]
fn mcp_answers_a_request_that_it_cannot_parse() {
    assert_has(&plan_write(r#"["Cut \ud83d"]"#), "Cut \u{fffd}");
    assert_has(&plan_write(b"[\"\xff\"]"), "not UTF-8");
    assert_has(&plan_write("[1e999]"), "number out of range");
    assert_has(&plan_write("[".repeat(500) + &"]".repeat(500)), "recursion limit");
    for (request, id) in [
        (r#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#, json!(1.5)),
        (r#"{"jsonrpc":"2.0","id":"x","method":"tools/call","params":7}"#, json!("x")),
        (r#"{"id":2,"method":"ping"}"#, json!(2)),
        (r#"{"jsonrpc":"2.0","id":3,"method":"ping","params":{"#, json!(3)),
    ] {
        let answer = mcp(request);
        assert!(answer["id"] == id && answer["error"].is_object(), "{answer}");
    }
}

#[test]
fn mcp_answers_a_request_that_comes_before_the_greeting() {
    let output = capped(&Home::new(), &["mcp"], "{\"jsonrpc\":\"2.0\",\"id\":4,\"method\":\"tools/list\"}\n");
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(answer["id"] == 4 && answer["error"].is_object(), "{answer}");
}

#[test]
fn import_and_classify_refuse_what_is_too_large() {
    let home = Home::new();
    let import = |items: String| {
        failure(capped(&home, &["import", "input"], format!(r#"{{"sessionId":"s","title":"T","items":{items}}}"#)))
    };
    assert_has(&import(zeros()), "1000000 values");
    assert_has(&import(long_ids_by_position()), "16 MiB");
    let output = capped(&home, &["classify"], format!("{{\"reply\":{}}}\n{{\"reply\":\"On it! \\ud83d\"}}", zeros()));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "error\npromise\n");
    assert_has(&failure(output), "line 1: over the limit of 1000000 values");
}

#[test]
fn the_proxy_passes_on_what_is_too_large_and_replay_skips_it() {
    let (home, messages) = (Home::new(), [update(&zeros()), update(r#"[{"content":"Look"}]"#)]);
    let said = messages.join("\n") + "\n";
    home.write("said", &said);
    let opening = format!(r#"{{"id":1,"method":"session/new","params":{{"mcpServers":{}}}}}"#, zeros());
    let output = capped(&home, &["acp", "--proxy", "--with-tools", "--", "sh", "-c", "cat >heard; cat said"], &opening);
    assert_has(&String::from_utf8_lossy(&output.stderr), "1000000 values");
    assert!(success(output) == said && std::fs::read(home.path().join("heard")).unwrap() == opening.as_bytes());
    assert_eq!(home.titles(), ["Look"]);

    let transcript = messages.map(|message| format!(r#"{{"t":0,"from":"agent","msg":{message}}}"#)).join("\n");
    let output = capped(&home, &["replay", "--json", "input"], transcript);
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        "line 1 of the transcript is over the limit of 1000000 values",
    );
    assert_has(&success(output), "Look");
}
