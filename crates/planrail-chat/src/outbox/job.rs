//! A card or a notice in a queue, and how often it is tried.

use std::time::Duration;

use planrail_core::text::clip;
use planrail_core::{PlanId, Timestamp};
use planrail_store::{Notice, Result, Store};

use super::card::CardJob;
use super::warn_of;
use crate::accounts::Account;
use crate::clock::Jump;
use crate::desk::Desk;
use crate::pacer::Rank;
use crate::service::{Call, Outcome, Place, Service};

/// A message that could not be sent for this long is no longer news.
pub const STALE: Duration = Duration::from_secs(24 * 60 * 60);
/// With no idempotency key, each lost answer may have left a message behind.
pub const MAX_LOST_SENDS: u32 = 3;
/// About a day of trying.
const MAX_FAILURES: u32 = 150;
const NOTICE_CHARS: usize = 1_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum JobId {
    Card(PlanId),
    Notice(i64),
}

pub struct Job {
    pub place: Place,
    pub last_start: Timestamp,
    task: Task,
    in_flight: bool,
    failures: u32,
    retry_at: Timestamp,
}

pub enum Task {
    Card(Box<CardJob>),
    Notice { notice: Box<Notice>, lost: u32, is_over: bool },
}

pub struct Context<'a> {
    pub store: &'a Store,
    pub desk: &'a Desk,
    pub service: &'static dyn Service,
    pub account: &'a Account,
    pub may_tick: bool,
    pub now: Timestamp,
}

impl Task {
    pub fn notice(notice: Notice) -> Task {
        Task::Notice { notice: Box::new(notice), lost: 0, is_over: false }
    }

    pub fn id(&self) -> JobId {
        match self {
            Task::Card(card) => JobId::Card(card.plan.clone()),
            Task::Notice { notice, .. } => JobId::Notice(notice.seq),
        }
    }
}

impl Job {
    pub fn new(place: Place, task: Task, desk: &Desk) -> Job {
        // So a notice follows the change of the card that it is about.
        let last_start = if let Task::Notice { notice, .. } = &task { notice.at } else { Timestamp(0) };
        // The phone's notices are dated ahead, to leave time for an answer at the keyboard.
        let retry_at = if desk.is_phone() { last_start } else { Timestamp(0) };
        Job { place, last_start, task, in_flight: false, failures: 0, retry_at }
    }

    pub fn card(&mut self) -> Option<&mut CardJob> {
        if let Task::Card(card) = &mut self.task { Some(card) } else { None }
    }

    /// What it would call for next, and from when.
    pub fn wants(&self) -> Option<(Rank, Timestamp)> {
        let (rank, at) = match &self.task {
            _ if self.in_flight => None,
            Task::Card(card) => card.wants(),
            Task::Notice { is_over, .. } => (!is_over).then_some((Rank::Change, Timestamp(0))),
        }?;
        Some((rank, at.max(self.retry_at)))
    }

    pub fn will_send(&self) -> bool {
        !matches!(&self.task, Task::Card(card) if card.is_posted())
    }

    pub fn is_over(&self) -> bool {
        !self.in_flight && self.wants().is_none()
    }

    /// Its turn has come. With `None` it had nothing to send after all, and no longer wants this turn.
    pub fn start(&mut self, context: &Context) -> Option<Call> {
        let call = match &mut self.task {
            Task::Card(card) => card.start(context, &self.place),
            Task::Notice { notice, is_over, .. } => context.store.has_notice(notice.seq).map(|is_wanted| {
                *is_over = !is_wanted || context.now.since(notice.at) > STALE || notice.text.trim().is_empty();
                (!*is_over).then(|| Call::Send {
                    place: self.place.clone(),
                    content: context.service.draw_notice(&clip(&notice.text, NOTICE_CHARS)),
                    key: PlanId::derive(&[&notice.seq.to_string(), &notice.at.0.to_string()]).to_string(),
                    silent: false,
                })
            }),
        };
        // A send is recorded before it is made.
        match call.and_then(|call| self.save(context.store).map(|()| call)) {
            Ok(call) => call.inspect(|_| (self.in_flight, self.last_start) = (true, context.now)),
            Err(error) => {
                warn_of(Err(error));
                self.back_off(context.now);
                None
            }
        }
    }

    pub fn settle(&mut self, context: &Context, call: &Call, outcome: Outcome) {
        use Outcome::*;
        self.in_flight = false;
        let outcome = match outcome {
            NoThread if self.place.thread.take().is_none() => Barred,
            outcome => outcome,
        };
        match outcome {
            Sent(_) | Done => self.failures = 0,
            Failed | Lost | Expired | QuotaGone | Throttled | Moved(_) => self.back_off(context.now),
            RateLimited | Unauthorized | NoThread | Gone | Rejected | Filtered | Barred => {}
        }
        let is_hopeless = self.failures >= MAX_FAILURES;
        match &mut self.task {
            Task::Card(card) if is_hopeless => card.abandon(),
            Task::Card(card) => card.settle(context, call, outcome),
            Task::Notice { lost, is_over, .. } => {
                *lost += u32::from(outcome == Lost && !context.service.is_idempotent());
                let is_answered = matches!(outcome, Sent(_) | Done | Gone | Rejected | Filtered | Barred);
                *is_over = is_answered || is_hopeless || *lost >= MAX_LOST_SENDS;
            }
        }
        warn_of(self.save(context.store));
    }

    /// Writes only what the store does not have yet.
    pub fn save(&mut self, store: &Store) -> Result<()> {
        match &mut self.task {
            Task::Card(card) => card.save(store),
            Task::Notice { notice, is_over: true, .. } => store.write(|write| write.remove_notice(notice.seq)),
            Task::Notice { .. } => Ok(()),
        }
    }

    pub fn follow(&mut self, jump: Jump) {
        [&mut self.retry_at, &mut self.last_start].into_iter().for_each(|at| jump.carry(at));
        self.card().into_iter().for_each(|card| card.follow(jump));
    }

    /// Doubles from a second to a minute, and is a quarter of an hour after the first hour.
    fn back_off(&mut self, now: Timestamp) {
        let seconds = match self.failures {
            few @ 0..6 => 1 << few,
            6..60 => 60,
            _ => 15 * 60,
        };
        self.failures = self.failures.saturating_add(1);
        self.retry_at = now + Duration::from_secs(seconds);
    }
}
