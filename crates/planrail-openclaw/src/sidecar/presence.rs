//! The gateway owns its sessions' plans: they are interrupted when it ends, and not when its sidecar does.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use planrail_core::{SessionKey, Timestamp};
use planrail_store::{Presence, Process, Result, Store};

use super::keys;

const SOURCE: &str = "openclaw";
const KEY_PREFIX: &str = "agent:";
/// The pipe of a process that was killed closes a moment before the system counts it as dead.
const DYING_TAKES: Duration = Duration::from_millis(50);

pub struct Owner {
    gateway: Process,
    /// Each agent's folder, as its latest turn gave it.
    workspaces: HashMap<String, PathBuf>,
    /// [`Store::replacements`] when the sessions were taken over.
    took_over_at: Option<u32>,
}

impl Owner {
    pub fn new(gateway: Process) -> Owner {
        Owner { gateway, workspaces: HashMap::new(), took_over_at: None }
    }

    /// From an earlier gateway: once, and again when a backup is restored. A session that this fails for is attended
    /// with its next turn.
    pub fn take_over(&mut self, store: &Store, now: Timestamp) -> Result<()> {
        // A store that cannot be opened fails the calls that need it, and no others.
        let Ok(file) = store.replacements() else { return Ok(()) };
        if self.took_over_at.replace(file) == Some(file) {
            return Ok(());
        }
        store.take_over(KEY_PREFIX, &Presence::new(self.gateway.clone(), SOURCE), now)
    }

    pub fn note_workspace(&mut self, session: &SessionKey, folder: PathBuf) {
        // A subagent can be given a folder of its own.
        if let Some(agent) = keys::agent(session).filter(|_| !keys::is_subagent(session)) {
            self.workspaces.insert(agent.to_owned(), folder);
        }
    }

    /// For a session that has a plan. It is always resting: the plan's own record says what runs.
    pub fn attend(&self, store: &Store, session: &SessionKey, now: Timestamp) -> Result<()> {
        let known = store.presence(session)?;
        let workspace = keys::agent(session).and_then(|agent| self.workspaces.get(agent));
        let project = workspace.or(known.as_ref().and_then(|known| known.project.as_ref())).cloned();
        let presence = Presence { project, ..Presence::new(self.gateway.clone(), SOURCE) };
        if known.as_ref() == Some(&presence) {
            return Ok(());
        }
        store.write(|write| write.attend(session, &presence, now))
    }

    pub fn leave(&self, store: &Store, now: Timestamp) -> Result<()> {
        store.write(|write| write.sessions_of(&self.gateway)?.iter().try_for_each(|session| write.leave(session, now)))
    }

    /// When the pipe has closed: whether that is because the gateway died.
    pub fn has_died(&self) -> bool {
        let deadline = Instant::now() + DYING_TAKES;
        while self.gateway.is_alive() {
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        true
    }
}
