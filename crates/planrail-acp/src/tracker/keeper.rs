//! The one thread that reads and writes the store. It never holds the tracker's lock while it does.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use planrail_core::hosts::terminal;
use planrail_core::observed::{Origin, Urgency};
use planrail_core::plan::Plan;
use planrail_core::{SessionKey, Timestamp};
use planrail_store::{Result, Store};

use super::unsaved::Unsaved;
use super::{Shared, Stage, State, hooks};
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
    let must_write = conversation.has_new_standing || conversation.backlog() > BACKLOG_BYTES;
    if must_read || must_write { Urgency::Now } else { conversation.session.urgency() }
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
        self.take_changes();
        self.unsaved.save(store, self.shared)?;
        let mut stopped = Vec::new();
        for conversation in &mut self.shared.lock().observer.conversations {
            conversation.is_hooked = self.unsaved.attendance.is_hooked(conversation.session.key());
            if conversation.is_hooked && std::mem::take(&mut conversation.has_untold_stop) {
                stopped.push(conversation.id.clone());
            }
        }
        stopped.iter().try_for_each(|session_id| hooks::tell_of_stop(store, session_id))
    }

    fn take_changes(&mut self) {
        let State { observer, attending, .. } = &mut *self.shared.lock();
        for conversation in observer.conversations.iter_mut().filter(|conversation| !conversation.needs_recall) {
            if let Some(command) = attending.as_ref().filter(|_| urgency(conversation) != Urgency::Saved) {
                self.unsaved.attendance.note(conversation, &observer.source, command);
            }
            conversation.has_new_standing = false;
            self.unsaved.add_deltas(conversation.session.take_deltas());
            if conversation.backlog() > BACKLOG_BYTES {
                let outputs = conversation.take_waiting_outputs();
                self.unsaved.add_waiting_outputs(conversation.session.key(), outputs);
            }
        }
    }

    fn read(&self, store: &Store) -> Result<()> {
        let wants: Vec<_> = (self.shared.lock().observer.conversations.iter().enumerate())
            .filter(|(_, it)| it.needs_recall || !it.needs_plans.is_empty())
            .map(|(position, it)| (position, it.needs_recall.then(|| it.session.key().clone()), it.needs_plans.clone()))
            .collect();
        for (position, key, plans) in wants {
            let recalled = key.map(|key| recall(store, &key)).transpose()?;
            let fetched = plans.iter().map(|(id, _)| store.list(id)).collect::<Result<Vec<_>>>()?;

            let state = &mut *self.shared.lock();
            let (moment, conversation) = (state.observer.moment, &mut state.observer.conversations[position]);
            if let Some((stored, deserted_at)) = recalled {
                conversation.recall(stored, deserted_at, &state.observer.source, moment);
            }
            conversation.needs_plans.drain(..plans.len());
            let id = conversation.id.clone();
            for (stored, (_, call)) in fetched.into_iter().zip(&plans) {
                // A tool's answer is the agent's word, and must not hand it a plan of another kind or session.
                let is_its_own =
                    |plan: &Plan| plan.provenance.origin == Origin::Tools || plan.session == terminal::session_key(&id);
                if let Some(mut stored) = stored.filter(is_its_own).map(Plan::without_attendance) {
                    stored.provenance.origin = Origin::Tools;
                    let (heard, _) = state.hear(Side::Agent, &planrail::fetched(&id, &stored, call), moment.at);
                    state.fetched.extend(heard.plan_update);
                }
            }
            self.shared.wake_poller.notify_one();
        }
        Ok(())
    }
}

/// A session's plans and, unless another process works on them, the last sign of life of the one that did.
fn recall(store: &Store, key: &SessionKey) -> Result<(Vec<Plan>, Option<Timestamp>)> {
    store.sweep(planrail_store::now())?;
    let plans = store.session_plans(key)?;
    let last_sign = plans.iter().map(|plan| plan.deserted_at().unwrap_or(plan.updated_at)).max();
    let is_attended = store.presence(key)?.is_some();
    Ok((plans.into_iter().map(Plan::without_attendance).collect(), last_sign.filter(|_| !is_attended)))
}
