//! The terminal agents whose hooks planrail answers.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Agent {
    Claude,
    Codex,
    Qwen,
    Gemini,
    Opencode,
}

impl Agent {
    pub const ALL: [Agent; 5] = [Agent::Claude, Agent::Codex, Agent::Qwen, Agent::Gemini, Agent::Opencode];

    pub fn named(name: &str) -> Option<Agent> {
        Agent::ALL.into_iter().find(|agent| agent.name() == name)
    }

    /// Its program, and its word on planrail's command line.
    pub fn name(self) -> &'static str {
        match self {
            Agent::Claude => "claude",
            Agent::Codex => "codex",
            Agent::Qwen => "qwen",
            Agent::Gemini => "gemini",
            Agent::Opencode => "opencode",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Agent::Claude => "Claude Code",
            Agent::Codex => "Codex",
            Agent::Qwen => "Qwen Code",
            Agent::Gemini => "Gemini CLI",
            Agent::Opencode => "OpenCode",
        }
    }

    /// As a plan names the program that it came from.
    pub(crate) fn source(self) -> &'static str {
        match self {
            Agent::Claude => "claude-code",
            Agent::Qwen => "qwen-code",
            Agent::Gemini => "gemini-cli",
            Agent::Codex | Agent::Opencode => self.name(),
        }
    }

    /// The hooks that planrail needs of it. OpenCode has a plugin in their place.
    pub fn events(self) -> Vec<&'static str> {
        let common = "SessionStart SessionEnd UserPromptSubmit PreToolUse PostToolUse PermissionRequest SubagentStart \
                      SubagentStop Stop";
        let lists = match self {
            Agent::Claude => [common, "PostToolUseFailure StopFailure Notification"],
            Agent::Qwen => [common, "PostToolUseFailure StopFailure Notification PostCompact"],
            Agent::Codex => [common, "Interrupt"],
            Agent::Gemini => {
                ["SessionStart SessionEnd BeforeAgent AfterAgent BeforeTool AfterTool", "Notification PreCompress"]
            }
            Agent::Opencode => ["", ""],
        };
        lists.into_iter().flat_map(str::split_whitespace).collect()
    }
}
