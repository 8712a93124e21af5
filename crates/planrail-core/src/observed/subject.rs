//! What the person asked for, which titles a plan whose agent gives no title.

use super::likeness::{is_alike, words};
use super::{Questioned, question_in};
use crate::plan::Items;
use crate::text::{brief, clip, first_line};

const TITLE_CHARS: usize = 80;
const REPLY_BYTES: usize = 2_000;

#[derive(Debug, Default)]
pub(super) struct Subject {
    /// The first line of the latest prompt.
    latest: Option<String>,
    /// What the person last turned down, with the prompt that had led to it. What they write next may be a correction.
    turned_down: Option<(String, String)>,
    questioned: Questioned,
    /// The end of what the agent has said since the latest prompt.
    reply: String,
    /// A prompt has come since the last list.
    pub is_fresh: bool,
}

impl Subject {
    pub fn prompt(&mut self, text: &str) {
        let reply = std::mem::take(&mut self.reply);
        match self.latest.as_deref().filter(|request| self.is_fresh && question_in(request, &reply).is_some()) {
            Some(request) => self.questioned.add(request),
            None => self.questioned = Questioned::default(),
        }
        self.latest = first_line(text).map(|line| brief(&clip(line, 400), TITLE_CHARS)).or(self.latest.take());
        self.is_fresh = true;
    }

    pub fn reply(&mut self, piece: &str) {
        self.reply += piece;
        if self.reply.len() > 2 * REPLY_BYTES {
            let start = (self.reply.len() - REPLY_BYTES..).find(|at| self.reply.is_char_boundary(*at));
            self.reply.drain(..start.unwrap_or_default());
        }
    }

    pub fn turn_down(&mut self, proposal: &str) {
        self.turned_down = self.behind(proposal).map(|prompt| (proposal.to_owned(), prompt));
    }

    /// The title of a new plan.
    pub fn title(&mut self, items: &Items) -> String {
        let prompt = self.behind(&words(items));
        prompt.or_else(|| items.first().map(|item| brief(&item.content, TITLE_CHARS))).unwrap_or_default()
    }

    /// A retelling has the prompts, and nothing of what was turned down.
    pub fn absorb(&mut self, retold: Subject) {
        if retold.latest.is_some() {
            (self.latest, self.questioned, self.reply) = (retold.latest, retold.questioned, retold.reply);
        }
        self.is_fresh |= retold.is_fresh;
    }

    /// The prompt that asked for `work`.
    fn behind(&mut self, work: &str) -> Option<String> {
        match self.turned_down.take() {
            Some((proposal, prompt)) if is_alike(&proposal, work) => Some(prompt),
            _ => self.latest.as_deref().map(|latest| self.questioned.title(latest, work).to_owned()),
        }
    }
}
