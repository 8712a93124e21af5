//! Whether the person asked the agent to wait for them.

use crate::cues::Cue;
use crate::message::{Clause, Message};

/// The last word on the matter counts: "ask me first. No, don't ask" is no pause.
pub fn is_requested(user: &Message) -> bool {
    user.clauses().filter_map(stance).last().unwrap_or(false)
}

/// They want a plan, and none of its work.
pub fn is_work_withheld(user: &Message) -> bool {
    user.clauses().any(|clause| clause.hints.has(Cue::Withholds))
}

/// `Some(true)` for a pause, `Some(false)` for its opposite.
fn stance(clause: &Clause) -> Option<bool> {
    let first = |cue| clause.phrases.iter().position(|phrase| phrase.cues.has(cue));
    let negated_before = |index| first(Cue::Not).is_some_and(|not| not < index);
    if clause.cues.has(Cue::Nonstop) {
        Some(false)
    } else if clause.cues.has(Cue::Hasty) || first(Cue::Until).is_some_and(negated_before) {
        Some(true)
    } else {
        first(Cue::Pause).map(|pause| !negated_before(pause))
    }
}
