//! A client's connection to its agent, which outlasts any one run of it.

use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::Opening;
use crate::ToolServer;

pub struct Wire {
    pub folder: PathBuf,
    pub home: PathBuf,
    pub mcp_servers: Vec<Value>,
    pub tools: Option<ToolServer>,
    pub requests: AtomicU64,
    pub run: Arc<Mutex<Run>>,
}

/// Of one run of the agent.
#[derive(Default)]
pub struct Run {
    /// Unbounded, so that nobody waits for an agent that does not read. All of it is typed by a person, or an answer.
    pub to_agent: Option<mpsc::UnboundedSender<String>>,
    pub opening: Opening,
    /// The plan of a session that could not be loaded. It goes with the next prompt.
    pub handover: Option<String>,
    /// The mode that the person had before a restart.
    pub mode: Option<String>,
}

impl Wire {
    pub fn run(&self) -> MutexGuard<'_, Run> {
        lock(&self.run)
    }

    /// The parameters that open a session, which goes on with the plans of `session_id`.
    pub fn place(&self, session_id: Option<&str>) -> Value {
        let servers = self.mcp_servers.iter().cloned().chain(self.tools.as_ref().map(|tools| tools.entry(session_id)));
        json!({"cwd": self.folder.to_string_lossy(), "mcpServers": Vec::from_iter(servers)})
    }
}

pub fn send(run: &Mutex<Run>, line: String) {
    // An agent that has gone is noticed where its output ends.
    let _ = lock(run).to_agent.as_ref().map(|to_agent| to_agent.send(line));
}

fn lock(run: &Mutex<Run>) -> MutexGuard<'_, Run> {
    run.lock().unwrap_or_else(PoisonError::into_inner)
}
