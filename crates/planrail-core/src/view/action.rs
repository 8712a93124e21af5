//! The buttons that a steered plan offers right now.

use std::collections::HashSet;
use std::fmt;

use super::{Choice, Command};
use crate::ids::digest;
use crate::limits::TEXT_CHARS;
use crate::plan::{Approval, Item, Mode, Phase, Plan, Status};
use crate::text::brief;
use crate::{ItemId, PlanId};

/// A button. [`Action::choice`] says what it does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub command: Command,
    pub press: Press,
}

/// What a button sends back, as `plan:token`. The token names the command and the moment at which it was offered, so
/// a doubled or stale press matches no button of the present plan.
#[derive(Clone, Debug, Eq)]
pub struct Press {
    pub plan: PlanId,
    token: String,
    /// Known where it is offered, and not where it is read back.
    choice: Option<Choice>,
    /// What the person typed beside the button. It follows the token after a space.
    reason: String,
}

impl Action {
    /// Those of the card: the plan's own, and then each item's.
    pub fn offered(plan: &Plan) -> Vec<Action> {
        if !takes_commands(plan) {
            return Vec::new();
        }
        let mut actions = Vec::new();
        if plan.is_active() {
            let first = match &plan.phase {
                Phase::Proposed => Choice::Start,
                Phase::Waiting { .. } if plan.is_unbegun() => Choice::Start,
                Phase::Waiting { question } if plan.notes.own.in_doubt || question.is_empty() => Choice::Resume,
                Phase::Paused | Phase::Stalled | Phase::Interrupted => Choice::Resume,
                _ => Choice::Pause,
            };
            actions.extend([first, Choice::Cancel].map(|choice| Action::new(plan, choice, plan.commands)));
        }
        for item in plan.awaiting_approval() {
            // Each time that they are asked has a press of its own, so that none approves other words or a later attempt.
            if let Some(Approval::Asked(epoch)) = plan.approval(&item.id) {
                let choices = [Choice::Approve, Choice::Skip].map(|choice| choice(item.id.clone()));
                actions.extend(choices.map(|choice| Action::new(plan, choice, epoch)));
            }
        }
        for item in plan.items.iter().filter(|item| item.status == Status::Failed) {
            let failed_at = item.record.ended_at.unwrap_or_default().0;
            let choices = [Choice::Retry, Choice::Skip].map(|choice| choice(item.id.clone()));
            actions.extend(choices.map(|choice| Action::new(plan, choice, failed_at)));
        }
        for item in plan.outdated_items() {
            let choices = [Choice::Redo, Choice::Keep].map(|choice| choice(item.id.clone()));
            actions.extend(choices.map(|choice| Action::new(plan, choice, item.record.ended_at.unwrap_or_default().0)));
        }
        actions
    }

    /// Further ones, for a surface that shows one item in full.
    pub fn offered_for(plan: &Plan, item: &Item) -> Vec<Action> {
        let (id, ended_at) = (item.id.clone(), item.record.ended_at.unwrap_or_default().0);
        match item.status {
            _ if !takes_commands(plan) => Vec::new(),
            Status::Pending if !plan.needs_approval(&id) => {
                vec![Action::new(plan, Choice::AskFirst(id), plan.commands)]
            }
            Status::Completed if !plan.is_outdated(&id) => vec![Action::new(plan, Choice::Redo(id), ended_at)],
            _ => Vec::new(),
        }
    }

    /// Every button of any surface, and what a person can ask for by name though no button offers it. Each is there once.
    pub fn possible(plan: &Plan) -> Vec<Action> {
        let mut actions = Action::offered(plan);
        actions.extend(plan.items.iter().flat_map(|item| Action::offered_for(plan, item)));
        if !takes_commands(plan) || !plan.is_active() {
            return actions;
        }
        if matches!(plan.phase, Phase::Waiting { .. } | Phase::Stalled | Phase::Interrupted) {
            let other = if actions[0].choice() == Choice::Pause { Choice::Resume } else { Choice::Pause };
            actions.push(Action::new(plan, other, plan.commands));
        }
        let with_buttons: HashSet<_> = actions.iter().filter_map(|action| action.skips()).collect();
        for item in plan.items.iter().filter(|item| item.status.is_open() && !with_buttons.contains(&item.id)) {
            // So that none approves other words or a later attempt.
            let moment = format!("{} {}", plan.revision, plan.executions.len());
            let approval = plan.needs_approval(&item.id).then(|| Choice::Approve(item.id.clone()));
            actions.extend(approval.map(|choice| Action::new(plan, choice, moment)));
            actions.push(Action::new(plan, Choice::Skip(item.id.clone()), &item.content));
        }
        actions
    }

    /// The button that `press` came from, unless it is stale.
    pub fn pressed(plan: &Plan, press: &Press) -> Option<Action> {
        let is_pressed = |action: &Action| action.press == *press;
        Action::offered(plan)
            .into_iter()
            .find(is_pressed)
            .or_else(|| Action::possible(plan).into_iter().find(is_pressed))
    }

    fn skips(&self) -> Option<ItemId> {
        if let Choice::Skip(item) = self.choice() { Some(item) } else { None }
    }

    pub fn choice(&self) -> Choice {
        self.press.choice.clone().unwrap_or_else(|| self.command.choice())
    }

    fn new(plan: &Plan, choice: Choice, moment: impl fmt::Display) -> Action {
        let token = digest(&[&plan.id, choice.verb(), choice.item().map_or("", |id| id), &moment.to_string()]);
        Action {
            command: choice.nearest(),
            press: Press { plan: plan.id.clone(), token, choice: Some(choice), reason: String::new() },
        }
    }
}

fn takes_commands(plan: &Plan) -> bool {
    plan.mode == Mode::Steered && !plan.is_stopped() && plan.phase != Phase::Dormant && !plan.notes.own.only_watched
}

impl Press {
    /// Whether this is a Cancel that `plan` has ever offered. A Cancel is never stale.
    pub fn cancels(&self, plan: &Plan) -> bool {
        (0..=plan.commands).rev().any(|moment| *self == Action::new(plan, Choice::Cancel, moment).press)
    }

    pub fn read(data: &str) -> Option<Press> {
        let (data, reason) = data.trim().split_once(' ').unwrap_or((data.trim(), ""));
        let (plan, token) = data.rsplit_once(':')?;
        Some(Press { plan: plan.into(), token: token.to_owned(), choice: None, reason: String::new() }.because(reason))
    }

    pub fn because(self, reason: &str) -> Press {
        Press { reason: brief(reason, TEXT_CHARS), ..self }
    }

    pub(crate) fn reason(&self) -> &str {
        &self.reason
    }
}

impl PartialEq for Press {
    fn eq(&self, other: &Press) -> bool {
        (&self.plan, &self.token) == (&other.plan, &other.token)
    }
}

impl fmt::Display for Press {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.reason.is_empty() { "" } else { " " };
        write!(f, "{}:{}{gap}{}", self.plan, self.token, self.reason)
    }
}
