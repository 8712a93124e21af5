//! The confirmation gate: a new plan is turned back once, so that questions come before the work.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::clock::Now;
use crate::ids::digest;
use crate::plan::Items;
use crate::record::{Gated, Memory};
use crate::text::{clip, gist};

const REMEMBERED: usize = 16;
/// A plan that comes later than this is no answer to the gate's questions.
const LONGEST_ROUND: Duration = Duration::from_secs(24 * 60 * 60);

/// The plans that were turned back in this round of questions.
#[derive(Debug, Default)]
pub(super) struct Gate(Vec<Gated>);

impl Gate {
    /// Whether this plan has been here before. If not, it will have been next time.
    pub fn passes(&mut self, title: &str, items: &Items, turn: u64, now: Now) -> bool {
        let contents = items.iter().take(REMEMBERED).map(|item| digest(&[&gist(&item.content)]));
        let plan =
            Gated { title: clip(&gist(title), 100).into_owned(), items: contents.collect(), turn, at: now.steady };
        let passes = self.0.iter().any(|earlier| {
            // The person's answers can change every word of a plan, so after them any plan is the same one.
            let answered = earlier.turn < turn && now.since(earlier.at) < LONGEST_ROUND;
            answered || !earlier.items.is_disjoint(&plan.items) || is_reworded(&earlier.title, &plan.title)
        });
        if !passes {
            self.0.push(plan);
            self.0.drain(..self.0.len().saturating_sub(REMEMBERED));
        }
        passes
    }

    pub fn is_in_a_round(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn restore(memory: &Memory) -> Self {
        Gate(memory.gated.clone())
    }

    pub fn write(&self, memory: &mut Memory) {
        memory.gated.clone_from(&self.0);
    }
}

/// Half of the shorter title's pairs of letters are in the longer one.
fn is_reworded(one: &str, other: &str) -> bool {
    let pairs = |title: &str| title.chars().zip(title.chars().skip(1)).collect::<BTreeSet<_>>();
    let (a, b) = (pairs(one), pairs(other));
    one == other || a.intersection(&b).count() * 2 >= a.len().min(b.len()).max(1)
}
