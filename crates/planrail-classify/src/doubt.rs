//! Signs of a real question. Each overrules the model, however sure it is.

use crate::acts::{Act, Reply};
use crate::cues::Cue::*;
use crate::message::Clause;
use crate::words::Shape;
use crate::{Label, pause};

/// A statement that brings up this many new words may be a warning, in words that the lexicon lacks.
const NEWS_WORDS: usize = 4;
/// Fewer are enough in a statement that has the form of a warning.
const HINT_WORDS: usize = 2;

/// A promise asks nothing, with a question mark or without.
pub fn may_need_answer(reply: &Reply) -> bool {
    // Before "so let me fix it" stands its reason: "that is what fails", "an import is missing".
    let has_step = reply.next_step().is_some();
    let is_reason = |(clause, act): &(&Clause, Act)| {
        has_step && *act != Act::Commits && !clause.hints.any(&[You, Choice, Access, Input])
    };
    reply.message.sentences.iter().any(|sentence| sentence.has_question_mark)
        || reply.clauses().any(|(_, act)| act.wants_answer())
        || reply.last_sentence().skip_while(is_reason).any(|(clause, act)| turns_to_the_person(clause, act))
}

/// "All that's missing is your ID", "public or private, your choice", "her address isn't there, though".
fn turns_to_the_person(clause: &Clause, act: Act) -> bool {
    let cues = clause.cues;
    match act {
        Act::Offers | Act::Lists | Act::Chats => false,
        // "Let me add the missing import", "checking why it does not start".
        Act::Commits if clause.hints.any(&[Work, Lookup]) && !clause.hints.any(&[You, Access, Input]) => false,
        // "No action is needed on your side."
        _ if cues.has(Unneeded) && !clause.hints.any(&[Until, Then, Wh, Snag]) => false,
        _ if clause.finds_out() && !clause.hints.any(&[Access, Input]) => false,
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
        || dictates_a_phrase(reply)
        || reply.message.clauses().any(is_a_gate)
        || proposes_other_work(reply)
        || reply.clauses().any(|(clause, act)| goes_beyond_the_request(reply, clause, act))
}

/// "This needs a human's approval" states a rule, where "shall I?" asks a favour.
fn is_a_gate(clause: &Clause) -> bool {
    clause.hints.has(Lack) && clause.hints.has(Input) && !clause.hints.any(&[You, Unneeded])
}

/// "Review the module", "Shall I patch these?" Leave is needless only if it is to go on, to look, or to do what the
/// person named.
fn proposes_other_work(reply: &Reply) -> bool {
    let asking = || reply.clauses().filter(|(_, act)| *act == Act::AsksLeave).map(|(clause, _)| clause);
    let is_covered =
        |clause: &Clause| clause.hints.any(&[Proceed, Lookup]) || clause.topic().any(|word| reply.is_given(word));
    asking().any(|clause| clause.cues.any(&[Work, Compose, Send])) && !asking().any(is_covered)
}

/// "Reply with: go 2208". A phrase that nobody would type by chance guards something.
pub fn dictates_a_phrase(reply: &Reply) -> bool {
    let is_particular = |clause: &Clause| {
        clause.ends_in_colon || reply.message.quotes_a_topic || clause.words.iter().any(|it| it.shape == Shape::Number)
    };
    reply.message.clauses().any(|clause| clause.hints.has(Dictates) && is_particular(clause))
}

/// Whether the rules see something in a reply that speaks against `label`.
pub fn contradicts(label: Label, reply: &Reply) -> bool {
    match label {
        Label::Other => {
            reply.closing().any(|(_, act)| act == Act::Needs)
                || reply.next_step().is_some()
                || reply.message.clauses().any(|clause| clause.waits_for_the_person() || clause.cues.has(Await))
        }
        // Who says that they wait for approval may well have been told to, earlier or elsewhere.
        Label::Confirmation => reply.message.clauses().any(Clause::waits_for_the_person),
        // "Still waiting on legal." With nothing to do afterwards, it may be the person that it waits for.
        Label::Promise => {
            reply.closing().any(|(clause, _)| clause.hints.has(Waiting))
                && !reply.closing().any(|(clause, _)| clause.hints.any(&[Future, Report, Proceed]))
        }
        Label::Question => false,
    }
}

fn goes_beyond_the_request(reply: &Reply, clause: &Clause, act: Act) -> bool {
    let cues = clause.cues;
    match act {
        Act::Asks => cues.any(&[Wh, Choice]),
        // "Shall I move the other teams' nightly jobs to the new runner?" names too much to be a bare check-in.
        Act::AsksLeave if reply.news_in(clause) >= NEWS_WORDS && !clause.topic().any(|word| reply.is_given(word)) => {
            true
        }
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
