//! What each agent is given, in its own words.

use planrail_hooks::Agent;
use serde_json::{Value, json};

use crate::file::{Content, File};
use crate::launch::{HOME_VARIABLE, Launch, Shell};
use crate::part::Part;
use crate::place::Place;

pub const TOOLS: [&str; 3] = ["plan_write", "plan_read", "plan_report"];
const TIMEOUT_SECONDS: u32 = 10;
/// A status line is otherwise drawn only when the main agent speaks, and subagents work while it is silent.
const REFRESH_SECONDS: u32 = 5;

const PLUGIN: &str = include_str!("../plugin/planrail.js");
const PLUGIN_BLANK: &str = r#"{ binary: "planrail", hook: [], server: [], tools: [], env: {} }"#;

pub fn files(place: &Place, launch: &Launch, shell: Shell) -> Vec<File> {
    let agent = place.agent;
    let handlers = agent.events().into_iter().map(|event| (event, handler(agent, event, launch, shell))).collect();
    let hooks = Part::Hooks { agent, handlers };
    let server = |own: Value| {
        let mut entry = json!({ "command": launch.binary, "args": launch.server_arguments(agent) });
        if launch.home.is_some() {
            entry["env"] = environment(launch);
        }
        own.as_object().into_iter().flatten().for_each(|(key, value)| entry[key] = value.clone());
        Part::Server { table: server_table(agent), entry }
    };
    let status_line = |key| Part::StatusLine {
        key,
        value: json!({ "type": "command", "command": launch.status_line(shell), "refreshInterval": REFRESH_SECONDS }),
    };
    let with_hooks = |parts| File { path: place.hooks.clone(), content: Content::Parts(parts) };
    let with_servers = |part| File { path: place.servers.clone(), content: Content::Parts(vec![part]) };
    match agent {
        Agent::Claude => {
            let rules = Part::Allow(TOOLS.map(|tool| format!("mcp__planrail__{tool}")).into());
            vec![
                with_hooks(vec![hooks, rules, status_line(&["statusLine"])]),
                with_servers(server(json!({ "type": "stdio", "alwaysLoad": true }))),
            ]
        }
        Agent::Codex => {
            let own = json!({
                // Codex passes on few variables. Without these, the server and the hooks could use different stores.
                "env_vars": [HOME_VARIABLE, "XDG_DATA_HOME"],
                "omit_tools_from": ["deferred"],
                "default_tools_approval_mode": "approve",
            });
            vec![with_hooks(vec![hooks]), with_servers(server(own))]
        }
        Agent::Qwen => {
            let server = server(json!({ "trust": true, "alwaysLoadTools": true }));
            vec![with_hooks(vec![hooks, server, status_line(&["ui", "statusLine"])])]
        }
        Agent::Gemini => vec![with_hooks(vec![hooks, server(json!({ "trust": true }))])],
        _ => vec![File { path: place.hooks.clone(), content: Content::Plugin(plugin(agent, launch)) }],
    }
}

pub fn server_table(agent: Agent) -> &'static str {
    if agent == Agent::Codex { "mcp_servers" } else { "mcpServers" }
}

fn handler(agent: Agent, event: &str, launch: &Launch, shell: Shell) -> Value {
    let timeout = match (agent, event) {
        (Agent::Gemini, _) => TIMEOUT_SECONDS * 1000,
        // Codex warns of a longer one at every start.
        (Agent::Codex, "SessionEnd" | "Interrupt") => 3,
        _ => TIMEOUT_SECONDS,
    };
    let mut handler = json!({ "type": "command", "command": launch.hook(agent, shell), "timeout": timeout });
    // These two show a running hook by its name, or else by its whole command.
    if matches!(agent, Agent::Qwen | Agent::Gemini) {
        handler["name"] = "planrail".into();
    }
    // On Windows, Codex and Gemini CLI use PowerShell unasked.
    if shell == Shell::Power && matches!(agent, Agent::Claude | Agent::Qwen) {
        handler["shell"] = "powershell".into();
    }
    handler
}

fn environment(launch: &Launch) -> Value {
    launch.home.iter().map(|home| (HOME_VARIABLE, home.as_str())).collect()
}

fn plugin(agent: Agent, launch: &Launch) -> String {
    let settings = json!({
        "binary": launch.binary,
        "hook": launch.arguments(&["hook"], agent),
        "server": launch.server_arguments(agent),
        "tools": TOOLS,
        "env": environment(launch),
    });
    PLUGIN.replacen(PLUGIN_BLANK, &settings.to_string(), 1)
}
