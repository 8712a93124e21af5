//! A plan carries on after an upgrade, whatever its phase. `e2e/sidecar/write-phases-store.mjs` wrote each release's
//! store. In it a plan's title is its phase, `s1` is done, and `s3` waits for `s2`.

use std::fs;
use std::path::Path;
use std::time::Duration;

use planrail_core::plan::{Phase, Plan, Route, Status, StopReason};
use planrail_core::steer::{
    Child, Effect, Event, Memory, Order, Origin, Reply, RunRecord, RunState, Sender, Session, Spawn,
};
use planrail_core::{SessionKey, Timestamp};
use planrail_store::Store;
use rusqlite::Connection;
use serde_json::json;

use crate::home::Home;
use crate::releases::{RELEASES, assert_plans_are_whole, assert_read_whole};

fn homes() -> impl Iterator<Item = Home> {
    fs::read_dir(Path::new(RELEASES).join("phases")).unwrap().map(|file| {
        let home = Home::new();
        home.write("store/planrail.db", fs::read(file.unwrap().path()).unwrap());
        home
    })
}

/// The session of one plan, in a gateway that has just been upgraded. It is loaded anew for each event.
struct Upgraded {
    store: Store,
    before: Plan,
    key: SessionKey,
    now: Timestamp,
    wakes: usize,
}

impl Upgraded {
    fn new(home: &Home, title: &str) -> Upgraded {
        let store = home.store();
        let before = store.plans_named(title, 1).unwrap().remove(0);
        let now = store.latest_plan().unwrap().unwrap().updated_at + Duration::from_secs(60);
        let mut upgraded = Upgraded { key: before.session.clone(), store, before, now, wakes: 0 };
        upgraded.send(Event::HostStarted { boot: "upgraded".into() });
        upgraded
    }

    fn session(&self) -> Session {
        self.store.session(&self.key, Default::default()).unwrap()
    }

    fn send(&mut self, event: Event) -> Reply {
        let mut session = self.session();
        self.now = self.now + Duration::from_secs(1);
        let step = session.handle(self.now, &self.key, event);
        self.store.commit(&mut session, self.now).unwrap();
        self.wakes += step.effects.iter().filter(|effect| matches!(effect, Effect::Wake { .. })).count();
        step.reply
    }

    fn plan(&self) -> Plan {
        self.store.plan(&self.before.id).unwrap().unwrap()
    }

    fn let_a_minute_pass(&mut self) {
        (0..60).for_each(|_| _ = self.send(Event::Tick));
    }

    fn assert_rests(&mut self) {
        self.let_a_minute_pass();
        assert_eq!((self.plan().phase, self.wakes), (self.before.phase.clone(), 0), "{}", self.before.title);
    }

    fn begin_turn(&mut self, origin: Origin) {
        let route = self.before.route.clone().or(Some(Route::default()));
        self.send(Event::TurnBegan { run: "later".into(), origin, prompt: "Yes, go on.".into(), route });
    }

    fn command(&mut self, line: &str) {
        self.send(Event::Command { sender: Sender::Owner, order: Order::read(line) });
    }

    fn end(&mut self, child: SessionKey) {
        self.send(Event::Runs(vec![RunRecord { child, state: RunState::Succeeded, detail: None }]));
    }

    fn end_the_worker_from_before(&mut self) {
        let child = SessionKey::from(self.before.executions[0].id.as_str());
        assert_eq!(self.store.root_of(&child).unwrap(), Some(self.key.clone()));
        self.end(child);
        assert_eq!(self.plan().items[1].status, Status::Completed);
    }

