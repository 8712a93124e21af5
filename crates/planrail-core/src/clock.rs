//! A session's own time, which goes on evenly whatever is done to the wall clock.

use std::ops::Add;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// A point in a session's time. Every wait is measured in these, and people are shown the wall clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Moment(Timestamp);

/// The time of the event in hand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Now {
    pub wall: Timestamp,
    pub steady: Moment,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clock {
    /// Milliseconds by which the session's time is ahead of the wall clock.
    skew: i64,
    last_read: Timestamp,
}

impl Clock {
    /// A wall clock that is behind its last reading has been set back unannounced.
    pub fn read(&mut self, wall: Timestamp) -> Now {
        self.moved(wall.0.saturating_sub(self.last_read.0).min(0));
        self.last_read = wall;
        self.now()
    }

    pub fn now(&self) -> Now {
        Now { wall: self.last_read, steady: Moment(Timestamp(self.last_read.0.saturating_add(self.skew))) }
    }

    pub fn moved(&mut self, by_ms: i64) {
        self.skew = self.skew.saturating_sub(by_ms);
        self.last_read.0 = self.last_read.0.saturating_add(by_ms);
    }
}

impl Now {
    /// What the wall clock, as it is set now, reads at `moment`.
    pub fn wall_at(self, moment: Moment) -> Timestamp {
        Timestamp(self.wall.0.saturating_add(moment.0.0.saturating_sub(self.steady.0.0)))
    }

    pub fn moment_at(self, wall: Timestamp) -> Moment {
        Moment(Timestamp(self.steady.0.0.saturating_add(wall.0.saturating_sub(self.wall.0))))
    }

    pub fn since(self, earlier: Moment) -> Duration {
        self.steady.0.since(earlier.0)
    }
}

impl Add<Duration> for Moment {
    type Output = Moment;

    fn add(self, duration: Duration) -> Moment {
        Moment(self.0 + duration)
    }
}

impl Add<Duration> for Now {
    type Output = Moment;

    fn add(self, duration: Duration) -> Moment {
        self.steady + duration
    }
}
