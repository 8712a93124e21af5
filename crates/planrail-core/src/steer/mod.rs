//! The rules for steered plans: one [`Session`] for each agent session, with its subagents.
//!
//! A host drives it with three calls, in this order:
//!
//! 1. [`Session::handle`], for each thing that happens, and with [`Event::Tick`] at [`Session::next_deadline`].
//! 2. If [`Session::unsaved`] says `Now`, store [`Session::changes`] in one transaction and call [`Session::saved`].
//!    When that fails, drop the session and its [`Step`], and restore it from the store.
//! 3. Give the agent the step's reply, and carry out its effects. An effect that a crash drops is still due.

mod admission;
mod alerts;
mod binding;
mod changes;
mod commands;
mod coordinator;
mod corrections;
mod drafts;
mod event;
mod gate;
mod held;
mod lifecycle;
mod memory;
mod order;
mod promise;
mod prompt;
mod pushes;
mod report;
mod runs;
mod settings;
mod spawn;
mod stalls;
mod stop;
mod turn;
mod workers;
mod writing;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use changes::{Changes, Unsaved};
pub use event::{Child, Effect, Event, Origin, Reply, RunRecord, RunState, Sender, Spawn, Step};
use held::Held;
pub use memory::{Memory, Notes};
pub use order::Order;
pub use promise::{Outcome, Promise};
pub use prompt::RULES;
pub use report::{REPORT_DESCRIPTION, report_schema};
pub use settings::{ConfirmationGate, PromiseGuard, Settings};

use crate::plan::{Plan, Route};
use crate::{ExecutionId, PlanId, SessionKey, Timestamp};

/// Plans that are over stay in memory for a while, so that a late write or result finds them.
const CLOSED_PLANS_HELD: usize = 8;

