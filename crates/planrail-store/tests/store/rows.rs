//! A change writes the rows that changed, and they add up to the plan again.

use std::collections::BTreeMap;

use planrail_core::plan::{Execution, ExecutionNotes, ItemNotes, Status};
use planrail_core::steer::{Event, Order, RunRecord, RunState, Sender};
use planrail_store::Store;
use rusqlite::Connection;
use serde_json::json;
use tempfile::TempDir;

use crate::rig::{Agent, plan, save, steps};

/// Counts the rows of items and executions that are written, through triggers.
struct Tally(Connection);

impl Tally {
    fn start(store: &Store) -> Tally {
        let connection = Connection::open(store.path()).unwrap();
        connection.execute_batch("CREATE TABLE written (row TEXT)").unwrap();
        for table in ["items", "executions"] {
            for (verb, row) in [("INSERT", "new"), ("UPDATE", "new"), ("DELETE", "old")] {
                let note = format!("INSERT INTO written VALUES ('{table} ' || {row}.id)");
                let sql = format!("CREATE TRIGGER {table}_{verb} AFTER {verb} ON {table} BEGIN {note}; END");
                connection.execute_batch(&sql).unwrap();
            }
        }
        Tally(connection)
    }

    /// Those since the last call.
    fn take(&self) -> Vec<String> {
        let mut query = self.0.prepare("DELETE FROM written RETURNING row").unwrap();
        let mut rows: Vec<String> = query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
        rows.sort();
        rows.dedup();
        rows
    }
}

#[test]
fn a_steered_change_writes_only_its_own_rows() {
    let home = TempDir::new().unwrap();
    let store = Store::open(home.path()).unwrap();
    let (mut agent, mut items) = (Agent::new(&store), steps(300));
    agent.write(json!({"title": "Audit", "items": items}));
    let earlier = agent.spawn("s1").unwrap();
    let tally = Tally::start(&store);

    agent.write(json!({"title": "Audit", "message": "Half way."}));
    assert_eq!(store.latest_plan().unwrap().unwrap().message.as_deref(), Some("Half way."));
    assert_eq!(tally.take(), [""; 0]);

    agent.write(json!({"title": "Audit", "merge": true, "items": [{"id": "s7", "status": "completed"}]}));
    assert_eq!(tally.take(), ["items s7"]);

    let child = agent.spawn("s9").unwrap();
    assert_eq!(tally.take(), [format!("executions {child}"), "items s9".into()]);

    agent.send_from(&earlier, Event::ToolCalled { run: "r".into(), call: "c".into(), name: "read".into() });
    assert_eq!(tally.take(), [format!("executions {earlier}")]);

    items.insert(5, json!({"id": "new", "content": "One more"}));
    agent.write(json!({"title": "Audit", "items": items}));
    assert_eq!(tally.take(), ["items new", "items s5"]);
}

#[test]
fn whatever_an_agent_does_the_rows_add_up_to_its_plans() {
    const STATUSES: [&str; 5] = ["pending", "in_progress", "completed", "failed", "cancelled"];
    let mut seen = BTreeMap::new();
    for seed in 0..40 {
        let (store, mut random) = (Store::in_memory().unwrap(), fastrand::Rng::with_seed(seed));
        let (mut agent, mut children) = (Agent::new(&store), Vec::new());
        for step in 0..60 {
            let (item, status) = (format!("s{}", random.usize(..6)), random.choice(STATUSES).unwrap());
            let child = random.choice(&children).cloned();
            match (random.usize(..10), child) {
                (0 | 1, _) => {
                    let mut items = steps(random.usize(2..7));
                    random.shuffle(&mut items);
                    match random.usize(..4) {
                        0 => items[0]["id"] = json!(format!("renamed{step}")),
                        1 => items[0]["content"] = json!(format!("Reworded {step}")),
                        2 => items[1]["blockedBy"] = json!([items[0]["id"]]),
                        _ => items[0]["status"] = json!(status),
                    }
                    agent.write(json!({"title": "Audit", "items": items}));
                }
                (2, _) => _ = agent.write(json!({"merge": true, "items": [{"id": item, "status": status}]})),
                (3 | 4, _) => children.extend(agent.spawn(&item)),
                (5, Some(child)) => {
                    let call = Event::ToolCalled { run: "r".into(), call: step.to_string(), name: "read".into() };
                    agent.send_from(&child, call);
                }
                (6, Some(child)) => {
                    let state = random.choice([RunState::Succeeded, RunState::Failed, RunState::Killed]).unwrap();
                    agent.send(Event::Runs(vec![RunRecord { child, state, detail: None }]));
                }
                (7, _) => {
                    let (skip, retry) = (format!("skip {item}"), format!("retry {item}"));
                    let line = random.choice(["pause", "resume", "cancel", &skip, &retry]).unwrap();
                    agent.send(Event::Command { sender: Sender::Owner, order: Order::read(line) });
                }
                (8, _) => {
                    agent.send(Event::TurnEnded { run: "run".into(), error: None });
                    agent.now.0 += random.i64(0..600_000);
                    agent.send(Event::Tick);
                    agent.begin_turn();
                }
                _ => _ = agent.write(json!({"message": format!("Step {step}")})),
            }
            for plan in agent.session.plans() {
                assert_eq!(store.plan(&plan.id).unwrap().as_ref(), Some(plan), "seed {seed}, step {step}");
                plan.executions.iter().for_each(|run| *seen.entry(run.status.as_str()).or_insert(0) += 1);
            }
        }
    }
    assert!(seen.len() >= 4, "the schedules are too tame: {seen:?}");
}

#[test]
fn notes_are_stored_with_their_item_or_execution() {
    let store = Store::in_memory().unwrap();
    let mut plan = plan("p", Status::Pending, planrail_store::now());
    plan.executions = ["x", "y"].map(|id| Execution::start(id.into(), id, plan.created_at)).into();
    plan.notes.items.insert("a".into(), ItemNotes::default());
    plan.notes.executions.insert("y".into(), ExecutionNotes::default());
    save(&store, &plan);
    assert_eq!(store.plan(&plan.id).unwrap(), Some(plan));
}

#[test]
fn a_plan_that_was_removed_under_its_session_comes_back_whole() {
    let store = Store::in_memory().unwrap();
    let mut agent = Agent::new(&store);
    agent.write(json!({"title": "Audit", "items": steps(3)}));
    agent.spawn("s1").unwrap();
    let id = store.latest_plan().unwrap().unwrap().id;
    store.write(|write| write.remove_plan(&id)).unwrap();
    agent.write(json!({"title": "Audit", "message": "Still here."}));
    assert_eq!(store.plan(&id).unwrap().as_ref(), agent.session.plans().next());
}
