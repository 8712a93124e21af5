//! A scripted subagent: a few tool calls, a report, and its end.

use std::time::Duration;

use planrail_core::SessionKey;
use planrail_core::host::{CheckOutcome, Event, Origin, RunRecord, RunState, Tool};
use planrail_core::hosts::openclaw::tool;
use serde_json::json;

use super::script::{Attempt, CHECK, Job};
use super::turn_began;

pub struct Subagent {
    pub key: SessionKey,
    pub job: &'static Job,
    pub state: RunState,
    attempt: &'static Attempt,
    moves: usize,
    next_move: Duration,
}

impl Subagent {
    pub fn new(key: SessionKey, job: &'static Job, attempt: &'static Attempt, now: Duration) -> Self {
        Subagent { key, job, state: RunState::Running, attempt, moves: 0, next_move: now }
    }

    /// What it does at this moment, if anything.
    pub fn advance(&mut self, now: Duration) -> Vec<Event> {
        if !self.state.is_live() || now < self.next_move {
            return Vec::new();
        }
        let (run, done, Attempt { tools, call_ms, claim, check_fails_with }) =
            (self.key.to_string(), self.moves, self.attempt);
        (self.moves, self.next_move) = (done + 1, now + Duration::from_millis(*call_ms));
        let mut events = Vec::new();
        match done.checked_sub(1) {
            None => events.push(turn_began(run.clone(), Origin::Unattended, self.job.id)),
            Some(last) => {
                let outcome =
                    check_fails_with.map_or(CheckOutcome::Passed, |output| CheckOutcome::Failed(output.into()));
                let (call, is_check) = (last.to_string(), tools[last] == CHECK);
                let succeeded = !is_check || outcome == CheckOutcome::Passed;
                events.extend(is_check.then(|| Event::CheckEnded { call: call.clone(), outcome }));
                events.push(Event::ToolReturned { call, tool: self.tool(tools[last]), succeeded });
            }
        }
        match tools.get(done) {
            Some(name) => events.push(Event::ToolCalled { run, call: done.to_string(), tool: self.tool(name) }),
            None => events.extend([
                Event::Report(json!({"status": "done", "result": claim})),
                Event::Output { run: run.clone(), text: (*claim).into(), usage: None },
                Event::TurnEnded { run, failed: false },
            ]),
        }
        events
    }

    pub fn record(&self) -> RunRecord {
        RunRecord { child: self.key.clone(), state: self.state, detail: None }
    }

    fn tool(&self, name: &str) -> Tool {
        let mut tool = tool(if name == CHECK { "exec" } else { name }.into());
        tool.check = self.job.check.filter(|_| name == CHECK).map(Into::into);
        tool
    }
}
