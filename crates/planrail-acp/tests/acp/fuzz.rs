//! Real transcripts, damaged at random. `PROPTEST_CASES` makes a longer run.

use std::path::Path;
use std::sync::LazyLock;

use planrail_acp::ToolServer;
use planrail_core::Timestamp;
use planrail_core::export::{self, PlanJson};
use planrail_core::plan::Plan;
use planrail_core::view::{ExecutionView, PlanView};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::wire::{Wire, recordings, replay, seeded};

static TEXTS: LazyLock<Vec<String>> = LazyLock::new(|| recordings().into_iter().map(|(_, text)| text).collect());

/// Every plan can be stored, read back and drawn, and shows each of its executions once.
fn check(plans: &[Plan]) {
    fn count(views: &[ExecutionView<'_>]) -> usize {
        views.iter().map(|view| 1 + count(&view.children)).sum()
    }
    for plan in plans {
        assert_eq!(&serde_json::from_str::<Plan>(&serde_json::to_string(plan).unwrap()).unwrap(), plan);
        assert_eq!(plans.iter().filter(|other| other.id == plan.id).count(), 1);
        let view = PlanView::new(plan, Timestamp(0));
        let shown = count(&view.unassigned) + view.items.iter().map(|item| count(&item.executions)).sum::<usize>();
        assert_eq!(shown, plan.executions.len());
        serde_json::to_string(&PlanJson::new(&view)).unwrap();
        export::markdown(&view);
    }
}

/// The JSON pointer of everything in `value`.
fn places(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| places(it, format!("{at}/{}", key.replace('/', "~1")), found));
        }
        Value::Array(list) => list.iter().enumerate().for_each(|(n, it)| places(it, format!("{at}/{n}"), found)),
        _ => {}
    }
    found.push(at);
}

#[derive(Clone, Debug)]
enum Damage {
    Drop,
    MoveTo(Index),
    CopyTo(Index),
    Set(Index, Value),
    /// Takes the value that some line has under the same key, so that ids meet where they should not.
    Borrow(Index, Index),
    /// What follows is retold by a restarted agent.
    Reload,
}

fn damage() -> impl Strategy<Value = Damage> {
    let words = ["", "paused", "failed", "cancelled", "completed", "running", "[todo:", "[todo:api]é", "{\"planId\""];
    let others = [json!(null), json!([]), json!({}), json!(true), json!(i64::MIN), json!(i64::MAX), json!(1e300)];
    let value = select(words.map(Value::from).into_iter().chain(others).collect::<Vec<_>>());
    prop_oneof![
        1 => Just(Damage::Drop),
        2 => any::<Index>().prop_map(Damage::MoveTo),
        2 => any::<Index>().prop_map(Damage::CopyTo),
        6 => (any::<Index>(), value).prop_map(|(place, value)| Damage::Set(place, value)),
        6 => any::<(Index, Index)>().prop_map(|(place, source)| Damage::Borrow(place, source)),
        1 => Just(Damage::Reload),
    ]
}

fn damaged(text: &str, damages: Vec<(Index, Damage)>) -> String {
    let mut lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let whole = Value::Array(lines.clone());
    let mut sources = Vec::new();
    places(&whole, String::new(), &mut sources);
    let key = |place: &str| place.rsplit('/').next().unwrap().to_lowercase();
    let session = sources.iter().find(|place| key(place) == "sessionid").and_then(|place| whole.pointer(place));
    for (line, damage) in damages {
        let (at, count) = (line.index(lines.len()), lines.len());
        let mut own = Vec::new();
        places(&lines[at]["msg"], "/msg".into(), &mut own);
        match damage {
            Damage::Drop if count > 1 => drop(lines.remove(at)),
            Damage::Drop => {}
            Damage::MoveTo(to) => lines.swap(at, to.index(count)),
            Damage::CopyTo(to) => lines.insert(to.index(count), lines[at].clone()),
            Damage::Set(place, value) => *lines[at].pointer_mut(place.get(&own).as_str()).unwrap() = value,
            Damage::Borrow(place, source) => {
                let place = place.get(&own);
                let kin = |other: &&String| {
                    key(other) == key(place) || [other, place].iter().all(|it| key(it).ends_with("id"))
                };
                if let kin @ [_, ..] = &Vec::from_iter(sources.iter().filter(kin))[..] {
                    *lines[at].pointer_mut(place).unwrap() = whole.pointer(source.get(kin).as_str()).unwrap().clone();
                }
            }
            Damage::Reload => {
                let load = json!({"id": "load", "method": "session/load", "params": {"sessionId": session}});
                lines.insert(at, json!({"from": "client", "msg": load}));
            }
        }
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn damaged_messages_lose_no_execution(text in any::<Index>(), damages in vec((any::<Index>(), damage()), 1..40)) {
        check(&replay(&damaged(text.get(&TEXTS).as_str(), damages)));
    }

    #[test]
    fn damaged_bytes_are_read_or_refused(
        text in any::<Index>(),
        cuts in vec((any::<Index>(), 0..40_usize, prop_oneof![
            vec(any::<u8>(), 0..4),
            select(vec!["\\ud83d", "\\u", "\\", "\"", "\n", "é", "[[[[", "\u{feff}"]).prop_map(Vec::from),
        ]), 1..30),
    ) {
        let mut bytes = text.get(&TEXTS).clone().into_bytes();
        for (at, length, patch) in cuts {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), patch);
        }
        if let Ok(replay) = planrail_acp::replay(&bytes[..]) {
            check(&replay.plans);
        }
    }

    #[test]
    fn a_request_that_is_given_the_tools_stays_json(
        parts in vec(select(vec![r#""mcpServers":[]"#, r#""mcpServers" : null"#, r#""mcp\u0053ervers":[ {} ]"#, r#""mcpServers":{}"#,
                                 r#""sessionId":"é]""#, r#""_meta":{"mcpServers":[]}"#, " ", "]"]), 0..4),
    ) {
        let line = format!(r#"{{"method":"session/new","params":{{{}}}}}"#, parts.join(","));
        if let Some(offered) = ToolServer::new(Path::new("planrail"), Path::new("plans")).unwrap().offer(line.as_bytes()) {
            let request: Value = serde_json::from_str(&offered).unwrap();
            prop_assert_eq!(&request["params"]["mcpServers"].as_array().unwrap().last().unwrap()["name"], "planrail");
        }
    }
}

#[test]
fn a_chain_or_a_ring_of_nested_subagents_of_any_length_is_shown() {
    let under = |parent: usize| json!({"status": "in_progress", "_meta": {"toolName": "agent", "parentToolCallId": parent.to_string()}});
    let chain =
        (1..5_000).fold(Wire::new().plan("p", "a").start("0", "a"), |wire, n| wire.call(&n.to_string(), under(n - 1)));
    check(&chain.plans());
    check(&chain.call("0", under(4_999)).plans());
    let upward = (0..5_000).fold(Wire::new().plan("p", "a"), |wire, n| wire.call(&n.to_string(), under(n + 1)));
    check(&upward.plans());
}
