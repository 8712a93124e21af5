//! Sessions to test with, and a short way to say how they end.

use std::path::Path;
use std::time::{Duration, Instant};

use planrail_acp::transcript::{self, Message};
use planrail_acp::{Options, Side, Tracker};
use planrail_core::Timestamp;
use planrail_core::plan::Plan;
use planrail_core::view::{ExecutionView, ItemView, PlanView};
use planrail_store::{Query, Store};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Each recorded transcript's name and text.
pub fn recordings() -> Vec<(String, String)> {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/transcripts")).unwrap();
    let read = |path: &Path| {
        let name = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
        Some((name.to_owned(), std::fs::read_to_string(path).unwrap()))
    };
    let mut recordings: Vec<_> = folder.filter_map(|entry| read(&entry.unwrap().path())).collect();
    recordings.sort();
    assert!(recordings.len() >= 15);
    recordings
}

pub fn recording(name: &str) -> String {
    recordings().into_iter().find(|(it, _)| it == name).unwrap().1
}

pub fn replay(transcript: &str) -> Vec<Plan> {
    planrail_acp::replay(transcript.as_bytes()).unwrap().plans
}

pub fn tracker(home: &Path) -> Tracker {
    Tracker::start(Options { home: Some(home.to_owned()), ..Options::default() })
}

pub fn feed(tracker: &Tracker, transcript: &str) {
    for Message { at, from, line } in transcript::read(transcript.as_bytes()).unwrap() {
        tracker.feed(from, line.as_bytes(), at);
    }
}

/// Runs one process's life over the store in `home`, and returns all that the store then holds.
pub fn track(home: &Path, transcript: &str) -> Vec<Plan> {
    feed(&tracker(home), transcript);
    stored(home)
}

pub fn stored(home: &Path) -> Vec<Plan> {
    let mut plans = Store::open(home).unwrap().plans(Query { search: "", offset: 0, limit: 1000 }).unwrap();
    plans.sort_by_key(|plan| plan.created_at);
    plans
}

#[track_caller]
pub fn wait_until<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never came about");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Each plan as one line: for each item its id, state, dependencies, subagents and `!` if it needs attention.
pub fn outline(plans: &[Plan]) -> Vec<String> {
    fn run(view: &ExecutionView<'_>) -> String {
        let children: Vec<_> = view.children.iter().map(run).collect();
        let children = if children.is_empty() { String::new() } else { format!("({})", children.join(" ")) };
        format!("{}:{}{children}", view.execution.id, view.execution.status.as_str())
    }
    let item = |view: &ItemView<'_>| {
        let mut words = vec![view.item.id.to_string(), view.state.as_str().to_owned()];
        words.extend(view.item.blocked_by.iter().map(|id| format!("<{id}")));
        words.extend(view.executions.iter().map(run).chain(view.needs_attention.then(|| "!".to_owned())));
        words.join(" ")
    };
    let line = |plan| {
        let view = PlanView::new(plan, Timestamp(0));
        let unassigned = view.unassigned.iter().map(|view| format!("unassigned {}", run(view)));
        view.items.iter().map(item).chain(unassigned).collect::<Vec<_>>().join(", ")
    };
    plans.iter().map(line).collect()
}

/// A scripted session called `s`, in Qwen Code's dialect unless a message is spelled out.
#[derive(Clone, Default)]
pub struct Wire {
    pub text: String,
    t: u64,
}

impl Wire {
    pub fn new() -> Wire {
        Wire::default().request(1, "session/new").answer(1, json!({"sessionId": "s"}))
    }

    /// A later run of the agent, which retells `history`.
    pub fn loading(history: impl FnOnce(Wire) -> Wire) -> Wire {
        let start = Wire { t: 1_000, ..Wire::default() };
        history(start.request(0, "initialize").request(1, "session/load")).answer(1, json!({}))
    }

    pub fn say(mut self, from: Side, message: Value) -> Wire {
        self.t += 1;
        let from = if from == Side::Client { "client" } else { "agent" };
        self.text += &format!("{}\n", json!({"t": self.t, "from": from, "msg": message}));
        self
    }

