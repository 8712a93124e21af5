//! Requests that the agent met with a question. A plan that follows the answer is theirs, and takes its title from them.

use planrail_classify::{Certainty, Label, asks_for_work, read};
use serde::{Deserialize, Serialize};

use super::likeness::shared_words;

const KEPT: usize = 4;

/// Their titles, the oldest first.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Questioned(Vec<String>);

impl Questioned {
    /// A turn that `request` began has ended on a question, and with no plan written.
    pub fn add(&mut self, request: &str) {
        if self.0.len() < KEPT && asks_for_work(request) {
            self.0.push(request.to_owned());
        }
    }

    /// `latest` is taken for an answer only if `work` has words of an earlier request, and no more of its own.
    pub fn title<'a>(&'a self, latest: &'a str, work: &str) -> &'a str {
        if self.0.is_empty() {
            return latest;
        }
        let enough = shared_words(latest, work).max(1);
        self.0.iter().find(|request| shared_words(request, work) >= enough).map_or(latest, String::as_str)
    }
}

/// The line in which `reply` asks the person something, if it surely does.
pub fn question_in<'a>(request: &str, reply: &'a str) -> Option<&'a str> {
    let question = reply.lines().rfind(|line| line.contains(['?', '？']))?;
    let reading = read(request, reply);
    (matches!(reading.label, Label::Question | Label::Confirmation) && reading.certainty == Certainty::Sure)
        .then_some(question)
}
