//! Follows a live connection and keeps the store up to date.
//!
//! A line is read in memory on the caller's thread, in microseconds. The store is only ever touched by the keeper's
//! thread, so a slow or broken one costs the stream nothing. Only a flood of output waits for a store that works.

mod attendance;
mod hooks;
mod hurry;
mod keeper;
mod poller;
mod subagents;
mod unsaved;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use planrail_core::observed::Urgency;
use planrail_core::{PlanId, SessionKey, Timestamp};

pub use self::subagents::Subagent;
use crate::observer::Observer;
use crate::transcript::Recorder;
use crate::{ResumeCommand, Side, json};

/// A little longer than the store waits for a lock.
const LAST_SAVE: Duration = Duration::from_secs(6);
/// A session with this much output unsaved waits for the keeper, so that none has to be dropped.
const FLOOD_BYTES: usize = 16 << 20;

type Sender = Box<dyn FnMut(Side, String) + Send>;

#[derive(Default)]
pub struct Options {
    /// The store's folder, if not the user's own.
    pub home: Option<PathBuf>,
    pub recorder: Option<Recorder>,
    /// Sends a line of the tracker's own, which has no line feed, to the given side: a snapshot request when one is due,
    /// or a `plan` update that had to be fetched. It is called on another thread, and the line must not be fed back.
    /// Without it nothing is polled.
    pub send: Option<Sender>,
}

pub struct Tracker {
    shared: Arc<Shared>,
}

/// What to do about a line.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Heard {
    /// It answers one of the tracker's own requests, and is not for the client.
    pub is_own: bool,
    /// It completes a call of planrail's tools. The client should get this line next.
    pub plan_update: Option<String>,
}

struct Shared {
    state: Mutex<State>,
    wake_keeper: Condvar,
    wake_poller: Condvar,
    /// The keeper has finished a round.
    kept: Condvar,
}

struct State {
    observer: Observer,
    recorder: Option<Recorder>,
    /// Set if the agent is alive, and not a recording.
    attending: Option<ResumeCommand>,
    /// Of the keeper's work.
    urgency: Urgency,
    /// The keeper's last round failed, or it has not ended in time.
    is_store_failing: bool,
    polls: poller::Polls,
    /// `plan` updates that wait to be sent.
    fetched: Vec<String>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Open,
    Closing,
    Closed,
}

impl Tracker {
    pub fn start(options: Options) -> Tracker {
        let Options { home, recorder, send } = options;
        let state = State {
            observer: Observer::new(),
            recorder,
            attending: None,
            urgency: Urgency::Saved,
            is_store_failing: false,
            // Random, so that no client's id starts the same way, not even another proxy's.
            polls: poller::Polls::new(format!("planrail-{:016x}-", RandomState::new().hash_one(0))),
            fetched: Vec::new(),
            stage: Stage::Open,
        };
        let (wake_keeper, wake_poller, kept) = Default::default();
        let shared = Arc::new(Shared { state: Mutex::new(state), wake_keeper, wake_poller, kept });
        let for_keeper = Arc::clone(&shared);
        std::thread::spawn(move || keeper::run(&for_keeper, home));
        if let Some(send) = send {
            let for_poller = Arc::clone(&shared);
            std::thread::spawn(move || poller::run(&for_poller, send));
        }
        Tracker { shared }
    }

    /// From now on the store is told that this process works on the sessions, so that their plans are running while
    /// it does, and interrupted when it ends.
    pub fn attend(&self, command: ResumeCommand) {
        self.shared.lock().attending = Some(command);
    }

    /// The agent has ended. Another may be started in its place.
    pub fn agent_ended(&self, now: Timestamp) {
        let mut state = self.shared.lock();
        state.observer.finish(now);
        state.polls.forget_unanswered();
        state.urgency = Urgency::Now;
        self.shared.wake_keeper.notify_one();
    }

