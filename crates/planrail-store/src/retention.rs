//! How long ended plans are kept. The period is stored in the file, so that a process with no settings of its own, such
//! as an MCP server, does not remove what the gateway was told to keep.

use std::time::Duration;

use planrail_core::Timestamp;

use crate::{Result, Store, Transaction};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Plans a transaction, so that no other writer waits long.
const BATCH: u32 = 200;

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
        self.in_batches(|write| write.prune_promises(cutoff, BATCH))?;
        Ok(plans)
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
            let _ = Store::open_default().and_then(|store| store.prune(crate::now()));
            std::thread::sleep(DAY);
        }
    });
}
