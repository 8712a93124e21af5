//! The steering rules and the real store, in seeded bad weather. See `docs/simulation.md`.
//!
//! `world` is the gateway, `agent`, `workers` and `person` act in it, `sidecar` drives the engine and crashes, and
//! `checks` watches everything that planrail acknowledges.

mod agent;
mod checks;
mod person;
mod sidecar;
mod sight;
mod story;
mod workers;
mod world;

use std::collections::BTreeMap;
use std::fmt;
use std::process::ExitCode;
use std::time::Instant;

use checks::Broken;
use planrail_store::Store;
use sidecar::Crash;
use world::World;

const REPORT_EVERY: u64 = 50_000;
/// A story with more commits than this crashes at a few drawn ones, or the long stories would take all the time.
const SHORT_STORY: usize = 16;
const DRAWN_COMMITS: usize = 4;

struct Failure {
    seed: u64,
    crash: Option<Crash>,
    broken: Broken,
}

/// How often each thing happened.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    fn add(&mut self, what: &'static str) {
        *self.0.entry(what).or_default() += 1;
    }

    fn of(&self, what: &str) -> u64 {
        self.0.get(what).copied().unwrap_or_default()
    }
}

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|word| word.parse()).collect();
    let Ok(&[schedules, first_seed]) = numbers.as_deref() else {
        eprintln!("usage: simulate SCHEDULES FIRST_SEED");
        return ExitCode::from(2);
    };
    match simulate(schedules, first_seed) {
        Ok(tally) => {
            tally.0.iter().for_each(|(what, count)| println!("{count:>12} {what}"));
            ExitCode::SUCCESS
        }
        Err(failure) => {
            print!("{}", failure.trace());
            eprintln!("{failure}");
            ExitCode::FAILURE
        }
    }
}

/// Tells whole stories until it has run that many schedules.
fn simulate(schedules: u64, first_seed: u64) -> Result<Tally, Failure> {
    let (mut tally, started) = (Tally::default(), Instant::now());
    for seed in first_seed.. {
        let before = tally.of("schedules");
        if before >= schedules {
            break;
        }
        tell_story(seed, &mut tally)?;
        if tally.of("schedules") / REPORT_EVERY > before / REPORT_EVERY {
            eprintln!("{} schedules, to seed {seed}, in {:.0?}", tally.of("schedules"), started.elapsed());
        }
    }
    Ok(tally)
}

/// A story runs undisturbed, and then once with a crash just before, and once just after, each of its commits.
fn tell_story(seed: u64, tally: &mut Tally) -> Result<(), Failure> {
    let store = fresh_store();
    tally.add("stories");
    let mut run = |crash| {
        tally.add("schedules");
        World::new(&store, seed, crash, tally).run().map_err(|broken| Failure { seed, crash, broken })
    };
    let mut commits: Vec<u32> = (0..run(None)?).collect();
    let swept = commits.len() <= SHORT_STORY;
    if !swept {
        fastrand::Rng::with_seed(seed).shuffle(&mut commits);
        commits.truncate(DRAWN_COMMITS);
    }
    for commit in commits {
        for committed in [false, true] {
            run(Some(Crash { commit, committed }))?;
        }
    }
    if swept {
        tally.add("stories crashed at every commit");
    }
    Ok(())
}

fn fresh_store() -> Store {
    Store::in_memory().expect("a store in memory does not fail")
}

impl Failure {
    /// Every event of the schedule, with what came of it.
    fn trace(&self) -> String {
        let (store, mut tally) = (fresh_store(), Tally::default());
        let mut world = World::new(&store, self.seed, self.crash, &mut tally);
        world.sidecar.trace = Some(String::new());
        let _ = world.run();
        world.sidecar.trace.unwrap_or_default()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (seed {}, {:?})", self.broken, self.seed, self.crash)
    }
}

#[test]
fn a_quick_batch_breaks_no_rule_and_reaches_every_corner() {
    let tally = simulate(2_000, 0).unwrap_or_else(|failure| panic!("{}{failure}", failure.trace()));
    let corners = [
        "crashes of the gateway",
        "crashes of the sidecar",
        "events doubled",
        "events late",
        "commands obeyed",
        "drafts sent back",
        "spawns refused",
        "stops",
        "wakes",
        "completed",
        "ended",
        "stalled",
        "stopped",
        "waiting",
    ];
    corners.iter().for_each(|corner| assert!(tally.of(corner) > 0, "no {corner}: {tally:?}"));
}
