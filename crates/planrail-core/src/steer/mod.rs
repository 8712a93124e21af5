//! The way in to the rules for steered plans: one [`Session`] for each agent session, with its subagents.
//!
//! `planrail-engine` drives it with three calls, in this order:
//!
//! 1. [`Session::step`], for each thing that happens, and with a tick at [`Session::next_deadline`].
//! 2. If [`Session::unsaved`] says `Now`, store [`Session::changes`] in one transaction and call [`Session::saved`].
//!    When that fails, drop the session and its step, and restore it from the store.
//! 3. Give the agent the step's reply, and carry out its effects. An effect that a crash drops is still due.
//!
//! A session whose changes are stored can be dropped and restored between any two events.

mod changes;
mod dispatch;
mod event;
mod subagent;
mod timers;

use std::sync::{Arc, OnceLock};

pub use changes::{Changes, PlanChange};
pub use event::{Effect, Event, Reply, Step};
use serde_json::Value;

use crate::clock::Clock;
pub use crate::command::CommandLine as Order;
use crate::host::{self, Context, Host};
pub use crate::host::{Child, Origin, RunRecord, RunState, Sender, Spawn};
use crate::hosts::openclaw;
pub use crate::kept::Unsaved;
pub use crate::plan::Notes;
use crate::plan::{Phase, Plan, Route};
pub use crate::prompt::{RULES, left_behind};
pub use crate::record::Memory;
use crate::schedule::Schedule;
pub use crate::schedule::{REPORT_DESCRIPTION, report_schema};
pub use crate::settings::{ConfirmationGate, PromiseGuard, Settings};
pub use crate::supervise::{Judge, LedgerEntry, Outcome, Promise};
use crate::supervise::{Outbox, Supervision, Supervisor};
pub use crate::write::tool::{
    leading_description, leading_schema, steered_description as write_description, steered_schema as write_schema,
    waiting_schema,
};
use crate::{SessionKey, Timestamp};

#[derive(Debug)]
pub struct Session {
    key: SessionKey,
    settings: Arc<Settings>,
    host: Host,
    clock: Clock,
    schedule: Schedule,
    supervision: Supervision,
    outbox: Outbox,
    host_notes: Value,
    /// How soon the session's own record must be stored.
    unsaved: Unsaved,
    /// That record, once it has been asked for.
    memory: OnceLock<Memory>,
}

impl Session {
    pub fn new(key: SessionKey, settings: Arc<Settings>) -> Self {
        Session::restore(key, settings, Memory::default(), Vec::new())
    }

    /// `plans`, oldest first, are those that `memory` holds and any other open plan of the session.
    pub fn restore(key: SessionKey, settings: Arc<Settings>, memory: Memory, plans: Vec<Plan>) -> Self {
        Session {
            key,
            settings,
            host: openclaw::HOST,
            clock: memory.clock,
            supervision: Supervision::restore(&memory, &plans),
            schedule: Schedule::restore(&memory, plans),
            outbox: Outbox::default(),
            host_notes: memory.host_notes,
            unsaved: Unsaved::Nothing,
            memory: OnceLock::new(),
        }
    }

    /// The same session for another host than OpenClaw.
    pub fn on(self, host: Host) -> Self {
        Session { host, ..self }
    }

    /// `from` is the session in which it happened: this one, or one of its subagents.
    pub fn step(&mut self, now: Timestamp, from: &SessionKey, event: host::Event) -> host::Step {
        let is_seen = match &event {
            host::Event::TurnBegan { means, .. } if *from == self.key => means.is_seen,
            _ => self.supervision.is_agent_seen(),
        };
        let host = &self.host_if(is_seen);
        let Session { key, settings, clock, schedule, supervision, outbox, .. } = self;
        let cx = Context { key, settings, host, now: clock.read(now) };
        let plans_held = schedule.plans().count();
        let mut supervisor = Supervisor { state: supervision, schedule, outbox, cx };
        let timers = timers::after(&event);
        let reply = dispatch::dispatch(&mut supervisor, from, event);
        timers::fire_due(&mut supervisor, timers);
        schedule.release_closed_plans().iter().for_each(|plan| supervision.forget(plan));

        let mut effects = schedule.take_effects();
        effects.append(&mut outbox.effects);
        let has_mail = !outbox.notices.is_empty() || !outbox.promises.is_empty();
        let must_store = has_mail || schedule.plans().count() != plans_held;
        let unsaved = schedule.take_unsaved().max(supervision.take_unsaved());
        self.record_changed(if must_store { Unsaved::Now } else { unsaved });
        host::Step { reply, effects }
    }

