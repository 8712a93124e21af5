//! What one check found.

use std::fmt::Display;

pub struct Finding {
    /// What was checked, in a word or two.
    pub subject: String,
    pub text: String,
    pub verdict: Verdict,
}

#[derive(PartialEq)]
pub enum Verdict {
    Well,
    /// It does not apply here, or cannot be told from outside the gateway.
    Unchecked,
    Problem {
        fix: String,
    },
}

impl Finding {
    pub(super) fn well(subject: &str, text: impl Display) -> Self {
        Self { subject: subject.to_owned(), text: text.to_string(), verdict: Verdict::Well }
    }

    pub(super) fn unchecked(subject: &str, text: impl Display) -> Self {
        Self { verdict: Verdict::Unchecked, ..Self::well(subject, text) }
    }

    pub(super) fn problem(subject: &str, text: impl Display, fix: impl Display) -> Self {
        Self { verdict: Verdict::Problem { fix: fix.to_string() }, ..Self::well(subject, text) }
    }
}
