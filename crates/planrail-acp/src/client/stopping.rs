//! Stopping a turn, a subagent, or an agent that will not stop.

use planrail_core::ExecutionId;
use serde_json::{Value, json};

use super::{Client, Dialogue, Refusal, Stage, Subagent};

impl Client {
    /// The subagents that these calls started, whether or not they have a plan.
    pub fn subagents(&self, dialogue: &Dialogue, calls: &[&str]) -> Vec<Subagent> {
        dialogue.session().map(|session| self.tracker.subagents(session, calls)).unwrap_or_default()
    }

    /// The main agent's subagents that have not ended.
    pub fn live_subagents(&self, dialogue: &Dialogue) -> Vec<Subagent> {
        dialogue.session().map(|session| self.tracker.live_subagents(session)).unwrap_or_default()
    }

    /// Stops the turn with the subagents that it started or, between turns, all that run in the background. Nothing
    /// that was waiting is sent.
    pub fn cancel(&self) -> Result<(), Refusal> {
        self.act(|dialogue| {
            let is_between_turns = dialogue.stage != Stage::Working;
            let mut stopped = self.live_subagents(dialogue);
            stopped.retain(|it| it.is_of_this_turn || is_between_turns);
            dialogue.is_hushed = true;
            dialogue.drop_queue();
            self.cancel_turn(dialogue);
            for subagent in stopped.iter().filter(|it| it.can_be_stopped) {
                self.send_stop(dialogue, &subagent.execution.id)?;
            }
            dialogue.permissions.iter_mut().for_each(|permission| permission.is_withdrawn = true);
            Ok(())
        })
    }

    pub fn stop_subagent(&self, id: &ExecutionId) -> Result<(), Refusal> {
        self.act(|dialogue| match self.subagents(dialogue, &[id]).pop() {
            Some(subagent) if subagent.execution.status.is_live() => self.send_stop(dialogue, id),
            _ => Err(Refusal::Settled),
        })
    }

    /// Asks whoever has the [`Agent`](super::Agent) to start it again, and to take up the session.
    pub fn restart(&self) -> Result<(), Refusal> {
        if self.is_recording() {
            return Err(Refusal::NoAgent);
        }
        let is_asked = self.dialogue.send_if_modified(|dialogue| {
            let may = dialogue.can_restart() && !dialogue.wants_restart;
            if may {
                dialogue.end("you restarted it".to_owned());
                dialogue.wants_restart = true;
            }
            may
        });
        if is_asked { Ok(()) } else { Err(Refusal::Settled) }
    }

    /// The answer to an agent that asks to begin a turn of its own. After Stop it is also told to hold back any others,
    /// or the end of a stopped subagent would set it to work again.
    pub(super) fn admit_turn(&self, dialogue: &mut Dialogue, id: Value) {
        let accepted = !dialogue.is_hushed && !dialogue.is_prompted();
        if dialogue.is_hushed {
            self.cancel_turn(dialogue);
        }
        self.send(dialogue, json!({"id": id, "result": {"accepted": accepted}}));
    }

    fn cancel_turn(&self, dialogue: &mut Dialogue) {
        if let Some(params) = dialogue.session().map(|session| json!({"sessionId": session})) {
            self.send(dialogue, json!({"method": "session/cancel", "params": params}));
        }
    }

    fn send_stop(&self, dialogue: &mut Dialogue, id: &ExecutionId) -> Result<(), Refusal> {
        let stop =
            dialogue.session().and_then(|session| self.tracker.stop_of(session, id)).ok_or(Refusal::NotOffered)?;
        match stop.is_request {
            true => self.request(dialogue, stop.method, stop.params),
            false => self.send(dialogue, json!({"method": stop.method, "params": stop.params})),
        }
        Ok(())
    }
}
