//! When a subagent's call becomes an attempt, and the ends that its agent may never report.

use super::run::{Gate, Run};
use super::{Moment, Session, Urgency};
use crate::PlanId;
use crate::plan::{Execution, ExecutionStatus, Fact, Remark};

/// A subagent that has run, whether or not it has a plan yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subagent {
    pub execution: Execution,
    pub plan: Option<PlanId>,
    /// It goes on after the turn that started it.
    pub is_in_background: bool,
    pub is_of_this_turn: bool,
}

impl Session {
    pub fn subagent(&self, execution: &str) -> Option<Subagent> {
        self.describe(*self.run_positions.get(execution)?)
    }

    pub fn live_subagents(&self) -> impl Iterator<Item = Subagent> {
        self.live.iter().filter_map(|&run| self.describe(run))
    }

    /// The model has begun a call, and is still writing its arguments.
    pub fn expect(&mut self, execution: &str, moment: Moment) {
        if !self.knows(execution) {
            let run = self.discover(execution.into(), moment.at);
            self.runs[run].gate = Gate::Unwritten;
        }
    }

    /// The call waits for the person's permission, or for its first task, even if its agent has said that it runs.
    pub fn withhold(&mut self, execution: &str, moment: Moment) {
        self.expect(execution, moment);
        let run = self.run_positions[execution];
        if self.runs[run].execution.status.is_live() && self.runs[run].execution.pulse.steps == 0 {
            self.withdraw(run, Gate::Asked);
        }
    }

    /// The person has answered the request that [`Session::withhold`] was told of.
    pub fn decide(&mut self, execution: &str, is_allowed: bool, moment: Moment) {
        match self.run_positions.get(execution).copied().filter(|&run| self.runs[run].gate == Gate::Asked) {
            Some(run) if is_allowed => self.admit(run, moment),
            Some(run) => self.dismiss(run, moment),
            None => {}
        }
    }

    /// The call has failed before its subagent started.
    pub fn never_ran(&mut self, execution: &str, moment: Moment) {
        if let Some(run) = self.run_positions.get(execution).copied().filter(|&run| !self.runs[run].started) {
            self.dismiss(run, moment);
        }
    }

    /// The subagent will outlive its turn, and its agent will report its end.
    pub fn send_to_background(&mut self, execution: &str) {
        if let Some(run) = self.run_positions.get(execution).copied().filter(|&run| !self.runs[run].in_background) {
            self.runs[run].in_background = true;
        }
    }

    /// The subagent is no longer at work, and nothing says how it went.
    pub fn assume_done(&mut self, execution: &str, moment: Moment) {
        if let Some(&run) = self.run_positions.get(execution) {
            self.complete_unreported(run, moment);
        }
    }

    /// The person has stopped the turn, which ends all but what runs in the background.
    pub fn stop(&mut self, moment: Moment) {
        for run in Vec::from_iter(self.live.iter().copied()) {
            if self.runs[run].gate != Gate::Open {
                self.dismiss(run, moment);
            } else if !self.is_in_background(run) {
                self.runs[run].started = true;
                self.place(run, moment);
                self.set_status(run, ExecutionStatus::Cancelled, moment);
                self.runs[run].end_is_presumed = true;
            }
        }
    }

    /// The agent has gone, and its subagents with it.
    pub fn interrupt(&mut self, moment: Moment) {
        self.settle(moment);
        self.plans.iter_mut().for_each(|followed| followed.is_inherited = true);
        for run in Vec::from_iter(self.live.iter().copied()) {
            if self.runs[run].gate == Gate::Open {
                self.set_status(run, ExecutionStatus::Cancelled, moment);
                self.runs[run].execution.remark = Some(Remark::Interrupted);
            } else {
                self.dismiss(run, moment);
            }
        }
    }

    /// The turn is over, so no call that is only announced can still get a plan, and no detached subagent runs.
    /// Unless it was cancelled, every other execution stays as last reported.
    pub fn end_turn(&mut self, cancelled: bool, moment: Moment) {
        self.settle(moment);
        if cancelled {
            self.stop(moment);
        }
        for run in std::mem::take(&mut self.unsettled) {
            if self.runs[run].gate == Gate::Unwritten {
                self.dismiss(run, moment);
            } else if self.runs[run].detached {
                self.complete_unreported(run, moment);
            }
        }
        self.turn += 1;
    }

    /// The stream is over, or pauses: calls that wait for a plan take the latest.
    pub fn settle(&mut self, moment: Moment) {
        for &run in &self.unsettled {
            if !self.runs[run].started && self.runs[run].gate == Gate::Open {
                self.runs[run].started = true;
            }
        }
        self.place_waiting(moment);
    }

    /// Its clock starts now: the wait for the person was no work.
    pub(super) fn admit(&mut self, run: usize, moment: Moment) {
        if !matches!(self.runs[run].gate, Gate::Unwritten | Gate::Asked) {
            return;
        }
        (self.runs[run].gate, self.runs[run].execution.started_at) = (Gate::Open, moment.at);
        self.unplaced.push(run);
        self.place(run, moment);
    }

    pub(super) fn dismiss(&mut self, run: usize, moment: Moment) {
        self.withdraw(run, Gate::Shut);
        self.set_status(run, ExecutionStatus::Cancelled, moment);
        self.take_outputs(run);
    }

    fn complete_unreported(&mut self, run: usize, moment: Moment) {
        if self.runs[run].gate == Gate::Open && self.runs[run].execution.status.is_live() {
            self.set_status(run, ExecutionStatus::Completed, moment);
            self.runs[run].execution.remark = Some(Remark::Assumed);
        }
    }

    /// Takes a run out of its plan, as if it had never been in it.
    fn withdraw(&mut self, run: usize, gate: Gate) {
        self.unbind(run);
        self.runs[run].gate = gate;
        let Some(position) = self.runs[run].plan.take() else { return };
        let (followed, id) = (&mut self.plans[position], &self.runs[run].execution.id);
        if let Some(at) = followed.runs.iter().rposition(|&other| other == run) {
            followed.runs.remove(at);
        }
        let history = &mut followed.unsaved.history;
        let is_its_start = |fact: &Fact| matches!(fact, Fact::ExecutionStarted { execution, .. } if execution == id);
        if let Some(at) = history.iter().rposition(|entry| is_its_start(&entry.fact)) {
            history.remove(at);
        }
        followed.unsaved.moved_away.push(id.clone());
        self.touch(Some(position), Urgency::Now);
    }

    fn is_in_background(&self, run: usize) -> bool {
        let parent = |run: &usize| self.run_positions.get(self.runs[*run].execution.parent.as_ref()?).copied();
        std::iter::successors(Some(run), parent).take(super::join::ANCESTORS).any(|run| self.runs[run].in_background)
    }

    fn describe(&self, run: usize) -> Option<Subagent> {
        let Run { execution, plan, in_background, turn, gate: Gate::Open, .. } = &self.runs[run] else { return None };
        Some(Subagent {
            execution: execution.clone(),
            plan: plan.map(|position| self.plans[position].plan.id.clone()),
            is_in_background: *in_background,
            is_of_this_turn: *turn == self.turn,
        })
    }
}
