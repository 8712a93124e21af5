//! Subagents while they run: their briefs, tool calls, reports and silences.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::report::{self, Report};
use super::{Event, Reply, Session, stop};
use crate::plan::{Activity, Execution, Remark};
use crate::{ExecutionId, PlanId, SessionKey, Timestamp};

const STOPPED: &str = "This work was stopped. Do nothing more, and end your turn.";
const NOT_THE_OWNER: &str =
    "The coordinator owns the plan, so you cannot write it. Do your item, and give its result with plan_report.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Worker {
    pub plan: PlanId,
    /// The gist of the item that it was spawned for. Its execution forgets the item when that is dropped.
    pub item_words: Option<String>,
    pub parent: Option<ExecutionId>,
    pub private: bool,
    /// The start of the host under which it last gave a sign.
    pub boot: String,
    pub last_seen: Timestamp,
    pub calls_in_flight: BTreeSet<String>,
    pub last_words: Option<String>,
    pub report: Option<Report>,
    /// Its last pass has ended. That may be its end, or may lead to a retry.
    pub resting: bool,
    pub stall_told: bool,
    /// Above zero once it has been told to stop.
    pub stop_tries: u32,
}

impl Worker {
    pub fn new(
        plan: PlanId,
        item_words: Option<String>,
        parent: Option<ExecutionId>,
        private: bool,
        boot: &str,
        now: Timestamp,
    ) -> Self {
        Worker {
            plan,
            item_words,
            parent,
            private,
            boot: boot.to_owned(),
            last_seen: now,
            calls_in_flight: BTreeSet::new(),
            last_words: None,
            report: None,
            resting: false,
            stall_told: false,
            stop_tries: 0,
        }
    }
}

impl Session {
    pub(super) fn handle_child(&mut self, from: &SessionKey, event: Event) -> Reply {
        let id = ExecutionId::from(from.as_str());
        if let (Event::TurnBegan { prompt, .. }, None) = (&event, self.plan_of(&id)) {
            self.start_early(&id, prompt);
        }
        let Some(index) = self.plan_of(&id) else {
            self.poll.hurry(self.now);
            return match event {
                Event::Write { .. } => Reply::Refusal(NOT_THE_OWNER.to_owned()),
                Event::Report(_) => {
                    Reply::Refusal("Not recorded: your start is not confirmed yet. Call it again.".into())
                }
                _ => Reply::None,
            };
        };
        let stopped = self.plans[index].execution(&id).is_some_and(stop::was_stopped);
        match event {
            Event::ToolCalled { .. } | Event::SpawnAsked { .. } | Event::Write { .. } | Event::Report(_) if stopped => {
                return Reply::Refusal(STOPPED.to_owned());
            }
            Event::TurnBegan { .. } if stopped => return Reply::Context(STOPPED.to_owned()),
            Event::TurnBegan { .. } => {
                self.sign_of_life(index, &id, |worker, run| {
                    (worker.resting, run.pulse.activity) = (false, Activity::Thinking);
                    worker.calls_in_flight.clear();
                });
                return Reply::Context(self.worker_prompt(index, &id));
            }
            Event::Write { .. } if !self.is_delegate(index, &id) => return Reply::Refusal(NOT_THE_OWNER.to_owned()),
            Event::Write { arguments, route } => return self.write(Some(&id), &arguments, route),
            Event::Report(arguments) => return self.take_report(&id, &arguments),
            Event::ToolCalled { call, name, .. } => self.worker_calls(index, &id, call, &name),
            Event::SpawnAsked { spawn, .. } => {
                self.worker_calls(index, &id, spawn.call.clone(), "sessions_spawn");
                self.reserve(spawn, index, None, Some(id));
            }
            Event::ToolReturned { call, .. } | Event::MessageSent { call, .. } => self.call_returned(index, &id, &call),
            Event::SpawnReturned { spawn, child } => {
                self.call_returned(index, &id, &spawn.call);
                self.nested_spawn_returned(&id, spawn, child);
            }
            Event::Output { text, tokens, .. } => self.worker_output(index, &id, &text, tokens),
            Event::TurnEnded { .. } | Event::TurnAborted { .. } => {
                self.jot().workers.entry(id).and_modify(|worker| {
                    worker.resting = true;
                    worker.calls_in_flight.clear();
                });
                self.poll.hurry(self.now);
            }
            Event::Runs(records) => self.read_runs(from, &records),
            _ => {}
        }
        Reply::None
    }

