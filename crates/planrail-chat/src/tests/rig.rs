//! A store, the fakes, and a stand-in for the sidecar.

use std::time::Duration;

use planrail_core::plan::{Item, Items, Mode, Plan, Pulse, Route, Status};
use planrail_core::{PlanId, Timestamp};
use planrail_store::Store;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::fake::{Arrival, Chats, Fault, Posted, Verb};
use crate::courier::{Orders, run};
use crate::http::World;
use crate::{Accounts, Config, Ledger};

pub const CHANNELS: [&str; 4] = ["telegram", "feishu", "slack", "discord"];

pub struct Rig {
    pub store: Store,
    pub chats: Chats,
    pub orders: watch::Sender<Orders>,
}

pub async fn pass(seconds: u64) {
    tokio::time::sleep(Duration::from_secs(seconds)).await;
}

/// A route as the gateway gives it. Odd numbers are direct chats, and even ones groups.
pub fn route(channel: &str, chat: u32) -> Route {
    let (to, native) = match (channel, chat % 2) {
        ("telegram", 1) => (format!("telegram:{chat}"), None),
        ("telegram", _) => (format!("telegram:-100{chat}"), None),
        ("feishu", 1) => (format!("user:ou_{chat}"), Some(format!("oc_{chat}"))),
        ("feishu", _) => (format!("chat:oc_{chat}"), Some(format!("oc_{chat}"))),
        ("slack", 1) => (format!("user:U{chat}"), Some(format!("D{chat}"))),
        ("slack", _) => (format!("channel:C{chat}"), Some(format!("C{chat}"))),
        (_, 1) => (format!("user:{chat}"), Some(format!("9{chat}"))),
        _ => (format!("channel:{chat}"), Some(chat.to_string())),
    };
    Route { channel: channel.into(), account: Some("default".into()), to, chat: native, ..Route::default() }
}

pub fn plan_of(title: &str, items: Vec<Item>, now: Timestamp) -> Plan {
    let mut plan = Plan::new(PlanId::derive(&[title]), "session".into(), Mode::Steered, "test", title, now);
    plan.revise(Items::new(items).unwrap(), now);
    plan
}

/// Completes the running step and starts the next.
pub fn advance(plan: &mut Plan, now: Timestamp) {
    let with = |plan: &Plan, status| plan.items.iter().find(|item| item.status == status).map(|item| item.id.clone());
    if let Some(running) = with(plan, Status::InProgress) {
        plan.items.set_status(&running, Status::Completed, now);
    }
    if let Some(next) = with(plan, Status::Pending) {
        plan.items.set_status(&next, Status::InProgress, now);
        plan.items.record_mut(&next).unwrap().own_work = Some(Pulse::default());
    }
    plan.updated_at = now;
}

impl Rig {
    pub fn new() -> Rig {
        let rig = Rig { store: Store::in_memory().unwrap(), chats: Chats::new(), orders: Default::default() };
        rig.configure(|_| {});
        rig
    }

    /// `adjust` gets a `channels` config in which every default account works.
    pub fn configure(&self, adjust: impl FnOnce(&mut Value)) {
        let mut channels = json!({
            "telegram": {"botToken": "1:good"},
            "feishu": {"appId": "cli_1", "appSecret": "good"},
            "slack": {"botToken": "good"},
            "discord": {"token": "good"},
        });
        adjust(&mut channels);
        let config = Config { accounts: Accounts::read_with(&channels, &|_| None), feishu_monthly_ticks: 1_000_000 };
        self.orders.send_modify(|orders| orders.config = config);
    }

    /// Runs a courier for as long as `script` takes, then ends it as `kill -9` would.
    pub async fn run<T>(&self, script: impl Future<Output = T>) -> T {
        let result = tokio::select! {
            biased;
            result = script => result,
            () = run(&self.store, &self.chats, self.orders.subscribe()) => panic!("the courier stopped"),
        };
        assert_eq!(self.chats.state.borrow().offences, [""; 0]);
        result
    }

    pub fn now(&self) -> Timestamp {
        self.chats.now()
    }

    /// A stored plan whose first step runs.
    pub fn start(&self, title: &str, route: Route, steps: usize) -> Plan {
        let items = (1..=steps).map(|n| Item::new(format!("t{n}"), format!("Step {n}"), Status::Pending));
        let mut plan = Plan { route: Some(route), ..plan_of(title, items.collect(), self.now()) };
        self.advance(&mut plan);
        plan
    }

    pub fn advance(&self, plan: &mut Plan) {
        advance(plan, self.now());
        self.commit(plan);
    }

    pub fn commit(&self, plan: &Plan) {
        self.store.write(|write| write.save_plan(plan).and_then(|()| write.mark_card_due(&plan.id))).unwrap();
        self.orders.send_modify(|_| {});
    }

    /// One more tool call, saved with no mark.
    pub fn work(&self, plan: &mut Plan) {
        let running = plan.items.iter().find(|item| item.status == Status::InProgress).unwrap().id.clone();
        plan.items.record_mut(&running).unwrap().own_work.get_or_insert_default().count("read");
        self.store.write(|write| write.save_plan(plan)).unwrap();
    }

    pub fn repost(&self, plan: &Plan) {
        self.store.write(|write| write.repost_card(&plan.id)).unwrap();
    }

    pub fn notify(&self, route: &Route, text: &str) {
        self.store.write(|write| write.queue_notice(route, text, self.now())).unwrap();
    }

    /// The next call meets `fault`.
    pub fn fail(&self, fault: Fault) {
        self.chats.state.borrow_mut().faults.push_back((String::new(), fault));
    }

    /// The messages that are not deleted.
    pub fn messages(&self) -> Vec<Posted> {
        self.chats.state.borrow().messages.iter().filter(|posted| !posted.is_deleted).cloned().collect()
    }

    #[track_caller]
    pub fn only_message(&self) -> Posted {
        let [only] = self.messages().try_into().expect("exactly one message");
        only
    }

    pub fn calls(&self) -> Vec<Arrival> {
        self.chats.state.borrow().calls.clone()
    }

    pub fn count(&self, verb: Verb) -> usize {
        self.calls().iter().filter(|call| call.verb == verb).count()
    }

    /// What `doctor` would say of the channel's default account.
    pub fn troubles(&self, channel: &str) -> String {
        let ledger = Ledger::load(&self.store, channel, "default").unwrap();
        ledger.troubles().map(|trouble| format!("{} {}", trouble.text, trouble.fix)).collect()
    }
}

#[track_caller]
pub fn assert_shows(message: &Posted, text: &str) {
    assert!(message.text().contains(text), "no {text:?} in:\n{}", message.text());
}
