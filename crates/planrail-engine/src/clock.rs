//! Two clocks: the wall clock, which stamps what is stored and can jump, and a steady one, by which the engine waits.

use std::time::Duration;

use planrail_core::Timestamp;

/// The two clocks are never read at quite the same moment, and drift apart slowly.
const LEAST_JUMP_MS: u64 = 2_000;

/// Both clocks, read together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Now {
    pub wall: Timestamp,
    /// Since any fixed moment. It never goes back, and may stand still while the machine sleeps.
    pub steady: Duration,
}

/// The latest reading.
pub(crate) struct Clock(Now);

impl Clock {
    pub fn new(now: Now) -> Self {
        Clock(now)
    }

    /// How far the wall clock has jumped between this reading and `now`, in milliseconds.
    pub fn jump(&self, now: Now) -> Option<i64> {
        Some(Clock(now).lead().saturating_sub(self.lead())).filter(|jump| jump.unsigned_abs() >= LEAST_JUMP_MS)
    }

    pub fn wall(&self) -> Timestamp {
        self.0.wall
    }

    /// In milliseconds.
    pub fn steady(&self) -> i64 {
        millis(self.0.steady)
    }

    pub fn after(&self, wait: Duration) -> i64 {
        self.steady().saturating_add(millis(wait))
    }

    /// The steady clock's reading when the wall clock shows `time`, if it does not jump.
    pub fn steady_at(&self, time: Timestamp) -> i64 {
        time.0.saturating_sub(self.lead())
    }

    fn lead(&self) -> i64 {
        self.0.wall.0.saturating_sub(self.steady())
    }
}

pub(crate) fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

/// A time before the steady clock's zero is as overdue as zero is.
pub(crate) fn duration(millis: i64) -> Duration {
    Duration::from_millis(millis.try_into().unwrap_or(0))
}
