//! An MCP server that runs while its store changes under it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::home::Home;

pub struct Server {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Server {
    pub fn start(home: &Home) -> Server {
        let mut child = home.command(&["mcp", "--session", "shared"]).stdin(Stdio::piped()).spawn().unwrap();
        let mut server = Server { answers: BufReader::new(child.stdout.take().unwrap()).lines(), child };
        let client = json!({"name": "test", "version": "1"});
        server.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    /// The receipt of a `plan_write` that must be accepted.
    #[track_caller]
    pub fn write(&mut self, arguments: Value) -> Value {
        let mut result = self.try_write(arguments);
        assert_ne!(result["isError"], true, "{result}");
        result["structuredContent"].take()
    }

    fn try_write(&mut self, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": "plan_write", "arguments": arguments}))
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str::<Value>(&self.answers.next().unwrap().unwrap()).unwrap()["result"].take()
    }

    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}

fn plan(title: &str) -> Value {
    json!({"title": title, "items": (["a", "b", "c"].map(|id| json!({"id": id, "content": format!("Step {id}")})))})
}

fn complete(id: &str) -> Value {
    json!({"title": "Audit", "merge": true, "items": [{"id": id, "status": "completed"}]})
}

fn statuses(home: &Home) -> Value {
    home.json(&["show", "--json", "Audit"])["items"].as_array().unwrap().iter().map(|it| it["status"].clone()).collect()
}

#[test]
fn a_small_write_builds_on_what_another_process_has_written() {
    let home = Home::new();
    let (mut one, mut other) = (Server::start(&home), Server::start(&home));
    one.write(plan("Audit"));
    one.write(complete("a"));
    other.write(complete("b"));
    let receipt = one.write(json!({"message": "Nearly there."}));
    crate::home::assert_has(receipt["summary"].as_str().unwrap(), "2/3 done");
    assert_eq!(statuses(&home), json!(["completed", "completed", "pending"]));
    let shown = home.json(&["show", "--json"]);
    assert_eq!((&shown["message"], &shown["revision"]), (&json!("Nearly there."), &json!(4)));

    home.run(&["rm", "Audit"]);
    assert_eq!(one.try_write(json!({"message": "Gone?"}))["isError"], true);
}

/// Reading a plan is what finds its damage, so a write that goes through has not read these rows.
#[test]
fn a_small_write_neither_reads_nor_writes_the_items_that_it_does_not_name() {
    let home = Home::new();
    let mut server = Server::start(&home);
    server.write(plan("Audit"));
    let store = rusqlite::Connection::open(home.file()).unwrap();
    assert_eq!(store.execute("UPDATE items SET doc = 'x' || doc WHERE id = 'c'", []), Ok(1));
    server.write(complete("a"));
    assert_eq!(store.execute("UPDATE items SET doc = substr(doc, 2) WHERE doc LIKE 'x%'", []), Ok(1));
    assert_eq!(statuses(&home), json!(["completed", "pending", "pending"]));
}

#[cfg(unix)]
#[test]
fn what_is_confirmed_is_in_the_store_that_is_there_now() {
    let home = Home::new();
    let mut server = Server::start(&home);
    server.write(plan("Audit"));
    home.run(&["backup", "copy.db"]);
    server.write(complete("a"));

    std::fs::copy(home.path().join("copy.db"), home.file()).unwrap();
    assert_eq!(statuses(&home), json!(["pending", "pending", "pending"]));
    server.write(complete("b"));
    assert_eq!(statuses(&home), json!(["pending", "completed", "pending"]));

    std::fs::remove_dir_all(home.path().join("store")).unwrap();
    server.write(plan("Anew"));
    server.child.kill().unwrap();
    assert_eq!((home.titles(), home.store().check().unwrap()), (vec!["Anew".to_owned()], 1));
}
