//! The one thread that reads and writes the store. It never holds the tracker's lock while it does.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use planrail_core::observed::{Origin, Urgency};
use planrail_store::{Result, Store};

use super::unsaved::Unsaved;
use super::{Shared, Stage};
use crate::Side;
use crate::conversation::Conversation;
use crate::dialect::planrail;

/// How long live metrics and streamed output gather before they are stored.
const BATCH: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(1);
/// This much output is stored at once, whether or not it has a plan.
const BACKLOG_BYTES: usize = 1 << 20;

pub fn urgency(conversation: &Conversation) -> Urgency {
    let must_read = conversation.needs_recall || !conversation.needs_plans.is_empty();
    if must_read || conversation.backlog() > BACKLOG_BYTES { Urgency::Now } else { conversation.session.urgency() }
}

pub fn run(shared: &Shared, home: Option<PathBuf>) {
    let mut keeper = Keeper { shared, home, store: None, unsaved: Unsaved::default() };
    // Opened early so that the first plan does not wait for it. A fault is reported when there is something to lose.
    keeper.store = keeper.open().ok();
    let mut is_failing = false;
    loop {
        let is_last = keeper.wait_for_work(is_failing);
        let outcome = keeper.work();
        if let (Err(error), false) = (&outcome, is_failing) {
            tracing::warn!("plans are not being saved, and the session goes on: {error}");
        }
        is_failing = outcome.is_err();
        shared.lock().is_store_failing = is_failing;
        shared.kept.notify_all();
        if is_last {
            break;
        }
    }
    if let Some(store) = &keeper.store {
        // Pruning removes what stays behind.
        let _ = keeper.unsaved.discard_waiting_outputs(store);
    }
    drop(keeper);
    shared.lock().stage = Stage::Closed;
    shared.kept.notify_all();
}

struct Keeper<'a> {
    shared: &'a Shared,
    home: Option<PathBuf>,
    store: Option<Store>,
    /// After a transaction that failed, this goes in before more is taken.
    unsaved: Unsaved,
}

impl Keeper<'_> {
    fn open(&self) -> Result<Store> {
        self.home.as_deref().map_or_else(Store::open_default, Store::open)
    }

    /// Returns whether the tracker is closing.
    fn wait_for_work(&self, is_failing: bool) -> bool {
        let mut state = self.shared.lock();
        let mut deadline = is_failing.then(|| Instant::now() + RETRY);
        while state.stage == Stage::Open && (is_failing || state.urgency != Urgency::Now) {
            if state.urgency == Urgency::Soon {
                deadline.get_or_insert_with(|| Instant::now() + BATCH);
            }
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                break;
            }
            state = self.shared.wait(&self.shared.wake_keeper, state, left);
        }
        state.urgency = Urgency::Saved;
        state.stage != Stage::Open
    }

    fn work(&mut self) -> Result<()> {
        let is_needed = |conversation: &Conversation| urgency(conversation) != Urgency::Saved;
        if self.unsaved.is_empty() && !self.shared.lock().observer.conversations.iter().any(is_needed) {
            return Ok(());
        }
        let store = match self.store.take() {
            Some(store) => store,
            None => self.open()?,
        };
        let outcome = self.work_with(&store);
        self.store = Some(store);
        outcome
    }

    fn work_with(&mut self, store: &Store) -> Result<()> {
        self.unsaved.save(store, self.shared)?;
        self.read(store)?;
        let mut state = self.shared.lock();
        for conversation in state.observer.conversations.iter_mut().filter(|conversation| !conversation.needs_recall) {
            self.unsaved.add_deltas(conversation.session.take_deltas());
            if conversation.backlog() > BACKLOG_BYTES {
                let outputs = conversation.take_waiting_outputs();
                self.unsaved.add_waiting_outputs(conversation.session.key(), outputs);
            }
        }
        drop(state);
        self.unsaved.save(store, self.shared)
    }

    fn read(&self, store: &Store) -> Result<()> {
        let wants: Vec<_> = (self.shared.lock().observer.conversations.iter().enumerate())
            .filter(|(_, it)| it.needs_recall || !it.needs_plans.is_empty())
            .map(|(position, it)| (position, it.needs_recall.then(|| it.session.key().clone()), it.needs_plans.clone()))
            .collect();
        for (position, key, plans) in wants {
            let recalled = key.map(|key| store.session_plans(&key)).transpose()?;
            let fetched = plans.iter().map(|(id, _)| store.list(id)).collect::<Result<Vec<_>>>()?;

            let state = &mut *self.shared.lock();
            let (moment, conversation) = (state.observer.moment, &mut state.observer.conversations[position]);
            if let Some(stored) = recalled {
                conversation.recall(stored, &state.observer.source, moment);
            }
            conversation.needs_plans.drain(..plans.len());
            let id = conversation.id.clone();
            for (stored, (_, call)) in fetched.into_iter().zip(&plans) {
                // A tool's answer is the agent's word, and must not hand it a plan of another kind.
                if let Some(stored) = stored.filter(|plan| plan.provenance.origin == Origin::Tools) {
                    let (heard, _) = state.hear(Side::Agent, &planrail::fetched(&id, &stored, call), moment.at);
                    state.fetched.extend(heard.plan_update);
                }
            }
            self.shared.wake_poller.notify_one();
        }
        Ok(())
    }
}
