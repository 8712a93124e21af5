//! What differs between chats, from the shim's lines to the stored plans.

use std::time::Duration;

use planrail_core::Timestamp;
use planrail_core::plan::Phase;
use planrail_engine::Now;
use planrail_store::Store;
use serde_json::{Value, json};

use super::{Config, Gateway};

const NOW: Now = Now { wall: Timestamp(1_773_576_000_000), steady: Duration::ZERO };
const OWNER: &str = "U0";

struct Rig {
    gateway: Gateway,
    sessions: Vec<String>,
}

impl Rig {
    fn new(channels: Value) -> Rig {
        let settings = json!({"confirmationGate": "off"});
        let configure =
            json!({"version": "", "boot": "", "settings": settings, "owners": [OWNER], "channels": channels});
        let config = Config::from_line(json!({"body": {"configure": configure}}).to_string().as_bytes()).unwrap();
        Rig { gateway: Gateway::start(Store::in_memory().unwrap(), config, NOW).unwrap(), sessions: Vec::new() }
    }

    /// The answer's words.
    fn ask(&mut self, session: &str, hook: Value) -> String {
        self.gateway
            .receive_line(json!({"id": 1, "session": session, "body": {"hook": hook}}).to_string().as_bytes(), NOW);
        let lines = String::from_utf8(self.gateway.take_lines()).unwrap();
        let answer: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
        assert_eq!(answer["error"], Value::Null);
        answer["text"].as_str().or(answer["refusal"].as_str()).unwrap_or_default().to_owned()
    }

    /// In a session of its own, with no worker. Returns what `plan_write` answers.
    fn plan(&mut self, kind: &str, route: Value) -> String {
        let session = format!("agent:main:{kind}:{}", self.sessions.len());
        self.sessions.push(session.clone());
        self.ask(
            &session,
            json!({"prompt": {"run": "r", "cause": {"trigger": "user"}, "prompt": "Do it.", "route": route}}),
        );
        self.ask(
            &session,
            json!({"write": {"arguments": {"title": "Job", "items": [{"content": "Step"}]}, "route": route}}),
        )
    }

    /// The numbers of the sessions whose plans are stopped.
    fn stopped(&mut self) -> Vec<usize> {
        let mut is_stopped = |session: &String| {
            let plans = self.gateway.engine.recent_plans(NOW, &session.as_str().into()).unwrap();
            matches!(plans[0].phase, Phase::Stopped { .. })
        };
        (0..self.sessions.len()).filter(|&at| is_stopped(&self.sessions[at])).collect()
    }
}

fn route(channel: &str, to: &str, thread: Option<&str>, requester: &str) -> Value {
    json!({"channel": channel, "account": "default", "to": to, "thread": thread, "requester": requester})
}

#[test]
fn a_service_s_own_stop_is_for_the_chat_that_it_was_given_in() {
    let plans = [
        ("slack", "channel:C1", None, "U1"),
        ("slack", "channel:C1", Some("1.1"), "U1"),
        ("slack", "channel:C1", Some("2.2"), "U2"),
        ("slack", "channel:C2", None, "U1"),
        ("slack", "user:U1", None, "U1"),
        ("slack", "team:T1:channel:C3", None, "U1"),
        ("discord", "channel:10", None, "U1"),
        ("discord", "channel:11", Some("11"), "U1"),
    ];
    let stops = [
        ("slack:channel:C1", None, "U1", "default", &[0, 1][..]),
        ("slack:channel:C1", None, "U2", "default", &[2]),
        ("slack:channel:C1", None, "U3", "default", &[]),
        ("slack:channel:C1", None, OWNER, "default", &[0]),
        ("slack:channel:C1", None, "U1", "other", &[]),
        ("slack:channel:C1", Some("1.1"), "U1", "default", &[1]),
        ("slack:channel:C1", Some("2.2"), "U1", "default", &[]),
        ("slack:U1", None, "U1", "default", &[4]),
        ("slack:channel:team:T1:channel:C3", None, "U1", "default", &[5]),
        ("discord:channel:10", None, "U1", "default", &[6]),
        ("discord:channel:11", Some("11"), OWNER, "default", &[7]),
        ("discord:channel:11", None, "U1", "default", &[7]),
    ];
    for (from, thread, id, account, wanted) in stops {
        let mut rig = Rig::new(Value::Null);
        for (channel, to, thread, requester) in plans {
            rig.plan(channel, route(channel, to, thread, requester));
        }
        rig.plan("cron", json!({"channel": "slack", "to": "channel:C1"}));
        let channel = from.split(':').next().unwrap();
        let chat = json!({"channel": channel, "account": account, "to": from, "thread": thread});
        let stop = json!({"stop": {"sender": {"channel": channel, "id": id}, "chat": chat}});
        rig.ask(&format!("agent:main:{channel}:slash:{id}"), stop);
        assert_eq!(rig.stopped(), wanted, "{id} in {from} {thread:?} of {account}");
    }
}

#[test]
fn an_account_that_can_send_no_card_gets_it_as_text() {
    let has_text = |slack: Value| {
        Rig::new(json!({"slack": slack})).plan("slack", route("slack", "channel:C1", None, "U1")).contains('🗂')
    };
    assert!(!has_text(json!({"botToken": "bot"})) && !has_text(json!({"postAs": "user", "userToken": "me"})));
    assert!(has_text(json!({"postAs": "user", "botToken": "bot"})));
}

#[test]
fn an_answer_that_offers_commands_on_slack_says_how_to_give_them() {
    for (channel, words, has_hint) in
        [("slack", "list", true), ("slack", "help", true), ("slack", "pause", false), ("telegram", "list", false)]
    {
        let mut rig = Rig::new(Value::Null);
        rig.plan(channel, route(channel, "1", None, "U1"));
        let command = json!({"command": {"sender": {"channel": channel, "id": "U1"}, "arguments": words}});
        let answer = rig.ask(&rig.sessions[0].clone(), command);
        assert_eq!(answer.ends_with("Mention me before a command."), has_hint, "{answer}");
    }
}
