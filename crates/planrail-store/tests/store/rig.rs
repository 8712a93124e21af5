//! Plans to store, and a steered session that commits after each event.

use planrail_core::plan::{Item, Items, Mode, Plan, Status};
use planrail_core::steer::{Child, ConfirmationGate, Event, Origin, Reply, Session, Settings, Spawn};
use planrail_core::{SessionKey, Timestamp};
use planrail_store::{Query, Store};
use serde_json::{Value, json};

pub fn plan(id: &str, status: Status, date: Timestamp) -> Plan {
    let mut plan = Plan::new(id.into(), "session".into(), Mode::Observed, "test", id, date);
    plan.revise(Items::new(vec![Item::new("a", "Do it", status)]).unwrap(), date);
    plan
}

pub fn save(store: &Store, plan: &Plan) {
    store.write(|write| write.save_plan(plan)).unwrap();
}

/// In the store's order.
pub fn titles(store: &Store) -> Vec<String> {
    store.plans(Query { search: "", offset: 0, limit: 99 }).unwrap().into_iter().map(|plan| plan.title).collect()
}

pub fn steps(count: usize) -> Vec<Value> {
    (0..count).map(|n| json!({"id": format!("s{n}"), "content": format!("Check region {n}")})).collect()
}

pub struct Agent<'a> {
    pub store: &'a Store,
    pub session: Session,
    pub now: Timestamp,
}

impl Agent<'_> {
    /// In a turn that a person began.
    pub fn new(store: &Store) -> Agent<'_> {
        let settings = Settings { confirmation_gate: ConfirmationGate::Off, ..Settings::default() };
        let session = store.session(&"agent:main:main".into(), settings.into()).unwrap();
        let mut agent = Agent { store, session, now: planrail_store::now() };
        agent.send(Event::HostStarted { boot: "boot".into() });
        agent.begin_turn();
        agent
    }

    pub fn begin_turn(&mut self) {
        self.send(Event::TurnBegan { run: "run".into(), origin: Origin::Person, prompt: "Go on.".into(), route: None });
    }

    pub fn send(&mut self, event: Event) -> Reply {
        self.send_from(&self.session.key().clone(), event)
    }

    pub fn send_from(&mut self, from: &SessionKey, event: Event) -> Reply {
        self.now.0 += 1;
        let reply = self.session.handle(self.now, from, event).reply;
        self.store.commit(&mut self.session, self.now).unwrap();
        reply
    }

    pub fn write(&mut self, arguments: Value) -> Reply {
        self.send(Event::Write { arguments, route: None })
    }

    /// Returns the child, unless the spawn was refused.
    pub fn spawn(&mut self, item: &str) -> Option<SessionKey> {
        let key = SessionKey::from(format!("agent:main:subagent:{}", self.now.0));
        let spawn = Spawn { call: key.to_string(), label: item.into(), task: format!("Do {item}") };
        if let Reply::Refusal(_) = self.send(Event::SpawnAsked { run: "run".into(), spawn: spawn.clone() }) {
            return None;
        }
        self.send(Event::SpawnReturned { spawn, child: Some(Child { key: key.clone(), private: true }) });
        Some(key)
    }
}
