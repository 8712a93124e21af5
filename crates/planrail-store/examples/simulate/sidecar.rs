//! Drives one session and the store as the real sidecar does, and dies where it is told to.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::sync::Arc;
use std::time::Duration;

use planrail_core::plan::{Entry, Plan};
use planrail_core::steer::{Effect, Event, Outcome, Reply, Session, Settings, Unsaved};
use planrail_core::{PlanId, SessionKey, Timestamp};
use planrail_store::Store;

use crate::sight::{Seen, see};

const BATCH_EVERY: Duration = Duration::from_secs(1);
const STORE: &str = "a store in memory does not fail";

#[derive(Clone, Copy, Debug)]
pub struct Crash {
    /// Counted from zero.
    pub commit: u32,
    /// It comes after that commit, but before the answer and the effects.
    pub committed: bool,
}

pub struct Sidecar<'a> {
    pub store: &'a Store,
    pub key: SessionKey,
    pub crash: Option<Crash>,
    pub commits: u32,
    /// The ledger, as it has been stored.
    pub promises: BTreeMap<String, Outcome>,
    pub trace: Option<String>,
    settings: Arc<Settings>,
    session: Option<Session>,
    batch_due: Option<Timestamp>,
}

/// What came of one event.
pub struct Handled {
    pub reply: Reply,
    pub effects: Vec<Effect>,
    pub plans: Vec<Seen>,
    pub history: Vec<Entry>,
    pub cards_due: Vec<PlanId>,
    pub notices: usize,
    pub crash: Option<Crash>,
}

impl<'a> Sidecar<'a> {
    pub fn new(store: &'a Store, key: SessionKey, settings: Arc<Settings>, crash: Option<Crash>) -> Self {
        Sidecar {
            store,
            key,
            crash,
            commits: 0,
            promises: BTreeMap::new(),
            trace: None,
            settings,
            session: None,
            batch_due: None,
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.session.is_some()
    }

    /// Whether a sidecar that starts would load the session unasked.
    pub fn is_busy(&self) -> bool {
        self.store.busy_sessions().expect(STORE).contains(&self.key)
    }

    /// Stores the live metrics, as the batch that is due would.
    pub fn flush(&mut self) {
        if let Some((due, session)) = self.batch_due.take().zip(self.session.as_mut()) {
            self.store.commit(session, due).expect(STORE);
        }
    }

    pub fn load(&mut self) -> Vec<Seen> {
        see(self.session.insert(self.store.session(&self.key, self.settings.clone()).expect(STORE)))
    }

    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.session.iter().flat_map(Session::plans)
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.session.as_ref()?.next_deadline()
    }

    pub fn handle(&mut self, now: Timestamp, from: &SessionKey, event: Event) -> Handled {
        self.note(now, format_args!("{from}: {event:?}"));
        if self.batch_due.is_some_and(|due| due <= now) {
            self.flush();
        }
        let session = self.session.as_mut().expect("the session has been loaded");
        let step = session.handle(now, from, event);
        let changes = session.changes();
        let mut handled = Handled {
            reply: step.reply,
            effects: step.effects,
            plans: see(session),
            history: changes.plans.iter().flat_map(|change| change.history).cloned().collect(),
            cards_due: changes.plans.iter().filter(|change| change.card_due).map(|it| it.plan.id.clone()).collect(),
            notices: changes.notices.len(),
            crash: None,
        };
        match session.unsaved() {
            Unsaved::Nothing => {}
            Unsaved::Soon => _ = self.batch_due.get_or_insert(now + BATCH_EVERY),
            Unsaved::Now => {
                handled.crash = self.crash.take_if(|crash| crash.commit == self.commits);
                if handled.crash.is_none_or(|crash| crash.committed) {
                    let promises = session.changes().promises.iter();
                    self.promises.extend(promises.map(|promise| (promise.id.clone(), promise.outcome)));
                    self.store.commit(session, now).expect(STORE);
                }
                (self.commits, self.batch_due) = (self.commits + 1, None);
            }
        }
        if handled.crash.is_some() {
            (self.session, self.batch_due) = (None, None);
        }
        if self.trace.is_some() {
            let facts: Vec<_> = handled.history.iter().map(|entry| (entry.plan.as_str(), &entry.fact)).collect();
            let Handled { reply, effects, notices, crash, .. } = &handled;
            self.note(now, format_args!("    {reply:?} {effects:?} {facts:?} {notices} notices, {crash:?}"));
        }
        handled
    }

    pub fn note(&mut self, now: Timestamp, line: std::fmt::Arguments) {
        if let Some(trace) = &mut self.trace {
            let _ = writeln!(trace, "{:>9} {line}", now.0);
        }
    }
}