    /// Returns whether the spawn was allowed.
    fn work_on(&mut self, item: &str) -> bool {
        let spawn = Spawn { call: format!("call-{}", self.now.0), label: item.into(), task: format!("Do {item}") };
        if let Reply::Refusal(_) = self.send(Event::SpawnAsked { run: "later".into(), spawn: spawn.clone() }) {
            return false;
        }
        let key = SessionKey::from(format!("agent:main:subagent:{}", self.now.0));
        self.send(Event::SpawnReturned { spawn, child: Some(Child { key: key.clone(), private: true }) });
        let mut session = self.session();
        session.handle(self.now, &key, Event::Report(serde_json::json!({"status": "done", "result": "Done"})));
        self.store.commit(&mut session, self.now).unwrap();
        self.end(key);
        true
    }

    fn assert_finishes(&mut self, items: &[&str]) {
        let title = self.before.title.clone();
        items.iter().for_each(|item| assert!(self.work_on(item), "{title}: {item}"));
        assert!(self.plan().items.iter().all(|item| item.status == Status::Completed), "{title}");
    }
}

#[test]
fn a_plan_in_every_phase_is_migrated_whole() {
    for home in homes() {
        let then = Connection::open(home.write("then.db", fs::read(home.file()).unwrap())).unwrap();
        let store = home.store();
        assert_plans_are_whole(&then, &store);
        assert_read_whole::<Memory>(&then, &Connection::open(home.file()).unwrap(), "sessions", "doc");
        let phases = [
            ("open", Phase::Open),
            ("proposed", Phase::Proposed),
            ("paused", Phase::Paused),
            ("waiting", Phase::Waiting { question: "May I drop the table?".into() }),
            ("stalled", Phase::Stalled),
            ("interrupted", Phase::Interrupted),
            ("dormant", Phase::Dormant),
            ("stopped", Phase::Stopped { reason: StopReason::Person }),
            ("cleared", Phase::Cleared),
        ];
        for (title, phase) in phases {
            assert_eq!(store.plans_named(title, 1).unwrap()[0].phase, phase);
        }
    }
}

#[test]
fn an_open_plan_wakes_its_agent_when_the_worker_from_before_ends() {
    for home in homes() {
        let mut open = Upgraded::new(&home, "open");
        open.end_the_worker_from_before();
        open.let_a_minute_pass();
        assert!(open.wakes > 0);
        open.begin_turn(Origin::Wake);
        open.assert_finishes(&["s3"]);
    }
}

#[test]
fn a_proposed_or_paused_plan_waits_for_its_command() {
    for home in homes() {
        for (title, command, items) in [("proposed", "start", &["s2", "s3"][..]), ("paused", "resume", &["s3"])] {
            let mut held = Upgraded::new(&home, title);
            if title == "paused" {
                held.end_the_worker_from_before();
            }
            held.assert_rests();
            held.begin_turn(Origin::Host);
            assert!(!held.work_on(items[0]), "{title}");
            held.send(Event::TurnEnded { run: "later".into(), error: None });
            held.command(command);
            held.let_a_minute_pass();
            assert!(held.wakes > 0, "{title}");
            held.begin_turn(Origin::Wake);
            held.assert_finishes(items);
        }
    }
}

#[test]
fn a_plan_that_needs_the_person_goes_on_when_they_write() {
    for home in homes() {
        for title in ["waiting", "stalled", "interrupted", "dormant"] {
            let mut held = Upgraded::new(&home, title);
            held.assert_rests();
            held.begin_turn(Origin::Person);
            let arguments = json!({"title": title, "merge": true, "items": [{"id": "s2", "status": "in_progress"}]});
            held.send(Event::Write { arguments, route: None });
            held.assert_finishes(&["s2", "s3"]);
        }
    }
}

#[test]
fn a_stopped_or_cleared_plan_starts_nothing() {
    for home in homes() {
        for title in ["stopped", "cleared"] {
            let mut ended = Upgraded::new(&home, title);
            ended.assert_rests();
            ended.begin_turn(Origin::Host);
            assert!(!ended.work_on("s3"), "{title}");
            assert_eq!(ended.plan().items, ended.before.items);
        }
    }
}
