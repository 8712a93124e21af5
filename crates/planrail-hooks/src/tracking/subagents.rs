//! Tying each subagent to the call that started it, and keeping the run records that these agents do not keep.

use planrail_core::SessionKey;
use planrail_core::host::{self, Child, Event, Means, Origin, Reply, RunRecord, RunState, Usage};

use super::Tracker;
use crate::dialect::Transcript;
use crate::hook::{Answer, Call, End, Hook, Link, Outcome, Role, Spawned};
use crate::notes::{Spawn, Stage, Subagent, Veteran};

/// Of subagents that began and were never tied to a call, and of calls that started none.
const LOOSE_ENDS_KEPT: usize = 256;
const VETERANS_KEPT: usize = 32;

impl Tracker<'_> {
    pub(super) fn spawning(&mut self, by: Option<&str>, call: &str, label: &str, kind: Option<&str>) -> Option<Answer> {
        let spawn = Spawn {
            call: call.to_owned(),
            by: by.map(str::to_owned),
            label: self.as_label(label),
            kind: kind.map(str::to_owned),
            name: None,
        };
        if let Reply::Refusal(reason) = self.tell(by, Event::SpawnAsked { run: self.run(), spawn: (&spawn).into() }) {
            return Some(Answer::Deny(reason));
        }
        if self.dialect.names_subagents() {
            let spawns = &mut self.notes.work.spawns;
            spawns.drain(..spawns.len().saturating_sub(LOOSE_ENDS_KEPT));
            spawns.push(spawn);
            return None;
        }
        let id = format!("{call}-{}", self.now.0);
        self.start(&id, spawn, Stage::Awaited);
        Some(self.brief_once(&id)).filter(|brief| !brief.is_empty()).map(Answer::Brief)
    }

    pub(super) fn spawn_returned(&mut self, call: &str, outcome: &Outcome) {
        let known = self.notes.work.subagents.iter().find(|(_, it)| it.call == call).map(|(id, _)| id.clone());
        let (id, name, end) = match self.dialect.spawned(outcome) {
            Spawned::Running { id, name } => (known.or(id), name, None),
            Spawned::Ended(end) => (known.or(Some(end.id.clone()).filter(|id| !id.is_empty())), None, Some(end)),
        };
        let place = self.notes.work.spawns.iter().position(|spawn| spawn.call == call);
        match (id, place, end) {
            (Some(id), _, end) => {
                self.tie(&id, &Link::Call(call.to_owned()));
                let stage = self
                    .notes
                    .work
                    .subagents
                    .get_mut(&id)
                    .map(|it| std::mem::replace(&mut it.stage, Stage::InBackground));
                match (end, stage) {
                    (Some(end), _) => self.end_subagent(&End { id, ..end }),
                    (None, Some(Stage::Finished(words))) => {
                        self.end_subagent(&End::new(&id, RunState::Succeeded, words.as_deref()))
                    }
                    (None, _) => {}
                }
            }
            (None, Some(place), None) => self.notes.work.spawns[place].name = Some(name.unwrap_or_default()),
            (None, Some(place), Some(_)) => {
                let spawn = self.notes.work.spawns.remove(place);
                self.tell(spawn.by.as_deref(), Event::SpawnReturned { spawn: (&spawn).into(), child: None });
            }
            (None, None, _) => {}
        }
    }

    pub(super) fn subagent_began(&mut self, hook: &Hook, kind: &str, call: Option<&str>) -> Option<Answer> {
        if call.is_none() {
            self.recall(hook);
        }
        let (id, work) = (hook.subagent?, &mut self.notes.work);
        if !work.subagents.contains_key(id) && work.strays.len() < LOOSE_ENDS_KEPT {
            work.strays.insert(id.to_owned(), kind.to_owned());
        }
        let link =
            call.map(|call| Link::Call(call.to_owned())).or_else(|| self.dialect.link(hook, kind)).or_else(|| {
                let work = &self.notes.work;
                let mut fitting =
                    work.spawns.iter().filter(|spawn| spawn.kind.as_deref().is_none_or(|wanted| wanted == kind));
                fitting
                    .next()
                    .filter(|_| fitting.next().is_none() && work.strays.len() == 1)
                    .map(|only| Link::Call(only.call.clone()))
            });
        link.iter().for_each(|link| self.tie(id, link));
        self.note_transcript(hook);
        Answer::context(self.dialect.briefs_at_start().then(|| self.brief_once(id)))
    }

    pub(super) fn subagent_ended(&mut self, hook: &Hook, end: &End) {
        self.tie_stray(hook);
        let work = &mut self.notes.work;
        work.strays.remove(&end.id);
        // It is resumed when they have ended, and stops again.
        let waits_for_its_own = work.subagents.values().any(|it| it.by.as_ref() == Some(&end.id));
        match (work.subagents.get_mut(&end.id), end.state) {
            (Some(subagent), RunState::Succeeded) if subagent.stage != Stage::InBackground => {
                subagent.stage = Stage::Finished(end.words.clone());
                self.charge(end);
            }
            (Some(_), RunState::Succeeded) if waits_for_its_own && self.dialect.tells_of_ends() => {}
            _ => self.end_subagent(end),
        }
    }

    /// Who made a call: a subagent, or `None` for the main agent. The outer `None` is a call that could be anybody's.
    pub(super) fn caller_of(&mut self, hook: &Hook, call: &Call) -> Option<Option<String>> {
        self.tie_stray(hook);
        if self.dialect.names_subagents() || matches!(call.role, Role::Spawns { .. }) {
            return Some(hook.subagent.map(str::to_owned));
        }
        // The main agent waits for its subagents, so a call in that time is one of theirs. A check tells which.
        let ids: Vec<String> = self.notes.work.subagents.keys().cloned().collect();
        let Role::Runs(command) = &call.role else { return (ids.len() < 2).then(|| ids.into_iter().next()) };
        if ids.len() < 2 {
            return Some(ids.into_iter().next());
        }
        let mut has_check = |id: &String| matches!(self.tell(Some(id), Event::ChecksAsked), Reply::Checks(checks) if checks.iter().any(|check| check == command.line.trim()));
        ids.into_iter().find(|id| has_check(id)).map(Some)
    }

    /// What the rules have to tell a subagent of its item, the first time that it can be told anything.
    pub(super) fn brief_once(&mut self, id: &str) -> String {
        let subagent = self.notes.work.subagents.get_mut(id);
        let is_briefed = subagent.is_none_or(|subagent| std::mem::replace(&mut subagent.is_briefed, true));
        if is_briefed { String::new() } else { self.begin_subagents_pass(id) }
    }

    /// Tokens can come after the end.
    pub(super) fn end_subagent(&mut self, end: &End) {
        self.charge(end);
        if !self.notes.work.subagents.contains_key(&end.id) {
            return;
        }
        self.settle_calls(Some(&end.id));
        self.forget_spawns(Some(&end.id));
        self.lose_subagents(|it| it.by.as_ref() == Some(&end.id) && it.stage != Stage::InBackground);
        let work = &mut self.notes.work;
        let Some(Subagent { by, label, earlier_runs, .. }) = work.subagents.remove(&end.id) else { return };
        work.veterans.drain(..work.veterans.len().saturating_sub(VETERANS_KEPT));
        work.veterans.push_back(Veteran { id: end.id.clone(), by: by.clone(), label, earlier_runs });
        let record = RunRecord { child: self.key_for(Some(&end.id)), state: end.state, detail: end.words.clone() };
        self.send_runs(by.as_deref(), Some(record));
    }

    /// The agent's own list of background tasks has the last word on those that it spawned itself.
    pub(super) fn follow_background(&mut self, tasks: &[End]) {
        tasks.iter().filter(|task| !task.state.is_live()).for_each(|task| self.end_subagent(task));
        let is_listed = |id: &String| tasks.iter().any(|task| task.id == *id);
        let is_idle = !tasks.iter().any(|task| task.state.is_live());
        let gone = self
            .notes
            .work
            .subagents
            .iter()
            .filter(|(id, it)| is_idle || (it.by.is_none() && !it.call.is_empty() && !is_listed(id)));
        let gone: Vec<End> = gone.map(|(id, _)| End::new(id, RunState::Lost, None)).collect();
        gone.iter().for_each(|end| self.end_subagent(end));
    }

    pub(super) fn lose_subagents(&mut self, is_lost: impl Fn(&Subagent) -> bool) {
        let end = |(id, subagent): (&String, &Subagent)| match &subagent.stage {
            Stage::Finished(words) => End::new(id, RunState::Succeeded, words.as_deref()),
            _ => End::new(id, RunState::Lost, None),
        };
        let lost: Vec<End> = self.notes.work.subagents.iter().filter(|(_, it)| is_lost(it)).map(end).collect();
        lost.iter().for_each(|end| self.end_subagent(end));
    }

    /// Calls that have neither returned nor started anything by the end of their turn were not allowed.
    pub(super) fn forget_spawns(&mut self, by: Option<&str>) {
        let void = self.notes.work.spawns.extract_if(.., |spawn| spawn.by.as_deref() == by && spawn.name.is_none());
        for spawn in void.collect::<Vec<_>>() {
            self.tell(by, Event::SpawnReturned { spawn: (&spawn).into(), child: None });
        }
        self.notes.work.checks.retain(|check| check.by.as_deref() != by);
    }

    pub(super) fn list_runs(&mut self, parent: &SessionKey) {
        self.send_runs(self.id_in(parent).as_deref(), None);
    }

    /// Nothing can kill it. But the rules refuse each of its calls from here on.
    pub(super) fn stop_subagent(&mut self, parent: &SessionKey, child: &SessionKey) {
        let subagent = self.id_in(child).and_then(|id| self.notes.work.subagents.get_mut(&id));
        subagent.into_iter().for_each(|subagent| subagent.is_stopped = true);
        self.list_runs(parent);
    }

    fn send_runs(&mut self, parent: Option<&str>, ended: Option<RunRecord>) {
        let live = self.notes.work.subagents.iter().filter(|(_, it)| it.by.as_deref() == parent).map(|(id, it)| {
            let state = if it.is_stopped { RunState::Killed } else { RunState::Running };
            RunRecord { child: self.key_for(Some(id)), state, detail: None }
        });
        let records = live.chain(ended).collect();
        self.tell(parent, Event::Runs(records));
    }

    fn id_in(&self, key: &SessionKey) -> Option<String> {
        Some(key.strip_prefix(self.key.as_str())?.strip_prefix('/')?.rsplit_once('/')?.0.to_owned())
    }

    fn charge(&mut self, end: &End) {
        if let Some(tokens) = end.tokens {
            self.tell(
                Some(&end.id),
                Event::Output { run: String::new(), text: String::new(), usage: Some(Usage::of(tokens)) },
            );
        }
    }

    /// One that had ended is at work again, on a message from its parent. That is another run, under the same label.
    pub(super) fn recall(&mut self, hook: &Hook) {
        let work = &self.notes.work;
        let id = hook.subagent.filter(|id| !work.subagents.contains_key(*id));
        if let Some(Veteran { id, by, label, .. }) = work.veterans.iter().rfind(|it| Some(it.id.as_str()) == id) {
            let spawn =
                Spawn { call: format!("again:{id}"), by: by.clone(), label: label.clone(), kind: None, name: None };
            self.start(&id.clone(), spawn, Stage::InBackground);
        }
    }

    fn tie_stray(&mut self, hook: &Hook) {
        let stray = hook.subagent.and_then(|id| Some((id, self.notes.work.strays.get(id)?)));
        if let Some((id, link)) = stray.and_then(|(id, kind)| Some((id, self.dialect.link(hook, kind)?))) {
            self.tie(id, &link);
        }
        self.note_transcript(hook);
    }

    fn note_transcript(&mut self, hook: &Hook) {
        if let Some(subagent) = hook.subagent.and_then(|id| self.notes.work.subagents.get_mut(id)) {
            // What ended an earlier run must not end this one.
            let read = if subagent.earlier_runs == 0 { Transcript::whole } else { Transcript::from_now };
            subagent.transcript = subagent.transcript.take().or_else(|| hook.transcript.as_deref().map(read));
        }
    }

    pub(super) fn notice_untold_ends(&mut self) {
        let ends = self.notes.work.subagents.iter().filter_map(|(id, subagent)| {
            let (state, words) = self.dialect.untold_end(subagent.transcript.as_ref()?)?;
            Some(End::new(id, state, words.as_deref()))
        });
        ends.collect::<Vec<_>>().iter().for_each(|end| self.end_subagent(end));
    }

    fn tie(&mut self, id: &str, link: &Link) {
        let work = &mut self.notes.work;
        let is_its = |spawn: &Spawn| match link {
            Link::Call(call) => spawn.call == *call,
            Link::Name(name) => spawn.name.as_ref() == Some(name),
            Link::Alone(_) => false,
        };
        let spawn = match (work.spawns.iter().position(is_its), link) {
            _ if work.subagents.contains_key(id) => return,
            (Some(place), _) => work.spawns.remove(place),
            (None, Link::Alone(label)) => Spawn {
                call: String::new(),
                by: None,
                label: self.as_label(label),
                kind: None,
                name: Some(String::new()),
            },
            (None, _) => return,
        };
        let stage = if spawn.name.is_some() { Stage::InBackground } else { Stage::Awaited };
        self.start(id, spawn, stage);
    }

    fn start(&mut self, id: &str, spawn: Spawn, stage: Stage) {
        let (work, asked) = (&mut self.notes.work, (&spawn).into());
        work.strays.remove(id);
        let earlier_runs =
            work.veterans.iter().rfind(|it| it.id == id).map_or(0, |it| it.earlier_runs.saturating_add(1));
        let Spawn { call, by, label, .. } = spawn;
        let subagent = Subagent {
            call,
            by: by.clone(),
            label,
            earlier_runs,
            stage,
            transcript: None,
            is_briefed: false,
            is_stopped: false,
        };
        work.subagents.insert(id.to_owned(), subagent);
        let child = Some(Child { key: self.key_for(Some(id)), private: false });
        self.tell(by.as_deref(), Event::SpawnReturned { spawn: asked, child });
        self.begin_subagents_pass(id);
    }

    fn begin_subagents_pass(&mut self, id: &str) -> String {
        let (run, prompt) = Default::default();
        self.ask(
            Some(id),
            Event::TurnBegan { run, origin: Origin::Unattended, sender: None, prompt, route: None, means: Means::ALL },
        )
    }
}

/// With no task. A prompt often speaks of a step that its subagent only helps with, so the label alone may name one.
impl From<&Spawn> for host::Spawn {
    fn from(spawn: &Spawn) -> host::Spawn {
        host::Spawn { call: spawn.call.clone(), label: spawn.label.clone(), task: String::new() }
    }
}
