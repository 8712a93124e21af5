//! One subagent, as its reports add up. They come late, twice and out of order.

use std::ops::{Deref, Index, IndexMut};

use super::{Moment, Output};
use crate::plan::{Activity, Execution, ExecutionStatus, Remark};
use crate::{ExecutionId, ItemId, Timestamp};

/// Whatever one message says about a subagent. What it leaves out stays as it was.
#[derive(Clone, Debug)]
pub struct Report {
    pub id: ExecutionId,
    pub news: News,
    pub parent: Option<ExecutionId>,
    pub label: Option<String>,
    /// The item that the call names.
    pub todo: Option<ItemId>,
    /// Its final output, or why it failed.
    pub result: Option<String>,
    pub activity: Option<Activity>,
    /// Totals so far.
    pub steps: Option<u32>,
    pub tokens: Option<u64>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    /// The model has made the call, and it has not started.
    Announced,
    /// It has started. This says nothing about what became of it.
    Started,
    /// It goes on in the background, and the agent will not report its end: it holds its turn open instead.
    Detached,
    /// The stream says so.
    Is(ExecutionStatus),
    /// A snapshot says so, which was asked for at the serial `asked`. Only a `resumable` subagent runs again.
    Seen { status: ExecutionStatus, asked: u64, resumable: bool },
}

impl Report {
    pub fn new(id: ExecutionId, news: News) -> Self {
        Report {
            id,
            news,
            parent: None,
            label: None,
            todo: None,
            result: None,
            activity: None,
            steps: None,
            tokens: None,
            started_at: None,
            ended_at: None,
        }
    }
}

/// Whether a call counts as an attempt. Only an open one is in a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gate {
    /// The model is still writing its arguments.
    Unwritten,
    /// It waits for the person's permission.
    Asked,
    Open,
    /// It ended without having run.
    Shut,
}

#[derive(Debug)]
pub(super) struct Run {
    pub execution: Execution,
    pub gate: Gate,
    /// The turn in which it last started.
    pub turn: u64,
    /// The position of its plan in the session, once it has one.
    pub plan: Option<usize>,
    /// Gives its order among the runs of that plan.
    pub placement: u64,
    /// The item that its call names, whether or not the plan has it.
    pub todo: Option<ItemId>,
    pub started: bool,
    /// It started while no plan was active, so the item that it names is in none.
    pub planless: bool,
    pub detached: bool,
    pub in_background: bool,
    /// The person stopped its turn. It may have completed just before that.
    pub end_is_presumed: bool,
    /// The serial of the message that last changed its status.
    pub changed: u64,
    /// Counted from the stream. The agent's own totals may be ahead of these, or behind.
    pub streamed_steps: u32,
    pub streamed_tokens: u64,
    pub unsaved: Vec<Output>,
    /// Some of its retold output was taken before the retelling was absorbed, and waits in the store.
    pub gave_outputs: bool,
}

impl Run {
    pub fn new(execution: Execution) -> Self {
        Run {
            execution,
            gate: Gate::Open,
            turn: 0,
            plan: None,
            placement: 0,
            todo: None,
            started: false,
            planless: false,
            detached: false,
            in_background: false,
            end_is_presumed: false,
            changed: 0,
            streamed_steps: 0,
            streamed_tokens: 0,
            unsaved: Vec::new(),
            gave_outputs: false,
        }
    }

    /// The status that `news` gives it, if that is another and can be believed.
    pub fn next_status(&self, news: News) -> Option<ExecutionStatus> {
        let known = self.execution.status;
        let (told, may_resume) = match news {
            News::Announced | News::Started | News::Detached => return None,
            News::Is(status) => (status, false),
            // The snapshot may have been taken before what the stream has said since.
            News::Seen { status, asked, .. } if status.is_live() && asked < self.changed => return None,
            News::Seen { status, resumable, .. } => (status, resumable && status == ExecutionStatus::Running),
        };
        let believed = match told {
            _ if known.is_live() => true,
            ExecutionStatus::Running => may_resume,
            // The agent has come back, and could take it up again.
            ExecutionStatus::Paused => self.was_interrupted(),
            // A call that holds a failed subagent still "completes", and a poorer report says only that.
            ExecutionStatus::Completed => self.end_is_presumed || self.was_interrupted(),
            // Agents report what the person stopped, and what they lost, as a failure.
            ExecutionStatus::Failed => known == ExecutionStatus::Completed,
            ExecutionStatus::Cancelled => true,
        };
        (believed && told != known).then_some(told)
    }

    pub fn was_interrupted(&self) -> bool {
        self.execution.remark == Some(Remark::Interrupted)
    }

    /// A clock that has stopped starts again only when the subagent does.
    pub fn enter(&mut self, status: ExecutionStatus, moment: Moment) {
        let execution = &mut self.execution;
        execution.ended_at = match status {
            ExecutionStatus::Running => None,
            ExecutionStatus::Paused => execution.ended_at,
            _ => execution.ended_at.or(Some(moment.at)),
        };
        execution.remark.take_if(|remark| matches!(remark, Remark::Assumed | Remark::Interrupted));
        (execution.status, self.changed, self.end_is_presumed) = (status, moment.serial, false);
    }

    /// Totals only grow. Returns whether they did.
    pub fn count(&mut self, steps: Option<u32>, tokens: Option<u64>) -> bool {
        let execution = &mut self.execution;
        let before = (execution.pulse.steps, execution.tokens);
        execution.pulse.steps = before.0.max(steps.unwrap_or_default());
        execution.tokens = before.1.max(tokens);
        before != (execution.pulse.steps, execution.tokens)
    }
}

/// A session's runs. Whichever is borrowed for a change counts as touched, so no rule has to remember to say so.
#[derive(Debug, Default)]
pub(super) struct Runs {
    list: Vec<Run>,
    is_touched: Vec<bool>,
    touched: Vec<usize>,
}

impl Runs {
    pub fn push(&mut self, run: Run) {
        self.list.push(run);
        self.is_touched.push(false);
    }

    pub fn take_touched(&mut self) -> Vec<usize> {
        self.touched.iter().for_each(|&run| self.is_touched[run] = false);
        std::mem::take(&mut self.touched)
    }

    /// This is no change to the run.
    pub fn take_outputs(&mut self, run: usize) -> Vec<Output> {
        std::mem::take(&mut self.list[run].unsaved)
    }

    pub fn into_vec(self) -> Vec<Run> {
        self.list
    }
}

impl Deref for Runs {
    type Target = [Run];

    fn deref(&self) -> &[Run] {
        &self.list
    }
}

impl Index<usize> for Runs {
    type Output = Run;

    fn index(&self, run: usize) -> &Run {
        &self.list[run]
    }
}

impl IndexMut<usize> for Runs {
    fn index_mut(&mut self, run: usize) -> &mut Run {
        if !std::mem::replace(&mut self.is_touched[run], true) {
            self.touched.push(run);
        }
        &mut self.list[run]
    }
}
