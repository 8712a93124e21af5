//! Payloads that the real agents sent to a hook, on a scripted model. Each file has several sessions.

use planrail_core::export::PlanJson;
use planrail_core::view::PlanView;
use planrail_hooks::Agent;
use serde_json::{Value, json};

use crate::rig::{Terminal, states};

const RECORDED: [(Agent, &str); 4] = [
    (Agent::Claude, include_str!("recorded/claude.jsonl")),
    (Agent::Codex, include_str!("recorded/codex.jsonl")),
    (Agent::Qwen, include_str!("recorded/qwen.jsonl")),
    (Agent::Gemini, include_str!("recorded/gemini.jsonl")),
];

fn payloads(file: &str) -> impl Iterator<Item = Value> {
    file.lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn each_agents_own_list_becomes_a_plan_and_nothing_is_left_running() {
    let expected = [
        "1 completed, 2 ready",
        "t1 completed, t2 ready",
        "design completed, api completed",
        "t1 completed, t2 in_progress",
    ];
    for ((agent, file), expected) in RECORDED.into_iter().zip(expected) {
        let terminal = Terminal::of(agent);
        payloads(file).for_each(|payload| _ = terminal.send(&payload));
        let plan = terminal.plans().remove(0).without_attendance();
        let json = serde_json::to_string(&PlanJson::new(&PlanView::new(&plan, plan.updated_at))).unwrap();
        assert_eq!((plan.title.as_str(), states(&plan).as_str()), ("Add CSV export", expected), "{json}");
        assert!(plan.executions.iter().all(|run| !run.status.is_live()), "{json}");
    }
}

#[test]
fn a_payload_with_a_field_missing_or_of_another_type_harms_nothing() {
    for (agent, file) in RECORDED {
        let terminal = Terminal::of(agent);
        for (number, payload) in payloads(file).enumerate() {
            let keys = Vec::from_iter(payload.as_object().unwrap().keys().rev().take(4).cloned());
            let mut damaged = payload.clone();
            damaged[&keys[number % keys.len()]] =
                [json!(null), json!(7), json!([[]]), json!("é"), json!({"todos": [7]})][number % 5].clone();
            terminal.send(&damaged);
            terminal.send(&payload);
        }
        assert!(
            [json!(null), json!([]), json!({"hook_event_name": "New"})].iter().all(|it| terminal.send(it).is_null())
        );
        assert!(!terminal.plans().is_empty());
    }
}
