//! The real agents that the tests run. Qwen Code is in the lock.
//!
//! These stay out of `node_modules`, where every test would wait for their download and a gateway would find them.

use std::ffi::OsString;
use std::fs;

use anyhow::Result;
use serde_json::Value;

use crate::node::Node;
use crate::shell::{self, Run};

/// An npm package and its version.
type Agent = (&'static str, &'static str);

pub const CLAUDE: Agent = ("@anthropic-ai/claude-code", "2.1.358");
pub const ALL: [Agent; 5] = [
    CLAUDE,
    ("@openai/codex", "0.177.3"),
    ("@google/gemini-cli", "0.72.0"),
    ("opencode-ai", "1.19.5"),
    ("@agentclientprotocol/claude-agent-acp", "0.101.0"),
];

/// Fetches those that the cache lacks, and returns a `PATH` that has them first.
pub fn fetch(node: &Node, agents: &[Agent]) -> Result<OsString> {
    let prefix = shell::cache().join("agents");
    let is_there = |(package, version): &&Agent| {
        let manifest = fs::read(prefix.join("lib/node_modules").join(package).join("package.json")).unwrap_or_default();
        serde_json::from_slice::<Value>(&manifest).is_ok_and(|manifest| manifest["version"] == *version)
    };
    for (package, version) in agents.iter().filter(|agent| !is_there(agent)) {
        node.tool("npm")
            .args(["install", "--global", "--prefix"])
            .arg(&prefix)
            .arg(format!("{package}@{version}"))
            .run()?;
    }
    node.search_path_with(prefix.join("bin"))
}
