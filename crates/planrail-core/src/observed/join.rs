//! The join: which plan and which item each subagent belongs to.

use std::collections::HashMap;

use super::run::{Gate, News, Report, Run};
use super::{Moment, Output, OutputKind, Session, Urgency, abridge};
use crate::plan::{Activity, Diff, Execution, ExecutionStatus, Fact};
use crate::text::{brief, clip};
use crate::{ExecutionId, ItemId, Timestamp, limits};

/// A longer chain of parents is taken for a loop, so that no link costs more than this to check.
pub(super) const ANCESTORS: usize = 64;

impl Session {
    pub fn knows(&self, execution: &str) -> bool {
        self.run_positions.contains_key(execution)
    }

    pub fn has_executions(&self) -> bool {
        !self.runs.is_empty()
    }

    pub fn is_running(&self) -> bool {
        let runs = |run: &Run| run.gate == Gate::Open && run.execution.status == ExecutionStatus::Running;
        self.live.iter().any(|&run| runs(&self.runs[run]))
    }

    pub fn report(&mut self, report: Report, moment: Moment) {
        let known = self.run_positions.get(&report.id).copied();
        let run = known.unwrap_or_else(|| self.discover(report.id, report.started_at.unwrap_or(moment.at)));
        let passes = match (self.runs[run].gate, report.news) {
            (Gate::Shut, _) => return,
            (Gate::Open, _) => false,
            (_, News::Is(ExecutionStatus::Failed | ExecutionStatus::Cancelled)) => return self.dismiss(run, moment),
            // Some agents say that a call is in progress while they ask whether it may be made.
            (Gate::Asked, news) => !matches!(news, News::Announced | News::Started),
            (Gate::Unwritten, news) => news != News::Announced || report.label.is_some() || report.todo.is_some(),
        };
        if let Some(parent) = report.parent {
            self.nest(run, parent);
        }
        let Run { execution, todo, started, detached, plan, .. } = &mut self.runs[run];
        *started |= report.news != News::Announced;
        *detached |= report.news == News::Detached;
        let plan = *plan;
        let label = report.label.map(|label| brief(&label, 200)).filter(|label| *label != execution.label);
        let named = report.todo.filter(|named| Some(named) != todo.as_ref());
        let described = label.is_some() || named.is_some();
        execution.label = label.unwrap_or_else(|| std::mem::take(&mut execution.label));
        if named.is_some() {
            self.unbind(run);
            self.runs[run].todo = named;
            self.bind(run);
        }
        if passes {
            self.admit(run, moment);
        }
        self.place(run, moment);
        if described {
            self.touch(plan, Urgency::Now);
        }
        if let Some(status) = self.runs[run].next_status(report.news) {
            self.set_status(run, status, Moment { at: report.ended_at.unwrap_or(moment.at), ..moment });
        }
        self.measure(run, report.activity, report.steps, report.tokens);
        if let Some(result) = report.result.filter(|result| !result.trim().is_empty()) {
            self.conclude(run, Output::new(OutputKind::Result, result, moment.at));
        }
    }

    /// A subagent has started a tool call.
    pub fn step(&mut self, execution: &str, tool: &str, moment: Moment) {
        let Some(run) = self.heard_from(execution, moment) else { return };
        let steps = self.runs[run].streamed_steps.saturating_add(1);
        self.runs[run].streamed_steps = steps;
        self.measure(run, Some(Activity::of_tool(tool)), Some(steps), None);
    }

    /// A subagent has spoken, perhaps with a count of the tokens that this took.
    pub fn spend(&mut self, execution: &str, tokens: Option<u64>, moment: Moment) {
        let (Some(run), Some(tokens)) = (self.heard_from(execution, moment), tokens) else { return };
        let total = self.runs[run].streamed_tokens.saturating_add(tokens);
        self.runs[run].streamed_tokens = total;
        self.measure(run, None, None, Some(total));
    }

    /// Whether the stream shows a subagent's tool calls, so that a snapshot's account of them adds nothing.
    pub fn streams(&self, execution: &str) -> bool {
        self.run_positions.get(execution).is_some_and(|&run| self.runs[run].streamed_steps > 0)
    }

