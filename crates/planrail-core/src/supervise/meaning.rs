//! What a turn's last words mean, by the built-in classifier or by the model's verdict on them.

use planrail_classify::judge::{Verdict, verdict};
use planrail_classify::{Certainty, Label, Reading, read};

use super::turn::Turn;
use super::{Judge, Supervisor};
use crate::ids::digest;
use crate::record::ConsultationState;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    /// The agent will do the work now.
    Promise,
    /// It only asks leave to do what was asked for.
    Leave,
    /// It stops short of the work, with no reason to wait.
    Unfinished,
    /// It needs the person.
    Question,
    /// It ends in a question, which may be a mere courtesy.
    MaybeQuestion,
    /// It may need the person, though it asks nothing.
    Unclear,
    Statement,
    Silence,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sense {
    pub meaning: Meaning,
    pub judge: Judge,
}

impl Supervisor<'_> {
    /// What the turn answers to.
    pub(super) fn request_of<'a>(&'a self, turn: &'a Turn) -> &'a str {
        turn.job().map_or(&self.state.consent.request().text, |job| &job.task)
    }

    pub(super) fn sense_of(&self, turn: &Turn) -> Sense {
        let builtin = turn.words().map_or(Meaning::Silence, |words| read(self.request_of(turn), words).into());
        match verdict_on(turn) {
            Some(verdict) => Sense { meaning: builtin.after(verdict), judge: Judge::Model },
            None => Sense { meaning: builtin, judge: Judge::Builtin },
        }
    }
}

impl Sense {
    /// For a plan that the words are not about.
    pub fn aside(self) -> Sense {
        let meaning = if self.meaning == Meaning::Silence { Meaning::Silence } else { Meaning::Statement };
        Sense { meaning, judge: Judge::Builtin }
    }
}

impl Meaning {
    fn after(self, verdict: Verdict) -> Meaning {
        match (verdict, self) {
            (Verdict::Promise, _) | (Verdict::Stopped, Meaning::Promise) => Meaning::Promise,
            (Verdict::Leave, _) => Meaning::Leave,
            (Verdict::Stopped, _) => Meaning::Unfinished,
            (Verdict::Answer, _) => Meaning::Statement,
            (_, Meaning::Question | Meaning::MaybeQuestion | Meaning::Leave) => Meaning::MaybeQuestion,
            _ => Meaning::Unclear,
        }
    }
}

impl From<Reading> for Meaning {
    fn from(reading: Reading) -> Meaning {
        match (reading.label, reading.certainty) {
            (Label::Question, Certainty::Sure) => Meaning::Question,
            (Label::Confirmation, Certainty::Sure) => Meaning::Leave,
            (Label::Question | Label::Confirmation, _) => Meaning::MaybeQuestion,
            _ if reading.ends_in_question => Meaning::MaybeQuestion,
            (Label::Promise, _) => Meaning::Promise,
            (Label::Other, Certainty::Sure) => Meaning::Statement,
            (Label::Other, _) => Meaning::Unclear,
        }
    }
}

pub(super) fn mark_of_words(turn: &Turn) -> String {
    digest(&[turn.words().unwrap_or_default()])
}

/// A verdict is on the words that the model was shown, and on no later ones.
fn verdict_on(turn: &Turn) -> Option<Verdict> {
    let consultation = turn.consultation()?;
    let ConsultationState::Answered(name) = &consultation.state else { return None };
    verdict(name).filter(|_| consultation.words == mark_of_words(turn))
}