    /// [`Session::step`] in the first release's terms.
    pub fn handle(&mut self, now: Timestamp, from: &SessionKey, event: Event) -> Step {
        self.step(now, from, event.into()).into()
    }

    /// `None` when only an event can move this session, so that a host may let go of it.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let host = &self.host_if(self.supervision.is_agent_seen());
        let cx = Context { key: &self.key, settings: &self.settings, host, now: self.clock.now() };
        timers::next(cx, &self.schedule, &self.supervision).map(|due| cx.now.wall_at(due))
    }

    /// The wall clock has been set, forwards or back. No wait becomes shorter or longer for it.
    pub fn clock_moved(&mut self, by_ms: i64) {
        self.clock.moved(by_ms);
        self.record_changed(Unsaved::Soon);
    }

    /// The host has started anew since the session's last [`host::Event::HostStarted`].
    pub fn is_another_boot(&self, boot: &str) -> bool {
        self.schedule.is_another_boot(boot)
    }

    /// Takes over a plan that the session does not hold: an imported one, or an old one that a person has named.
    pub fn adopt(&mut self, plan: Plan) {
        if self.schedule.plan(&plan.id).is_none() {
            let plan = plan.without_attendance();
            self.supervision.adopt(&plan);
            self.schedule.adopt(plan, &self.key);
        }
    }

    /// A plan that waits for a person, whose answer cannot reach this session. The one of its chat should take it over.
    pub fn plan_left_to_chat(&self) -> Option<&Plan> {
        let is_over =
            self.host.abilities.waits_in_turn && self.supervision.is_between_turns() && self.schedule.is_idle();
        let waits = |plan: &&Plan| plan.is_active() && (plan.phase != Phase::Open || plan.hangs_on_approval());
        is_over.then(|| self.plans().filter(|plan| plan.route.is_some()).find(waits))?
    }

    pub fn configure(&mut self, settings: Arc<Settings>) {
        self.settings = settings;
    }

    /// What a host can do may depend on its settings.
    pub fn configure_host(&mut self, host: Host) {
        self.host = host;
    }

    /// What a host with no memory of its own has left with the session. No rule reads it.
    pub fn host_notes(&self) -> &Value {
        &self.host_notes
    }

    pub fn keep_host_notes(&mut self, notes: Value) {
        if notes != self.host_notes {
            self.host_notes = notes;
            self.record_changed(Unsaved::Now);
        }
    }

    pub fn key(&self) -> &SessionKey {
        &self.key
    }

    /// Oldest first.
    pub fn plans(&self) -> impl DoubleEndedIterator<Item = &Plan> {
        self.schedule.plans().map(|plan| &**plan)
    }

    /// The subagents whose events belong here.
    pub fn children(&self) -> impl Iterator<Item = SessionKey> {
        self.plans().flat_map(|plan| &plan.executions).map(|execution| execution.id.as_str().into())
    }

    /// Whether `child` is a subagent of one of its plans, or may turn out to be one when a spawn returns.
    pub fn claims(&self, child: &SessionKey) -> bool {
        self.schedule.has_spawns_in_flight() || self.schedule.plan_of(&child.as_str().into()).is_some()
    }

    pub fn has_seen_end_of(&self, child: &SessionKey) -> bool {
        let id = child.as_str().into();
        !self.schedule.has_worker(&id) && self.schedule.plan_of(&id).is_some()
    }

    /// The chats in which somebody may be waiting for the agent's words.
    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.routes_of_plans().chain(self.supervision.request_route())
    }

    /// Of those that a turn may still have to do something for.
    pub fn routes_of_plans(&self) -> impl Iterator<Item = &Route> {
        self.plans().filter(|plan| !plan.is_closed()).filter_map(|plan| plan.route.as_ref())
    }

    fn host_if(&self, is_seen: bool) -> Host {
        if is_seen { self.host } else { self.host.unseeing() }
    }

    fn record_changed(&mut self, unsaved: Unsaved) {
        self.unsaved = self.unsaved.max(unsaved);
        self.memory.take();
    }
}
