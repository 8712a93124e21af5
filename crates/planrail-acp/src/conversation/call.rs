//! What kind of call a tool call is.

use crate::dialect::{self, Dialect, opencode, planrail, qwen};
use crate::json::Json;

/// What earlier messages said of a tool call. Later ones carry only what changed.
#[derive(Default)]
pub struct Call {
    /// The tool's name, or failing that the call's first title.
    pub name: String,
    pub dialect: Dialect,
    pub parent: Option<String>,
    pub is_subagent: bool,
    /// Its kind says that it reads, edits or runs something itself.
    acts: bool,
    pub names_todo: bool,
    /// Of a planning tool, until it answers.
    pub arguments: Option<serde_json::Value>,
}

impl Call {
    pub fn learn(&mut self, message: Json<'_>, child: Option<&str>) {
        let (name, title, input) =
            (dialect::tool_name(message), message.get("title").as_str(), message.get("rawInput"));
        if let Some(name) = name.or(title.filter(|_| self.name.is_empty())).filter(|name| *name != self.name) {
            self.name = name.to_owned();
        }
        if self.dialect == Dialect::Plain {
            self.dialect = Dialect::of(message);
        }
        if let Some(parent) = child.or(dialect::parent(message)) {
            self.parent = Some(parent.to_owned());
        }
        let plans = self.name == opencode::TODO_TOOL || planrail::tool(&self.name).is_some();
        let may_delegate = !plans && message.get("kind").as_str().is_none_or(|kind| matches!(kind, "think" | "other"));
        let looks_delegated = || {
            let is_tagged = [input.get("description").as_str(), title]
                .into_iter()
                .flatten()
                .any(|text| dialect::tag(text).is_some());
            input.get("subagent_type").is_string() || (may_delegate && (is_tagged || !input.get("todo_id").is_null()))
        };
        self.is_subagent |= qwen::is_subagent(message)
            || (dialect::starts_subagents(&self.name) && (name.is_some() || may_delegate))
            || (self.dialect == Dialect::Plain && !self.acts && looks_delegated());
        self.acts |= !may_delegate;
        if plans && input.as_object().is_some_and(|fields| !fields.is_empty()) {
            // Some agents show an MCP call as {server, tool, arguments}.
            let arguments = Some(input.get("arguments")).filter(|inner| inner.is_object());
            self.arguments = Some(arguments.unwrap_or(input).into());
        }
    }
}
