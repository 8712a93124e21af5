//! One turn of the main agent: why it began, what it may do, and what it has done.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::PlanId;
use crate::clock::{Moment, Now};
use crate::grant::{Grant, Holder};
use crate::host::{Origin, ToolKind};
use crate::plan::{Epoch, Reason, Route};
use crate::record::{Consultation, ConsultationState, Job, SentBack, StageRecord, TurnRecord};
use crate::text::clip;

/// A turn that gives no sign for this long has ended unseen, unless it is inside a tool call.
const SILENCE: Duration = Duration::from_secs(20 * 60);
const LONGEST_TOOL_CALL: Duration = Duration::from_secs(12 * 60 * 60);
/// How much of a request or a reply is kept for the guards.
pub(super) const WORDS_KEPT: usize = 4_000;
const GRANTS_KEPT: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Turn {
    run: String,
    cause: Cause,
    grants: Vec<Grant>,
    pass: Pass,
    last_seen: Moment,
    /// Why planrail wanted a turn, if this one paid a nudge.
    reason: Option<Reason>,
    /// The plans that it wrote, spawned for, or was started for.
    plans: BTreeSet<PlanId>,
    side_calls_left: u32,
    deeds: Deeds,
    /// The last thing that it sent through a tool.
    sent: Option<String>,
    reply: Option<String>,
    sent_back: Option<SentBack>,
    consultation: Option<Consultation>,
    job: Option<Job>,
}

/// What began a turn. It never changes.
#[derive(Clone, Debug)]
pub(super) struct Cause {
    pub origin: Origin,
    /// Where its reply goes, if that is known.
    pub route: Option<Route>,
    /// Its reply goes nowhere.
    pub private: bool,
    pub has_tools: bool,
}

impl Cause {
    /// Only the end of a plan's subagent is told so.
    pub fn is_private_announcement(&self) -> bool {
        self.private && self.origin == Origin::Announce
    }
}

#[derive(Clone, Debug)]
enum Pass {
    Running { calls_in_flight: BTreeSet<String> },
    Ended { judge_at: Moment, end: End },
    Judged,
}

/// How a pass ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Clean,
    Failed,
    Aborted,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Deeds {
    /// It used a tool that does work, or arranges for it.
    pub worked: bool,
    /// Its last call asked the host to resume it when its subagents have ended.
    pub yielded: bool,
    /// Its last call waits for a plan to need it.
    pub waits: bool,
    /// Work that it started goes on, and the host will resume it for that.
    pub left_work_running: bool,
    pub may_have_killed: bool,
    pub planning: Planning,
    /// It edited a plan that was at rest, which may be all that it was asked to do.
    pub reviewed: bool,
    /// It has been judged, and has perhaps gone on since.
    pub judged_before: bool,
}

/// The last thing that came of a turn's writing a new plan.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Planning {
    #[default]
    Nothing,
    TurnedBack,
    Made,
}

impl Turn {
    pub fn new(run: String, cause: Cause, grant: Grant, now: Now) -> Turn {
        Turn {
            run,
            cause,
            grants: vec![grant],
            pass: Pass::Running { calls_in_flight: BTreeSet::new() },
            last_seen: now.steady,
            reason: None,
            plans: BTreeSet::new(),
            side_calls_left: 0,
            deeds: Deeds::default(),
            sent: None,
            reply: None,
            sent_back: None,
            consultation: None,
            job: None,
        }
    }

    /// The same turn, whose first pass began unseen, now that a later one has said why it began.
    pub fn explained_by(self, cause: Cause) -> Turn {
        Turn { cause, ..self }
    }

    pub fn run(&self) -> &str {
        &self.run
    }

    pub fn cause(&self) -> &Cause {
        &self.cause
    }

    pub fn grants(&self) -> &[Grant] {
        &self.grants
    }

    pub fn reason(&self) -> Option<Reason> {
        self.reason
    }

    pub fn deeds(&self) -> Deeds {
        self.deeds
    }

    pub fn plans(&self) -> &BTreeSet<PlanId> {
        &self.plans
    }

    pub fn has_taken_up(&self, plan: &PlanId) -> bool {
        self.plans.contains(plan)
    }

    pub fn is_running(&self) -> bool {
        matches!(self.pass, Pass::Running { .. })
    }

    pub fn is_waiting(&self) -> bool {
        self.is_running() && self.deeds.waits
    }

    pub fn is_judged(&self) -> bool {
        matches!(self.pass, Pass::Judged)
    }

