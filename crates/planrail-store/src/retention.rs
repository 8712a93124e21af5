//! How long ended plans are kept. The period is stored in the file, so that a process with no settings of its own, such
//! as an MCP server, does not remove what the gateway was told to keep.

use std::time::Duration;

use planrail_core::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Result, Store, Transaction};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Plans a transaction, so that no other writer waits long.
const BATCH: u32 = 200;
/// A clock that has moved on by more than this since the last pruning may have jumped.
const JUMP: Duration = Duration::from_secs(7 * DAY.as_secs());
const CLOCK: &str = "clock";

/// The time that pruning goes by. After a jump, the new time is believed once it has held for a day.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Clock {
    believed: Timestamp,
    doubted: Option<Timestamp>,
}

impl Clock {
    fn after_reading(self, now: Timestamp) -> Clock {
        match self.doubted.filter(|doubted| *doubted <= now) {
            _ if now.since(self.believed) <= JUMP => Clock { believed: now, doubted: None },
            Some(doubted) if now.since(doubted) >= DAY => Clock { believed: doubted, doubted: None }.after_reading(now),
            doubted => Clock { doubted: doubted.or(Some(now)), ..self },
        }
    }

    fn is_close_to(self, time: Timestamp, distance: Duration) -> bool {
        time.since(self.believed).max(self.believed.since(time)) < distance
    }
}

impl Store {
    /// Zero keeps plans for ever.
    pub fn retention_days(&self) -> Result<u32> {
        Ok(self.row("SELECT days FROM retention", [], |row| row.get(0))?.unwrap_or_default())
    }

    pub fn set_retention_days(&self, days: u32) -> Result<()> {
        self.write(|write| write.execute("UPDATE retention SET days = ?1 WHERE days != ?1", [days]).map(drop))
    }

    /// Removes what has outlived the retention period, and returns how many plans that was.
    pub fn prune(&self, now: Timestamp) -> Result<usize> {
        let days = self.retention_days()?;
        if days == 0 {
            return Ok(0);
        }
        let cutoff = Timestamp(now.0.saturating_sub(i64::from(days) * DAY.as_millis() as i64));
        let plans = self.in_batches(|write| write.prune_plans(cutoff, BATCH))?;
        self.in_batches(|write| write.prune_sessions(cutoff, BATCH))?;
        self.in_batches(|write| write.prune_presences(cutoff, BATCH))?;
        self.in_batches(|write| write.prune_promises(cutoff, BATCH))?;
        self.in_batches(|write| write.prune_waiting_outputs(cutoff, BATCH))?;
        Ok(plans)
    }

    /// Prunes unasked, so one wrong reading of the clock must not remove everything.
    fn prune_warily(&self, now: Timestamp) -> Result<usize> {
        let believed = self.write(|write| {
            let known: Option<Clock> = write.registered(CLOCK)?;
            let clock = known.map_or(Clock { believed: now, doubted: None }, |clock| clock.after_reading(now));
            // Every process prunes as it starts, and need not write for that.
            if known.is_none_or(|known| known.doubted != clock.doubted || !known.is_close_to(clock.believed, DAY)) {
                write.register(CLOCK, &clock)?;
            }
            Ok(clock.believed)
        })?;
        self.prune(believed)
    }

    fn in_batches(&self, prune: impl Fn(&Transaction<'_>) -> Result<usize>) -> Result<usize> {
        let mut pruned = 0;
        loop {
            let batch = self.write(&prune)?;
            pruned += batch;
            if batch < BATCH as usize {
                return Ok(pruned);
            }
            // SQLite keeps no queue for its lock. Without a pause, this loop would always get it first.
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// Prunes the default store now and then once a day, on a thread of its own, for as long as the process lives.
pub fn prune_daily() {
    std::thread::spawn(|| {
        loop {
            // Whatever is wrong with the store, the process's own use of it will report. Tomorrow's round catches up.
            let _ = Store::open_default().and_then(|store| store.prune_warily(crate::now()));
            std::thread::sleep(DAY);
        }
    });
}

#[cfg(test)]
mod tests {
    use planrail_core::plan::{Mode, Plan};

    use super::*;

    fn day(count: u32) -> Timestamp {
        Timestamp(0) + DAY * count
    }

    fn with_plans_that_ended_on(date: Timestamp, ids: &[&str]) -> Store {
        let store = Store::in_memory().unwrap();
        let plan = |id: &str| Plan::new(id.into(), "s".into(), Mode::Observed, "test", id, date);
        store.write(|write| ids.iter().try_for_each(|id| write.save_plan(&plan(id)))).unwrap();
        store
    }

    #[test]
    fn a_clock_that_jumps_ahead_removes_nothing_until_it_has_held_for_a_day() {
        let store = with_plans_that_ended_on(day(100), &["a"]);
        let pruned = [100, 5_000, 5_000, 101, 5_001, 5_001, 5_002].map(|on| store.prune_warily(day(on)).unwrap());
        assert_eq!(pruned, [0, 0, 0, 0, 0, 0, 1]);
    }

    #[test]
    fn a_store_that_is_seldom_used_is_pruned_one_use_later() {
        let store = with_plans_that_ended_on(day(100), &["a"]);
        assert_eq!([100, 150, 200, 250].map(|on| store.prune_warily(day(on)).unwrap()), [0, 0, 0, 1]);
    }

    #[test]
    fn a_kept_plan_is_not_pruned() {
        let store = with_plans_that_ended_on(day(1), &["kept", "other"]);
        store.write(|write| write.keep_plan(&"kept".into())).unwrap();
        assert_eq!(store.prune(day(500)).unwrap(), 1);
        assert!(store.plan(&"kept".into()).unwrap().is_some());
    }
}
