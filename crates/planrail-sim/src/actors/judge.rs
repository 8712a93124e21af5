//! The agent's own model, asked what a reply means. It may say anything, late or never.

use crate::shim::Hook;
use crate::story::Dice;
use crate::world::{Happening, World};

pub const VERDICTS: &[Option<&str>] =
    &[Some("PROMISE"), Some("NEEDLESS"), Some("UNFINISHED"), Some("WAIT"), Some("DONE"), Some("Hard to say."), None];

impl World<'_> {
    /// The answer takes a moment, unless a draft waits for it and takes it first.
    pub fn judge_is_asked(&mut self, run: &str) {
        let answer = if self.rng.chance(70) { self.story.bias } else { self.rng.pick(VERDICTS) };
        self.chat().verdict = Some(Hook::Consulted { run: run.to_owned(), answer });
        let longest = self.rng.pick(&[1_000, 1_000, 20_000]);
        self.after(1..longest, Happening::JudgeAnswers);
    }

    pub fn judge_answers(&mut self) {
        self.chat().verdict.take().into_iter().for_each(|verdict| _ = self.ask(verdict));
    }
}
