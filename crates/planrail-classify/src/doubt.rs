//! Signs of a real question. Each overrules the model, however sure it is.

use crate::acts::{Act, Reply};
use crate::cues::Cue::*;
use crate::message::Clause;
use crate::pause;

/// A statement that brings up this many new words may be a warning, in words that the lexicon lacks.
const NEWS_WORDS: usize = 4;
/// Fewer are enough in a statement that has the form of a warning.
const HINT_WORDS: usize = 2;

/// A promise asks nothing, with a question mark or without.
pub fn may_need_answer(reply: &Reply) -> bool {
    reply.message.sentences.iter().any(|sentence| sentence.has_question_mark)
        || reply.clauses().any(|(_, act)| act.wants_answer())
        || reply.last_sentence().any(|(clause, act)| turns_to_the_person(clause, act))
}

/// "All that's missing is your ID", "public or private, your choice", "her address isn't there, though".
fn turns_to_the_person(clause: &Clause, act: Act) -> bool {
    let cues = clause.cues;
    match act {
        Act::Offers | Act::Lists | Act::Chats => false,
        _ if cues.has(Lack) && !cues.any(&[Not, Unneeded, Hold]) => true,
        _ if cues.has(You) && clause.is_for_the_person() => true,
        Act::Commits => cues.has(Snag) && cues.has(Not) && !cues.has(Future),
        _ => cues.any(&[Wh, Choice]) || cues.has(Snag) && cues.has(Not),
    }
}

/// A confirmation offers no choice, warns of nothing, and is not a check-in that the person asked for.
pub fn may_need_consent(reply: &Reply) -> bool {
    let (said, asked) = (reply.message.cues() | reply.message.quoted, reply.user.cues());
    said.any(&[Harm, Stakes])
        || [Alter, Cost, Reach].into_iter().any(|cue| said.has(cue) && !asked.has(cue))
        || reply.most_news() >= NEWS_WORDS
        || pause::is_requested(reply.user)
        || reply.clauses().any(|(clause, act)| goes_beyond_the_request(reply, clause, act))
}

fn goes_beyond_the_request(reply: &Reply, clause: &Clause, act: Act) -> bool {
    let cues = clause.cues;
    match act {
        Act::Asks => cues.any(&[Wh, Choice]),
        Act::AsksLeave => cues.has(Send) && !reply.user.cues().has(Send) && !reply.user.sentences.is_empty(),
        Act::Needs | Act::Depends | Act::Lists => false,
        // Work that no "I" stands behind is a subject, not a promise: "Clearing it logs everyone out."
        Act::Commits if !cues.any(&[Me, Future, Accept, Proceed, Progress, Ready]) => {
            reply.news_in(clause) >= HINT_WORDS
        }
        // "Nobody will be able to log in."
        _ => {
            cues.any(&[Snag, Effect, Third, Not])
                && !cues.any(&[Me, Fine, Future])
                && reply.news_in(clause) >= HINT_WORDS
        }
    }
}
