//! One visit to a session: from a [`Hook`] to the rules' events, and from their replies to an [`Answer`].

mod calls;
mod plans;
mod sessions;
mod subagents;
mod turns;

use planrail_core::host::{Effect, Event, Reply};
use planrail_core::hosts::terminal::{self, Reach};
use planrail_core::{SessionKey, Timestamp};
use planrail_engine::Visit;
use planrail_store::{Doing, Presence, Process, Result, Transaction};

use crate::Caller;
use crate::dialect::{self, Dialect};
use crate::hook::{Answer, Hook, What};
use crate::notes::Notes;

pub(crate) struct Tracker<'s> {
    store: &'s Transaction<'s>,
    visit: Visit<'s>,
    key: SessionKey,
    notes: Notes,
    dialect: &'static dyn Dialect,
    /// The agent's, unless it has gone.
    process: Option<Process>,
    now: Timestamp,
    /// The rules want the agent to go on.
    is_wanted: bool,
}

impl<'s> Tracker<'s> {
    /// `None` for a hook that has outlived its agent.
    pub fn for_hook(store: &'s Transaction<'s>, caller: &Caller, hook: &Hook, now: Timestamp) -> Result<Option<Self>> {
        let key = sessions::key_of(store, caller, hook)?;
        let visit = Visit::begin(store, &key, terminal::settings(), now)?;
        let known = Notes::of(&visit.session);
        // An orphan has another parent, which must not pass for the agent. So only a beginning brings a new process.
        let process = match known.is_none() || matches!(hook.what, What::Began(_) | What::Prompt(_)) {
            true => Some(caller.process.clone()),
            false => store.presence(&key)?.map(|presence| presence.process),
        };
        let Some(process) = process else { return Ok(None) };
        let mut notes = known.unwrap_or_else(|| Notes::new(caller.agent));
        (notes.agent, notes.steers) = (caller.agent, caller.steers);
        notes.project = notes.project.or(hook.folder.clone());
        if notes.id.is_empty() || matches!(hook.what, What::Began(_)) {
            notes.id = hook.session.to_owned();
        }
        let mut tracker = Tracker::new(store, visit, notes, None, now);
        tracker.meet(process);
        tracker.visit.obey_presses()?;
        Ok(Some(tracker))
    }

    /// `None` for a session that no hook has begun.
    pub fn between_hooks(store: &'s Transaction<'s>, key: &SessionKey, now: Timestamp) -> Result<Option<Self>> {
        let visit = Visit::begin(store, key, terminal::settings(), now)?;
        let Some(notes) = Notes::of(&visit.session) else { return Ok(None) };
        let process = store.presence(key)?.map(|presence| presence.process);
        let mut tracker = Tracker::new(store, visit, notes, process, now);
        if tracker.process.is_none() {
            tracker.lose_work();
        }
        tracker.visit.obey_presses()?;
        Ok(Some(tracker))
    }

    fn new(
        store: &'s Transaction<'s>,
        visit: Visit<'s>,
        notes: Notes,
        process: Option<Process>,
        now: Timestamp,
    ) -> Self {
        let (key, dialect) = (visit.session.key().clone(), dialect::of(notes.agent));
        let mut tracker = Tracker { store, visit, key, notes, dialect, process, now, is_wanted: false };
        tracker.reach(Reach::Steers);
        tracker
    }

    /// Unless planrail only watches.
    fn reach(&mut self, reach: Reach) {
        let reach = if self.notes.steers { reach } else { Reach::Watches };
        self.visit.session.configure_host(terminal::host(
            self.notes.agent.source(),
            reach,
            self.dialect.tells_of_ends(),
        ));
    }

    pub fn follow(&mut self, hook: &Hook) -> Result<Option<Answer>> {
        if matches!(hook.what, What::Began(_) | What::Prompt(_)) {
            self.store.note_hook_fired(self.notes.agent.name(), self.now)?;
        }
        Ok(match &hook.what {
            What::Began(beginning) => return self.begin(*beginning),
            What::Calling(call) => return self.calling(hook, call),
            What::Returned(call, outcome) => return self.returned(hook, call, outcome),
            What::Prompt(text) => self.prompt(hook, text),
            What::Prompted(ends) => self.prompted(ends),
            What::SubagentBegan { kind, call } => self.subagent_began(hook, kind, *call),
            What::Stopping(stop) => self.stopping(stop),
            other => {
                match other {
                    What::Compacted => _ = self.tell(None, Event::Compacted),
                    What::Ended => self.leave(),
                    What::NeedsLeave(tool) => self.needs_leave(hook, *tool),
                    What::SubagentEnded(end) => self.subagent_ended(hook, end),
                    _ => self.break_off(),
                }
                None
            }
        })
    }

    /// Returns whether a card would show a change.
    pub fn end(mut self) -> Result<bool> {
        self.carry_out_effects();
        let has_plans = self.visit.session.plans().any(|plan| plan.is_active());
        let presence = self.process.take().map(|process| self.presence(process));
        self.visit.session.keep_host_notes(serde_json::to_value(&self.notes).unwrap_or_default());
        let has_moved = match &presence {
            Some(presence) if self.store.is_attended_so(&self.key, presence)? => false,
            Some(presence) => self.store.attend(&self.key, presence, self.now).map(|()| true)?,
            None => self.store.leave(&self.key, self.now).map(|()| true)?,
        };
        Ok(self.visit.end()? || (has_moved && has_plans))
    }

    fn presence(&self, process: Process) -> Presence {
        let Notes { agent, id, project, work, .. } = &self.notes;
        let doing = match work.asking.first() {
            Some(asking) => Doing::Asking(asking.words.clone()),
            None if work.turn.is_some() || !work.subagents.is_empty() => Doing::Working,
            None => Doing::Resting,
        };
        let resume =
            shlex::try_quote(id).ok().map(|id| format!("{} {} {id}", agent.name(), self.dialect.resumes_with()));
        Presence { doing, project: project.clone(), resume, ..Presence::new(process, agent.source()) }
    }

    /// `by` is the subagent that it happened in, or `None` for the main agent.
    fn tell(&mut self, by: Option<&str>, event: Event) -> Reply {
        self.visit.handle(&self.key_for(by), event)
    }

    /// The words of the reply, if it has any for the agent to read.
    fn ask(&mut self, by: Option<&str>, event: Event) -> String {
        if let Reply::Context(text) = self.tell(by, event) { text } else { String::new() }
    }

    fn key_for(&self, subagent: Option<&str>) -> SessionKey {
        let (Some(id), work) = (subagent, &self.notes.work) else { return self.key.clone() };
        let veteran = || work.veterans.iter().rfind(|it| it.id == id).map(|it| it.earlier_runs);
        let run = work.subagents.get(id).map(|it| it.earlier_runs).or_else(veteran).unwrap_or(0);
        format!("{}/{id}/{run}", self.key).into()
    }

    fn run(&self) -> String {
        self.notes.run.to_string()
    }

    fn carry_out_effects(&mut self) {
        while let Some(effect) = self.visit.next_effect() {
            match effect {
                Effect::Wake { .. } => self.is_wanted = true,
                Effect::ListRuns { parent } => self.list_runs(&parent),
                Effect::StopChild { parent, child } => self.stop_subagent(&parent, &child),
                _ => {}
            }
        }
    }
}
