//! Drives the steering rules for a host: it loads a session, hands it an event, commits, and only then lets the reply
//! and the effects out. It holds no rule, reads no clock and starts no thread.
//!
//! A host calls [`Engine::handle`] for each thing that happens, and [`Engine::tick`] at [`Engine::next_tick`]. After
//! either it carries out [`Engine::effects`].
//!
//! What is in memory is only a copy. After [`Engine::flush`] the engine can be dropped, and [`Engine::resume`] goes on
//! as if it had not been. A host that starts a process for each event makes a [`Visit`] in its place.

mod clock;
mod inbox;
mod kin;
mod routing;
mod saving;
mod sessions;
#[cfg(test)]
mod tests;
mod timers;
mod visit;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use clock::Clock;
pub use clock::Now;
use inbox::Inbox;
use planrail_core::host::{self, Effect, Event, Reply};
use planrail_core::plan::{Plan, Route};
use planrail_core::steer::{Session, Settings};
use planrail_core::{SessionKey, recall};
use planrail_store::{Result, Store};
use sessions::Loaded;
use timers::Timers;
pub use visit::Visit;

/// What the engine must know of the program that it serves.
pub trait Host {
    /// What it can do in this session, how long it takes, and how it words a directive.
    fn description(&self, session: &SessionKey) -> host::Host;

    fn settings(&self, session: &SessionKey) -> &Arc<Settings>;

    /// Differs for each start of the host.
    fn boot(&self) -> &str;

    /// Whether people can go on using a subagent's session, as one of its own, when its work has ended.
    fn outlives_its_work(&self, _child: &SessionKey) -> bool {
        false
    }

    /// How the keys of all the same agent's sessions begin.
    fn kin<'k>(&self, session: &'k SessionKey) -> &'k str {
        session
    }

    /// Whether a job that delivers to one reaches the person who writes from the other.
    fn is_same_chat(&self, _delivery: &Route, _chat: &Route) -> bool {
        false
    }
}

pub struct Engine<H> {
    host: H,
    store: Store,
    clock: Clock,
    loaded: HashMap<SessionKey, Loaded>,
    /// The store's links, for the sessions in memory. One that is nobody's subagent leads to itself.
    roots: HashMap<SessionKey, SessionKey>,
    /// Sessions that may have missed events, and have not been told. They are told once, when they are loaded.
    behind: HashSet<SessionKey>,
    /// Never later than a session's deadline. An early one costs a look, which is less than moving it on every event.
    timers: Timers,
    /// Sessions with live metrics to store.
    unsaved: Timers,
    inbox: Inbox,
    effects: Vec<(SessionKey, Effect)>,
    has_mail: bool,
    commits: u64,
    /// How often the store's file had been replaced when the sessions in memory were read.
    replacements: u32,
}

/// What came of an event.
#[non_exhaustive]
pub struct Handled<'a> {
    pub reply: Reply,
    /// The session that took it. `None` where planrail is turned off.
    pub session: Option<&'a Session>,
}

impl<H: Host> Engine<H> {
    /// After a crash, or any time in which events may have been lost. Each session with work under way is told so.
    pub fn start(store: Store, host: H, now: Now) -> Result<Self> {
        let mut engine = Engine::resume(store, host, now)?;
        engine.behind = engine.timers.keys().cloned().collect();
        Ok(engine)
    }

    /// Goes on from an engine that was flushed, with no event lost in between.
    pub fn resume(store: Store, host: H, now: Now) -> Result<Self> {
        let mut timers = Timers::default();
        store.busy_sessions()?.iter().for_each(|key| timers.set(key, Timers::AT_ONCE));
        Ok(Engine {
            replacements: store.replacements()?,
            host,
            store,
            clock: Clock::new(now),
            loaded: HashMap::new(),
            roots: HashMap::new(),
            behind: HashSet::new(),
            timers,
            unsaved: Timers::default(),
            inbox: Inbox::default(),
            effects: Vec::new(),
            has_mail: false,
            commits: 0,
        })
    }

    /// `from` is the session in which it happened. After an error, nothing of the event has happened.
    pub fn handle(&mut self, now: Now, from: &SessionKey, event: Event) -> Result<Handled<'_>> {
        self.read_clock(now);
        // Most events are these, and they confirm nothing. A commit or the next tick looks at the file anyway.
        if !matches!(event, Event::ToolCalled { .. } | Event::ToolReturned { .. } | Event::ChecksAsked) {
            self.follow_store()?;
        }
        let (root, reply) = self.route(from, event)?;
        Ok(Handled { reply, session: self.loaded(&root) })
    }

    /// Does a bounded part of what is due. Returns the answers to presses.
    pub fn tick(&mut self, now: Now) -> Result<Vec<Reply>> {
        let timers = self.follow_store().and(self.serve_timers(now));
        let answers = self.serve_inbox(now);
        timers.and(answers)
    }

    /// The reading of [`Now::steady`] at which [`Engine::tick`] has something to do.
    pub fn next_tick(&self) -> Duration {
        self.next_timer().map_or(self.inbox.due(), |timer| timer.min(self.inbox.due()))
    }

    /// What the host is asked to do, each with the session that asks. All that it follows from is stored.
    pub fn effects(&mut self) -> impl Iterator<Item = (SessionKey, Effect)> {
        self.effects.drain(..)
    }

    /// Whether a card or a notice has become due since the last call.
    pub fn take_mail(&mut self) -> bool {
        std::mem::take(&mut self.has_mail)
    }

    /// The latest plans of a session, the latest first, whether or not it still holds them.
    pub fn recent_plans(&mut self, now: Now, key: &SessionKey) -> Result<Vec<Plan>> {
        self.flush(now)?;
        let ids = self.store.latest_of_session(key, recall::LOOKED_AT)?;
        let found = ids.iter().filter_map(|id| self.store.find(id).transpose()).collect::<Result<Vec<_>>>()?;
        Ok(found.into_iter().flatten().collect())
    }

    /// The session, if it is in memory.
    pub fn loaded(&self, key: &SessionKey) -> Option<&Session> {
        self.loaded.get(key).map(|loaded| &loaded.session)
    }

    pub fn host(&self) -> &H {
        &self.host
    }

    /// For a host whose settings have changed.
    pub fn configure(&mut self, host: H) {
        self.host = host;
        for (key, loaded) in &mut self.loaded {
            loaded.session.configure(self.host.settings(key).clone());
            loaded.session.configure_host(self.host.description(key));
        }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// What has not been flushed is lost, as in a crash.
    pub fn into_store(self) -> Store {
        self.store
    }

    /// How many transactions it has committed.
    pub fn commits(&self) -> u64 {
        self.commits
    }
}
