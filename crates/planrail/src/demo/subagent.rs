//! A scripted subagent: a few tool calls, a report, and its end.

use std::time::Duration;

use planrail_core::steer::{Event, Origin, RunRecord, RunState};
use planrail_core::{SessionKey, Timestamp};
use serde_json::json;

use super::script::Attempt;

pub struct Subagent {
    pub key: SessionKey,
    pub job: &'static str,
    pub state: RunState,
    attempt: &'static Attempt,
    moves: usize,
    next_move: Timestamp,
}

impl Subagent {
    pub fn new(key: SessionKey, job: &'static str, attempt: &'static Attempt, now: Timestamp) -> Self {
        Subagent { key, job, state: RunState::Running, attempt, moves: 0, next_move: now }
    }

    /// What it does at this moment, if anything.
    pub fn advance(&mut self, now: Timestamp) -> Vec<Event> {
        if !self.state.is_live() || now < self.next_move {
            return Vec::new();
        }
        let (run, done, Attempt { tools, call_ms, outcome }) = (self.key.to_string(), self.moves, self.attempt);
        (self.moves, self.next_move) = (done + 1, now + Duration::from_millis(*call_ms));
        let mut events = vec![match done.checked_sub(1) {
            None => {
                Event::TurnBegan { run: run.clone(), origin: Origin::Unattended, prompt: self.job.into(), route: None }
            }
            Some(last) => Event::ToolReturned { call: last.to_string(), name: tools[last].into(), succeeded: true },
        }];
        match tools.get(done) {
            Some(tool) => events.push(Event::ToolCalled { run, call: done.to_string(), name: (*tool).into() }),
            None => {
                let (status, result) = outcome.map_or_else(|cause| ("failed", cause), |result| ("done", result));
                events.push(Event::Report(json!({"status": status, "result": result})));
                events.push(Event::TurnEnded { run, error: None });
            }
        }
        events
    }

    pub fn record(&self) -> RunRecord {
        RunRecord { child: self.key.clone(), state: self.state, detail: None }
    }
}
