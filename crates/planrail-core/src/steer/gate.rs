//! The confirmation gate: a new plan is turned back once, so that questions come before the work.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Session;
use super::alerts::IDLE;
use super::turn::Turn;
use crate::Timestamp;
use crate::ids::digest;
use crate::plan::Items;
use crate::text::{clip, gist};

pub(super) const ASK_FIRST: &str = "Not saved yet: one check before a new plan. If you have open questions about its \
scope, put them to the person now and end your turn. If you have none, call plan_write again at once with the same \
arguments. Do not ask for permission to start.";

const REMEMBERED: usize = 16;

/// A plan that was turned back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Gated {
    title: String,
    items: BTreeSet<String>,
    turn: u64,
    at: Timestamp,
}

impl Session {
    /// Whether this plan has been here before. If not, it will have been next time.
    pub(super) fn passes_gate(&mut self, title: &str, items: &Items) -> bool {
        let contents = items.iter().take(REMEMBERED).map(|item| digest(&[&gist(&item.content)]));
        let title = clip(&gist(title), 100).into_owned();
        let plan = Gated { title, items: contents.collect(), turn: self.memory.turns, at: self.now };
        let passes = self.memory.gated.iter().any(|earlier| earlier.comes_back_as(&plan));
        if !passes {
            let gated = &mut self.remember().gated;
            gated.push(plan);
            gated.drain(..gated.len().saturating_sub(REMEMBERED));
        }
        if let Some(turn) = self.turn_mut() {
            turn.gated = !passes;
        }
        passes
    }

    /// A turn that created its plans has finished the round.
    pub(super) fn forget_gates(&mut self, turn: &Turn) {
        let newest = self.memory.gated.last().map(|gated| gated.at);
        if !turn.gated && newest.is_some_and(|at| self.plans.last().is_some_and(|held| held.created_at >= at)) {
            self.remember().gated.clear();
        }
    }
}

impl Gated {
    /// The person's answers can change every word of a plan, so after them any plan is the same one.
    fn comes_back_as(&self, plan: &Gated) -> bool {
        let answered = self.turn < plan.turn && plan.at.since(self.at) < IDLE;
        answered || !self.items.is_disjoint(&plan.items) || is_reworded(&self.title, &plan.title)
    }
}

/// Half of the shorter title's pairs of letters are in the longer one.
fn is_reworded(one: &str, other: &str) -> bool {
    let pairs = |title: &str| title.chars().zip(title.chars().skip(1)).collect::<BTreeSet<_>>();
    let (a, b) = (pairs(one), pairs(other));
    one == other || a.intersection(&b).count() * 2 >= a.len().min(b.len()).max(1)
}
