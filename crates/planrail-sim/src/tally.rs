//! How often each thing happened, which shows what a batch has reached.

use std::collections::BTreeMap;
use std::fmt;

#[derive(Default)]
pub struct Tally(BTreeMap<(&'static str, &'static str), u64>);

impl Tally {
    pub fn add(&mut self, what: &'static str) {
        self.add_kind(what, "");
    }

    pub fn add_kind(&mut self, what: &'static str, kind: &'static str) {
        *self.0.entry((what, kind)).or_default() += 1;
    }

    pub fn absorb(&mut self, other: Tally) {
        other.0.into_iter().for_each(|(name, count)| *self.0.entry(name).or_default() += count);
    }

    #[cfg(test)]
    pub fn of(&self, name: &str) -> u64 {
        self.0.iter().find(|((what, kind), _)| format!("{what}{kind}") == name).map_or(0, |(_, count)| *count)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|((what, kind), count)| writeln!(f, "{count:>12} {what}{kind}"))
    }
}
