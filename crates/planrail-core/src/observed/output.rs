//! What a subagent said and did. It is kept apart from the plan, and loaded on demand.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::plan::ExecutionStatus;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub kind: OutputKind,
    /// Outputs of one execution that share a key are reports of one thing, and are [merged](Output::merge).
    pub key: Option<String>,
    pub at: Timestamp,
    /// Of a tool call. Empty otherwise.
    pub title: String,
    /// Of a tool call.
    pub status: Option<ExecutionStatus>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputKind {
    /// What the subagent was asked to do.
    Task,
    /// A piece of its streamed text. Neighbouring pieces join with nothing between them.
    Text,
    /// A piece of its streamed reasoning, joined likewise.
    Thought,
    /// One line on what it is doing.
    Progress,
    /// A tool call, with the tool's answer as the text.
    Tool,
    /// Its final output, or why it failed.
    Result,
}

impl Output {
    pub fn new(kind: OutputKind, text: impl Into<String>, at: Timestamp) -> Self {
        let key = match kind {
            OutputKind::Task => Some("task".to_owned()),
            OutputKind::Result => Some("result".to_owned()),
            _ => None,
        };
        Output { kind, key, at, title: String::new(), status: None, text: text.into() }
    }

    pub fn tool(call: &str, title: &str, status: Option<ExecutionStatus>, text: &str, at: Timestamp) -> Self {
        const ANSWER_CHARS: usize = 64_000;
        Output {
            key: Some(format!("tool:{call}")),
            title: crate::text::brief(title, 200),
            status,
            ..Output::new(OutputKind::Tool, abridge(text, ANSWER_CHARS), at)
        }
    }

    /// Streamed text has no key to tell what of it is already stored.
    pub(super) fn can_be_retold(&self) -> bool {
        self.key.is_some()
    }

    /// Takes what a later report adds, and nothing that it lacks. Returns whether anything changed.
    pub fn merge(&mut self, later: &Output) -> bool {
        let before = (self.title.len(), self.text.len(), self.status);
        for (known, told) in [(&mut self.title, &later.title), (&mut self.text, &later.text)] {
            if told.len() > known.len() {
                known.clone_from(told);
            }
        }
        if self.status.is_none_or(ExecutionStatus::is_live) {
            self.status = later.status.or(self.status);
        }
        before != (self.title.len(), self.text.len(), self.status)
    }
}

/// At most `max` characters of a program's output: its start, and more of its end, where an error would be.
pub fn abridge(text: &str, max: usize) -> Cow<'_, str> {
    const GAP: &str = "\n…\n";
    if text.chars().nth(max).is_none() {
        return Cow::Borrowed(text);
    }
    let room = max.saturating_sub(GAP.chars().count());
    let offsets = || text.char_indices().map(|(at, _)| at);
    let start = &text[..offsets().nth(room / 4).unwrap_or(0)];
    let end = &text[offsets().rev().take(room - room / 4).last().unwrap_or(text.len())..];
    Cow::Owned([start, GAP, end].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_answer_keeps_its_end() {
        assert_eq!(abridge("ab", 2), "ab");
        assert_eq!(abridge("àbcdefghijklmnöp", 11), "àb\n…\nklmnöp");
        let answer = format!("{}Error: no such file", "ok\n".repeat(50_000));
        assert!(Output::tool("c", "", None, &answer, Timestamp(0)).text.ends_with("Error: no such file"));
    }
}
