//! How an agent starts planrail: the command lines of its hooks, its status line and its MCP server.

use std::env;
use std::path::{self, Path};

use anyhow::{Context, Result};
use planrail_hooks::Agent;
use serde::{Deserialize, Serialize};

pub const HOME_VARIABLE: &str = "PLANRAIL_HOME";
const STATUS: &str = "status --stdin";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub binary: String,
    /// `PLANRAIL_HOME`, if it was set.
    pub home: Option<String>,
    pub observe: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shell {
    Posix,
    /// The one shell that all four agents can run a hook in on Windows.
    Power,
}

impl Shell {
    pub const NATIVE: Shell = if cfg!(windows) { Shell::Power } else { Shell::Posix };

    /// What follows planrail's arguments. An exit status of 2 would block the user's prompt, and Gemini CLI shows
    /// whatever is on standard error. `cat` takes the payload that a missing binary left unread.
    fn ending(self) -> &'static str {
        match self {
            Shell::Posix => " || cat >/dev/null; } 2>/dev/null; exit 0",
            Shell::Power => " 2>$null } catch {}; exit 0",
        }
    }

    fn quote(self, text: &str) -> String {
        match self {
            // Qwen Code and Gemini CLI expand `$NAME` in their settings before any shell sees the quotes.
            Shell::Posix => format!("'{}'", text.replace('\'', r"'\''").replace('$', "$''")),
            // PowerShell takes curly quotes for straight ones.
            Shell::Power => {
                let doubled = |text: String, quote: char| text.replace(quote, &format!("{quote}{quote}"));
                format!("'{}'", "'‘’‚‛".chars().fold(text.to_owned(), doubled))
            }
        }
    }
}

impl Launch {
    pub fn hook(&self, agent: Agent, shell: Shell) -> String {
        self.opening(&self.arguments(&["hook"], agent).join(" "), shell) + shell.ending()
    }

    pub fn status_line(&self, shell: Shell) -> String {
        let opening = self.opening(STATUS, shell);
        match shell {
            Shell::Posix => opening + shell.ending(),
            // A status line cannot choose its shell. cmd, Git Bash and PowerShell all read this.
            Shell::Power => format!("powershell -NoProfile -Command \"{opening} }} catch {{}}; exit 0\""),
        }
    }

    pub fn server_arguments(&self, agent: Agent) -> Vec<&'static str> {
        self.arguments(&["mcp", "--hooks"], agent)
    }

    pub fn arguments(&self, command: &[&'static str], agent: Agent) -> Vec<&'static str> {
        command.iter().copied().chain([agent.name()]).chain(self.observe.then_some("--observe")).collect()
    }

    fn opening(&self, arguments: &str, shell: Shell) -> String {
        let binary = shell.quote(&self.binary);
        match (shell, self.home.as_deref().map(|home| shell.quote(home))) {
            (Shell::Posix, None) => format!("{{ {binary} {arguments}"),
            (Shell::Posix, Some(home)) => format!("{{ {HOME_VARIABLE}={home} {binary} {arguments}"),
            (Shell::Power, None) => format!("try {{ & {binary} {arguments}"),
            (Shell::Power, Some(home)) => format!("try {{ Set-Item Env:{HOME_VARIABLE} {home}; & {binary} {arguments}"),
        }
    }
}

/// Whether [`Launch::hook`] wrote this, for any binary, home and platform.
pub fn is_hook(command: &str, agent: Agent) -> bool {
    let call = [Shell::Posix, Shell::Power].into_iter().find_map(|shell| command.strip_suffix(shell.ending()));
    call.is_some_and(|call| call.trim_end_matches(" --observe").ends_with(&format!("' hook {}", agent.name())))
}

/// Whether [`Launch::status_line`] wrote this. A line that the user has built around it is theirs.
pub fn is_status_line(command: &str) -> bool {
    [Shell::Posix, Shell::Power].into_iter().any(|shell| {
        let blank = Launch::default().status_line(shell);
        let (before, after) = (blank.split(['&', '\'']).next(), blank.rsplit('\'').next());
        before.zip(after).is_some_and(|(before, after)| command.starts_with(before) && command.ends_with(after))
    })
}

/// The store's folder, if the user has chosen one.
pub fn chosen_home() -> Result<Option<String>> {
    let chosen = env::var_os(HOME_VARIABLE).filter(|home| !home.is_empty());
    chosen.map(|_| text_of(&path::absolute(planrail_store::home()?)?)).transpose()
}

pub fn text_of(path: &Path) -> Result<String> {
    Ok(path.to_str().with_context(|| format!("{} is not a Unicode path", path.display()))?.to_owned())
}
