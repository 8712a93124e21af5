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

    /// What was written after a question is its answer, unless `work` shows that the person has changed the subject.
    pub fn title<'a>(&'a self, latest: &'a str, work: &str) -> &'a str {
        let latest_first = self.0.iter().map(String::as_str).chain([latest]).rev();
        latest_first.max_by_key(|request| shared_words(request, work)).unwrap_or(latest)
    }
}

/// The line in which `reply` asks the person something, if it surely does.
pub fn question_in<'a>(request: &str, reply: &'a str) -> Option<&'a str> {
    let question = reply.lines().rfind(|line| line.contains(['?', '？']))?;
    let reading = read(request, reply);
    (matches!(reading.label, Label::Question | Label::Confirmation) && reading.certainty == Certainty::Sure)
        .then_some(question)
}