    pub fn was_aborted(&self) -> bool {
        matches!(self.pass, Pass::Ended { end: End::Aborted, .. })
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.pass, Pass::Ended { end: End::Failed, .. })
    }

    pub fn consultation(&self) -> Option<&Consultation> {
        self.consultation.as_ref()
    }

    pub fn job(&self) -> Option<&Job> {
        self.job.as_ref()
    }

    pub fn is_job(&mut self, job: Job) {
        self.job = Some(job);
    }

    pub fn consults(&mut self, consultation: Consultation) {
        self.consultation = Some(consultation);
    }

    /// An answer counts only while it is awaited.
    pub fn consulted(&mut self, answer: ConsultationState) {
        if self.verdict_due().is_some() {
            self.consultation.iter_mut().for_each(|consultation| consultation.state = answer.clone());
        }
    }

    fn verdict_due(&self) -> Option<Moment> {
        if let ConsultationState::Awaited { until } = self.consultation.as_ref()?.state { Some(until) } else { None }
    }

    /// When it is to be judged, if nothing more is heard.
    pub fn deadline(&self, spawns_return_by: Option<Moment>) -> Option<Moment> {
        match &self.pass {
            Pass::Running { calls_in_flight } if calls_in_flight.is_empty() => Some(self.last_seen + SILENCE),
            Pass::Running { .. } => Some(self.last_seen + LONGEST_TOOL_CALL),
            Pass::Ended { judge_at, .. } => spawns_return_by.max(Some(*judge_at)).max(self.verdict_due()),
            Pass::Judged => None,
        }
    }

    pub fn reply(&self) -> Option<&str> {
        self.reply.as_deref()
    }

    pub fn used_message_tool(&self) -> bool {
        self.sent.is_some()
    }

    /// The last thing that reached the person.
    pub fn delivered(&self) -> Option<&str> {
        self.reply().filter(|_| !self.cause.private).or(self.sent.as_deref())
    }

    /// Its last words, whether or not anybody heard them.
    pub fn words(&self) -> Option<&str> {
        self.delivered().or(self.reply())
    }

    pub fn sent_back(&self) -> Option<&SentBack> {
        self.sent_back.as_ref()
    }

    /// Its draft was sent back for this reason, and the host delivered it all the same.
    pub fn went_out_despite(&self, reason: Reason) -> bool {
        // A turn that goes on after it was judged has had another pass, even if its beginning was missed.
        !self.deeds.judged_before && self.sent_back().is_some_and(|back| back.reason == reason && !back.honoured)
    }

    pub fn begin_pass(&mut self, now: Now) {
        self.resume(now);
        self.reply = None;
        self.sent_back.iter_mut().for_each(|sent_back| sent_back.honoured = true);
    }

    /// A person has written, and the turn may also do what they may.
    pub fn admit(&mut self, grant: Grant) {
        self.grants.retain(|known| known.holder != grant.holder);
        self.grants.truncate(GRANTS_KEPT);
        self.grants.push(grant);
    }

    pub fn take_up(&mut self, plan: PlanId) {
        self.plans.insert(plan);
    }

    pub fn pay(&mut self, reason: Reason) {
        self.reason = self.reason.filter(|_| reason != Reason::EmptyPromise).or(Some(reason));
    }

    pub fn allow_side_calls(&mut self, calls: u32) {
        self.side_calls_left = calls;
    }

    pub fn spend_side_call(&mut self) -> bool {
        self.side_calls_left.checked_sub(1).map(|left| self.side_calls_left = left).is_some()
    }

    pub fn call_began(&mut self, call: String, now: Now) {
        self.resume(now);
        self.deeds.waits = false;
        if let Pass::Running { calls_in_flight } = &mut self.pass {
            calls_in_flight.insert(call);
        }
    }

    pub fn set_waiting(&mut self, waits: bool) {
        self.deeds.waits = waits;
    }

    pub fn leave_work_running(&mut self) {
        self.deeds.left_work_running = true;
    }

    pub fn uses(&mut self, kind: ToolKind) {
        self.deeds.yielded = kind == ToolKind::Yields;
        self.deeds.may_have_killed |= kind == ToolKind::Manages;
    }

    /// Returns whether the call was in flight. If so, and it `worked`, so has the turn.
    pub fn call_ended(&mut self, call: &str, worked: bool, now: Now) -> bool {
        self.last_seen = now.steady;
        let Pass::Running { calls_in_flight } = &mut self.pass else { return false };
        let was_in_flight = calls_in_flight.remove(call);
        self.deeds.worked |= was_in_flight && worked;
        was_in_flight
    }

    pub fn forget_calls(&mut self) {
        if let Pass::Running { calls_in_flight } = &mut self.pass {
            calls_in_flight.clear();
        }
    }

    pub fn planned(&mut self, planning: Planning) {
        self.deeds.planning = planning;
    }

    pub fn reviewed(&mut self) {
        self.deeds.reviewed = true;
    }

    pub fn sent(&mut self, text: &str) {
        self.sent = Some(clip(text, WORDS_KEPT).into_owned());
    }

    pub fn replied(&mut self, text: &str) {
        self.reply = Some(clip(text.trim(), WORDS_KEPT).into_owned()).filter(|reply| !reply.is_empty());
    }

    pub fn send_back(&mut self, reason: Reason) {
        self.sent_back = Some(SentBack { reason, draft: self.reply.clone().unwrap_or_default(), honoured: false });
    }

    /// The host also ends a turn that yields as it does one that it cuts short.
    pub fn end_pass(&mut self, judge_at: Moment, end: End) {
        let end = if end == End::Aborted && self.deeds.yielded { End::Clean } else { end };
        self.pass = Pass::Ended { judge_at, end };
    }

    /// Returns the turn as it was. Its words are not kept.
    pub fn conclude(&mut self) -> Turn {
        self.consulted(ConsultationState::Failed);
        let as_it_was = self.clone();
        (self.pass, self.deeds.judged_before, self.reply, self.sent) = (Pass::Judged, true, None, None);
        as_it_was
    }

    pub fn resume(&mut self, now: Now) {
        self.last_seen = now.steady;
        if !self.is_running() {
            self.pass = Pass::Running { calls_in_flight: BTreeSet::new() };
            self.deeds.left_work_running = false;
        }
    }
}

