//! Which session an event is for: its own, the one that its subagent works for, or the one whose plan it names.

use planrail_core::SessionKey;
use planrail_core::host::{Event, Reply};
use planrail_core::hosts::terminal;
use planrail_core::plan::Mode;
use planrail_core::steer::Session;
use planrail_store::Result;

use crate::{Engine, Host, Now};

impl<H: Host> Engine<H> {
    /// The session that takes the events of `from`. `None` where planrail is turned off.
    pub fn session(&mut self, now: Now, from: &SessionKey) -> Result<Option<&Session>> {
        self.read_clock(now);
        let root = self.root_of(from)?;
        Ok(self.load(&root)?.map(|loaded| &loaded.session))
    }

    /// The sessions that a host asks when it cannot tell which one something concerns, in order: those that have work
    /// under way or a plan that has not ended, and those that had a moment ago.
    pub fn active_sessions(&mut self, now: Now) -> Result<Vec<SessionKey>> {
        self.read_clock(now);
        self.save_batches()?;
        self.store.active_sessions(now.wall)
    }

    /// `parent` has spawned `child`, whose events may come before the spawn returns.
    pub fn link(&mut self, now: Now, parent: &SessionKey, child: &SessionKey) -> Result<()> {
        let Some(session) = self.session(now, parent)?.filter(|session| session.claims(child)) else { return Ok(()) };
        let root = session.key().clone();
        if self.roots.get(child) != Some(&root) {
            self.store.write(|write| write.link_child(child, &root))?;
            self.commits += 1;
            self.roots.insert(child.clone(), root);
        }
        Ok(())
    }

    /// Gives a session the open plans that are stored under another name. They are looked for once.
    pub fn adopt_plans(&mut self, now: Now, from: &SessionKey, stored_under: SessionKey) -> Result<()> {
        self.read_clock(now);
        let root = self.root_of(from)?;
        if self.load(&root)?.is_none_or(|loaded| loaded.adopted_from.as_ref() == Some(&stored_under)) || root != *from {
            return Ok(());
        }
        let plans = self.store.open_plans(&stored_under)?;
        if let Some(loaded) = self.loaded.get_mut(&root) {
            plans.into_iter().for_each(|plan| loaded.session.adopt(plan));
            loaded.adopted_from = Some(stored_under);
        }
        self.save(&root, false)
    }

    /// Returns the session that took the event, and its reply.
    pub(crate) fn route(&mut self, from: &SessionKey, event: Event) -> Result<(SessionKey, Reply)> {
        // A command that names a plan goes to that plan's session, wherever it was given.
        if let Event::Command { line, .. } = &event
            && let Some(plan) = line.plan_id().map(|id| self.store.plan(&id)).transpose()?.flatten()
            && plan.mode == Mode::Steered
            && !terminal::is_session(&plan.session)
        {
            let root = plan.session.clone();
            return self.apply(&root, &root, event, Some(plan)).map(|reply| (root, reply));
        }
        // The commit of its execution links it in the store.
        if let Event::SpawnReturned { child: Some(child), .. } | Event::SpawnInDoubt { child, .. } = &event {
            self.roots.remove(&child.key);
        }
        let root = self.root_of(from)?;
        self.apply(&root, from, event, None).map(|reply| (root, reply))
    }

    fn root_of(&mut self, key: &SessionKey) -> Result<SessionKey> {
        let root = match self.roots.get(key) {
            Some(root) => root.clone(),
            None => {
                let root = self.store.root_of(key)?.unwrap_or_else(|| key.clone());
                if self.load(&root)?.is_some() {
                    self.roots.insert(key.clone(), root.clone());
                }
                root
            }
        };
        if root == *key || !self.host.outlives_its_work(key) {
            return Ok(root);
        }
        let is_at_work = |session: &Session| session.claims(key) && !session.has_seen_end_of(key);
        Ok(if self.load(&root)?.is_some_and(|loaded| is_at_work(&loaded.session)) { root } else { key.clone() })
    }
}