    pub fn request(self, id: u32, method: &str) -> Wire {
        self.say(Side::Client, json!({"id": id, "method": method, "params": {"sessionId": "s"}}))
    }

    pub fn answer(self, id: u32, result: Value) -> Wire {
        self.say(Side::Agent, json!({"id": id, "result": result}))
    }

    pub fn update(self, update: Value) -> Wire {
        self.say(Side::Agent, json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}))
    }

    /// `todos` is as `a:completed b<a c<a<b`. A todo's content is its id.
    pub fn plan(self, id: &str, todos: &str) -> Wire {
        let entry = |todo: &str| {
            let (names, status) = todo.split_once(':').unwrap_or((todo, "pending"));
            let names: Vec<_> = names.split('<').collect();
            let todo = json!({"id": names[0], "blockedBy": names[1..]});
            json!({"content": names[0], "status": status, "_meta": {"qwenTodo": todo}})
        };
        let entries: Vec<_> = todos.split_whitespace().map(entry).collect();
        self.update(json!({"sessionUpdate": "plan", "entries": entries, "_meta": {"qwenTodoPlan": {"id": id}}}))
    }

    /// A standard `plan` update, from pairs of content and status.
    pub fn plain(self, entries: &[(&str, &str)]) -> Wire {
        let entries = entries.iter().map(|(content, status)| json!({"content": content, "status": status}));
        self.update(json!({"sessionUpdate": "plan", "entries": Vec::from_iter(entries)}))
    }

    /// A message about a subagent's call. `fields` go over the usual ones.
    pub fn call(self, id: &str, fields: Value) -> Wire {
        let mut update = json!({"sessionUpdate": "tool_call_update", "toolCallId": id, "_meta": {"toolName": "agent"}});
        update.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.update(update)
    }

    pub fn start(self, id: &str, todo: &str) -> Wire {
        self.call(id, json!({"sessionUpdate": "tool_call", "status": "in_progress", "rawInput": {"todo_id": todo}}))
    }

    pub fn end(self, id: &str, status: &str) -> Wire {
        self.call(id, json!({"status": "completed", "rawOutput": {"type": "task_execution", "status": status}}))
    }

    /// A subagent's call, before the model has written its arguments.
    pub fn announce(self, id: &str) -> Wire {
        self.call(id, json!({"sessionUpdate": "tool_call", "status": "pending", "title": "Agent", "rawInput": {}}))
    }

    /// The call fails, with no word of a subagent.
    pub fn fail(self, id: &str) -> Wire {
        self.call(id, json!({"status": "failed"}))
    }

    pub fn prompt(self, text: &str) -> Wire {
        let params = json!({"sessionId": "s", "prompt": [{"type": "text", "text": text}]});
        self.say(Side::Client, json!({"id": 7, "method": "session/prompt", "params": params}))
    }

    pub fn end_turn(self) -> Wire {
        self.answer(7, json!({"stopReason": "end_turn"}))
    }

    pub fn stop(self) -> Wire {
        self.say(Side::Client, json!({"method": "session/cancel", "params": {"sessionId": "s"}}))
    }

    pub fn ask(self, call: Value) -> Wire {
        let options = json!([{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]);
        let params = json!({"sessionId": "s", "options": options, "toolCall": call});
        self.say(Side::Agent, json!({"id": 8, "method": "session/request_permission", "params": params}))
    }

    pub fn ask_to_start(self, id: &str, todo: &str) -> Wire {
        self.ask(json!({"toolCallId": id, "rawInput": {"todo_id": todo}, "_meta": {"toolName": "agent"}}))
    }

    pub fn choose(self, option: &str) -> Wire {
        self.say(Side::Client, json!({"id": 8, "result": {"outcome": {"outcome": "selected", "optionId": option}}}))
    }

    pub fn snapshot(self, tasks: Value) -> Wire {
        self.request(9, "qwen/status/session/agents").answer(9, json!({"tasks": tasks}))
    }

    pub fn plans(&self) -> Vec<Plan> {
        replay(&self.text)
    }

    #[track_caller]
    pub fn ends_as(self, expected: &[&str]) -> Wire {
        assert_eq!(outline(&self.plans()), expected);
        self
    }
}
