//! What a reply does, and what the person asked for, judged from the words alone. See `docs/classifier.md`.
//!
//! The hidden public modules are for the trainer, `examples/train_classifier`.

#[doc(hidden)]
pub mod acts;
mod cues;
mod doubt;
mod ending;
#[doc(hidden)]
pub mod features;
pub mod judge;
#[doc(hidden)]
pub mod language;
mod layout;
#[doc(hidden)]
pub mod linear;
#[doc(hidden)]
pub mod message;
mod pause;
#[cfg(test)]
mod tests;
mod token;
#[doc(hidden)]
pub mod verdict;
#[doc(hidden)]
pub mod words;

use language::{Legibility, SPELLING, legibility};
use message::Message;
use verdict::SHIPPED;

/// What a reply does, as the last message of a turn that used no tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// Commits the agent to work that it has not done, and delivers no result.
    Promise,
    /// Only asks leave to do what the person has already asked for.
    Confirmation,
    /// Needs something that only the person can give: a fact, a choice, a deed, or consent to something new or risky.
    Question,
    /// An answer, a result, a refusal, small talk, or any reply in a language other than English and Chinese.
    Other,
}

impl Label {
    /// The name that `planrail classify` prints.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Promise => "promise",
            Self::Confirmation => "confirmation",
            Self::Question => "question",
            Self::Other => "other",
        }
    }
}

/// How far a [`Label`] can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Certainty {
    Sure,
    /// Another label came close, or words that were not read could change it.
    Unsure,
    /// The reply is in neither English nor Chinese. Code, a number, a link or an emoji is in no language, and is read.
    Unreadable,
}

/// All that the words of a reply tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    pub label: Label,
    pub certainty: Certainty,
    /// In any script, be it followed by its options or a short sign-off. It does not depend on the label.
    pub ends_in_question: bool,
}

/// Reads `reply`, the agent's answer to `user`. `user` is empty for a turn that no person started.
pub fn read(user: &str, reply: &str) -> Reading {
    let (label, certainty) = SHIPPED.weigh(&Message::read(user), &Message::read(reply));
    Reading { label, certainty, ends_in_question: ending::is_question(reply) }
}

/// Whether all that the person wrote, code and quotations apart, is in English or Chinese. If not, it may ask for a
/// pause that [`asks_to_wait`] cannot see.
pub fn can_read(user: &str) -> bool {
    legibility(SPELLING, &Message::read(user)) == Legibility::Whole
}

/// Labels `reply`, the agent's answer to `user`. `user` is empty for a turn that no person started.
pub fn classify(user: &str, reply: &str) -> Label {
    SHIPPED.label(&Message::read(user), &Message::read(reply))
}

/// Whether the person asked for a pause or a check-in: "do phase 1, then wait", "don't start", "每步都问我".
pub fn asks_to_wait(user: &str) -> bool {
    let user = Message::read(user);
    pause::is_requested(&user) || pause::is_work_withheld(&user)
}

/// Whether the person asked for something, be it work, text or an answer, as against a remark, thanks or small talk.
pub fn asks_for_work(user: &str) -> bool {
    SHIPPED.asks_for_work(&Message::read(user))
}
