//! Many seeds, on several threads.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::checks::{Broken, Check};
use crate::schedule::{Host, Player};
use crate::tally::Tally;

const REPORT_EVERY: u64 = 50_000;

pub struct Batch {
    pub host: Host,
    pub seeds: Range<u64>,
    pub threads: usize,
    pub only: Option<Check>,
    pub keep_going: bool,
}

pub struct Failure {
    pub seed: u64,
    broken: Broken,
}

impl Batch {
    /// The first failure is that of the lowest seed, however the threads ran.
    pub fn run(&self) -> (Tally, Vec<Failure>) {
        let (next, end) = (AtomicU64::new(self.seeds.start), AtomicU64::new(self.seeds.end));
        let (mut tally, mut failures) = (Tally::default(), Vec::new());
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..self.threads).map(|_| scope.spawn(|| self.take_seeds(&next, &end))).collect();
            for thread in threads {
                let (its_tally, its_failures) = thread.join().expect("a schedule's panic is caught");
                tally.absorb(its_tally);
                failures.extend(its_failures);
            }
        });
        failures.sort_by_key(|failure| failure.seed);
        failures.truncate(if self.keep_going { usize::MAX } else { 1 });
        (tally, failures)
    }

    fn take_seeds(&self, next: &AtomicU64, end: &AtomicU64) -> (Tally, Vec<Failure>) {
        let (mut player, mut failures) = (Player::new(self.host, self.only), Vec::new());
        for seed in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|seed| *seed < end.load(Relaxed)) {
            if let Err(broken) = player.play(seed) {
                failures.push(Failure { seed, broken });
                end.fetch_min(if self.keep_going { u64::MAX } else { seed }, Relaxed);
            }
            if (seed + 1 - self.seeds.start).is_multiple_of(REPORT_EVERY) {
                eprintln!("at seed {seed}");
            }
        }
        (player.tally, failures)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (seed {})", self.broken, self.seed)
    }
}
