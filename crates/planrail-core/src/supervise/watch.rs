//! What supervision remembers of each plan: its stage, its budgets, and what the agent and the person know of it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::clock::{Moment, Now};
use crate::host::Host;
use crate::kept::Unsaved;
use crate::plan::{Momentum, Nudge, Phase, Plan, Reason, WatchRecord};
use crate::schedule::Schedule;
use crate::{ExecutionId, PlanId};

const STRIKES: u32 = 3;
const RESULT_REQUESTS: u32 = 2;

#[derive(Debug, Default)]
pub(super) struct Watches {
    all: BTreeMap<PlanId, Watch>,
    edited: BTreeSet<PlanId>,
}

#[derive(Clone, Debug)]
pub(super) struct Watch {
    stage: Stage,
    /// Turns that left it with open items and nothing running.
    strikes: Budget,
    /// Turns that left it finished with no result.
    result_requests: Budget,
    /// The most items that were ever completed. Only a new high is progress.
    most_completed: usize,
    since_progress: SinceProgress,
    check_ins: CheckIns,
    momentum: Momentum,
    known: Known,
    kills: Vec<Kill>,
}

/// Only a plan that may move can be owed a turn, so one that is held or over cannot have a nudge.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    /// It has work to do, or a result to give.
    Active(Next),
    /// It waits for the person, or for a host that cannot be woken.
    Held,
    /// It is closed or stopped.
    Over,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Next {
    /// A turn or a worker is under way, or nothing is owed.
    Whatever,
    Nudge(Nudge),
    /// It has ready items, and other plans' workers take every slot.
    FreeSlot,
}

#[derive(Clone, Debug, Default)]
struct Budget {
    spent: u32,
    /// The run that spent the last of it.
    by: Option<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SinceProgress {
    /// The agent has been told to go on without asking.
    pub told_to_go_on: bool,
    /// The agent has spoken to the person.
    pub answered: bool,
    /// The person has been told, with a sound, that the plan needs them.
    pub alerted: bool,
}

/// Whether the person has asked for a pause or a check-in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CheckIns {
    NotAsked,
    /// They asked in a language that only the model reads.
    Unread,
    PauseAhead,
    /// That pause is past, but they may want others.
    Welcome,
}

/// How well the agent knows the plan.
#[derive(Clone, Copy, Debug)]
pub(super) struct Known {
    pub written_in_turn: u64,
    /// The turn in which, or after which, a worker last brought it up to date.
    pub moved_in_turn: u64,
    /// The context in which it last saw all of it.
    pub in_context: u64,
}

/// A worker that was killed. A stop can still explain that.
#[derive(Clone, Debug)]
struct Kill {
    execution: ExecutionId,
    at: Moment,
    by_agent: bool,
}

impl Watches {
    pub fn restore<'a>(plans: impl Iterator<Item = &'a Plan>) -> Self {
        Watches { all: plans.map(|plan| (plan.id.clone(), Watch::restore(plan))).collect(), edited: BTreeSet::new() }
    }

    pub fn adopt(&mut self, plan: &Plan) {
        self.all.insert(plan.id.clone(), Watch::restore(plan));
    }

    pub fn get(&self, plan: &PlanId) -> Option<&Watch> {
        self.all.get(plan)
    }

    pub fn edit(&mut self, plan: &Plan, host: &Host) -> &mut Watch {
        self.edited.insert(plan.id.clone());
        let watch = self.all.entry(plan.id.clone()).or_insert_with(|| Watch::restore(plan));
        watch.stage = watch.stage.following(plan, host);
        watch
    }

    pub fn remove(&mut self, plan: &PlanId) {
        self.all.remove(plan);
    }

    /// Brings every plan's stage up to date, and hands what has changed to the plans that store it.
    pub fn follow(&mut self, schedule: &mut Schedule, host: &Host) {
        for plan in schedule.plans() {
            let is_behind =
                |watch: &Watch| plan.unsaved() == Unsaved::Now && watch.stage != watch.stage.following(plan, host);
            if self.get(&plan.id).is_none_or(is_behind) {
                self.edit(plan, host);
            }
        }
        for plan in std::mem::take(&mut self.edited) {
            self.all.get(&plan).into_iter().for_each(|watch| schedule.keep_watch(&plan, watch.record()));
        }
    }

    pub fn nudges(&self) -> impl Iterator<Item = (&PlanId, Nudge)> {
        self.all.iter().filter_map(|(plan, watch)| Some((plan, watch.nudge()?)))
    }

    pub fn awaiting_slots(&self) -> Vec<PlanId> {
        let waiting = self.all.iter().filter(|(_, watch)| watch.stage == Stage::Active(Next::FreeSlot));
        waiting.map(|(plan, _)| plan.clone()).collect()
    }
}

