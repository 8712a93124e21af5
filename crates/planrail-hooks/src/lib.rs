//! The host for terminal agents. Each of their hooks is one short process, which loads the session, steps and commits.
//!
//! A `dialect` reads one agent's payloads as a `hook`, which is the same for all five. `tracking` turns that into the
//! rules' events, with what earlier hooks left in the session's `notes`. It holds no rule.

mod agent;
mod dialect;
mod hook;
mod notes;
mod process;
mod tickets;
mod tools;
mod tracking;

pub use agent::Agent;
use planrail_core::hosts::terminal;
use planrail_core::{SessionKey, Timestamp};
use planrail_store::{Process, Result, Store};
pub use process::agent_process;
use serde_json::Value;
pub use tools::{Served, Tool, serve_tool};
use tracking::Tracker;

/// Who runs a hook.
#[derive(Clone, Debug)]
pub struct Caller {
    pub agent: Agent,
    pub process: Process,
    /// If not, planrail only watches.
    pub steers: bool,
}

/// What came of a hook. All of it is stored.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Answered {
    /// For the hook to print.
    pub output: Option<Value>,
    /// Something has changed that a card would show.
    pub has_news: bool,
}

/// A payload that is not understood has no effect. `clock` is read when it is this hook's turn.
pub fn answer(store: &Store, caller: &Caller, payload: &Value, clock: impl Fn() -> Timestamp) -> Result<Answered> {
    let dialect = dialect::of(caller.agent);
    let Some(hook) = dialect.read(payload) else { return Ok(Answered::default()) };
    if hook.begins_anew() {
        store.sweep(clock())?;
    }
    store.write(|store| {
        let Some(mut tracker) = Tracker::for_hook(store, caller, &hook, clock())? else {
            return Ok(Answered::default());
        };
        let answer = tracker.follow(&hook)?;
        let output = answer.filter(|_| caller.steers).map(|answer| dialect.write(payload, answer));
        Ok(Answered { output, has_news: tracker.end()? })
    })
}

/// When one of the agent's hooks last began a session or a turn.
pub fn last_fired(store: &Store, agent: Agent) -> Result<Option<Timestamp>> {
    store.hook_fired_at(agent.name())
}

/// Obeys the presses that wait in the inbox for terminal agents' plans, which have no process of their own.
pub fn serve_presses(store: &Store) -> Result<()> {
    serve_presses_at(store, planrail_store::now)
}

pub fn serve_presses_at(store: &Store, clock: impl Fn() -> Timestamp) -> Result<()> {
    for (_, press, _) in store.presses()? {
        if let Some(plan) = store.list(&press.plan)?.filter(|plan| terminal::is_session(&plan.session)) {
            store
                .write(|store| Tracker::between_hooks(store, &plan.session, clock())?.map(Tracker::end).transpose())?;
        }
    }
    Ok(())
}

/// For a client that has stopped the agent's turn, of which no hook tells.
pub fn break_off(store: &Store, session: &SessionKey, clock: impl Fn() -> Timestamp) -> Result<()> {
    store.write(|store| {
        let Some(mut tracker) = Tracker::between_hooks(store, session, clock())? else { return Ok(()) };
        tracker.break_off();
        tracker.end().map(drop)
    })
}

/// Notices what no hook tells of, in the sessions of one agent's process: Esc, and a subagent's silence.
pub fn look_in(store: &Store, process: &Process, clock: impl Fn() -> Timestamp) -> Result<()> {
    for key in store.sessions_of(process)?.iter().filter(|key| terminal::is_session(key)) {
        if needs_a_look(store, key, clock())? {
            store.write(|store| Tracker::between_hooks(store, key, clock())?.map(Tracker::look).transpose())?;
        }
    }
    Ok(())
}

fn needs_a_look(store: &Store, key: &SessionKey, now: Timestamp) -> Result<bool> {
    let session = store.session(key, terminal::settings().into())?;
    let is_due = session.next_deadline().is_some_and(|due| due <= now);
    Ok(notes::Notes::of(&session).is_some_and(|notes| is_due || notes.was_broken_off()))
}
