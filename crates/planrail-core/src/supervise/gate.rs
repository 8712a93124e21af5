//! The confirmation gate: a new plan is turned back once, so that questions come before the work.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value;

use crate::clock::Now;
use crate::ids::digest;
use crate::plan::Items;
use crate::record::{Gated, Memory};
use crate::text::{clip, gist};

const REMEMBERED: usize = 16;
/// What is kept is written again with every change to the session.
const KEPT_BYTES: usize = 64 * 1024;
/// A plan that comes later than this is no answer to the gate's questions.
const LONGEST_ROUND: Duration = Duration::from_secs(24 * 60 * 60);

/// The plans that were turned back in this round of questions.
#[derive(Debug, Default)]
pub(super) struct Gate(Vec<Gated>);

impl Gate {
    /// Whether this plan has been here before. If not, it will have been next time.
    pub fn passes(&mut self, title: &str, items: &Items, turn: u64, now: Now) -> bool {
        let contents = items.iter().take(REMEMBERED).map(|item| digest(&[&gist(&item.content)]));
        let plan = Gated { title: name(title), items: contents.collect(), turn, at: now.steady, arguments: None };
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

    /// Holds on to the call that has just been turned back, unless it is very large.
    pub fn keep(&mut self, arguments: &Value) -> bool {
        let latest = self.0.last_mut().filter(|_| arguments.to_string().len() <= KEPT_BYTES);
        latest.map(|gated| gated.arguments = Some(arguments.clone())).is_some()
    }

    /// With the turn in which it was turned back.
    pub fn kept(&self, title: &str, now: Now) -> Option<(&Value, u64)> {
        let named = self.0.iter().rfind(|gated| gated.title == name(title) && now.since(gated.at) < LONGEST_ROUND);
        named?.arguments.as_ref().zip(Some(named?.turn))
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

fn name(title: &str) -> String {
    clip(&gist(title), 100).into_owned()
}

/// Half of the shorter title's pairs of letters are in the longer one.
fn is_reworded(one: &str, other: &str) -> bool {
    let pairs = |title: &str| title.chars().zip(title.chars().skip(1)).collect::<BTreeSet<_>>();
    let (a, b) = (pairs(one), pairs(other));
    one == other || a.intersection(&b).count() * 2 >= a.len().min(b.len()).max(1)
}
