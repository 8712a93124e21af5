//! The main agent's turns: their beginning, what they did, and their end.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::memory::Request;
use super::pushes::Reason;
use super::{Origin, Reply, Session};
use crate::classify::asks_to_wait;
use crate::plan::{Phase, Route};
use crate::text::clip;
use crate::{PlanId, Timestamp};

/// A turn's last words come just after its end, and its reply should reach the chat before any note about it.
const WAIT_FOR_WORDS: Duration = Duration::from_secs(2);
/// After an error there may come a retry or the `/stop` that caused it, and after a draft sent back, another pass.
const WAIT_FOR_CAUSE: Duration = Duration::from_secs(5);
/// A turn that gives no sign for this long has ended unseen, unless it is inside a tool call.
const SILENCE: Duration = Duration::from_secs(20 * 60);
const LONGEST_TOOL_CALL: Duration = Duration::from_secs(12 * 60 * 60);
/// How much of a request or a reply is kept for the guards.
const WORDS_KEPT: usize = 4_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Turn {
    pub run: String,
    pub origin: Origin,
    pub stage: Stage,
    pub last_seen: Timestamp,
    /// Its reply goes nowhere.
    pub private: bool,
    /// Where its reply goes, if that is known.
    pub route: Option<Route>,
    /// Why it was woken.
    pub reason: Option<Reason>,
    /// The plans that it wrote, spawned for, or was started for.
    pub plans: BTreeSet<PlanId>,
    pub calls_in_flight: BTreeSet<String>,
    pub side_calls_left: u32,
    /// It used a tool that does work, or arranges for it.
    pub worked: bool,
    /// It ended by asking the host to resume it when its subagents have ended.
    pub yielded: bool,
    pub aborted: bool,
    /// It has used a tool that can kill a subagent.
    pub may_have_killed: bool,
    /// The confirmation gate turned a plan back, and none has been created since.
    pub gated: bool,
    /// The last thing that it sent through a tool.
    pub sent: Option<String>,
    pub reply: Option<String>,
    pub sent_back: Option<SentBack>,
    /// It has been judged before, and then went on.
    pub judged_before: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    #[default]
    Running,
    Ended {
        judge_at: Timestamp,
    },
    Judged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SentBack {
    pub reason: Reason,
    pub draft: String,
    /// The host began another pass. Otherwise it ignored the request, and delivered the draft.
    pub honoured: bool,
}

impl Turn {
    /// The last thing that reached the person.
    pub fn delivered(&self) -> Option<&str> {
        self.reply.as_deref().filter(|_| !self.private).or(self.sent.as_deref())
    }

    /// Its last words, whether or not anybody heard them.
    pub fn words(&self) -> Option<&str> {
        self.delivered().or(self.reply.as_deref())
    }

    /// Its draft was sent back for this reason, and the host delivered it all the same.
    pub fn went_out_despite(&self, reason: Reason) -> bool {
        // A turn that goes on after it was judged has had another pass, even if its beginning was missed.
        !self.judged_before && self.sent_back.as_ref().is_some_and(|back| back.reason == reason && !back.honoured)
    }
}

impl Session {
    pub(super) fn begin_turn(&mut self, run: String, origin: Origin, prompt: &str, route: Option<Route>) -> Reply {
        let now = self.now;
        if let Some(turn) = self.jot().turn.as_mut().filter(|turn| turn.run == run) {
            (turn.stage, turn.last_seen, turn.reply, turn.aborted) = (Stage::Running, now, None, false);
            turn.sent_back.iter_mut().for_each(|sent_back| sent_back.honoured = true);
            // The first pass may have begun unseen.
            if (turn.origin, origin) == (Origin::Host, Origin::Wake) {
                turn.origin = origin;
            }
        } else {
            self.judge_turn();
            let mut turn = Turn { run, origin, last_seen: now, route: route.clone(), ..Turn::default() };
            match origin {
                Origin::Person => self.person_wrote(prompt, route, &mut turn),
                Origin::Announce => turn.private = !self.memory.announces_aloud,
                _ => {}
            }
            self.jot().turns += 1;
            self.memory.turn = Some(turn);
        }
        self.take_up_pushes();
        Reply::Context(self.coordinator_prompt())
    }

    pub(super) fn person_interjects(&mut self, text: &str) {
        if let Some(mut turn) = self.turn().cloned() {
            turn.origin = Origin::Person;
            self.person_wrote(text, self.memory.request.route.clone(), &mut turn);
            self.jot().turn = Some(turn);
        }
    }

    fn person_wrote(&mut self, text: &str, route: Option<Route>, turn: &mut Turn) {
        self.drop_promise();
        // The answer to the gate's questions continues the request that they were about.
        let continues = self.memory.request.asks_to_wait && !self.memory.gated.is_empty();
        let asks_to_wait = asks_to_wait(text);
        let text = clip(text.trim(), WORDS_KEPT).into_owned();
        self.memory.request = Request { text, route, asks_to_wait: asks_to_wait || continues, pushed: false };
        // The host starts no turn for a stop that it obeys, so a kill from here on has another cause.
        self.memory.stop_heard_at = None;
        if self.memory.halted {
            self.remember().halted = false;
        }
        for held in self.plans.iter_mut().filter(|held| !held.is_closed()) {
            if matches!(held.phase, Phase::Waiting { .. }) {
                held.reopen(self.now);
                held.note().pause_ahead = false;
            }
            if asks_to_wait && held.is_active() {
                let notes = held.note();
                (notes.pause_ahead, notes.wants_check_ins) = (true, true);
            }
        }
        if self.holds_coordinator() {
            turn.side_calls_left = self.settings.side_calls;
        }
    }

    /// Notes a call, and begins its turn if the beginning was missed.
    pub(super) fn call_began(&mut self, run: String, call: String) {
        if self.memory.turn.as_ref().is_none_or(|turn| turn.run != run) {
            self.judge_turn();
            self.memory.turn = Some(Turn { run, ..Turn::default() });
        }
        let now = self.now;
        if let Some(turn) = &mut self.jot().turn {
            (turn.stage, turn.last_seen) = (Stage::Running, now);
            turn.calls_in_flight.insert(call);
        }
    }

    pub(super) fn call_ended(&mut self, call: &str) -> Option<&mut Turn> {
        let now = self.now;
        let turn = self.jot().turn.as_mut()?;
        turn.last_seen = now;
        turn.calls_in_flight.remove(call).then_some(turn)
    }

    pub(super) fn message_sent(&mut self, call: &str, text: &str) {
        if let Some(turn) = self.call_ended(call) {
            turn.sent = Some(clip(text, WORDS_KEPT).into_owned());
        }
    }

    pub(super) fn own_output(&mut self, run: &str, text: &str) {
        let silent = matches!(text.trim(), "" | "NO_REPLY" | "HEARTBEAT_OK");
        if let Some(turn) = self.jot().turn.as_mut().filter(|turn| turn.run == run && turn.stage != Stage::Judged) {
            turn.reply = (!silent).then(|| clip(text.trim(), WORDS_KEPT).into_owned());
        }
    }

    pub(super) fn end_turn(&mut self, run: &str, failed: bool) {
        let now = self.now;
        self.remember_turn();
        if let Some(turn) = self.turn_mut().filter(|turn| turn.run == run) {
            let may_go_on = failed || turn.sent_back.as_ref().is_some_and(|sent_back| !sent_back.honoured);
            turn.stage = Stage::Ended { judge_at: now + if may_go_on { WAIT_FOR_CAUSE } else { WAIT_FOR_WORDS } };
            turn.calls_in_flight.clear();
        }
    }

    /// While something hangs on the turn, a crash must lose neither its question nor its end.
    pub(super) fn remember_turn(&mut self) {
        if self.plans.iter().any(|held| !held.is_closed()) || self.memory.promise.is_some() {
            self.remember();
        }
    }

    /// The host also ends a turn that yields in this way.
    pub(super) fn abort_turn(&mut self, run: &str) {
        if let Some(turn) = self.turn_mut().filter(|turn| turn.run == run) {
            turn.aborted = !turn.yielded;
        }
        self.end_turn(run, true);
    }

    pub(super) fn turn_deadline(&self) -> Option<Timestamp> {
        let turn = self.memory.turn.as_ref()?;
        match turn.stage {
            Stage::Running if turn.calls_in_flight.is_empty() => Some(turn.last_seen + SILENCE),
            Stage::Running => Some(turn.last_seen + LONGEST_TOOL_CALL),
            Stage::Ended { judge_at } => Some(self.spawns_return_by().map_or(judge_at, |by| by.max(judge_at))),
            Stage::Judged => None,
        }
    }

    pub(super) fn settle_turn(&mut self) {
        if self.turn_deadline().is_some_and(|deadline| deadline <= self.now) {
            self.judge_turn();
        }
    }

    /// The turn under way.
    pub(super) fn turn(&self) -> Option<&Turn> {
        self.memory.turn.as_ref().filter(|turn| turn.stage == Stage::Running)
    }

    pub(super) fn turn_mut(&mut self) -> Option<&mut Turn> {
        self.jot().turn.as_mut().filter(|turn| turn.stage == Stage::Running)
    }

    pub(super) fn origin(&self) -> Origin {
        self.turn().map_or(Origin::Host, |turn| turn.origin)
    }

    /// The turn under way takes up a plan.
    pub(super) fn touch(&mut self, index: usize) {
        let id = &self.plans[index].id;
        if self.turn().is_some_and(|turn| !turn.plans.contains(id)) {
            let id = id.clone();
            self.turn_mut().map(|turn| turn.plans.insert(id));
        }
        if self.origin() == Origin::Person {
            let (route, display) = (self.memory.request.route.clone(), self.settings.display());
            let held = &mut self.plans[index];
            if held.phase == Phase::Dormant {
                let plan = held.edit();
                (plan.route, plan.display) = (route, display);
            }
            if matches!(held.phase, Phase::Stalled | Phase::Interrupted | Phase::Dormant) {
                held.reopen(self.now);
            }
        }
    }
}