impl Stage {
    fn following(self, plan: &Plan, host: &Host) -> Stage {
        match self {
            _ if plan.is_closed() || plan.is_stopped() => Stage::Over,
            _ if !may_be_nudged(plan, host) => Stage::Held,
            Stage::Active(next) => Stage::Active(next),
            Stage::Held | Stage::Over => Stage::Active(Next::Whatever),
        }
    }
}

pub(super) fn may_be_nudged(plan: &Plan, host: &Host) -> bool {
    // Giving the result starts nothing new, and a paused plan that has finished has no Resume button.
    let may_move = plan.phase == Phase::Open || (plan.phase == Phase::Paused && !plan.is_active());
    may_move && host.abilities.wakes && !plan.notes.own.unattended && !plan.is_closed()
}

impl Watch {
    pub fn nudge(&self) -> Option<Nudge> {
        if let Stage::Active(Next::Nudge(nudge)) = self.stage { Some(nudge) } else { None }
    }

    /// A nudge that is already owed stands, so that news cannot renew its tries.
    pub fn owe(&mut self, reason: Reason, due: Moment) {
        if self.nudge().is_none() {
            self.set_nudge(Some(Nudge { reason, due, tries: 0 }));
        }
    }

    pub fn set_nudge(&mut self, nudge: Option<Nudge>) {
        if let Stage::Active(next) = &mut self.stage {
            *next = nudge.map_or(Next::Whatever, Next::Nudge);
        }
    }

    /// The agent has gone on unasked.
    pub fn drop_reminder(&mut self) {
        if self.nudge().is_some_and(|nudge| matches!(nudge.reason, Reason::Abandoned | Reason::NeedlessQuestion)) {
            self.set_nudge(None);
        }
    }

    pub fn defer(&mut self, reason: Reason, until: Moment) {
        if let Some(nudge) = self.nudge().filter(|nudge| nudge.reason == reason) {
            self.set_nudge(Some(Nudge { due: nudge.due.max(until), ..nudge }));
        }
    }

    pub fn hasten(&mut self, reason: Reason, to: Moment) {
        if let Some(nudge) = self.nudge().filter(|nudge| nudge.reason == reason && nudge.tries == 0) {
            self.set_nudge(Some(Nudge { due: nudge.due.min(to), ..nudge }));
        }
    }

    pub fn await_slot(&mut self) {
        if let Stage::Active(next) = &mut self.stage {
            *next = Next::FreeSlot;
        }
    }

    /// Returns whether the plan has a strike left.
    pub fn strike(&mut self, run: &str) -> bool {
        self.strikes.charge(run);
        self.strikes.spent < STRIKES
    }

    /// Returns whether the agent may be asked for the result once more.
    pub fn request_result(&mut self, run: &str) -> bool {
        let may = self.result_requests.spent < RESULT_REQUESTS || self.result_requests.by.as_deref() == Some(run);
        if may {
            self.result_requests.charge(run);
            self.since_progress.answered = false;
        }
        may
    }

    /// Returns whether more of the plan is completed than ever before.
    pub fn count_progress(&mut self, completed: usize) -> bool {
        let is_progress = completed > self.most_completed;
        if is_progress {
            self.most_completed = completed;
            self.moved_on();
        }
        is_progress
    }

    pub fn moved_on(&mut self) {
        (self.strikes, self.since_progress) = Default::default();
    }

    /// The person wants it to go on.
    pub fn renew(&mut self) {
        self.moved_on();
        self.result_requests = Budget::default();
    }

    pub fn since_progress(&self) -> SinceProgress {
        self.since_progress
    }

    pub fn tell_to_go_on(&mut self) {
        self.since_progress.told_to_go_on = true;
    }

    pub fn set_answered(&mut self, answered: bool) {
        self.since_progress.answered = answered;
    }

    /// Returns whether the person had not been alerted yet.
    pub fn alert(&mut self) -> bool {
        !std::mem::replace(&mut self.since_progress.alerted, true)
    }

    pub fn forget_alert(&mut self) {
        self.since_progress.alerted = false;
    }

    pub fn check_ins(&self) -> CheckIns {
        self.check_ins
    }

    pub fn momentum(&self) -> Momentum {
        self.momentum
    }

    pub fn not_begun(&mut self) {
        self.momentum = Momentum::Unbegun;
    }

    pub fn came_to_rest(&mut self) {
        if self.momentum == Momentum::Going {
            self.momentum = Momentum::Rested;
        }
    }

