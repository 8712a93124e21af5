//! The promise guard: "on it", and then nothing.

use serde::{Deserialize, Serialize};

use super::pushes::{Push, Reason};
use super::turn::Turn;
use super::{Origin, PromiseGuard, Session};
use crate::classify::{Label, asks_for_work};
use crate::ids::digest;
use crate::plan::{Activity, Phase};
use crate::text::brief;
use crate::view::Language;
use crate::{SessionKey, Timestamp};

const EXCERPT_CHARS: usize = 200;

/// An entry of the ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Promise {
    pub id: String,
    pub session: SessionKey,
    pub at: Timestamp,
    pub request: String,
    pub reply: String,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The turn did the work, or something was running or scheduled.
    Kept,
    /// The agent has been pushed, and its answer is awaited.
    Pushed,
    PushedThenKept,
    Dropped,
}

impl Outcome {
    pub fn label(self) -> &'static str {
        match self {
            Outcome::Kept => "kept",
            Outcome::Pushed => "pushed",
            Outcome::PushedThenKept => "pushed, then kept",
            Outcome::Dropped => "dropped",
        }
    }
}

/// Looking, talking and planning bring no promised work about.
pub(super) fn does_work(tool: &str) -> bool {
    let only_looks = matches!(Activity::of_tool(tool), Activity::Reading | Activity::Searching | Activity::Waiting);
    let only_talks = matches!(tool, "message" | "plan_write" | "ask_user" | "heartbeat_respond");
    !(only_looks || only_talks || tool.ends_with("_status") || tool.ends_with("_list") || tool.ends_with("_history"))
}

impl Session {
    /// Whether a turn that ends in a promise gets the one push that its request has. If so, the push is spent.
    pub(super) fn hold_to_promise(&mut self, turn: &Turn) -> bool {
        let open_plan = self.plans.iter().any(|held| held.is_active() && held.may_be_pushed());
        let enforced = match self.settings.promise_guard {
            PromiseGuard::Off | PromiseGuard::Observe => false,
            PromiseGuard::EnforceActivePlan => open_plan,
            PromiseGuard::EnforceTaskTurn => {
                open_plan || (turn.origin == Origin::Person && asks_for_work(&self.memory.request.text))
            }
        };
        if !enforced || self.memory.request.pushed || self.is_backed(turn) || self.person_holds_a_plan() {
            return false;
        }
        let promise = self.enter_in_ledger(turn, Outcome::Pushed);
        let memory = self.remember();
        (memory.promise, memory.request.pushed) = (Some(promise), true);
        true
    }

    /// Runs after the plans were judged, and adds no push to theirs.
    pub(super) fn judge_promise(&mut self, turn: &Turn, label: Label) {
        if self.settings.promise_guard == PromiseGuard::Off || turn.origin.is_scheduled() {
            return;
        }
        if self.memory.promise.is_some() {
            return self.judge_pushed_promise(turn, label);
        }
        if label != Label::Promise || turn.delivered().is_none() || turn.judged_before {
            return;
        }
        if self.hold_to_promise(turn) {
            self.wake_for_promise();
        } else {
            self.enter_in_ledger(turn, if self.is_backed(turn) { Outcome::Kept } else { Outcome::Dropped });
        }
    }

    fn judge_pushed_promise(&mut self, turn: &Turn, label: Label) {
        if turn.went_out_despite(Reason::EmptyPromise) {
            self.wake_for_promise();
        } else if self.is_backed(turn) || (turn.delivered().is_some() && label != Label::Promise) {
            self.settle_promise(Outcome::PushedThenKept);
        } else if self.memory.promise_push.is_none() {
            self.give_up_on_promise();
        }
    }

    /// The person has written again, or stopped the session.
    pub(super) fn drop_promise(&mut self) {
        self.settle_promise(Outcome::Dropped);
    }

    /// A plan's push stood in for the promise's own, and has been called off or written off. The card says why.
    pub(super) fn drop_orphaned_promise(&mut self) {
        let turn_to_judge = self.turn_deadline().is_some();
        if self.memory.promise.is_some() && !turn_to_judge && self.push_deadline().is_none() {
            self.drop_promise();
        }
    }

    pub(super) fn give_up_on_promise(&mut self) {
        self.settle_promise(Outcome::Dropped);
        // An open plan has pushes of its own, and a card that tells the truth.
        if !self.plans.iter().any(|held| held.is_active() && held.may_be_pushed()) {
            let request = &self.memory.request;
            let language = self.settings.display().language.unwrap_or(Language::of_text(request.text.chars()));
            let note = language.pick(
                "Nothing is running: the agent has not started on this. Ask again if you still need it.",
                "目前没有任务在运行：智能体还没有开始做这件事。如仍需要，请再说一次。",
            );
            self.notify(request.route.clone(), note.to_owned());
        }
    }

    fn is_backed(&self, turn: &Turn) -> bool {
        turn.worked || self.plans.iter().any(|held| held.has_workers())
    }

    /// "I'll start when you say so" is true of such a plan.
    fn person_holds_a_plan(&self) -> bool {
        let held_up = |phase: &Phase| matches!(phase, Phase::Proposed | Phase::Paused | Phase::Waiting { .. });
        self.plans.iter().any(|held| held.is_active() && (held_up(&held.phase) || held.notes.pause_ahead))
    }

    fn wake_for_promise(&mut self) {
        if self.plans.iter().all(|held| held.notes.push.is_none()) {
            let push = Push::new(Reason::EmptyPromise, self.now);
            self.remember().promise_push.get_or_insert(push);
        }
    }

    fn enter_in_ledger(&mut self, turn: &Turn, outcome: Outcome) -> Promise {
        let promise = Promise {
            id: digest(&[&self.key, &turn.run, &self.now.0.to_string()]),
            session: self.key.clone(),
            at: self.now,
            request: brief(&self.memory.request.text, EXCERPT_CHARS),
            reply: brief(turn.words().unwrap_or_default(), EXCERPT_CHARS),
            outcome,
        };
        self.remember();
        self.promises.push(promise.clone());
        promise
    }

    fn settle_promise(&mut self, outcome: Outcome) {
        if let Some(promise) = self.memory.promise.take() {
            self.remember().promise_push = None;
            self.promises.push(Promise { outcome, ..promise });
        }
    }
}
