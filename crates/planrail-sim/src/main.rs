//! The engine, the OpenClaw adapter and the store, in seeded bad weather. See `docs/simulation.md`.
//!
//! A seed draws a `story`. The `actors` play it in the `world`, which is the gateway. It talks to the real `sidecar` as
//! the `shim` does, and the `checks` watch everything that planrail acknowledges. `terminal` is the same for an agent
//! that has hooks.

mod actors;
mod batch;
mod checks;
mod schedule;
mod shim;
mod sidecar;
mod sight;
mod story;
mod tally;
mod terminal;
mod world;

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Instant;

use batch::Batch;
use checks::Check;
use clap::Parser;
use schedule::Host;

/// Runs one schedule for each seed, and stops at the first that breaks a rule
#[derive(Parser)]
struct Args {
    /// How many schedules to run
    #[arg(default_value_t = 10_000)]
    count: u64,
    /// Where the agent runs
    #[arg(long, default_value = "openclaw")]
    host: Host,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// One for each core, unless given
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// Apply this check alone
    #[arg(long)]
    only: Option<Check>,
    /// List every seed that fails, with no story
    #[arg(long)]
    keep_going: bool,
    /// Tell the first seed's story, whether or not it fails
    #[arg(long)]
    tell: bool,
}

fn main() -> ExitCode {
    let Args { count, host, from, threads, only, keep_going, tell } = Args::parse();
    if tell {
        print!("{}", schedule::tell(host, from, only));
        return ExitCode::SUCCESS;
    }
    let threads = threads.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let started = Instant::now();
    let (tally, failures) = Batch { host, seeds: from..from.saturating_add(count), threads, only, keep_going }.run();
    match failures.first() {
        None => println!("{tally}No rule was broken, in {:.1?} on {threads} threads.", started.elapsed()),
        Some(first) if !keep_going => print!("{}", schedule::tell(host, first.seed, only)),
        Some(_) => {}
    }
    failures.iter().for_each(|failure| eprintln!("{failure}"));
    if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[cfg(test)]
fn breaks_no_rule_and_reaches(host: Host, count: u64, corners: &[&str]) {
    let (tally, failures) = Batch { host, seeds: 0..count, threads: 2, only: None, keep_going: false }.run();
    if let Some(failure) = failures.first() {
        panic!("{}{failure}", schedule::tell(host, failure.seed, None));
    }
    corners.iter().for_each(|corner| assert!(tally.of(corner) > 0, "no {corner}:\n{tally}"));
}

#[test]
fn a_quick_batch_in_a_terminal_breaks_no_rule_and_reaches_every_corner() {
    let corners = [
        "calls denied",
        "clears",
        "compactions",
        "ends lost",
        "escapes",
        "hooks doubled",
        "items done, assumed",
        "items done, checked",
        "items done, reported",
        "jumps of the clock",
        "kills",
        "messages in mid-turn",
        "plans left completed",
        "plans left interrupted",
        "plans left stalled",
        "plans left stopped",
        "presses",
        "spawns refused",
        "stops sent back",
    ];
    breaks_no_rule_and_reaches(Host::Terminal, 200, &corners);
}

#[test]
fn a_quick_batch_breaks_no_rule_and_reaches_every_corner() {
    let corners = [
        "announcements skipped",
        "bystanders' turns",
        "commands obeyed",
        "commands refused",
        "crashes after a commit",
        "crashes before an event",
        "crashes of the gateway",
        "drafts sent back",
        "events doubled",
        "events late",
        "items done, assumed",
        "items done, checked",
        "items done, reported",
        "jumps of the clock",
        "messages in mid-turn",
        "plans left completed",
        "plans left ended",
        "plans left stalled",
        "plans left stopped",
        "plans left waiting",
        "plans made by a heartbeat",
        "presses on the board",
        "reloads",
        "results out of date",
        "schedules played twice",
        "schedules with two sessions",
        "spawns refused",
        "stops",
        "stops from elsewhere",
        "turns aborted",
        "verdicts",
        "waits for approval ended",
        "wakes",
        "wakes retried",
        "workers started by planrail",
    ];
    breaks_no_rule_and_reaches(Host::Openclaw, 600, &corners);
}

#[test]
fn a_seed_always_tells_the_same_story() {
    for host in [Host::Openclaw, Host::Terminal] {
        (0..20).for_each(|seed| assert_eq!(schedule::tell(host, seed, None), schedule::tell(host, seed, None)));
    }
}
