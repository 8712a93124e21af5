//! A session that is heard twice: once as it happened, and again when its agent loads it. The retelling may start
//! late, stop short or go further, and it lacks the subagents' steps. It adds what is new and takes nothing away.

use std::collections::HashSet;

use super::run::{Gate, News, Run};
use super::session::Followed;
use super::{Moment, Origin, Output, OutputKind, Session, Urgency};
use crate::SessionKey;
use crate::plan::{Execution, ExecutionStatus, Fact, Plan, Remark};
use crate::text::gist;

impl Session {
    /// A session as it was stored. `plans` come oldest first.
    pub fn restore(key: SessionKey, source: &str, plans: Vec<Plan>) -> Self {
        let mut session = Session::new(key, source);
        for mut plan in plans {
            let executions = std::mem::take(&mut plan.executions);
            let position = session.follow(plan, 0);
            session.current = Some(position);
            for mut execution in executions {
                let todo = execution.item.take();
                let run = session.add(Run { todo, started: true, ..Run::new(execution) });
                session.put(run, position);
            }
            session.plans[position].unsaved = Default::default();
        }
        session.runs.take_touched();
        session
    }

    pub fn absorb(&mut self, mut retold: Session, moment: Moment) {
        let counterparts = self.counterparts(&retold);
        let mut has_news = false;
        let mut positions = Vec::new();
        for (told, known) in std::mem::take(&mut retold.plans).into_iter().zip(counterparts) {
            has_news |= known.is_none_or(|known| is_ahead(&told.plan, &self.plans[known].plan));
            positions.push((self.absorb_plan(told, known, moment), known.is_some()));
        }
        if has_news {
            self.current = retold.current.map(|current| positions[current].0);
        }
        self.names.extend(retold.names.into_iter().map(|(name, told)| (name, positions[told].0)));
        for told in retold.runs.into_vec() {
            let place = told.plan.map(|plan| positions[plan]);
            match self.run_positions.get(&told.execution.id) {
                Some(&run) if told.gate != Gate::Open || self.runs[run].gate != Gate::Open => {}
                Some(&run) => self.absorb_known_run(run, told, place.map(|place| place.0), moment),
                None => self.absorb_new_run(told, place),
            }
        }
        self.place_waiting(moment);
        self.subject.absorb(retold.subject);
        self.writes.extend(retold.writes);
        self.tool_calls.extend(retold.tool_calls);
    }

    /// For each retold plan, the known one that it is. Plans with no id of their own are paired from the end, by their
    /// words, because a history that was compacted starts at another list.
    fn counterparts(&self, retold: &Session) -> Vec<Option<usize>> {
        let by_id = |told: &Followed| self.plan_positions.get(&told.plan.id).copied();
        let mut found: Vec<_> = retold.plans.iter().map(by_id).collect();
        if let Some((first, None)) = retold.plans.first().zip(found.first())
            && first.plan.provenance.origin == Origin::Named
        {
            found[0] = self.inherited_by(&first.plan.items).filter(|known| !found.contains(&Some(*known)));
        }
        let taken: HashSet<usize> = found.iter().flatten().copied().collect();
        let anonymous = |plan: &Plan| plan.provenance.origin == Origin::Anonymous;
        let earliest = taken.iter().filter(|&&known| anonymous(&self.plans[known].plan)).max().map_or(0, |at| at + 1);
        let mut candidates = earliest..self.plans.len();
        for (told, found) in retold.plans.iter().zip(&mut found).rev().filter(|(told, _)| anonymous(&told.plan)) {
            if found.is_some() {
                break;
            }
            let words: HashSet<String> = told.plan.items.iter().map(|item| gist(&item.content)).collect();
            let lists: HashSet<&String> = told.plan.provenance.lists.iter().collect();
            let is_same = |known: &Plan| {
                known.provenance.lists.iter().any(|list| lists.contains(list))
                    || (known.is_active() && known.items.iter().any(|item| words.contains(&gist(&item.content))))
            };
            *found = candidates.clone().rfind(|&at| anonymous(&self.plans[at].plan) && is_same(&self.plans[at].plan));
            candidates.end = found.unwrap_or(candidates.end);
        }
        found
    }

