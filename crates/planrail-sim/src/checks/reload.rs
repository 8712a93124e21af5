//! A schedule with reloads does, to the byte and the millisecond, what it did without.

use std::hash::{DefaultHasher, Hash, Hasher};

use planrail_store::Notice;

use super::{Exchange, Step, Verdict, require};

#[derive(Default)]
pub struct Reload {
    pub expected: Option<Vec<u64>>,
    pub digests: Vec<u64>,
}

impl Reload {
    pub fn check(&mut self, exchange: &Exchange, notices: &[Notice]) -> Verdict {
        if !exchange.written.is_empty() {
            self.add((exchange.now.steady, exchange.written), "an answer or an effect")?;
        }
        notices.iter().try_for_each(|notice| self.add((exchange.now.steady, &notice.text), "a notice"))
    }

    pub fn check_plans(&mut self, step: &Step) -> Verdict {
        step.changes().try_for_each(|(_, plan)| self.add((step.now.steady, plan.to_string()), "a plan"))
    }

    pub fn at_rest(&self) -> Verdict {
        require!(Reload, self.expected.as_ref().is_none_or(|all| *all == self.digests), "it came to rest sooner");
        Ok(())
    }

    fn add(&mut self, done: impl Hash, what: &str) -> Verdict {
        let mut hasher = DefaultHasher::new();
        done.hash(&mut hasher);
        self.digests.push(hasher.finish());
        let is_same = self.expected.as_ref().is_none_or(|all| all.get(self.digests.len() - 1) == self.digests.last());
        require!(Reload, is_same, "{what} differs from the schedule without reloads");
        Ok(())
    }
}