    /// Takes one line, with or without its line feed, before it is passed on. It need not be JSON.
    pub fn feed(&self, from: Side, line: &[u8], now: Timestamp) -> Heard {
        let mut state = self.shared.lock();
        let (heard, session) = state.hear(from, &json::decode(line), now);
        if let Some(session) = session {
            let State { observer, urgency, polls, .. } = &mut *state;
            let needed = keeper::urgency(&observer.conversations[session]);
            if needed > *urgency {
                *urgency = needed;
                self.shared.wake_keeper.notify_one();
            }
            if polls.needs_planning(observer, session) {
                self.shared.wake_poller.notify_one();
            }
            self.shared.wait_out_flood(state, session);
        }
        heard
    }

    /// The plan that a session wrote last, whether or not it has ended. The store has it a moment later.
    pub fn current_plan(&self, session_id: &str) -> Option<PlanId> {
        let observer = &self.shared.lock().observer;
        observer.conversations[observer.find(session_id)?].session.current().map(|plan| plan.id.clone())
    }

    /// Where a session's plans are stored.
    pub(crate) fn key_of(&self, session_id: &str) -> SessionKey {
        let observer = &self.shared.lock().observer;
        let known = observer.find(session_id).map(|position| observer.conversations[position].session.key().clone());
        known.unwrap_or_else(|| crate::session_key(session_id))
    }

    /// Stores what is left, and stops. Dropping the tracker does the same.
    pub fn finish(&self) {
        let mut state = self.shared.lock();
        if state.stage != Stage::Open {
            return;
        }
        state.observer.finish(planrail_store::now());
        state.stage = Stage::Closing;
        self.shared.wake_keeper.notify_one();
        self.shared.wake_poller.notify_one();
        let waited = self.shared.kept.wait_timeout_while(state, LAST_SAVE, |state| state.stage != Stage::Closed);
        if waited.is_ok_and(|(_, wait)| wait.timed_out()) {
            tracing::warn!("the store did not answer, so the last changes to the plan were not saved");
        }
    }
}

impl Drop for Tracker {
    fn drop(&mut self) {
        self.finish();
    }
}

impl Shared {
    /// A bug in one message's reading must not end the session.
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_out_flood(&self, state: MutexGuard<'_, State>, session: usize) {
        let must_wait = |state: &mut State| {
            state.observer.conversations[session].backlog() > FLOOD_BYTES
                && state.stage == Stage::Open
                && !state.is_store_failing
        };
        if let Ok((mut state, wait)) = self.kept.wait_timeout_while(state, LAST_SAVE, must_wait) {
            state.is_store_failing |= wait.timed_out();
        }
    }

    /// Waits on `signal`, for `limit` at most.
    fn wait<'a>(
        &self,
        signal: &Condvar,
        state: MutexGuard<'a, State>,
        limit: Option<Duration>,
    ) -> MutexGuard<'a, State> {
        match limit {
            Some(limit) => signal.wait_timeout(state, limit).unwrap_or_else(PoisonError::into_inner).0,
            None => signal.wait(state).unwrap_or_else(PoisonError::into_inner),
        }
    }
}

impl State {
    /// Also returns the position of the session that the line was about.
    fn hear(&mut self, from: Side, line: &str, now: Timestamp) -> (Heard, Option<usize>) {
        let read = json::with(line, |message| {
            let is_own = from == Side::Agent && self.polls.take_answer(message);
            let outcome = self.observer.hear(from, message, now);
            (Heard { is_own, plan_update: outcome.plan_update }, outcome.session)
        });
        self.record(from, line, read.is_ok(), now);
        let (heard, session) = read.unwrap_or_default();
        if let Some(update) = &heard.plan_update {
            self.record(Side::Agent, update, true, now);
        }
        (heard, session)
    }

    fn record(&mut self, from: Side, line: &str, is_json: bool, now: Timestamp) {
        let Some(recorder) = self.recorder.as_mut().filter(|_| !line.trim().is_empty()) else { return };
        if let Err(error) = recorder.write(from, line, is_json, now) {
            tracing::warn!("the transcript ends here, because it cannot be written: {error}");
            self.recorder = None;
        }
    }
}
