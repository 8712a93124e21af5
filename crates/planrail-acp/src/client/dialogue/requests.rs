//! The agent's requests for permission, and the answers to them.

use planrail_core::observed::is_alike;
use planrail_core::plan::ExecutionStatus;
use serde_json::Value;

use super::{Call, Dialogue, Permission};
use crate::json::Json;

/// The plan that was turned down last, until one is approved.
#[derive(Debug)]
pub struct Rejected {
    plan: String,
    /// The person has written nothing since but notes on requests, so the next plan is this one again.
    pub is_answered_by_notes: bool,
}

impl Dialogue {
    pub(super) fn agent_asks(&mut self, id: Value, params: Json<'_>) {
        let is_own = self.is_own(params);
        let mut call = match self.call(params, params.get("toolCall")) {
            Some(call) => {
                // Some agents say that a call is in progress while they ask whether it may be made.
                call.status.take_if(|status| status.is_live());
                call.clone()
            }
            None => {
                let mut call = Call::new("");
                call.learn(params.get("toolCall"));
                call
            }
        };
        let child = params.get("sessionId").as_str().filter(|child| !is_own && self.title_of(child).is_some());
        call.parent = child.map(Into::into).or(call.parent);
        let revises = |rejected: &&Rejected| {
            call.plan.as_deref().is_some_and(|plan| rejected.is_answered_by_notes || is_alike(&rejected.plan, plan))
        };
        let rejected_plan = self.rejected.as_ref().filter(revises).map(|rejected| rejected.plan.clone());
        let mut permission = Permission::new(self.serial, id, params, call);
        (permission.is_from_subagent, permission.rejected_plan) =
            (!is_own || permission.call.parent.is_some(), rejected_plan);
        self.permissions.push(permission);
    }

    pub(super) fn client_answers(&mut self, id: &Value, outcome: Json<'_>) {
        let Some(position) = self.permissions.iter().position(|permission| permission.id == *id) else { return };
        let Permission { call, choices, is_from_subagent, .. } = self.permissions.remove(position);
        let choice = choices.into_iter().find(|choice| Some(choice.id.as_str()) == outcome.get("optionId").as_str());
        let is_allowed = choice.as_ref().is_some_and(|choice| !choice.rejects);
        if let Some(plan) = call.plan {
            self.rejected = (!is_allowed).then_some(Rejected { plan, is_answered_by_notes: true });
        }
        self.turn.has_rejection |= !is_allowed && !is_from_subagent;
        if let Some(logged) = self.logged_call(&call.id).filter(|_| !is_from_subagent) {
            logged.decision = choice.map(|choice| choice.name);
            logged.status.get_or_insert(if is_allowed { ExecutionStatus::Running } else { ExecutionStatus::Cancelled });
        }
    }
}
