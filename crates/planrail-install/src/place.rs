//! Where an agent keeps its user's settings.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use planrail_hooks::Agent;

use crate::binary;

pub struct Place {
    pub agent: Agent,
    pub folder: PathBuf,
    /// The file that holds the hooks, or OpenCode's plugin.
    pub hooks: PathBuf,
    /// The file that holds the MCP servers, which may be the same.
    pub servers: PathBuf,
}

impl Place {
    pub fn of(agent: Agent) -> Result<Self> {
        let home = env::home_dir().context("there is no home folder. Set HOME")?;
        Self::within(agent, &home, &|name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from))
    }

    pub fn within(agent: Agent, home: &Path, variable: &dyn Fn(&str) -> Option<PathBuf>) -> Result<Self> {
        let variable = |name| {
            let folder = variable(name)?;
            path::absolute(folder.strip_prefix("~").map_or(folder.clone(), |rest| home.join(rest))).ok()
        };
        let or_home = |name, default| variable(name).unwrap_or_else(|| home.join(default));
        let place = |folder: PathBuf, hooks: &str, servers: &str| Self {
            agent,
            hooks: folder.join(hooks),
            servers: folder.join(servers),
            folder,
        };
        Ok(match agent {
            Agent::Claude => {
                // Claude Code prefers this older file where it exists.
                let older = place(or_home("CLAUDE_CONFIG_DIR", ".claude"), "settings.json", ".config.json");
                let servers = variable("CLAUDE_CONFIG_DIR").unwrap_or(home.to_owned()).join(".claude.json");
                if older.servers.exists() { older } else { Self { servers, ..older } }
            }
            Agent::Codex => place(or_home("CODEX_HOME", ".codex"), "hooks.json", "config.toml"),
            Agent::Qwen => place(or_home("QWEN_HOME", ".qwen"), "settings.json", "settings.json"),
            Agent::Gemini => place(or_home("GEMINI_CLI_HOME", "").join(".gemini"), "settings.json", "settings.json"),
            Agent::Opencode => {
                let usual = or_home("XDG_CONFIG_HOME", ".config").join("opencode");
                place(variable("OPENCODE_CONFIG_DIR").unwrap_or(usual), "plugins/planrail.js", "plugins/planrail.js")
            }
            _ => anyhow::bail!("planrail cannot set up {}", agent.title()),
        })
    }

    /// Holds the receipt, and the binary if it had to be copied.
    pub fn own_folder(&self) -> PathBuf {
        self.folder.join("planrail")
    }

    /// An editor's extension has the agent's folder, but puts no program on `PATH`.
    pub fn is_in_use(&self) -> bool {
        self.folder.is_dir() || binary::on_path(self.agent.name()).is_some()
    }
}
