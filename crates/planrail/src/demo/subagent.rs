//! A scripted subagent: a few tool calls, a report, and its end.

use std::time::Duration;

use planrail_core::SessionKey;
use planrail_core::host::{Event, Origin, RunRecord, RunState};
use planrail_core::hosts::openclaw::tool;
use serde_json::json;

use super::script::Attempt;
use super::turn_began;

pub struct Subagent {
    pub key: SessionKey,
    pub job: &'static str,
    pub state: RunState,
    attempt: &'static Attempt,
    moves: usize,
    next_move: Duration,
}

impl Subagent {
    pub fn new(key: SessionKey, job: &'static str, attempt: &'static Attempt, now: Duration) -> Self {
        Subagent { key, job, state: RunState::Running, attempt, moves: 0, next_move: now }
    }

    /// What it does at this moment, if anything.
    pub fn advance(&mut self, now: Duration) -> Vec<Event> {
        if !self.state.is_live() || now < self.next_move {
            return Vec::new();
        }
        let (run, done, Attempt { tools, call_ms, outcome }) = (self.key.to_string(), self.moves, self.attempt);
        (self.moves, self.next_move) = (done + 1, now + Duration::from_millis(*call_ms));
        let mut events = vec![match done.checked_sub(1) {
            None => turn_began(run.clone(), Origin::Unattended, self.job),
            Some(last) => {
                Event::ToolReturned { call: last.to_string(), tool: tool(tools[last].into()), succeeded: true }
            }
        }];
        match tools.get(done) {
            Some(&name) => events.push(Event::ToolCalled { run, call: done.to_string(), tool: tool(name.into()) }),
            None => {
                let (status, result) = outcome.map_or_else(|cause| ("failed", cause), |result| ("done", result));
                events.push(Event::Report(json!({"status": status, "result": result})));
                events.push(Event::TurnEnded { run, failed: false });
            }
        }
        events
    }

    pub fn record(&self) -> RunRecord {
        RunRecord { child: self.key.clone(), state: self.state, detail: None }
    }
}
