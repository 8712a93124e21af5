//! What keeps an agent from running hooks or tools that are installed. These are the user's choices: planrail names
//! them, and changes none.

use std::env;
use std::path::{Path, PathBuf};

use planrail_hooks::Agent;
use serde_json::{Value, json};

use crate::disk;
use crate::document::{BYTE_ORDER_MARK, Document};
use crate::layout::{self, TOOLS};
use crate::part::{self, SERVER};
use crate::place::Place;

pub struct Obstacle {
    pub text: String,
    pub fix: String,
    /// Whether it holds in every project.
    pub is_total: bool,
}

/// What the agent itself will ask before it runs the hooks.
pub fn consent(agent: Agent) -> Option<&'static str> {
    match agent {
        Agent::Claude => Some("Claude Code runs hooks only in a folder that you trust, and asks the first time."),
        Agent::Gemini => {
            Some("Gemini CLI runs hooks and tools only in a folder that you trust, and asks the first time.")
        }
        Agent::Codex => {
            Some("Codex skips hooks until you have reviewed them: start `codex`, type /hooks, and trust planrail's.")
        }
        _ => None,
    }
}

pub fn in_settings(place: &Place) -> Vec<Obstacle> {
    let mut found = Vec::new();
    let (hooks, servers) = (Settings::read(&place.hooks), Settings::read(&place.servers));
    let no_hooks = "turns the hooks off";
    let no_tools = "hides planrail's tools";
    match place.agent {
        Agent::Claude => {
            found.extend(hooks.is(&["disableAllHooks"], true, no_hooks));
            let managed = Settings::read(Path::new(CLAUDE_MANAGED));
            found.extend(
                ["disableAllHooks", "allowManagedHooksOnly"].iter().flat_map(|key| managed.is(&[key], true, no_hooks)),
            );
            found.extend(hooks.has_rule_against_tools());
            found.extend(not_plain_json(place));
            found.extend(claude_project(place, &servers));
        }
        Agent::Codex => {
            found.extend(
                ["hooks", "codex_hooks"].iter().flat_map(|key| servers.is(&["features", key], false, no_hooks)),
            );
            found.extend(servers.is(&["mcp_servers", SERVER, "enabled"], false, no_tools));
            found.extend(not_plain_json(place));
        }
        Agent::Qwen => {
            found.extend(hooks.is(&["disableAllHooks"], true, no_hooks));
            found.extend(hooks.has_rule_against_tools());
            found.extend(hooks.server_lists());
        }
        Agent::Gemini => {
            found.extend(hooks.is(&["hooksConfig", "enabled"], false, no_hooks));
            found.extend(hooks.lists(&["hooksConfig", "disabled"], SERVER, no_hooks));
            found.extend(hooks.server_lists());
        }
        _ => {
            let is_pure = env::var("OPENCODE_PURE").is_ok_and(|value| ["1", "true"].contains(&value.as_str()));
            let (text, fix) = ("OPENCODE_PURE turns plugins off".to_owned(), "Unset it.".to_owned());
            found.extend(is_pure.then_some(Obstacle { text, fix, is_total: false }));
        }
    }
    found.extend(servers.second_server(layout::server_table(place.agent)));
    found
}

/// The events whose hook Codex has no review of, or has been told to skip. A review of an older command looks the same
/// as a good one here, since its hash is Codex's own affair.
pub fn unreviewed_by_codex(place: &Place) -> Vec<String> {
    let (Some(hooks), Agent::Codex) = (Settings::read(&place.hooks).document, place.agent) else { return Vec::new() };
    let states = Settings::read(&place.servers).get(&["hooks", "state"]);
    let is_trusted = |at: &part::Position| {
        let position = format!(":{}:{}:{}", snake_case(&at.event), at.group, at.handler);
        let is_ours = |file: &str| Path::new(file).canonicalize().ok() == place.hooks.canonicalize().ok();
        states.as_object().into_iter().flatten().any(|(key, state)| {
            key.strip_suffix(&position).is_some_and(is_ours)
                && state["trusted_hash"].is_string()
                && state["enabled"] != false
        })
    };
    part::positions(&hooks, place.agent).into_iter().filter(|at| !is_trusted(at)).map(|at| at.event).collect()
}

fn snake_case(name: &str) -> String {
    let words =
        name.chars().flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain(letter.to_lowercase()));
    words.skip(1).collect()
}

const CLAUDE_MANAGED: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

