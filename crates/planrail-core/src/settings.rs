//! What an owner can choose for one agent. `docs/settings.md` describes each.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::hosts::openclaw::COORDINATOR_TOOLS;
use crate::plan::{Display, Language, Refresh};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub enabled: bool,
    pub language: CardLanguage,
    pub refresh: Refresh,
    pub confirmation_gate: ConfirmationGate,
    pub coordinator_mode: bool,
    /// A name that ends in `*` matches every tool that begins with it.
    pub coordinator_tools: Vec<String>,
    pub side_calls: u32,
    pub max_attempts: u32,
    pub stall_minutes: f64,
    pub promise_guard: PromiseGuard,
    pub confirmation_guard: bool,
    /// How many live subagents the host allows a session. It comes from the host's own config.
    #[serde(skip)]
    pub slots: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CardLanguage {
    Auto,
    En,
    Zh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConfirmationGate {
    Once,
    Off,
    Approve,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PromiseGuard {
    Off,
    Observe,
    EnforceActivePlan,
    EnforceTaskTurn,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            enabled: true,
            language: CardLanguage::Auto,
            refresh: Refresh::Auto,
            confirmation_gate: ConfirmationGate::Once,
            coordinator_mode: true,
            coordinator_tools: COORDINATOR_TOOLS.iter().map(|tool| (*tool).to_owned()).collect(),
            side_calls: 3,
            max_attempts: 3,
            stall_minutes: 5.0,
            promise_guard: PromiseGuard::EnforceTaskTurn,
            confirmation_guard: true,
            slots: 5,
        }
    }
}

impl Settings {
    pub(crate) fn display(&self) -> Display {
        let language = match self.language {
            CardLanguage::Auto => None,
            CardLanguage::En => Some(Language::En),
            CardLanguage::Zh => Some(Language::Zh),
        };
        Display { language, refresh: self.refresh }
    }

    pub(crate) fn coordinator_may_use(&self, tool: &str) -> bool {
        let matches = |entry: &String| entry.strip_suffix('*').map_or(entry == tool, |start| tool.starts_with(start));
        self.coordinator_tools.iter().any(matches)
    }

    /// `None` when workers are never called stalled.
    pub(crate) fn stall_after(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.stall_minutes * 60.0).ok().filter(|after| !after.is_zero())
    }
}
