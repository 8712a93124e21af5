//! Many processes on one store at once.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use planrail_core::plan::Fact;
use serde_json::{Value, json};

use crate::home::{Home, success};
use crate::proxy::agents_half;

const SERVERS: usize = 6;
const PROXIES: usize = 4;
const WRITES: usize = 40;

/// All that a client says. Every call changes its plan.
fn calls(server: usize) -> String {
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let call = |n: usize| {
        let arguments = json!({"todos": [{"id": "a", "content": format!("Write {n} of server {server}")}]});
        json!({"jsonrpc": "2.0", "id": n, "method": "tools/call", "params": {"name": "todo_write", "arguments": arguments}})
    };
    let opening = [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    ];
    opening.into_iter().chain((1..=WRITES).map(call)).map(|message| format!("{message}\n")).collect()
}

#[test]
fn servers_proxies_and_readers_share_a_new_store_and_lose_no_write() {
    let home = Home::new();
    let said = agents_half(&home, "qwen-diamond.jsonl");
    let session = said.split("\"sessionId\":\"").nth(1).unwrap().split('"').next().unwrap();
    // The servers go in pairs, each of which writes to one plan.
    let server = |n: usize| {
        let mut command = home.command(&["mcp", "--session", &format!("pair-{}", n / 2)]);
        let mut server = command.stdin(Stdio::piped()).spawn().unwrap();
        server.stdin.as_mut().unwrap().write_all(calls(n).as_bytes()).unwrap();
        server
    };
    let proxy = |n: usize| {
        let file = home.write(&format!("said-{n}"), said.replace(session, &format!("session-{n}")));
        home.command(&["acp", "--proxy", "--", "cat", &file]).stdout(Stdio::null()).spawn().unwrap()
    };
    let mut servers: Vec<_> = (0..SERVERS).map(server).collect();
    let proxies: Vec<_> = (0..PROXIES).map(proxy).collect();
    home.json(&["ls", "--json"]);

    let mut receipts = std::collections::BTreeSet::new();
    for server in &mut servers {
        for line in BufReader::new(server.stdout.take().unwrap()).lines().skip(1).take(WRITES).map(Result::unwrap) {
            let receipt = &serde_json::from_str::<Value>(&line).unwrap()["result"]["structuredContent"];
            receipts.insert((receipt["planId"].as_str().expect(&line).to_owned(), receipt["revision"].as_u64()));
        }
    }
    for process in servers.into_iter().chain(proxies) {
        let output = process.wait_with_output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        success(output);
    }
    assert_eq!(receipts.len(), SERVERS * WRITES);
    let (plans, store) = (home.json(&["ls", "--json"]), home.store());
    assert_eq!(plans.as_array().unwrap().len(), SERVERS / 2 + PROXIES);
    for plan in plans.as_array().unwrap() {
        let history = store.history(&plan["id"].as_str().unwrap().into()).unwrap();
        let revisions = history.iter().filter(|entry| matches!(entry.fact, Fact::Revised { .. })).count();
        let expected = if plan["source"] == "test" { 2 * WRITES } else { 4 };
        assert_eq!((revisions, &plan["revision"]), (expected, &json!(expected)));
    }
}
