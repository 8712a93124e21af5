//! The promise guard in a turn that nobody attends. It cannot be woken, so it is sent back within its run or not at all.

use super::meaning::{Meaning, Sense};
use super::turn::{Turn, WORDS_KEPT};
use super::{Outcome, Supervisor};
use crate::record::Job;
use crate::text::clip;

impl Supervisor<'_> {
    pub(super) fn begin_job(&mut self, prompt: &str) {
        let job = Job { task: clip(prompt.trim(), WORDS_KEPT).into_owned(), promise: None };
        self.state.running_turn_mut().into_iter().for_each(|turn| turn.is_job(job.clone()));
    }

    /// It stands in the ledger as dropped until it is kept, since nothing follows it up after a crash.
    pub(super) fn hold_job_to_promise(&mut self, turn: &Turn, job: &Job, sense: Sense) {
        let job = Job { promise: Some(self.enter_in_ledger(turn, sense, Outcome::Dropped)), ..job.clone() };
        self.state.turn.edit().as_mut().into_iter().for_each(|turn| turn.is_job(job.clone()));
    }

    pub(super) fn judge_jobs_promise(&mut self, turn: &Turn, job: &Job, sense: Sense) {
        let answered = turn.words().is_some() && sense.meaning != Meaning::Promise;
        match &job.promise {
            Some(entry) if self.is_backed(turn) || answered => self.outbox.enter(entry.with(Outcome::PushedThenKept)),
            Some(_) => {}
            None => self.note_promise(turn, sense),
        }
    }
}
