//! What a person can do to a steered plan right now.

use std::fmt;

use super::Language;
use crate::ids::digest;
use crate::plan::{Mode, Phase, Plan, Status};
use crate::{ItemId, PlanId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    Start,
    Pause,
    Resume,
    Cancel,
    Retry(ItemId),
    Skip(ItemId),
}

/// A button.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub command: Command,
    pub press: Press,
}

/// What a button sends back, as `plan:token`. The token names the command and the moment at which it was offered, so
/// a doubled or stale press matches no button of the present plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Press {
    pub plan: PlanId,
    token: String,
}

impl Action {
    pub fn offered(plan: &Plan) -> Vec<Action> {
        if plan.mode == Mode::Observed || matches!(plan.phase, Phase::Stopped { .. } | Phase::Cleared | Phase::Dormant)
        {
            return Vec::new();
        }
        let action = |command: Command, moment: i64| Action { press: Press::new(plan, &command, moment), command };
        let mut actions = Vec::new();
        if plan.is_active() {
            let first = match plan.phase {
                Phase::Proposed => Command::Start,
                Phase::Paused | Phase::Stalled | Phase::Interrupted => Command::Resume,
                _ => Command::Pause,
            };
            actions.extend([first, Command::Cancel].map(|command| action(command, plan.commands.into())));
        }
        for item in plan.items.iter().filter(|item| item.status == Status::Failed) {
            let failed_at = item.record.ended_at.unwrap_or_default().0;
            actions.extend([Command::Retry, Command::Skip].map(|command| action(command(item.id.clone()), failed_at)));
        }
        actions
    }
}

impl Command {
    /// The word after `/plan`.
    pub fn verb(&self) -> &'static str {
        self.words().0
    }

    pub fn label(&self, language: Language) -> &'static str {
        let (_, en, zh) = self.words();
        language.pick(en, zh)
    }

    pub fn item(&self) -> Option<&ItemId> {
        match self {
            Command::Retry(item) | Command::Skip(item) => Some(item),
            _ => None,
        }
    }

    fn words(&self) -> (&'static str, &'static str, &'static str) {
        match self {
            Command::Start => ("start", "Start", "开始"),
            Command::Pause => ("pause", "Pause", "暂停"),
            Command::Resume => ("resume", "Resume", "继续"),
            Command::Cancel => ("cancel", "Cancel", "取消"),
            Command::Retry(_) => ("retry", "Retry", "重试"),
            Command::Skip(_) => ("skip", "Skip", "跳过"),
        }
    }
}

impl Press {
    fn new(plan: &Plan, command: &Command, moment: i64) -> Press {
        let token = digest(&[&plan.id, command.verb(), command.item().map_or("", |id| id), &moment.to_string()]);
        Press { plan: plan.id.clone(), token }
    }

    /// Whether this is a Cancel that `plan` has ever offered. A Cancel is never stale.
    pub fn cancels(&self, plan: &Plan) -> bool {
        (0..=plan.commands).rev().any(|moment| *self == Press::new(plan, &Command::Cancel, moment.into()))
    }

    pub fn read(data: &str) -> Option<Press> {
        let (plan, token) = data.trim().rsplit_once(':')?;
        Some(Press { plan: plan.into(), token: token.to_owned() })
    }
}

impl fmt::Display for Press {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.plan, self.token)
    }
}