#[derive(Debug)]
pub struct Session {
    key: SessionKey,
    settings: Arc<Settings>,
    memory: Memory,
    /// Oldest first.
    plans: Vec<Held>,
    reservations: Vec<spawn::Reservation>,
    poll: runs::Poll,
    /// The time of the event in hand.
    now: Timestamp,
    effects: Vec<Effect>,
    unsaved: Unsaved,
    notices: Vec<(Route, String)>,
    promises: Vec<Promise>,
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
            memory,
            plans: plans.into_iter().map(Held::new).collect(),
            reservations: Vec::new(),
            poll: runs::Poll::default(),
            now: Timestamp::default(),
            effects: Vec::new(),
            unsaved: Unsaved::Nothing,
            notices: Vec::new(),
            promises: Vec::new(),
        }
    }

    /// `from` is the session in which it happened: this one, or one of its subagents.
    pub fn handle(&mut self, now: Timestamp, from: &SessionKey, event: Event) -> Step {
        self.now = now;
        let reply = if *from == self.key { self.handle_own(event) } else { self.handle_child(from, event) };
        self.settle();
        Step { reply, effects: std::mem::take(&mut self.effects) }
    }

    /// `None` when only an event can move this session, so that a host may let go of it.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        let idle = self.plans.iter().filter_map(Held::idle_deadline).min();
        let deadlines = [self.turn_deadline(), self.push_deadline(), self.poll_deadline(), self.stall_deadline(), idle];
        deadlines.into_iter().flatten().min()
    }

    /// Takes over a plan that the session does not hold: an imported one, or an old one that a person has named.
    pub fn adopt(&mut self, plan: Plan) {
        if self.position(&plan.id).is_none() {
            let mut held = Held::new(plan);
            if held.session != self.key {
                held.edit().session = self.key.clone();
            }
            let place = self.plans.partition_point(|other| other.created_at <= held.created_at);
            self.plans.insert(place, held);
        }
    }

    pub fn configure(&mut self, settings: Arc<Settings>) {
        self.settings = settings;
    }

    pub fn key(&self) -> &SessionKey {
        &self.key
    }

    /// Oldest first.
    pub fn plans(&self) -> impl DoubleEndedIterator<Item = &Plan> {
        self.plans.iter().map(|held| &**held)
    }

    /// The subagents whose events belong here.
    pub fn children(&self) -> impl Iterator<Item = SessionKey> {
        self.plans().flat_map(|plan| &plan.executions).map(|execution| execution.id.as_str().into())
    }

    /// Whether `child` is a subagent of one of its plans, or may turn out to be one when a spawn returns.
    pub fn claims(&self, child: &SessionKey) -> bool {
        !self.reservations.is_empty() || self.plan_of(&child.as_str().into()).is_some()
    }

    pub fn has_seen_end_of(&self, child: &SessionKey) -> bool {
        let id = child.as_str().into();
        !self.memory.workers.contains_key(&id) && self.plan_of(&id).is_some()
    }

    /// The chats in which somebody may be waiting for the agent's words.
    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        let plans = self.plans().filter(|plan| !plan.is_closed());
        plans.map(|plan| &plan.route).chain([&self.memory.request.route]).flatten()
    }

    fn handle_own(&mut self, event: Event) -> Reply {
        match event {
            Event::TurnBegan { run, origin, prompt, route } => return self.begin_turn(run, origin, &prompt, route),
            Event::Write { arguments, route } => return self.write(None, &arguments, route),
            Event::Report(_) => return Reply::Refusal(report::NOT_A_WORKER.to_owned()),
            Event::ToolCalled { run, call, name } => return self.own_tool_called(run, call, &name),
            Event::SpawnAsked { run, spawn } => return self.own_spawn_asked(run, spawn),
            Event::Draft { run, text } => return self.review_draft(&run, &text),
            Event::Command { sender, order } => return self.command(&sender, &order),
            Event::ToolsKnown { can_spawn, can_message } => self.learn_tools(can_spawn, can_message),
            Event::ToolReturned { call, name, succeeded } => self.own_tool_returned(&call, &name, succeeded),
            Event::MessageSent { call, text } => self.message_sent(&call, &text),
            Event::SpawnReturned { spawn, child } => self.own_spawn_returned(spawn, child),
            Event::Output { run, text, .. } => self.own_output(&run, &text),
            Event::TurnEnded { run, error } => self.end_turn(&run, error.is_some()),
            Event::TurnAborted { run } => self.abort_turn(&run),
            Event::PersonWrote(text) => self.person_interjects(&text),
            Event::Runs(records) => self.read_runs(&self.key.clone(), &records),
            Event::StopHeard(sender) => self.stop_heard(&sender),
            Event::Reset => self.reset(),
            Event::Compacted => self.remember().epoch += 1,
            Event::HostStarted { boot } => self.host_started(boot),
            Event::Tick => {}
        }
        Reply::None
    }

    /// What follows from the new state and the time, whatever the event was.
    fn settle(&mut self) {
        self.settle_turn();
        self.notice_stalls();
        self.interrupt_idle_plans();
        self.end_own_work();
        self.poll_runs();
        self.offer_free_slots();
        self.send_due_push();
        self.drop_orphaned_promise();
        self.release_closed_plans();
    }

    fn release_closed_plans(&mut self) {
        let in_use: BTreeSet<&PlanId> = self.memory.workers.values().map(|worker| &worker.plan).collect();
        let is_over = |held: &Held| held.is_closed() && !held.is_unsaved() && !in_use.contains(&held.id);
        let mut excess = self.plans.iter().filter(|held| is_over(held)).count().saturating_sub(CLOSED_PLANS_HELD);
        self.plans.retain(|held| {
            let goes = excess > 0 && is_over(held);
            excess -= usize::from(goes);
            !goes
        });
        if !self.memory.held.iter().eq(self.plans.iter().map(|held| &held.id)) {
            self.remember().held = self.plans.iter().map(|held| held.id.clone()).collect();
        }
    }

    fn position(&self, plan: &PlanId) -> Option<usize> {
        self.plans.iter().position(|held| held.id == *plan)
    }

    fn plan_of(&self, execution: &ExecutionId) -> Option<usize> {
        match self.memory.workers.get(execution) {
            Some(worker) => self.position(&worker.plan),
            None => self.plans.iter().rposition(|held| held.execution(execution).is_some()),
        }
    }

    /// The memory, for a change that must outlive a crash.
    fn remember(&mut self) -> &mut Memory {
        self.unsaved = Unsaved::Now;
        &mut self.memory
    }

    /// The memory, for a change whose last second may be lost.
    fn jot(&mut self) -> &mut Memory {
        self.unsaved = self.unsaved.max(Unsaved::Soon);
        &mut self.memory
    }
}
