//! ACP's own subagents: sessions that a `subagent_update` announces, and that then speak under their own ids.

use std::collections::HashMap;

use planrail_core::observed::{Moment, News, Output, OutputKind, Report, Session};
use planrail_core::plan::ExecutionStatus;

use crate::json::{self, Json};

#[derive(Default)]
pub struct Children(HashMap<String, Child>);

struct Child {
    /// `None` if the main agent started it.
    parent: Option<String>,
    can_be_cancelled: bool,
}

impl Children {
    pub fn has(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    pub fn can_cancel(&self, id: &str) -> bool {
        self.0.get(id).is_some_and(|child| child.can_be_cancelled)
    }

    /// A `subagent_update` of `speaker`, or of the main agent. Returns a child that has become idle for no reason given.
    pub fn update<'a>(
        &mut self,
        update: Json<'a>,
        speaker: Option<&str>,
        session: &mut Session,
        moment: Moment,
    ) -> Option<&'a str> {
        let id = update.get("sessionId").as_str()?;
        let child =
            self.0.entry(id.to_owned()).or_insert(Child { parent: speaker.map(Into::into), can_be_cancelled: false });
        if update.as_object().is_some_and(|fields| fields.contains_key("capabilities")) {
            child.can_be_cancelled = update.get("capabilities").get("cancel").is_object();
        }
        let (state, is_new) = (update.get("state"), !session.knows(id));
        // It may have finished, have died with an earlier run of the agent, or not have been given work yet.
        let is_just_idle = state.get("state").as_str() == Some("idle") && state.get("stopReason").is_null();
        let seen = |status| News::Seen { status, asked: moment.serial, resumable: true };
        let news = status(state).filter(|_| !is_just_idle).map_or(News::Announced, seen);
        if is_new && news == News::Announced {
            session.withhold(id, moment);
        }
        let (title, description) = (update.get("title").as_str(), update.get("description").as_str());
        let tag = title.into_iter().chain(description).find_map(super::tag);
        let name = title.or(description.filter(|_| is_new));
        let report = Report {
            parent: child.parent.as_deref().map(Into::into),
            todo: tag.map(|(todo, _)| todo.into()),
            label: name.map(|name| super::tag(name).map_or_else(|| name.to_owned(), |(_, rest)| rest)),
            result: state.get("error").get("message").as_str().map(Into::into),
            tokens: json::whole(state.get("usage").get("totalTokens")),
            ..Report::new(id.into(), news)
        };
        session.report(report, moment);
        is_just_idle.then_some(id)
    }

    /// A `session_message` is a task on its way down, and a result on its way up.
    pub fn message(&self, update: Json<'_>, speaker: Option<&str>, session: &mut Session, moment: Moment) {
        let (sender, text) = (update.get("senderSessionId").as_str(), json::text_of(update.get("content")));
        let is_from_below = |sender: &&str| self.0.get(*sender).is_some_and(|child| child.parent.as_deref() == speaker);
        if let Some(child) = sender.filter(is_from_below) {
            session.report(Report { result: Some(text), ..Report::new(child.into(), News::Announced) }, moment);
        } else if let Some(child) = speaker.filter(|_| speaker == update.get("recipientSessionId").as_str()) {
            session.output(child, Output::new(OutputKind::Task, text, moment.at));
        }
    }
}

/// Of a child's `state`.
pub fn status(state: Json<'_>) -> Option<ExecutionStatus> {
    Some(match (state.get("state").as_str()?, state.get("stopReason").as_str()) {
        ("running" | "requires_action", _) => ExecutionStatus::Running,
        ("idle", Some("cancelled")) => ExecutionStatus::Cancelled,
        ("idle", Some("error" | "refusal" | "max_tokens" | "max_turn_requests")) => ExecutionStatus::Failed,
        ("idle", _) => ExecutionStatus::Completed,
        // The agent cannot tell, so the child must not be shown as running.
        _ => ExecutionStatus::Paused,
    })
}
