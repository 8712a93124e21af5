//! The ledger of promises.

use planrail_core::Timestamp;
use planrail_core::steer::{LedgerEntry, Outcome, Promise};

use super::line::{BAD, BOLD, BUSY, DIM, GOOD, Line, PLAIN, WARNING};
use super::table::ago;

const WHEN: usize = 19;
const WORDS: usize = 31;

/// Two lines for each promise, and then the count of each outcome.
pub fn lines(entries: &[LedgerEntry], now: Timestamp) -> Vec<Line> {
    let mut lines =
        vec![Line::default().text(BOLD, "OUTCOME").tab(WHEN).text(BOLD, "WHEN").tab(WORDS).text(BOLD, "PROMISE")];
    for LedgerEntry { promise: Promise { outcome, at, reply, request, session, .. }, judge, .. } in entries {
        let style = match outcome {
            Outcome::Kept => GOOD,
            Outcome::Pushed => BUSY,
            Outcome::PushedThenKept => WARNING,
            Outcome::Dropped => BAD,
        };
        let start = Line::default().text(style, outcome.label()).tab(WHEN).text(DIM, &ago(*at, now));
        lines.push(start.tab(WORDS).text(PLAIN, reply));
        lines.push(
            Line::default()
                .text(DIM, &format!("judge: {}", judge.as_str()))
                .tab(WORDS)
                .text(DIM, &format!("{session} asked: {request}")),
        );
    }
    let count = |outcome: Outcome| {
        format!("{} {}", entries.iter().filter(|entry| entry.promise.outcome == outcome).count(), outcome.label())
    };
    let counts = [Outcome::Kept, Outcome::PushedThenKept, Outcome::Dropped].map(count).join(" · ");
    lines.extend([Line::default(), Line::default().text(BOLD, &counts)]);
    lines
}
