//! When the next call may go.

use std::collections::VecDeque;
use std::time::Duration;

use planrail_core::Timestamp;
use planrail_core::plan::Refresh;

use crate::clock::Jump;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);

/// The cards' share of a service's limits. The rest is left for the agent's own replies.
pub struct Pace {
    pub account: &'static [Rate],
    /// Where the service counts an account's sends apart from its other calls.
    pub account_sends: Option<&'static [Rate]>,
    pub direct: &'static [Rate],
    pub group: &'static [Rate],
    /// The shortest time between two ticks of a card in a group.
    pub group_tick: Duration,
    /// Calls count against a monthly quota.
    pub is_metered: bool,
}

/// At most `calls` in any stretch of `per`, which is a minute at most.
pub struct Rate {
    calls: usize,
    per: Duration,
}

/// What a call is for, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Final,
    Change,
    Tick,
}

/// The recent calls to one chat or account. A call counts from its start until a whole period after its answer, so a
/// rate holds at the service whatever the network's delay.
#[derive(Default)]
pub struct Window {
    answered: VecDeque<Timestamp>,
    pub in_flight: usize,
    pub last_start: Timestamp,
}

impl Pace {
    /// The time until a card's next tick, when its newest running step has this `age`.
    pub fn tick(&self, refresh: Refresh, is_group: bool, age: Duration) -> Option<Duration> {
        let fastest = if is_group { self.group_tick } else { SECOND };
        let slowed = match refresh {
            Refresh::Changes => return None,
            Refresh::EverySecond => return Some(fastest),
            Refresh::Auto if self.is_metered => (age / 3).min(MINUTE).max(age / 10),
            Refresh::Auto => (age / 10).min(10 * SECOND).max(age / 60),
        };
        Some(slowed.max(fastest))
    }
}

impl Rate {
    pub const fn per_second(calls: usize) -> Rate {
        Rate { calls, per: SECOND }
    }

    pub const fn per_minute(calls: usize) -> Rate {
        Rate { calls, per: MINUTE }
    }
}

impl Window {
    /// The earliest time for one more call, or `None` until a call in flight is answered.
    pub fn opens_at(&self, rates: &[Rate], rank: Rank) -> Option<Timestamp> {
        rates.iter().try_fold(Timestamp(0), |at, rate| Some(at.max(self.opens_under(rate, rank)?)))
    }

    /// A call may go at once while less than `burst` of the rate is used, and never once `most` is. In between, what is
    /// left is spread evenly, so that a card slows down and does not freeze.
    fn opens_under(&self, &Rate { calls, per }: &Rate, rank: Rank) -> Option<Timestamp> {
        let quarters = |count: usize| (calls * count).div_ceil(4);
        let (burst, most) = match rank {
            Rank::Final => (calls, calls),
            Rank::Change => (quarters(3), calls),
            Rank::Tick => (quarters(2), quarters(3)),
        };
        let expired = self.answered.partition_point(|&answered| answered + per <= self.last_start);
        let left = most.saturating_sub(self.answered.len() - expired + self.in_flight);
        let stretch = self.answered.get(expired).map_or(per, |&oldest| (oldest + per).since(self.last_start));
        let even = self.last_start + stretch / (left as u32 + 1);
        Some(self.falls_below(most, per)?.max(self.falls_below(burst, per).map_or(even, |at_once| at_once.min(even))))
    }

    /// When fewer than `calls` will count.
    fn falls_below(&self, calls: usize, per: Duration) -> Option<Timestamp> {
        let may_stay = calls.checked_sub(self.in_flight + 1)?;
        Some(self.answered.iter().nth_back(may_stay).map_or(Timestamp(0), |&answered| answered + per))
    }

    pub fn start(&mut self, now: Timestamp) {
        self.in_flight += 1;
        self.last_start = now;
    }

    pub fn finish(&mut self, now: Timestamp) {
        self.in_flight -= 1;
        self.answered.push_back(now);
        let old = self.answered.partition_point(|&answered| answered + MINUTE < now);
        self.answered.drain(..old);
    }

    pub fn is_idle(&self, now: Timestamp) -> bool {
        self.in_flight == 0 && self.answered.back().is_none_or(|&answered| answered + MINUTE < now)
    }

    pub fn follow(&mut self, jump: Jump) {
        self.answered.iter_mut().chain([&mut self.last_start]).for_each(|at| jump.carry(at));
    }
}
