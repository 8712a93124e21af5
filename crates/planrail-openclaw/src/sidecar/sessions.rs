//! The sessions in memory: restored when they are needed, committed when they change, and let go when idle.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use planrail_core::steer::{Changes, Event, Reply, Session, Settings, Step, Unsaved};
use planrail_core::{SessionKey, Timestamp};
use planrail_store::{Result, Store};

/// How long live metrics wait to be stored.
const BATCH_EVERY: Duration = Duration::from_secs(1);
/// Sessions in one transaction, so that no call waits long behind a batch.
const BATCH_SIZE: usize = 50;
/// Each nudge makes the courier read every card that is due. Its own poll finds the last change of a burst.
const NUDGE_EVERY: Duration = Duration::from_millis(20);
const KEPT_IDLE: Duration = Duration::from_secs(10 * 60);
const RETRY_STORE: Duration = Duration::from_secs(5);

pub struct Sessions {
    pub store: Store,
    loaded: HashMap<SessionKey, Session>,
    /// Each subagent's session, and the one whose plan it works for.
    roots: HashMap<SessionKey, SessionKey>,
    timers: Timers,
    /// Sessions with live metrics to store.
    unsaved: Timers,
    nudged_at: Timestamp,
}

/// One time for each session.
#[derive(Default)]
struct Timers {
    by_time: BTreeSet<(Timestamp, SessionKey)>,
    by_key: HashMap<SessionKey, Timestamp>,
}

impl Sessions {
    /// Every session with work under way is due at once.
    pub fn new(store: Store, now: Timestamp) -> Result<Self> {
        let mut timers = Timers::default();
        store.busy_sessions()?.iter().for_each(|key| timers.set(key, now));
        Ok(Sessions {
            store,
            loaded: HashMap::new(),
            roots: HashMap::new(),
            timers,
            unsaved: Timers::default(),
            nudged_at: Timestamp(0),
        })
    }

    pub fn root_of<'a>(&'a self, key: &'a SessionKey) -> &'a SessionKey {
        // A visible child is a session that people can go on using when its work has ended.
        let is_released = |root: &&SessionKey| {
            !key.contains(":subagent:") && self.loaded.get(*root).is_some_and(|session| session.has_seen_end_of(key))
        };
        self.roots.get(key).filter(|root| !is_released(root)).unwrap_or(key)
    }

    pub fn link(&mut self, parent: &SessionKey, child: SessionKey) {
        let root = self.root_of(parent);
        if self.loaded.get(root).is_some_and(|session| session.claims(&child)) {
            self.roots.insert(child, root.clone());
        }
    }

    pub fn get(&self, key: &SessionKey) -> Option<&Session> {
        self.loaded.get(key)
    }

    pub fn each_mut(&mut self) -> impl Iterator<Item = &mut Session> {
        self.loaded.values_mut()
    }

    /// Runs `work` on a session and stores what must be stored. After an error, nothing of it has happened.
    /// The flag says whether to nudge the courier.
    pub fn change(
        &mut self,
        key: &SessionKey,
        (settings, boot): (&Arc<Settings>, &str),
        now: Timestamp,
        work: impl FnOnce(&mut Session) -> Step,
    ) -> Result<(Step, bool)> {
        let changed = self.try_change(key, (settings, boot), now, work);
        if changed.is_err() {
            self.forget(key, now);
        }
        changed
    }

