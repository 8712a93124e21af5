use std::sync::Arc;
use std::time::Duration;

use planrail_core::host::{self, Child, Effect, Event, Means, Origin, Reply, Spawn};
use planrail_core::hosts::openclaw;
use planrail_core::plan::{Phase, Plan};
use planrail_core::steer::{ConfirmationGate, Settings};
use planrail_core::view::{Action, Command};
use planrail_core::{SessionKey, Timestamp};
use planrail_store::Store;
use serde_json::json;

use crate::{Engine, Host, Now};

const HOUR_MS: i64 = 60 * 60 * 1000;

struct Plain(Arc<Settings>);

impl Host for Plain {
    fn description(&self, _: &SessionKey) -> host::Host {
        openclaw::HOST
    }

    fn settings(&self, _: &SessionKey) -> &Arc<Settings> {
        &self.0
    }

    fn boot(&self) -> &str {
        "boot"
    }
}

fn host() -> Plain {
    Plain(Arc::new(Settings { confirmation_gate: ConfirmationGate::Off, ..Settings::default() }))
}

struct Rig {
    engine: Engine<Plain>,
    now: Now,
}

impl Rig {
    /// A turn is under way, and has written a plan.
    fn new(store: Store) -> Rig {
        let now = Now { wall: Timestamp(100 * HOUR_MS), steady: Duration::ZERO };
        let mut rig = Rig { engine: Engine::start(store, host(), now).unwrap(), now };
        rig.begin_turn("main", Origin::Person, "Please move the blog.");
        let items = json!([{"id": "a", "content": "Copy the posts"}, {"id": "b", "content": "Copy the images"}]);
        rig.send("main", Event::Write { arguments: json!({"title": "Move", "items": items}), route: None });
        rig
    }

    fn with_a_worker() -> Rig {
        let mut rig = Rig::new(Store::in_memory().unwrap());
        let spawn = Spawn { call: "1".into(), label: "a".into(), task: "Copy the posts".into() };
        rig.send("main", Event::SpawnAsked { run: "run".into(), spawn: spawn.clone() });
        rig.send("main", Event::SpawnReturned { spawn, child: Some(Child { key: "child".into(), private: true }) });
        rig
    }

    fn send(&mut self, from: &str, event: Event) -> Reply {
        self.engine.handle(self.now, &from.into(), event).unwrap().reply
    }

    fn begin_turn(&mut self, from: &str, origin: Origin, prompt: &str) -> Reply {
        let (run, prompt) = ("run".into(), prompt.into());
        self.send(from, Event::TurnBegan { run, origin, sender: None, prompt, route: None, means: Means::ALL })
    }

    fn reload(mut self, open: fn(Store, Plain, Now) -> planrail_store::Result<Engine<Plain>>) -> Rig {
        self.engine.flush(self.now).unwrap();
        Rig { engine: open(self.engine.into_store(), host(), self.now).unwrap(), now: self.now }
    }

    /// Returns the effects of that time.
    fn wait(&mut self, seconds: u64) -> Vec<Effect> {
        self.engine.effects().for_each(drop);
        let until = self.now.steady + Duration::from_secs(seconds);
        while self.engine.next_tick() <= until {
            let wait = self.engine.next_tick().saturating_sub(self.now.steady);
            self.now = Now { wall: self.now.wall + wait, steady: self.now.steady + wait };
            self.engine.tick(self.now).unwrap();
        }
        self.engine.effects().map(|(_, effect)| effect).collect()
    }

    fn plan(&self) -> Plan {
        self.engine.store().latest_plan().unwrap().unwrap()
    }

    fn press(&self, command: Command) {
        let action = Action::offered(&self.plan()).into_iter().find(|action| action.command == command).unwrap();
        self.engine.store().write(|write| write.send_press(&action.press, self.now.wall)).unwrap();
    }
}

#[test]
fn a_subagent_finds_its_plan_with_nothing_in_memory() {
    let mut rig = Rig::with_a_worker().reload(Engine::resume);
    let brief = rig.begin_turn("child", Origin::Unattended, "Copy the posts");
    assert!(matches!(&brief, Reply::Context(text) if text.contains("Your item in plan \"Move\" is a")), "{brief:?}");
}

#[test]
fn a_call_in_flight_outlives_a_reload_and_not_a_restart() {
    let deadline_after = |open| {
        let mut rig = Rig::new(Store::in_memory().unwrap());
        rig.send(
            "main",
            Event::ToolCalled { run: "run".into(), call: "1".into(), tool: openclaw::tool("read".into()) },
        );
        // The second comes before the session has been loaded.
        let mut rig = rig.reload(open).reload(Engine::resume);
        let deadline = rig.engine.session(rig.now, &"main".into()).unwrap().unwrap().next_deadline().unwrap();
        deadline.0 - rig.now.wall.0
    };
    assert!(deadline_after(Engine::resume) > HOUR_MS);
    assert!(deadline_after(Engine::start) < HOUR_MS);
}

#[test]
fn a_press_is_obeyed_whichever_way_the_clock_then_jumps() {
    for jump in [-HOUR_MS, HOUR_MS] {
        let mut rig = Rig::with_a_worker();
        rig.wait(1);
        rig.press(Command::Pause);
        rig.now.wall.0 += jump;
        rig.wait(1);
        assert_eq!(rig.plan().phase, Phase::Paused);
        rig.press(Command::Cancel);
        assert!(rig.wait(1).iter().any(|effect| matches!(effect, Effect::StopChild { .. })));
    }
}

#[test]
fn no_jump_of_the_clock_makes_a_wait_shorter_or_longer() {
    let polls_after = |jump, is_in_memory: bool| {
        let mut rig = Rig::with_a_worker();
        rig.wait(1);
        if !is_in_memory {
            rig.engine.unload(rig.now, &"main".into()).unwrap();
        }
        rig.now.wall.0 += jump;
        let mut polls = Vec::new();
        for _ in 0..5 {
            polls.push(rig.wait(30).len());
        }
        polls
    };
    let steady = polls_after(0, true);
    assert!(steady.iter().sum::<usize>() > 0);
    for jump in [-HOUR_MS, 100 * HOUR_MS] {
        assert_eq!([&polls_after(jump, true), &polls_after(jump, false)], [&steady; 2]);
    }
}

#[test]
fn of_the_presses_made_while_the_host_was_down_only_cancel_keeps() {
    let phase_after = |command| {
        let mut rig = Rig::with_a_worker();
        rig.press(command);
        rig.now.wall.0 += HOUR_MS;
        let mut rig = rig.reload(Engine::start);
        rig.wait(1);
        assert_eq!(rig.engine.store().presses().unwrap(), []);
        rig.plan().phase
    };
    assert_eq!(phase_after(Command::Pause), Phase::Open);
    assert!(matches!(phase_after(Command::Cancel), Phase::Stopped { .. }));
}

#[test]
fn a_session_at_rest_leaves_memory() {
    let mut rig = Rig::new(Store::in_memory().unwrap());
    rig.send("main", Event::Reset);
    rig.send("main", Event::TurnEnded { run: "run".into(), failed: false });
    rig.wait(30 * 60);
    assert_eq!((rig.engine.loaded.len(), rig.engine.roots.len(), rig.engine.next_timer()), (0, 0, None));
}