    pub fn output(&mut self, execution: &str, output: Output) {
        if let Some(&run) = self.run_positions.get(execution).filter(|&&run| self.runs[run].gate != Gate::Shut) {
            self.keep(run, output);
        }
    }

    /// Brings the runs in line with a change to a plan's list, which also makes that plan the current one.
    pub(super) fn rejoin(&mut self, position: usize, diff: &Diff, moment: Moment) {
        self.current = Some(position);
        for item in &diff.dropped {
            for run in self.plans[position].by_item.remove(&item.id).unwrap_or_default() {
                self.runs[run].execution.item = None;
            }
        }
        for item in &diff.added {
            let Some(runs) = self.plans[position].by_item.get_mut(&item.id) else { continue };
            // One that named the item before it was written, and has already ended, did some other work.
            runs.retain(|&run| self.runs[run].execution.item.is_some() || self.runs[run].execution.status.is_live());
            for (attempt, &run) in (1..).zip(runs.iter()) {
                (self.runs[run].execution.item, self.runs[run].execution.attempt) = (Some(item.id.clone()), attempt);
            }
        }
        self.place_waiting(moment);
    }

    pub(super) fn rename(&mut self, position: usize, new_ids: &HashMap<ItemId, ItemId>) {
        let by_item = &mut self.plans[position].by_item;
        let moved: Vec<_> = new_ids.iter().filter_map(|(old, new)| Some((new, by_item.remove(old)?))).collect();
        for (id, runs) in moved {
            runs.iter().for_each(|&run| self.runs[run].execution.item = Some(id.clone()));
            by_item.entry(id.clone()).or_default().extend(runs);
        }
    }

    pub(super) fn discover(&mut self, id: ExecutionId, started_at: Timestamp) -> usize {
        let run = self.add(Run { turn: self.turn, ..Run::new(Execution::start(id, "", started_at)) });
        self.unplaced.push(run);
        self.unsettled.push(run);
        run
    }

    pub(super) fn add(&mut self, run: Run) -> usize {
        self.live.extend(run.execution.status.is_live().then_some(self.runs.len()));
        self.run_positions.insert(run.execution.id.clone(), self.runs.len());
        self.runs.push(run);
        self.runs.len() - 1
    }

    pub(super) fn place_waiting(&mut self, moment: Moment) {
        if self.current.is_some() {
            let mut waiting = std::mem::take(&mut self.unplaced);
            waiting.retain(|&run| !self.place(run, moment));
            self.unplaced = waiting;
        }
    }

    /// Gives a run its plan for good, and returns false if it waits for one. A model often writes a plan and calls
    /// its subagents in one breath, and the calls are announced first: with no active plan, they wait until they start.
    pub(super) fn place(&mut self, run: usize, moment: Moment) -> bool {
        let Run { execution, plan: None, gate: Gate::Open, started, .. } = &self.runs[run] else { return true };
        let parent = execution.parent.as_ref().and_then(|parent| self.run_positions.get(parent));
        let active = self.current.filter(|&position| self.plans[position].plan.is_active());
        let position = match parent {
            Some(&parent) => self.runs[parent].plan,
            None => active.or(self.current.filter(|_| *started)),
        };
        let run_state = &mut self.runs[run];
        run_state.planless |= run_state.started && active.is_none();
        let Some(position) = position else { return false };
        self.put(run, position);
        let Execution { id, item, status, started_at, ended_at, .. } = self.runs[run].execution.clone();
        self.record(position, Fact::ExecutionStarted { execution: id.clone(), item }, started_at);
        if !status.is_live() {
            self.record(position, Fact::ExecutionEnded { execution: id, status }, ended_at.unwrap_or(moment.at));
        }
        true
    }

    pub(super) fn put(&mut self, run: usize, position: usize) {
        self.placements += 1;
        (self.runs[run].plan, self.runs[run].placement) = (Some(position), self.placements);
        self.plans[position].runs.push(run);
        self.bind(run);
    }

