//! The person's part in a session: prompts, permissions and stops.

use planrail_core::Timestamp;
use planrail_core::observed::Moment;
use planrail_core::text::brief;
use serde_json::{Value, json};

use super::Conversation;
use crate::dialect::{self, planrail, qwen};
use crate::json::{self, Json};
use crate::turns::{Ask, Turns};

const ASKED_CHARS: usize = 200;

/// A message that stops one subagent.
pub struct Stop {
    pub method: &'static str,
    pub params: Value,
    pub is_request: bool,
}

impl Conversation {
    pub fn prompt(&mut self, params: Json<'_>, moment: Moment) {
        self.finish_loading(moment);
        if !planrail::is_note(params) {
            let text = json::list(params.get("prompt")).iter().find_map(|block| block.get("text").as_str());
            self.session.prompt(text.unwrap_or_default());
        }
        (self.was_prompted, self.has_untold_stop) = (true, false);
        self.turns_mut().prompted();
    }

    pub fn cancel(&mut self, moment: Moment) {
        self.has_untold_stop = self.turns_mut().is_in_one();
        self.listener().stop(moment);
    }

    /// A turn has ended. Another, which was waiting or took its place, may go on.
    pub fn end_turn(&mut self, stop_reason: Option<&str>, moment: Moment) {
        let is_cancelled = stop_reason == Some("cancelled");
        if !self.turns.is_in_one() {
            self.listener().end_turn(is_cancelled || stop_reason.is_none(), moment);
            for subagent in Vec::from_iter(self.session.live_subagents()) {
                if self.children.has(&subagent.execution.id) {
                    self.session.send_to_background(&subagent.execution.id);
                }
            }
        } else if is_cancelled {
            self.listener().stop(moment);
        }
    }

    /// The agent asks for a permission or, with no tool call, for an answer.
    pub fn ask(&mut self, request: String, params: Json<'_>, child: Option<&str>, moment: Moment) {
        let message = params.get("toolCall");
        let call = json::name(message.get("toolCallId")).map(String::from);
        self.tool_call(message, child, moment);
        if let Some(call) = call.as_deref().filter(|call| self.session.knows(call)) {
            self.session.withhold(call, moment);
        }
        self.wait_for_person(request, params, call);
    }

    pub fn wait_for_person(&mut self, request: String, params: Json<'_>, call: Option<String>) {
        let message = params.get("toolCall");
        let title = message.get("title").as_str().or(params.get("message").as_str()).unwrap_or_default();
        let plan = dialect::switches_mode(message).then(|| dialect::proposed_plan(message)).flatten();
        let words = if plan.is_some() { String::new() } else { brief(title, ASKED_CHARS) };
        let rejecting = json::list(params.get("options")).iter().filter(|option| dialect::rejects(option));
        let rejections = rejecting.filter_map(|option| option.get("optionId").as_str().map(Into::into)).collect();
        let proposal = plan.unwrap_or_else(|| title.to_owned());
        self.turns_mut().ask(Ask { request, call, words, proposal, rejections });
    }

    /// The client has answered a request of [`Conversation::ask`].
    pub fn decide(&mut self, request: &str, answer: Json<'_>, moment: Moment) {
        let Some(ask) = self.turns_mut().take_ask(request) else { return };
        let chosen = answer.get("result").get("outcome").get("optionId").as_str();
        let is_rejected = chosen.is_some_and(|chosen| ask.rejections.iter().any(|it| it == chosen));
        if is_rejected {
            self.session.turn_down(&ask.proposal);
        }
        if let Some(call) = &ask.call {
            self.session.decide(call, chosen.is_some() && !is_rejected, moment);
        }
    }

    /// How to stop a subagent, if its agent has a way.
    pub fn stop_of(&self, execution: &str) -> Option<Stop> {
        if self.children.can_cancel(execution) {
            return Some(Stop { method: "session/cancel", params: json!({"sessionId": execution}), is_request: false });
        }
        let params = json!({"sessionId": self.id, "taskId": self.rows.task(execution)?, "taskKind": "agent"});
        Some(Stop { method: qwen::CANCEL_TASK, params, is_request: true })
    }

    pub fn close(&mut self, at: Timestamp, moment: Moment) {
        self.finish_loading(moment);
        self.session.settle(moment);
        (*self.turns_mut(), self.gone_at, self.was_prompted) = (Turns::default(), Some(at), false);
    }

    /// What ran when it was closed does not run now.
    pub fn reopen(&mut self, moment: Moment) {
        if let Some(at) = self.gone_at.take() {
            self.session.interrupt(Moment { at, ..moment });
            self.has_new_standing = true;
        }
    }

    pub fn turns_mut(&mut self) -> &mut Turns {
        self.has_new_standing = true;
        &mut self.turns
    }
}
