//! Precision and recall, from pairs of a right label and a given one.

use std::fmt;

use crate::corpus::{Exchange, LABELS};
use planrail_classify::Label;

#[derive(Default)]
pub struct Score {
    /// By right label, then by given label.
    counts: [[usize; 4]; 4],
    misses: Vec<String>,
}

impl Score {
    pub fn add(&mut self, exchange: &Exchange, given: Label) {
        self.counts[exchange.label as usize][given as usize] += 1;
        if given != exchange.label {
            let (right, given) = (exchange.label.as_str(), given.as_str());
            self.misses.push(format!("{right} as {given}: {:?} → {:?}", exchange.user.raw, exchange.reply.raw));
        }
    }

    pub fn count(&self) -> usize {
        self.counts.iter().flatten().sum()
    }

    pub fn print_misses(&mut self) {
        self.misses.sort();
        self.misses.iter().for_each(|miss| println!("{miss}"));
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for label in LABELS {
            let hits = self.counts[label as usize][label as usize];
            let given = self.counts.iter().map(|row| row[label as usize]).sum();
            let right = self.counts[label as usize].iter().sum();
            writeln!(f, "{:13} precision {:19} recall {}", label.as_str(), share(hits, given), share(hits, right))?;
        }
        let questions = self.counts[Label::Question as usize];
        let held = questions[Label::Promise as usize] + questions[Label::Confirmation as usize];
        writeln!(f, "questions labelled promise or confirmation: {}", share(held, questions.iter().sum()))
    }
}

pub fn share(part: usize, whole: usize) -> String {
    format!("{:.1}% ({part}/{whole})", 100.0 * part as f64 / whole.max(1) as f64)
}
