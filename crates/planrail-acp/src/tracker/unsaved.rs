//! What the keeper has taken from the sessions, until it is committed.

use std::collections::{HashMap, HashSet};

use planrail_core::observed::{Delta, Origin, Output};
use planrail_core::{ExecutionId, PlanId, SessionKey};
use planrail_store::{Result, Store, Transaction};

use super::Shared;
use super::attendance::Attendance;

#[derive(Default)]
pub struct Unsaved {
    pub attendance: Attendance,
    deltas: Vec<Delta>,
    waiting_outputs: Vec<(SessionKey, ExecutionId, Output)>,
    /// Executions that may have output in the store which waits for a plan.
    waiting: HashSet<(SessionKey, ExecutionId)>,
    /// How often the store had been replaced when each plan was last saved, unless never.
    saved_after: HashMap<PlanId, u32>,
}

impl Unsaved {
    pub fn is_empty(&self) -> bool {
        self.deltas.is_empty() && self.waiting_outputs.is_empty() && self.attendance.is_told()
    }

    pub fn add_deltas(&mut self, deltas: Vec<Delta>) {
        self.deltas.extend(deltas);
    }

    pub fn add_waiting_outputs(&mut self, session: &SessionKey, outputs: Vec<(ExecutionId, Output)>) {
        for (execution, output) in outputs {
            self.waiting.insert((session.clone(), execution.clone()));
            self.waiting_outputs.push((session.clone(), execution, output));
        }
    }

    pub fn save(&mut self, store: &Store, shared: &Shared) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let replacements = store.write(|store| {
            let replacements = store.replacements()?;
            let left_to_hooks = self.attendance.find_hooks(store)?;
            self.deltas.retain(|delta| !left_to_hooks.contains(&delta.session));
            self.waiting_outputs.retain(|(session, ..)| !left_to_hooks.contains(session));
            for delta in &mut self.deltas {
                let is_of_this_file = self.saved_after.get(&delta.plan).copied().unwrap_or(0) == replacements;
                if !(is_of_this_file && save(store, delta)?) {
                    complete(delta, shared);
                    save(store, delta)?;
                }
            }
            for (session, execution, output) in &self.waiting_outputs {
                store.save_waiting_output(session, execution, output)?;
            }
            self.attendance.tell(store)?;
            Ok(replacements)
        })?;
        let saved = self.deltas.drain(..).map(|delta| (delta.plan, replacements));
        self.saved_after.extend(saved.filter(|_| replacements > 0));
        self.waiting_outputs.clear();
        self.attendance.settle();
        Ok(())
    }

    /// The stream is over, so what has no plan by now will get none.
    pub fn discard_waiting_outputs(&self, store: &Store) -> Result<()> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        store.write(|store| self.waiting.iter().try_for_each(|(session, id)| store.remove_waiting_outputs(session, id)))
    }
}

/// Returns false when the store lacks the rest of the plan.
fn save(store: &Transaction<'_>, delta: &mut Delta) -> Result<bool> {
    match store.origin(&delta.plan)? {
        // A tool's answer is the agent's word, and must not hand it a plan of another kind.
        Some(stored) if delta.origin == Origin::Tools && stored != Origin::Tools => return Ok(true),
        Some(Origin::Tools) if delta.list.is_some() => {
            store.list(&delta.plan)?.into_iter().for_each(|it| delta.defer_to(it))
        }
        // It was removed, and comes back.
        None if !delta.is_whole() => return Ok(false),
        _ => {}
    }
    store.save_delta(delta)
}

fn complete(delta: &mut Delta, shared: &Shared) {
    let state = shared.lock();
    let mut sessions = state.observer.conversations.iter().map(|conversation| &conversation.session);
    sessions.find(|session| *session.key() == delta.session).into_iter().for_each(|session| session.complete(delta));
}
