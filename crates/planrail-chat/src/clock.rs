//! Noticing that the wall clock has been set. Waits are stored as its times, so they must move with it.

use planrail_core::Timestamp;
use tokio::time::Instant;

/// Two readings differ by less than this from rounding alone.
const LEAST_JUMP_MS: u64 = 50;

/// The wall clock beside one that cannot be set.
pub struct Clock {
    wall: Timestamp,
    steady: Instant,
}

/// In milliseconds, forwards.
#[derive(Clone, Copy)]
pub struct Jump(i64);

impl Clock {
    pub fn new(wall: Timestamp) -> Clock {
        Clock { wall, steady: Instant::now() }
    }

    /// Takes the next reading.
    pub fn jump_to(&mut self, wall: Timestamp) -> Option<Jump> {
        let last = std::mem::replace(self, Clock::new(wall));
        let jump = Jump::between(last.wall + (self.steady - last.steady), wall);
        (jump.0.unsigned_abs() >= LEAST_JUMP_MS).then_some(jump)
    }
}

impl Jump {
    pub fn between(from: Timestamp, to: Timestamp) -> Jump {
        Jump(to.0.saturating_sub(from.0))
    }

    /// Zero stands for "never", and stays.
    pub fn carry(self, time: &mut Timestamp) {
        if time.0 != 0 {
            time.0 = time.0.saturating_add(self.0);
        }
    }
}
