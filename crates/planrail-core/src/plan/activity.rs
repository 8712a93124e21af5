//! What an agent is doing right now. It is read from a tool's name alone: arguments can hold secrets.

use serde::{Deserialize, Serialize};

use crate::text::brief;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pulse {
    pub activity: Activity,
    /// Tool calls so far.
    pub steps: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    #[default]
    Thinking,
    Queued,
    Reading,
    Writing,
    Editing,
    Searching,
    SearchingWeb,
    Browsing,
    Running,
    Delegating,
    Waiting,
    Messaging,
    Tool(String),
}

impl Pulse {
    pub fn count(&mut self, tool: &str) {
        self.step(Activity::of_tool(tool));
    }

    pub(crate) fn step(&mut self, activity: Activity) {
        self.activity = activity;
        self.steps = self.steps.saturating_add(1);
    }
}

impl Activity {
    pub fn of_tool(name: &str) -> Activity {
        match name.to_ascii_lowercase().as_str() {
            "read" | "read_file" | "read_many_files" | "memory_get" | "pdf" | "view_image" => Activity::Reading,
            "write" | "write_file" => Activity::Writing,
            "edit" | "apply_patch" | "replace" | "multiedit" => Activity::Editing,
            "grep" | "grep_search" | "glob" | "find" | "ls" | "list_directory" | "search" | "memory_search" => {
                Activity::Searching
            }
            "web_search" | "websearch" | "x_search" => Activity::SearchingWeb,
            "web_fetch" | "webfetch" | "fetch" | "browser" => Activity::Browsing,
            "exec" | "execute" | "bash" | "process" | "shell" | "run_shell_command" => Activity::Running,
            "sessions_spawn" | "agent" | "task" => Activity::Delegating,
            "sessions_yield" | "agents_wait" => Activity::Waiting,
            "message" | "sessions_send" => Activity::Messaging,
            _ => Activity::Tool(brief(name, 40)),
        }
    }
}