    pub(super) fn bind(&mut self, run: usize) {
        let Run { execution, plan: Some(position), todo: Some(todo), planless: false, .. } = &mut self.runs[run] else {
            return;
        };
        if execution.parent.is_none() {
            let followed = &mut self.plans[*position];
            let runs = followed.by_item.entry(todo.clone()).or_default();
            runs.push(run);
            if followed.plan.items.get(todo).is_some() {
                (execution.item, execution.attempt) = (Some(todo.clone()), runs.len().try_into().unwrap_or(u32::MAX));
            }
        }
    }

    pub(super) fn unbind(&mut self, run: usize) {
        let Run { execution, plan: Some(position), todo: Some(todo), .. } = &mut self.runs[run] else { return };
        if let Some(runs) = self.plans[*position].by_item.get_mut(execution.item.as_ref().unwrap_or(todo)) {
            runs.retain(|&other| other != run);
        }
        (execution.item, execution.attempt) = (None, 1);
    }

    /// A nested run belongs to its parent, whatever it names. The parent may become known later.
    pub(super) fn nest(&mut self, run: usize, parent: ExecutionId) {
        let execution = &self.runs[run].execution;
        let above = |id: &&ExecutionId| self.runs[*self.run_positions.get(*id)?].execution.parent.as_ref();
        let mut ancestors = std::iter::successors(Some(&parent), above).enumerate();
        if execution.parent.as_ref().is_some_and(|known| *known == parent || self.knows(known))
            || ancestors.any(|(height, id)| height == ANCESTORS || *id == execution.id)
        {
            return;
        }
        self.unbind(run);
        let (from, to) = (self.runs[run].plan, self.run_positions.get(&parent).and_then(|&run| self.runs[run].plan));
        self.runs[run].execution.parent = Some(parent);
        if let Some((from, to)) = from.zip(to).filter(|(from, to)| from != to) {
            self.plans[from].runs.retain(|&other| other != run);
            self.plans[from].unsaved.moved_away.push(self.runs[run].execution.id.clone());
            self.put(run, to);
            self.touch(Some(to), Urgency::Now);
        }
        self.touch(from, Urgency::Now);
    }

    pub(super) fn set_status(&mut self, run: usize, status: ExecutionStatus, moment: Moment) {
        match status.is_live() {
            true if self.live.insert(run) => self.runs[run].turn = self.turn,
            true => {}
            false => drop(self.live.remove(&run)),
        }
        let run = &mut self.runs[run];
        run.enter(status, moment);
        let (plan, execution) = (run.plan, run.execution.id.clone());
        match plan {
            Some(plan) if !status.is_live() => self.record(plan, Fact::ExecutionEnded { execution, status }, moment.at),
            _ => self.touch(plan, Urgency::Now),
        }
    }

    pub(super) fn measure(&mut self, run: usize, activity: Option<Activity>, steps: Option<u32>, tokens: Option<u64>) {
        let run = &mut self.runs[run];
        let mut moved = run.count(steps, tokens);
        if let Some(activity) = activity.filter(|activity| *activity != run.execution.pulse.activity) {
            (run.execution.pulse.activity, moved) = (activity, true);
        }
        let plan = run.plan.filter(|_| moved);
        self.touch(plan, Urgency::Soon);
    }

    /// The plan holds the start of a result, and of a failure the end too. All of it is among the outputs.
    fn conclude(&mut self, run: usize, result: Output) {
        // What an agent says of a subagent that the person stopped is written for its model: "The user doesn't want…"
        if self.runs[run].end_is_presumed {
            return;
        }
        let Run { execution, plan, .. } = &mut self.runs[run];
        let shorten = if execution.status == ExecutionStatus::Failed { abridge } else { clip };
        let (plan, short) = (*plan, shorten(&result.text, limits::RESULT_CHARS));
        if execution.result.as_ref().is_none_or(|known| known.len() < short.len()) {
            execution.result = Some(short.into_owned());
            self.touch(plan, Urgency::Now);
        }
        self.keep(run, result);
    }

    /// Some agents never say that a call has started. Its steps do.
    fn heard_from(&mut self, execution: &str, moment: Moment) -> Option<usize> {
        let run = *self.run_positions.get(execution)?;
        self.runs[run].started = true;
        self.admit(run, moment);
        self.place(run, moment);
        Some(run)
    }
}