/// Claude Code and Codex go on without such a file. Qwen Code and Gemini CLI read comments, and stop at other faults.
fn not_plain_json(place: &Place) -> Option<Obstacle> {
    let text = disk::read(&place.hooks).ok()??;
    let text = if place.agent == Agent::Claude { text.trim_start_matches(BYTE_ORDER_MARK) } else { &text };
    let error = serde_json::from_str::<Value>(text).err()?;
    let text = format!("{} skips {}, which is not plain JSON: {error}", place.agent.title(), place.hooks.display());
    Some(Obstacle { text, fix: "Remove the comment, comma or mark that stands there.".to_owned(), is_total: true })
}

/// A project's settings outrank the user's, and so does a server that `claude mcp add` made for one project.
fn claude_project(place: &Place, servers: &Settings) -> Vec<Obstacle> {
    let here = env::current_dir().unwrap_or_default();
    let files = ["settings.json", "settings.local.json"].map(|name| here.join(".claude").join(name));
    let off = |file: &PathBuf| Settings::read(file).is(&["disableAllHooks"], true, "turns the hooks off here");
    let mut found = Vec::from_iter(files.iter().filter(|file| **file != place.hooks).flat_map(off));
    for (folder, project) in servers.get(&["projects"]).as_object().into_iter().flatten() {
        if project["mcpServers"].get(SERVER).is_some() {
            let text =
                format!("in {folder}, that project's own server `{SERVER}` takes the place of the installed one");
            found.push(Obstacle {
                text,
                fix: format!("Run `claude mcp remove --scope local {SERVER}` there."),
                is_total: false,
            });
        }
    }
    found.into_iter().map(|obstacle| Obstacle { is_total: false, ..obstacle }).collect()
}

/// A file that may be missing or broken, which other checks report.
struct Settings<'a> {
    path: &'a Path,
    document: Option<Document>,
}

impl<'a> Settings<'a> {
    fn read(path: &'a Path) -> Self {
        Self { path, document: disk::read(path).ok().flatten().and_then(|text| Document::parse(path, &text).ok()) }
    }

    fn get(&self, key: &[&str]) -> Value {
        self.document.as_ref().and_then(|document| document.get(key)).unwrap_or_default()
    }

    fn obstacle(&self, key: &[&str], effect: &str, fix: String) -> Obstacle {
        Obstacle { text: format!("`{}` in {} {effect}", key.join("."), self.path.display()), fix, is_total: true }
    }

    fn is(&self, key: &[&str], value: bool, effect: &str) -> Option<Obstacle> {
        (self.get(key) == value).then(|| self.obstacle(key, effect, format!("Set it to {}, or remove it.", !value)))
    }

    fn lists(&self, key: &[&str], member: &str, effect: &str) -> Option<Obstacle> {
        let is_listed = self.get(key).as_array()?.contains(&json!(member));
        is_listed.then(|| self.obstacle(key, effect, format!("Take `{member}` out of it.")))
    }

    fn has_rule_against_tools(&self) -> Option<Obstacle> {
        let tools = TOOLS.iter().chain(&["*"]).map(|tool| format!("mcp__{SERVER}__{tool}"));
        let mut rules = tools.chain([format!("mcp__{SERVER}"), "mcp__*".to_owned()]);
        rules.find_map(|rule| self.lists(&["permissions", "deny"], &rule, "refuses planrail's tools"))
    }

    fn server_lists(&self) -> Option<Obstacle> {
        let (key, effect) = (["mcp", "allowed"], "keeps planrail's server from starting");
        let allowed = self.get(&key);
        let admits = |name: &Value| name == SERVER || name.as_str().is_some_and(|name| name.contains(['*', '?']));
        if allowed.as_array().is_some_and(|names| !names.is_empty() && !names.iter().any(admits)) {
            return Some(self.obstacle(&key, effect, format!("Add `{SERVER}` to it.")));
        }
        self.lists(&["mcp", "excluded"], SERVER, effect)
    }

    /// A plain `planrail mcp` under another name gives the model a second set of tools, with plans of their own.
    fn second_server(&self, table: &str) -> Option<Obstacle> {
        let is_planrail = |server: &Value| {
            let program = server["command"].as_str().map(Path::new).and_then(Path::file_stem);
            program.is_some_and(|program| program == "planrail") && server["args"][0] == "mcp"
        };
        let servers = self.get(&[table]);
        let (name, _) = servers.as_object()?.iter().find(|(name, server)| *name != SERVER && is_planrail(server))?;
        let effect = "offers planrail's tools a second time, apart from the hooks";
        Some(Obstacle { is_total: false, ..self.obstacle(&[table, name], effect, "Remove it.".to_owned()) })
    }
}
