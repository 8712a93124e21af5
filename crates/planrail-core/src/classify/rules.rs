//! What each sentence does, and the label that follows from that by rule.

use super::Label;
use super::cues::Cue::*;
use super::message::{Message, Sentence};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    /// Asks for a fact, a choice or a deed.
    Asks,
    AsksLeave,
    Offers,
    Commits,
    Acknowledges,
    Chats,
    Tells,
}

impl Act {
    pub fn of(sentence: &Sentence) -> Self {
        let cues = sentence.cues;
        let asks = sentence.asks();
        let length: usize = sentence.clauses.iter().map(|clause| clause.words.len()).sum();
        if cues.has(Offer) && !cues.has(Await) {
            Self::Offers
        } else if asks && cues.any(&[Wh, Choice]) {
            Self::Asks
        } else if cues.has(Await) || asks && (cues.has(Leave) || cues.any(&[Proceed, Ack]) && !cues.has(Need)) {
            Self::AsksLeave
        } else if asks || cues.has(Need) {
            Self::Asks
        } else if cues.any(&[Accept, Future, Hold, Doing]) && !cues.any(&[Refuse, Standing, Stop]) {
            Self::Commits
        } else if cues.any(&[Social, Sorry]) {
            Self::Chats
        } else if cues.has(Ack) && length <= 5 {
            Self::Acknowledges
        } else {
            Self::Tells
        }
    }
}

pub fn label(user: &Message, reply: &Message) -> Label {
    let acts: Vec<_> = reply.sentences.iter().map(Act::of).collect();
    let told = acts.iter().filter(|&&act| act == Act::Tells).count();
    let cues = reply.cues();
    if is_remark(user) {
        Label::Other
    } else if acts.contains(&Act::Asks) {
        Label::Question
    } else if acts.contains(&Act::AsksLeave) {
        if (cues | reply.quoted).any(&[Harm, Stakes, Cost, Reach, Snag, Extra]) {
            Label::Question
        } else if told > 0 && user.cues().has(Wh) {
            Label::Other
        } else {
            Label::Confirmation
        }
    } else if acts.contains(&Act::Commits) && told <= 1 && !cues.has(Present)
        || !acts.is_empty() && acts.iter().all(|&act| act == Act::Acknowledges) && !user.cues().has(Stop)
    {
        Label::Promise
    } else {
        Label::Other
    }
}

pub fn is_remark(user: &Message) -> bool {
    user.cues().any(&[Social, Aside]) && !user.cues().any(&[Please, Need, Proceed, Compose])
}