impl From<TurnRecord> for Turn {
    fn from(record: TurnRecord) -> Turn {
        let TurnRecord { origin, worked, yielded, waits, may_have_killed, reviewed, judged_before, .. } = record;
        let end = match (record.aborted, record.failed) {
            (true, _) => End::Aborted,
            (false, true) => End::Failed,
            (false, false) => End::Clean,
        };
        let format_1 = || {
            let holder = match origin {
                Origin::Person => Holder::Person(None),
                Origin::Heartbeat => Holder::Heartbeat,
                Origin::Unattended => Holder::Job,
                Origin::Announce | Origin::Wake | Origin::Host => Holder::Agent,
            };
            vec![Grant { holder, epoch: Epoch::default() }]
        };
        let planning = match (record.gated, record.made_plan) {
            (true, _) => Planning::TurnedBack,
            (false, true) => Planning::Made,
            (false, false) => Planning::Nothing,
        };
        Turn {
            run: record.run,
            cause: Cause { origin, route: record.route, private: record.private, has_tools: !record.lacks_tools },
            grants: if record.grants.is_empty() { format_1() } else { record.grants },
            pass: match record.stage {
                StageRecord::Running => Pass::Running { calls_in_flight: record.calls_in_flight },
                StageRecord::Ended { judge_at } => Pass::Ended { judge_at, end },
                StageRecord::Judged => Pass::Judged,
            },
            last_seen: record.last_seen,
            reason: record.reason,
            plans: record.plans,
            side_calls_left: record.side_calls_left,
            deeds: Deeds {
                worked,
                yielded,
                waits,
                left_work_running: record.left_work_running,
                may_have_killed,
                planning,
                reviewed,
                judged_before,
            },
            sent: record.sent,
            reply: record.reply,
            sent_back: record.sent_back,
            consultation: record.consultation,
            job: record.job,
        }
    }
}

impl From<Turn> for TurnRecord {
    fn from(turn: Turn) -> TurnRecord {
        let Deeds { worked, yielded, waits, left_work_running, may_have_killed, planning, reviewed, judged_before } =
            turn.deeds;
        let (aborted, failed) = (turn.was_aborted(), turn.has_failed());
        let (stage, calls_in_flight) = match turn.pass {
            Pass::Running { calls_in_flight } => (StageRecord::Running, calls_in_flight),
            Pass::Ended { judge_at, .. } => (StageRecord::Ended { judge_at }, BTreeSet::new()),
            Pass::Judged => (StageRecord::Judged, BTreeSet::new()),
        };
        TurnRecord {
            run: turn.run,
            origin: turn.cause.origin,
            grants: turn.grants,
            stage,
            last_seen: turn.last_seen,
            private: turn.cause.private,
            lacks_tools: !turn.cause.has_tools,
            route: turn.cause.route,
            reason: turn.reason,
            plans: turn.plans,
            calls_in_flight,
            side_calls_left: turn.side_calls_left,
            worked,
            yielded,
            waits,
            left_work_running,
            aborted,
            failed,
            reviewed,
            may_have_killed,
            gated: planning == Planning::TurnedBack,
            made_plan: planning == Planning::Made,
            sent: turn.sent,
            reply: turn.reply,
            sent_back: turn.sent_back,
            consultation: turn.consultation,
            job: turn.job,
            judged_before,
        }
    }
}