    fn try_change(
        &mut self,
        key: &SessionKey,
        (settings, boot): (&Arc<Settings>, &str),
        now: Timestamp,
        work: impl FnOnce(&mut Session) -> Step,
    ) -> Result<(Step, bool)> {
        let mut effects = Vec::new();
        let session = match self.loaded.get_mut(key) {
            Some(session) => session,
            None => {
                let mut session = self.store.session(key, settings.clone())?;
                effects = session.handle(now, key, Event::HostStarted { boot: boot.to_owned() }).effects;
                self.roots.extend(session.children().map(|child| (child, key.clone())));
                self.loaded.entry(key.clone()).or_insert(session)
            }
        };
        let mut step = work(session);
        step.effects.append(&mut effects);
        // With a store that takes no plan, "write a plan first" would block the agent for good. The failure of this
        // commit lets the call through instead.
        let is_refusal = matches!(step.reply, Reply::Refusal(_)) && session.unsaved() == Unsaved::Soon;
        let unsaved = if is_refusal { Unsaved::Now } else { session.unsaved() };
        let is_rested = !(self.nudged_at..self.nudged_at + NUDGE_EVERY).contains(&now);
        let nudge = unsaved == Unsaved::Now && is_rested && has_mail(&session.changes());
        if nudge {
            self.nudged_at = now;
        }
        match unsaved {
            Unsaved::Now => {
                self.store.commit(session, now)?;
                self.unsaved.remove(key);
            }
            Unsaved::Soon if !self.unsaved.by_key.contains_key(key) => self.unsaved.set(key, now + BATCH_EVERY),
            _ => {}
        }
        // A timer that is early costs one idle tick. Moving it on every event would cost more.
        let due = session.next_deadline().unwrap_or(now + KEPT_IDLE).min(now + KEPT_IDLE);
        if self.timers.by_key.get(key).is_none_or(|set| due < *set) {
            self.timers.set(key, due);
        }
        Ok((step, nudge))
    }

    fn forget(&mut self, key: &SessionKey, now: Timestamp) {
        self.loaded.remove(key);
        self.unsaved.remove(key);
        self.timers.set(key, now + RETRY_STORE);
    }

    /// A session whose time has come. One that has nothing to do is let go instead.
    pub fn next_due(&mut self, now: Timestamp) -> Option<SessionKey> {
        while let Some(key) = self.timers.pop_due(now) {
            let at_rest =
                |session: &Session| session.next_deadline().is_none() && session.unsaved() == Unsaved::Nothing;
            let Some(session) = self.loaded.get(&key).filter(|session| at_rest(session)) else { return Some(key) };
            // A stopped worker can still call, and must still be told to stop.
            if session.plans().any(|plan| !plan.executions.is_empty() && now.since(plan.updated_at) < KEPT_IDLE) {
                self.timers.set(&key, now + KEPT_IDLE);
            } else {
                self.loaded.remove(&key);
                self.roots.retain(|_, root| *root != key);
            }
        }
        None
    }

    /// Stores one batch of the live metrics that are due by `until`. Returns whether there was any.
    pub fn save_batch(&mut self, until: Timestamp, now: Timestamp) -> Result<bool> {
        let keys: Vec<_> = std::iter::from_fn(|| self.unsaved.pop_due(until)).take(BATCH_SIZE).collect();
        if keys.is_empty() {
            return Ok(false);
        }
        let mut batch = keys.iter().filter_map(|key| self.loaded.get(key));
        let saved = self.store.write(|write| batch.try_for_each(|session| write.save_session(session, now)));
        saved.inspect_err(|_| keys.iter().for_each(|key| self.unsaved.set(key, now + RETRY_STORE)))?;
        keys.iter().for_each(|key| self.loaded.get_mut(key).into_iter().for_each(Session::saved));
        Ok(true)
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        // Waiting a little longer than the first is due lets others join its batch.
        let batch = self.unsaved.first().map(|due| due + BATCH_EVERY / 10);
        self.timers.first().into_iter().chain(batch).min()
    }

    pub fn is_empty(&self) -> bool {
        self.loaded.is_empty()
    }
}

fn has_mail(changes: &Changes<'_>) -> bool {
    !changes.notices.is_empty() || changes.plans.iter().any(|change| change.card_due || change.repost)
}

impl Timers {
    fn set(&mut self, key: &SessionKey, at: Timestamp) {
        self.remove(key);
        self.by_key.insert(key.clone(), at);
        self.by_time.insert((at, key.clone()));
    }

    fn remove(&mut self, key: &SessionKey) {
        if let Some((key, at)) = self.by_key.remove_entry(key) {
            self.by_time.remove(&(at, key));
        }
    }

    fn first(&self) -> Option<Timestamp> {
        self.by_time.first().map(|(at, _)| *at)
    }

    fn pop_due(&mut self, now: Timestamp) -> Option<SessionKey> {
        self.first().filter(|at| *at <= now)?;
        let (_, key) = self.by_time.pop_first()?;
        self.by_key.remove(&key);
        Some(key)
    }
}
