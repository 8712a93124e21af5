//! A tool call, as the person is shown it.

use planrail_core::observed::abridge;
use planrail_core::plan::ExecutionStatus;

use crate::dialect;
use crate::json::{self, Json};

/// The agent has the whole answer. A log only needs enough to recognise it by.
const ANSWER_CHARS: usize = 16_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub id: String,
    /// The call of the subagent that makes this one.
    pub parent: Option<String>,
    pub title: String,
    /// `None` until it starts.
    pub status: Option<ExecutionStatus>,
    /// Its arguments by name, whole, since they are what a permission is given for.
    pub input: Vec<(String, String)>,
    /// What the agent says about it: a preview, and later its answer.
    pub text: String,
    pub edits: Vec<Edit>,
    /// The Markdown of a request to leave Plan Mode.
    pub plan: Option<String>,
    /// The name of the permission option that the person chose.
    pub decision: Option<String>,
    switches_mode: bool,
    kind: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub path: String,
    pub old: String,
    pub new: String,
}

impl Call {
    pub(super) fn new(id: &str) -> Call {
        Call { id: id.to_owned(), ..Call::default() }
    }

    pub fn has_ended(&self) -> bool {
        self.status.is_some_and(|status| !status.is_live())
    }

    /// ACP's word for what it does, such as `edit` or `execute`. It may be empty.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// A subagent with a session of its own has no call, and is shown as one.
    pub(super) fn learn_of_child(&mut self, update: Json<'_>) {
        if let Some(title) = update.get("title").as_str() {
            self.title = title.to_owned();
        }
        self.status = dialect::children::status(update.get("state")).or(self.status);
    }

    /// A later message carries only what changed.
    pub(super) fn learn(&mut self, message: Json<'_>) {
        fn replace<T: Default + PartialEq>(known: &mut T, told: T) {
            if told != T::default() {
                *known = told;
            }
        }
        let text = |value: Json<'_>| value.as_str().unwrap_or_default().to_owned();
        replace(&mut self.parent, dialect::parent(message).map(Into::into));
        // Qwen Code titles its request for an MCP tool with the arguments, after it has named the tool.
        let title = Some(text(message.get("title"))).filter(|title| self.title.is_empty() || !title.starts_with("{\""));
        replace(&mut self.title, title.unwrap_or_default());
        replace(&mut self.status, dialect::status(message.get("status")));
        // Qwen Code reports a failed subagent in a call that completed.
        let outcome = dialect::status(message.get("rawOutput").get("status"));
        replace(&mut self.status, outcome.filter(|status| dialect::qwen::is_subagent(message) && !status.is_live()));
        replace(&mut self.input, arguments(message.get("rawInput")));
        let diffs =
            json::list(message.get("content")).iter().filter(|block| block.get("type").as_str() == Some("diff"));
        let edit = |diff: Json<'_>| Edit {
            path: text(diff.get("path")),
            old: text(diff.get("oldText")),
            new: text(diff.get("newText")),
        };
        replace(&mut self.edits, diffs.map(edit).collect());
        replace(&mut self.kind, text(message.get("kind")));
        self.switches_mode |= dialect::switches_mode(message);
        let said = dialect::answer(message);
        if self.has_ended() {
            replace(&mut self.text, abridge(&said, ANSWER_CHARS).into_owned());
        } else if self.switches_mode {
            replace(&mut self.plan, dialect::proposed_plan(message));
        } else {
            replace(&mut self.text, said);
        }
    }
}

fn arguments(input: Json<'_>) -> Vec<(String, String)> {
    let show = |value: Json<'_>| match value.as_str() {
        Some(text) => text.to_owned(),
        None => serde_json::to_string_pretty(value).unwrap_or_default(),
    };
    match input.as_object() {
        Some(fields) => fields.iter().map(|(name, value)| (name.to_owned(), show(value))).collect(),
        None if input.is_null() => Vec::new(),
        None => vec![("input".to_owned(), show(input))],
    }
}