    /// The execution that the main agent spawned, above or at `id`.
    pub(super) fn root_of(&self, index: usize, id: &ExecutionId) -> Option<&Execution> {
        let plan = &self.plans[index];
        std::iter::successors(plan.execution(id), |run| plan.execution(run.parent.as_ref()?)).last()
    }

    pub(super) fn is_delegate(&self, index: usize, id: &ExecutionId) -> bool {
        let never_bound =
            |root: &Execution| self.memory.workers.get(&root.id).is_some_and(|worker| worker.item_words.is_none());
        self.root_of(index, id).is_some_and(never_bound)
    }

    fn take_report(&mut self, id: &ExecutionId, arguments: &Value) -> Reply {
        match (Report::read(arguments), self.remember().workers.get_mut(id)) {
            (Err(refusal), _) => Reply::Refusal(refusal.to_owned()),
            (_, None) => {
                Reply::Refusal("Not recorded: your item has ended. Give your result as your reply.".to_owned())
            }
            (Ok(report), Some(worker)) => {
                worker.report = Some(report);
                Reply::Answer {
                    text: "Recorded. End your turn now, with your result as your reply.".into(),
                    plans: Vec::new(),
                }
            }
        }
    }

    fn worker_calls(&mut self, index: usize, id: &ExecutionId, call: String, tool: &str) {
        if tool.starts_with("plan_") {
            return self.sign_of_life(index, id, |_, _| {});
        }
        self.sign_of_life(index, id, |worker, run| {
            if worker.calls_in_flight.insert(call) {
                run.pulse.count(tool);
            }
        });
        if self.is_delegate(index, id) {
            self.count_own_work(index, |pulse| pulse.count(tool));
        }
    }

    /// The activity stays until the next call: most calls are over before a card could show them.
    fn call_returned(&mut self, index: usize, id: &ExecutionId, call: &str) {
        self.sign_of_life(index, id, |worker, _| _ = worker.calls_in_flight.remove(call));
    }

    fn worker_output(&mut self, index: usize, id: &ExecutionId, text: &str, tokens: Option<u64>) {
        let words = report::keep(text);
        let held = &mut self.plans[index];
        let plan = match self.memory.workers.get_mut(id) {
            Some(worker) => {
                worker.last_words = words.clone().or(worker.last_words.take());
                held.tick()
            }
            None => held.edit(),
        };
        if let Some(run) = plan.execution_mut(id) {
            run.tokens = run.tokens.into_iter().chain(tokens).reduce(u64::saturating_add);
            if run.remark == Some(Remark::Assumed) {
                run.result = run.result.take().or(words);
            }
        }
        self.jot();
    }

    fn sign_of_life(&mut self, index: usize, id: &ExecutionId, change: impl FnOnce(&mut Worker, &mut Execution)) {
        self.jot();
        let Some(worker) = self.memory.workers.get_mut(id) else { return };
        worker.last_seen = self.now;
        worker.boot.clone_from(&self.memory.boot);
        let held = &mut self.plans[index];
        let stalled = held.execution(id).is_some_and(|run| run.remark == Some(Remark::Stalled));
        if let Some(run) = if stalled { held.edit() } else { held.tick() }.execution_mut(id) {
            run.remark.take_if(|remark| *remark == Remark::Stalled);
            change(worker, run);
        }
    }
}
