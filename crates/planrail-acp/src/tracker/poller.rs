//! Asks for a snapshot every three seconds while a subagent runs, and sleeps otherwise.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{Sender, Shared, Stage};
use crate::Side;
use crate::json::Json;
use crate::observer::Observer;

const INTERVAL: Duration = Duration::from_secs(3);
/// An agent with this many requests unanswered is asked no more until it answers.
const UNANSWERED: usize = 32;

pub struct Polls {
    /// How the id of each request starts.
    prefix: String,
    sent: u64,
    unanswered: usize,
    /// When each session that is being polled is due, by its position.
    due: HashMap<usize, Instant>,
}

impl Polls {
    pub fn new(prefix: String) -> Self {
        Polls { prefix, sent: 0, unanswered: 0, due: HashMap::new() }
    }

    /// Whether the agent's message answers a request of ours.
    pub fn take_answer(&mut self, message: Json<'_>) -> bool {
        let is_own = message.get("id").as_str().is_some_and(|id| id.starts_with(&self.prefix))
            && message.get("method").is_null();
        self.unanswered = if is_own { 0 } else { self.unanswered };
        is_own
    }

    pub fn forget_unanswered(&mut self) {
        self.unanswered = 0;
    }

    pub fn needs_planning(&self, observer: &Observer, session: usize) -> bool {
        self.wanted(observer, session)
            && (observer.conversations[session].needs_snapshot || !self.due.contains_key(&session))
    }

    fn wanted(&self, observer: &Observer, session: usize) -> bool {
        let conversation = &observer.conversations[session];
        let can_ask = conversation.has_snapshots && !observer.snapshots.is_empty() && self.unanswered < UNANSWERED;
        let is_listening = conversation.gone_at.is_none() && !conversation.is_loading();
        can_ask && is_listening && (conversation.needs_snapshot || conversation.session.is_running())
    }

    /// The requests that are due now.
    fn plan(&mut self, observer: &mut Observer, now: Instant) -> Vec<String> {
        let mut requests = Vec::new();
        for session in 0..observer.conversations.len() {
            if !self.wanted(observer, session) {
                self.due.remove(&session);
                continue;
            }
            let conversation = &mut observer.conversations[session];
            let due = self.due.entry(session).or_insert(now + INTERVAL);
            if std::mem::take(&mut conversation.needs_snapshot) || *due <= now {
                *due = now + INTERVAL;
                (self.sent, self.unanswered) = (self.sent + 1, self.unanswered + 1);
                let (id, method) = (format!("{}{}", self.prefix, self.sent), observer.snapshots[0]);
                let params = json!({"sessionId": conversation.id});
                requests.push(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
            }
        }
        requests
    }
}

pub fn run(shared: &Shared, mut send: Sender) {
    let mut state = shared.lock();
    while state.stage == Stage::Open {
        let super::State { polls, observer, fetched, .. } = &mut *state;
        let (requests, updates) = (polls.plan(observer, Instant::now()), std::mem::take(fetched));
        if requests.is_empty() && updates.is_empty() {
            let next = polls.due.values().min().map(|due| due.saturating_duration_since(Instant::now()));
            state = shared.wait(&shared.wake_poller, state, next);
            continue;
        }
        let now = planrail_store::now();
        requests.iter().for_each(|request| drop(state.hear(Side::Client, request, now)));
        drop(state);
        requests.into_iter().for_each(|request| send(Side::Agent, request));
        updates.into_iter().for_each(|update| send(Side::Client, update));
        state = shared.lock();
    }
}

#[cfg(test)]
mod tests {
    use planrail_core::Timestamp;

    use super::*;

    fn hear(observer: &mut Observer, status: &str, meta: serde_json::Value) {
        let update =
            json!({"sessionUpdate": "tool_call", "toolCallId": "x", "title": "task", "status": status, "_meta": meta});
        let message = json!({"method": "session/update", "params": {"sessionId": "s", "update": update}});
        observer.hear(Side::Agent, &(&message).into(), Timestamp(0));
    }

    /// The seconds, of the next `count`, in which a request goes out.
    fn polled(observer: &mut Observer, count: u64) -> Vec<u64> {
        let (mut polls, start) = (Polls::new("p-".into()), Instant::now());
        (0..count).filter(|&second| !polls.plan(observer, start + Duration::from_secs(second)).is_empty()).collect()
    }

    #[test]
    fn a_snapshot_is_asked_for_every_three_seconds_while_a_subagent_runs_and_never_else() {
        let mut observer = Observer::new();
        hear(&mut observer, "in_progress", json!({"toolName": "agent"}));
        assert_eq!(polled(&mut observer, 10), [3, 6, 9]);
        assert_eq!(polled(&mut observer, 1_000).len(), UNANSWERED);
        hear(&mut observer, "completed", json!({"toolName": "agent"}));
        assert!(polled(&mut observer, 10).is_empty());
    }

    #[test]
    fn an_agent_of_another_dialect_is_not_asked() {
        let mut observer = Observer::new();
        hear(&mut observer, "in_progress", json!(null));
        assert!(observer.conversations[0].session.is_running());
        assert!(polled(&mut observer, 10).is_empty());
    }
}
