//! What one check of `planrail doctor` found.

use std::fmt::Display;

/// A warning is an unchecked finding whose text begins so, because `Verdict` is released and can gain no variant.
const WARNING: &str = "warning: ";

pub struct Finding {
    /// What was checked, in a word or two.
    pub subject: String,
    pub text: String,
    pub verdict: Verdict,
}

#[derive(PartialEq)]
pub enum Verdict {
    Well,
    /// It does not apply here, or cannot be told from outside its host.
    Unchecked,
    Problem {
        fix: String,
    },
}

impl Finding {
    /// Its text, if it tells of something that may go wrong and yet is no fault of the set-up.
    pub fn as_warning(&self) -> Option<&str> {
        self.text.strip_prefix(WARNING).filter(|_| self.verdict == Verdict::Unchecked)
    }

    pub fn warning(subject: &str, text: impl Display) -> Self {
        Self::unchecked(subject, format!("{WARNING}{text}"))
    }

    pub fn well(subject: &str, text: impl Display) -> Self {
        Self { subject: subject.to_owned(), text: text.to_string(), verdict: Verdict::Well }
    }

    pub fn unchecked(subject: &str, text: impl Display) -> Self {
        Self { verdict: Verdict::Unchecked, ..Self::well(subject, text) }
    }

    pub fn problem(subject: &str, text: impl Display, fix: impl Display) -> Self {
        Self { verdict: Verdict::Problem { fix: fix.to_string() }, ..Self::well(subject, text) }
    }
}