    pub fn get_going(&mut self) {
        self.momentum = Momentum::Going;
    }

    pub fn request_unread(&mut self) {
        if self.check_ins == CheckIns::NotAsked {
            self.check_ins = CheckIns::Unread;
        }
    }

    pub fn expect_pause(&mut self) {
        self.check_ins = CheckIns::PauseAhead;
    }

    pub fn pass_pause(&mut self) {
        if self.check_ins == CheckIns::PauseAhead {
            self.check_ins = CheckIns::Welcome;
        }
    }

    pub fn known(&self) -> Known {
        self.known
    }

    pub fn written_in(&mut self, turn: u64) {
        self.known.written_in_turn = turn;
    }

    pub fn moved_in(&mut self, turn: u64) {
        self.known.moved_in_turn = turn;
    }

    pub fn shown_in(&mut self, context: u64) {
        self.known.in_context = context;
    }

    /// The agent did not write it.
    pub fn never_shown(&mut self) {
        self.known.in_context = u64::MAX;
    }

    pub fn note_kill(&mut self, execution: ExecutionId, by_agent: bool, now: Now, within: Duration) {
        self.kills.retain(|kill| now.since(kill.at) <= within);
        self.kills.push(Kill { execution, at: now.steady, by_agent });
    }

    pub fn has_unexplained_kill(&self, now: Now, within: Duration) -> bool {
        self.kills.iter().any(|kill| !kill.by_agent && now.since(kill.at) <= within)
    }

    pub fn take_kills(&mut self, now: Now, within: Duration) -> Vec<ExecutionId> {
        self.kills.drain(..).filter(|kill| now.since(kill.at) <= within).map(|kill| kill.execution).collect()
    }

    fn restore(plan: &Plan) -> Watch {
        let record = plan.notes.own.watch.clone();
        let WatchRecord { told_to_go_on, answered, alerted, .. } = record;
        let kills = |kills: Vec<(ExecutionId, Moment)>, by_agent| {
            kills.into_iter().map(move |(execution, at)| Kill { execution, at, by_agent })
        };
        Watch {
            stage: Stage::Active(match record.nudge {
                Some(nudge) => Next::Nudge(nudge),
                None if record.awaits_slot => Next::FreeSlot,
                None => Next::Whatever,
            }),
            strikes: Budget { spent: record.strikes, by: record.struck_in },
            result_requests: Budget { spent: record.closing_nudges, by: record.nudged_in },
            most_completed: record.most_completed,
            since_progress: SinceProgress { told_to_go_on, answered, alerted },
            check_ins: match (record.pause_ahead, record.wants_check_ins) {
                (true, _) => CheckIns::PauseAhead,
                (false, true) => CheckIns::Welcome,
                (false, false) if record.request_unread => CheckIns::Unread,
                (false, false) => CheckIns::NotAsked,
            },
            momentum: record.momentum,
            known: Known {
                written_in_turn: record.written_in_turn,
                moved_in_turn: record.moved_in_turn,
                in_context: record.known_in_context,
            },
            kills: kills(record.killed, false).chain(kills(record.killed_by_agent, true)).collect(),
        }
    }

    fn record(&self) -> WatchRecord {
        let SinceProgress { told_to_go_on, answered, alerted } = self.since_progress;
        let kills = |by_agent| {
            self.kills.iter().filter(|kill| kill.by_agent == by_agent).map(|it| (it.execution.clone(), it.at)).collect()
        };
        WatchRecord {
            written_in_turn: self.known.written_in_turn,
            moved_in_turn: self.known.moved_in_turn,
            known_in_context: self.known.in_context,
            killed: kills(false),
            killed_by_agent: kills(true),
            nudge: self.nudge(),
            strikes: self.strikes.spent,
            struck_in: self.strikes.by.clone(),
            awaits_slot: self.stage == Stage::Active(Next::FreeSlot),
            most_completed: self.most_completed,
            told_to_go_on,
            pause_ahead: self.check_ins == CheckIns::PauseAhead,
            wants_check_ins: matches!(self.check_ins, CheckIns::PauseAhead | CheckIns::Welcome),
            request_unread: self.check_ins == CheckIns::Unread,
            momentum: self.momentum,
            answered,
            closing_nudges: self.result_requests.spent,
            nudged_in: self.result_requests.by.clone(),
            alerted,
        }
    }
}

impl Budget {
    /// A run costs one, however often the host retries it.
    fn charge(&mut self, run: &str) {
        if self.by.as_deref() != Some(run) {
            *self = Budget { spent: self.spent.saturating_add(1), by: Some(run.to_owned()) };
        }
    }
}
