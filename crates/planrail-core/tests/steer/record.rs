//! What a plan cost and made, and who may look back on it.

use planrail_core::host::Event;
use planrail_core::plan::{Plan, Route};
use planrail_core::recall;
use planrail_core::steer::{Origin, RunState};
use planrail_core::view::PlanView;
use serde_json::{Value, json};

use crate::rig::*;

fn pass_costs(rig: &mut Rig, from: &str, usage: Value) {
    rig.step_from(
        from,
        Event::Output { run: rig.run(), text: String::new(), usage: serde_json::from_value(usage).unwrap() },
    );
}

fn ends_having_made(rig: &mut Rig, files: Value) {
    rig.step_from("a1", Event::Report(json!({"status": "done", "result": "Exported", "files": files})));
    rig.record("a1", RunState::Succeeded, None);
    rig.list_runs(MAIN);
}

#[test]
fn a_receipt_counts_the_main_agent_and_says_what_it_could_not_count() {
    let mut rig = Rig::new().planned("a b");
    rig.spawn("a").unwrap();
    rig.spawn("b").unwrap();
    pass_costs(&mut rig, MAIN, json!({"tokens": 500_000, "cacheReads": 400_000, "dollars": 0.25}));
    rig.step(Event::TurnEnded { run: rig.run(), failed: false });
    pass_costs(&mut rig, "a1", json!({"tokens": 200_000, "dollars": 0.5}));
    ends_having_made(&mut rig, json!([]));
    rig.record("b1", RunState::Failed, None);
    rig.list_runs(MAIN);
    rig.turn(Origin::Announce);
    pass_costs(&mut rig, MAIN, json!({"tokens": 300_000, "cacheReads": 290_000}));
    rig.person("What is the weather?");
    pass_costs(&mut rig, MAIN, json!({"tokens": 300_000}));
    says!(rig.card(), "1.0M tokens (690.0k from cache) · at least $0.75 · 1 run not counted");
}

#[test]
fn the_files_that_a_worker_names_are_on_the_receipt_however_it_writes_them() {
    let forms = [
        json!(["out/a.csv", "https://example.com/r"]),
        json!("[\"out/a.csv\", \"https://example.com/r\"]"),
        json!("out/a.csv\nhttps://example.com/r"),
        json!([{"path": "out/a.csv"}, {"url": "https://example.com/r"}, null]),
    ];
    for files in forms {
        let mut rig = Rig::new().planned("a").running("a");
        ends_having_made(&mut rig, files);
        says!(rig.card(), "Exported · Made: out/a.csv, https://example.com/r");
    }
}

#[test]
fn a_workers_latest_calls_are_kept_in_order() {
    let mut rig = Rig::new().planned("a").running("a");
    (0..120).for_each(|_| drop(rig.tool_of("a1", "read").unwrap()));
    rig.call("a1", "exec").unwrap();
    let view = PlanView::new(rig.plan(), rig.now);
    let calls: Vec<_> = view.calls(rig.execution("a1")).map(|call| (call.tool.as_str(), call.end.is_some())).collect();
    assert_eq!((calls.len(), &calls[98..]), (100, &[("read", true), ("exec", false)][..]));
}

#[test]
fn looking_back_shows_no_other_chats_or_persons_plans() {
    let mut rig = Rig::new().planned("a").running("a");
    ends_having_made(&mut rig, json!(["out/a.csv"]));
    for (title, route) in [("Bob's", chat("chat", "bob")), ("Elsewhere", chat("other", "ann"))] {
        rig.route = route;
        rig.person("Please do it.");
        rig.write_plan(title, "x").unwrap();
    }
    let plans: Vec<Plan> = rig.session.plans().rev().cloned().collect();
    let read = |asker: Option<&Route>, arguments| recall::for_agent(&plans, asker, &arguments, rig.now);
    let ann = chat("chat", "ann");
    says!(read(Some(&ann), json!({})), "Fix the monitor", "out/a.csv"; not "Bob", "Elsewhere");
    says!(read(Some(&ann), json!({"plan": "monitor"})), "reported done", "Exported", "out/a.csv");
    says!(read(Some(&ann), json!({"plan": plans[1].id})), "No plan here"; not "Bob");
    says!(read(None, json!({})), "no plan");
    says!(recall::for_person(&plans, Some(&chat("", "bob")), rig.now), "Bob's"; not "monitor", "Elsewhere");
}
