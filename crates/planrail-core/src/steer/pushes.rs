//! Waking the agent. A push is a stored debt: it is paid when a turn begins, and written off after three tries.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::held::Held;
use super::turn::Stage;
use super::{Effect, Origin, Session};
use crate::Timestamp;
use crate::plan::{Fact, Route};

/// The host announces a worker's end by itself. It has this long to do so.
pub(super) const ANNOUNCE_GRACE: Duration = Duration::from_secs(20);
const RETRY_AFTER: Duration = Duration::from_secs(60);
const TRIES: u32 = 3;
/// A wake that comes later than this after the last one asked for is somebody else's.
const LATEST_WAKE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Push {
    pub reason: Reason,
    pub due: Timestamp,
    pub tries: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reason {
    WorkerEnded,
    WorkerStalled,
    Command,
    Restart,
    Abandoned,
    NeedlessQuestion,
    ResultOwed,
    EmptyPromise,
}

/// A wake that has been asked for, and whose turn has not begun.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Woke {
    pub route: Option<Route>,
    pub at: Timestamp,
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Reason::WorkerEnded => "a worker ended",
            Reason::WorkerStalled => "a worker stalled",
            Reason::Command => "the person gave a command",
            Reason::Restart => "the gateway restarted",
            Reason::Abandoned => "the turn ended with open items and nothing running",
            Reason::NeedlessQuestion => "the agent asked leave to follow the plan",
            Reason::ResultOwed => "the result was not delivered",
            Reason::EmptyPromise => "the agent promised work and did none",
        }
    }
}

impl Push {
    pub fn new(reason: Reason, due: Timestamp) -> Self {
        Push { reason, due, tries: 0 }
    }
}

impl Held {
    /// A push that is already owed stands, so that news cannot renew its tries.
    pub(super) fn push(&mut self, reason: Reason, due: Timestamp) {
        if self.may_be_pushed() && self.notes.push.is_none() {
            self.note().push = Some(Push::new(reason, due));
        }
    }

    /// The agent has gone on unasked.
    pub(super) fn drop_nudge(&mut self) {
        self.note().push.take_if(|push| matches!(push.reason, Reason::Abandoned | Reason::NeedlessQuestion));
    }

    pub(super) fn defer_push(&mut self, reason: Reason, until: Timestamp) {
        if self.notes.push.as_ref().is_some_and(|push| push.reason == reason && push.due < until) {
            self.note().push.iter_mut().for_each(|push| push.due = until);
        }
    }
}

impl Session {
    /// A turn has begun, and its prompt will say what the pushes were for.
    pub(super) fn take_up_pushes(&mut self) {
        let Some(mut turn) = self.memory.turn.take() else { return };
        if turn.origin == Origin::Wake && turn.reason.is_none() && turn.plans.is_empty() {
            let may_be_ours = self.memory.last_wake.is_some_and(|at| self.now.since(at) < LATEST_WAKE);
            match self.remember().woke.take().filter(|_| may_be_ours) {
                Some(woke) => turn.route = woke.route,
                // Each try can bring a turn of its own, and none may undo a stop.
                None if may_be_ours && self.memory.halted => {}
                // Other plugins wake the agent in the same way.
                None => turn.origin = Origin::Heartbeat,
            }
        }
        if !turn.origin.is_scheduled() {
            for held in self.plans.iter_mut().filter(|held| held.notes.push.is_some()) {
                let elsewhere = turn.origin == Origin::Wake && !same_chat(held.route.as_ref(), turn.route.as_ref());
                if let Some(push) = held.note().push.take_if(|_| !elsewhere) {
                    turn.reason = turn.reason.or(Some(push.reason));
                    // The person may have written about something else.
                    turn.plans.extend((turn.origin != Origin::Person).then(|| held.id.clone()));
                }
            }
            // Only a wake's prompt says what was promised. A pass that was sent back has been told.
            if self.memory.promise_push.is_some() && (turn.origin == Origin::Wake || turn.sent_back.is_some()) {
                turn.reason = self.remember().promise_push.take().map(|push| push.reason);
            }
        }
        self.memory.turn = Some(turn);
    }

    /// Whatever freed the slot, a plan that was waiting for one goes on.
    pub(super) fn offer_free_slots(&mut self) {
        if self.plans.iter().any(|held| held.notes.awaits_slot) && self.room() > 0 {
            for held in self.plans.iter_mut().filter(|held| held.notes.awaits_slot) {
                held.note().awaits_slot = false;
                if !held.has_workers() {
                    held.push(Reason::WorkerEnded, self.now + ANNOUNCE_GRACE);
                }
            }
        }
    }

    pub(super) fn push_deadline(&self) -> Option<Timestamp> {
        if self.memory.turn.as_ref().is_some_and(|turn| turn.stage != Stage::Judged) {
            return None;
        }
        let pushes = self.plans.iter().map(|held| &held.notes.push).chain([&self.memory.promise_push]);
        let due = pushes.flatten().map(|push| push.due).min()?;
        // The host would merge two wakes into one turn, on one route.
        Some(self.memory.woke.as_ref().map_or(due, |woke| due.max(woke.at + RETRY_AFTER)))
    }

    pub(super) fn send_due_push(&mut self) {
        // A paused plan that owed its result may have been given more work.
        for held in self.plans.iter_mut().filter(|held| held.notes.push.is_some() && !held.may_be_pushed()) {
            held.note().push = None;
        }
        while self.push_deadline().is_some_and(|deadline| deadline <= self.now) {
            let due = |index: &usize| self.plans[*index].notes.push.as_ref().map(|push| push.due);
            let is_due = |index: &usize| due(index).is_some_and(|due| due <= self.now);
            match (0..self.plans.len()).filter(is_due).min_by_key(due) {
                Some(index) => self.push_for_plan(index),
                None => self.push_for_promise(),
            }
        }
    }

    fn push_for_plan(&mut self, index: usize) {
        let (held, now) = (&mut self.plans[index], self.now);
        match held.note().push.take().and_then(|push| try_again(push, now)) {
            Some(push) => {
                held.record(Fact::Pushed { reason: push.reason.describe().to_owned() }, now);
                held.note().push = Some(push);
                self.wake(self.plans[index].route.clone());
            }
            // The next worker to end brings another turn.
            None if held.has_workers() => {}
            None => self.give_up(index),
        }
    }

    fn push_for_promise(&mut self) {
        let now = self.now;
        self.remember().promise_push = self.memory.promise_push.take().and_then(|push| try_again(push, now));
        match self.memory.promise_push {
            Some(_) => self.wake(self.memory.request.route.clone()),
            None => self.give_up_on_promise(),
        }
    }

    fn wake(&mut self, route: Option<Route>) {
        self.remember().woke = Some(Woke { route: route.clone(), at: self.now });
        self.memory.last_wake = Some(self.now);
        self.effects.push(Effect::Wake { route });
    }
}

fn try_again(push: Push, now: Timestamp) -> Option<Push> {
    (push.tries < TRIES).then(|| Push { due: now + RETRY_AFTER, tries: push.tries + 1, ..push })
}

/// A route that is not known could be any.
pub(super) fn same_chat(one: Option<&Route>, other: Option<&Route>) -> bool {
    one.zip(other).is_none_or(|(a, b)| (&a.channel, &a.to, &a.thread) == (&b.channel, &b.to, &b.thread))
}