    fn absorb_plan(&mut self, told: Followed, known: Option<usize>, moment: Moment) -> usize {
        let Some(position) = known else {
            let position = self.follow(told.plan, told.serial);
            self.plans[position].unsaved.history = told.unsaved.history;
            self.touch(Some(position), Urgency::Now);
            return position;
        };
        if is_ahead(&told.plan, &self.plans[position].plan) {
            let Plan { items, phase, message, revision, provenance, updated_at, .. } = told.plan;
            let moment = Moment { at: updated_at, ..moment };
            self.revise(position, items, moment);
            if self.plans[position].plan.phase != phase {
                self.enter(position, phase, moment);
            }
            let plan = &mut self.plans[position].plan;
            (plan.message, plan.revision, plan.provenance) = (message, plan.revision.max(revision), provenance);
            self.plans[position].unsaved.list = true;
            self.touch(Some(position), Urgency::Now);
        }
        position
    }

    /// `place` is its plan's position here, and whether that plan was known, so that its retold history was dropped.
    fn absorb_new_run(&mut self, mut told: Run, place: Option<(usize, bool)>) {
        let outputs = std::mem::take(&mut told.unsaved);
        let item = told.execution.item.take();
        // It keeps the place that it had in its own time. Only one that still runs may yet get an item.
        let planless = told.planless || (item.is_none() && !told.execution.status.is_live());
        let run = self.add(Run { plan: None, planless, turn: self.turn, todo: item.or(told.todo.take()), ..told });
        self.unsettled.push(run);
        match place {
            None => self.unplaced.push(run),
            Some((position, was_known)) => {
                self.put(run, position);
                let Execution { id, item, status, started_at, ended_at, .. } = self.runs[run].execution.clone();
                if was_known {
                    self.record(position, Fact::ExecutionStarted { execution: id.clone(), item }, started_at);
                    if let Some(ended_at) = ended_at {
                        self.record(position, Fact::ExecutionEnded { execution: id, status }, ended_at);
                    }
                }
            }
        }
        outputs.into_iter().for_each(|output| self.keep(run, output));
    }

    fn absorb_known_run(&mut self, run: usize, told: Run, plan: Option<usize>, moment: Moment) {
        let Execution { item, parent, label, status, ended_at, pulse, tokens, result, remark, .. } = told.execution;
        if let Some(parent) = parent {
            self.nest(run, parent);
        }
        let known = &mut self.runs[run];
        let before = known.execution.clone();
        if known.execution.label.is_empty() {
            known.execution.label = label;
        }
        // "Running" and "interrupted" are only what the retelling says of a call whose end it does not have.
        let is_news = match (status, remark) {
            (ExecutionStatus::Running, _) | (_, Some(Remark::Interrupted)) => false,
            (_, Some(Remark::Assumed)) => before.status.is_live(),
            _ => before.status.is_live() || known.was_interrupted(),
        };
        let new_status = known.next_status(News::Is(status)).filter(|_| is_news);
        let agrees = new_status.is_some() || (before.status == status && !known.was_interrupted());
        known.execution.result = known.execution.result.take().or(result.filter(|_| agrees));
        if known.todo.is_none() && known.plan == plan {
            known.todo = item;
            self.bind(run);
        }
        if new_status.is_some() {
            self.set_status(run, status, Moment { at: ended_at.unwrap_or(moment.at), ..moment });
            self.runs[run].execution.remark = remark;
        }
        self.measure(run, None, Some(pulse.steps), tokens);
        let changed = self.runs[run].plan.filter(|_| told.gave_outputs || self.runs[run].execution != before);
        self.touch(changed, Urgency::Now);
        let adds = |output: &Output| output.can_be_retold() && (agrees || output.kind != OutputKind::Result);
        for output in told.unsaved.into_iter().filter(adds) {
            self.keep(run, output);
        }
    }
}

/// Whether the retold plan ends on a list that the known one has not had yet.
fn is_ahead(told: &Plan, known: &Plan) -> bool {
    let was_had = told.provenance.lists.last().is_some_and(|last| known.provenance.lists.contains(last));
    told.revision > known.revision || (!was_had && told.provenance.origin != Origin::Tools)
}
