//! Sessions that begin, are cleared and end, and processes that die.

use std::mem::take;
use std::time::Duration;

use planrail_core::SessionKey;
use planrail_core::host::Event;
use planrail_core::hosts::terminal;
use planrail_core::steer::left_behind;
use planrail_store::{Process, Result, Transaction};

use super::Tracker;
use crate::hook::{Answer, Beginning, Hook, What};
use crate::{Caller, dialect};

/// After this, a plan that was left is no longer mentioned to each new session.
const OFFERED_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// The session that the agent's id stands for. One that goes on under a new id keeps its key.
pub(super) fn key_of(store: &Transaction, caller: &Caller, hook: &Hook) -> Result<SessionKey> {
    let key = terminal::session_key(hook.session);
    if let Some(root) = store.root_of(&key)? {
        return Ok(root);
    }
    let goes_on = match hook.what {
        What::Began(beginning) => beginning == Beginning::Cleared,
        _ => dialect::of(caller.agent).changes_ids() && store.presence(&key)?.is_none(),
    };
    let earlier = if goes_on { store.sessions_of(&caller.process)? } else { Vec::new() };
    match earlier.into_iter().find(|earlier| terminal::is_session(earlier)) {
        Some(root) if root != key => store.link_child(&key, &root).map(|()| root),
        _ => Ok(key),
    }
}

impl Tracker<'_> {
    pub(super) fn meet(&mut self, process: Process) {
        let boot = serde_json::to_string(&process).unwrap_or_default();
        self.process = Some(process);
        if self.visit.session.is_another_boot(&boot) {
            self.lose_work();
            self.tell(None, Event::HostStarted { boot });
        }
    }

    pub(super) fn begin(&mut self, beginning: Beginning) -> Result<Option<Answer>> {
        let introduction = terminal::INTRODUCTION.to_owned();
        self.tell(None, Event::Compacted);
        Ok(Answer::context(match beginning {
            Beginning::New => [introduction, self.plan_left_here()?],
            // The person's first prompt brings the plan back.
            Beginning::Resumed => [introduction, String::new()],
            Beginning::Cleared => {
                self.break_off();
                self.tell(None, Event::Interrupted);
                self.notes.todos.clear();
                take(&mut self.notes.questioned);
                [introduction, String::new()]
            }
            // A turn goes on after a compaction with no prompt.
            Beginning::Compacted if self.notes.work.turn.is_some() => [introduction, self.ask(None, Event::NewsAsked)],
            Beginning::Compacted => [introduction, String::new()],
        }))
    }

    fn plan_left_here(&self) -> Result<String> {
        let latest = self.plans_left_here(1)?.into_iter().next();
        let recent = latest.filter(|plan| self.now.since(plan.updated_at) < OFFERED_FOR);
        Ok(recent.map(|plan| left_behind(&plan)).unwrap_or_default())
    }

    pub(super) fn leave(&mut self) {
        self.lose_work();
        self.process = None;
    }

    /// Nothing outlives the agent's process.
    pub(super) fn lose_work(&mut self) {
        if self.notes.work.turn.is_some() || !self.notes.work.subagents.is_empty() {
            self.tell(None, Event::Interrupted);
            self.notes.run += 1;
        }
        self.lose_subagents(|_| true);
        take(&mut self.notes.work);
    }
}
