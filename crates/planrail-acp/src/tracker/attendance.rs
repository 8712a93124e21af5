//! Tells the store who works on a session, and leaves a session whose agent has planrail's hooks to those.

use std::collections::{HashMap, HashSet};

use planrail_core::observed::session_key;
use planrail_core::{SessionKey, Timestamp};
use planrail_store::{Presence, Process, Result, Transaction};

use crate::ResumeCommand;
use crate::conversation::Conversation;

/// What the keeper has learnt of its sessions.
#[derive(Default)]
pub struct Attendance {
    untold: HashMap<SessionKey, Standing>,
    hooked: HashSet<SessionKey>,
}

struct Standing {
    /// The agent's own id of the session.
    id: String,
    /// All that it has said since it was opened is history.
    is_only_retold: bool,
    presence: Presence,
    gone_at: Option<Timestamp>,
}

impl Attendance {
    pub fn is_told(&self) -> bool {
        self.untold.is_empty()
    }

    pub fn is_hooked(&self, session: &SessionKey) -> bool {
        self.hooked.contains(session)
    }

    pub fn note(&mut self, conversation: &Conversation, source: &str, command: &ResumeCommand) {
        let key = conversation.session.key();
        let mut presence = Presence::new(Process::current(), source);
        (presence.project, presence.doing) = (conversation.folder.clone(), conversation.turns.doing());
        presence.in_hand = conversation.session.current().map(|plan| plan.id.clone());
        presence.resume = command.line(&conversation.id, conversation.folder.as_deref());
        let (id, is_only_retold) = (conversation.id.clone(), !conversation.was_prompted);
        self.untold.insert(key.clone(), Standing { id, is_only_retold, presence, gone_at: conversation.gone_at });
    }

    /// Hooks attend their session before its first tool call, and so before it has a plan. In a session that is loaded
    /// they may not have fired yet: then its plans show that it is theirs.
    pub fn find_hooks(&mut self, store: &Transaction<'_>) -> Result<HashSet<SessionKey>> {
        let mut left_to_hooks = HashSet::new();
        for (key, Standing { id, is_only_retold, .. }) in &self.untold {
            let hook_key = &super::hooks::key(store, id)?;
            if !self.hooked.contains(key) && store.presence(hook_key)?.is_some() {
                self.hooked.insert(key.clone());
            }
            if self.hooked.contains(key) || (*is_only_retold && !store.headings(hook_key, 1)?.is_empty()) {
                left_to_hooks.insert(key.clone());
            }
        }
        Ok(left_to_hooks)
    }

    pub fn tell(&self, store: &Transaction<'_>) -> Result<()> {
        let now = planrail_store::now();
        for (key, Standing { id, presence, gone_at, .. }) in &self.untold {
            if session_key(id) != *key {
                store.link_child(&session_key(id), key)?;
            }
            let is_ours = store.presence(key)?.map(|attending| attending.process == presence.process);
            match (gone_at, is_ours) {
                (_, Some(true)) if self.hooked.contains(key) => store.leave(key, now)?,
                _ if self.hooked.contains(key) => {}
                (None, _) => store.attend(key, presence, now)?,
                // Another process has taken the session over.
                (Some(_), Some(false)) => {}
                // It may have ended before the store heard of it.
                (Some(at), _) => store.attend(key, presence, *at).and_then(|()| store.leave(key, *at))?,
            }
        }
        Ok(())
    }

    /// What was told has been committed.
    pub fn settle(&mut self) {
        self.untold.clear();
    }
}
