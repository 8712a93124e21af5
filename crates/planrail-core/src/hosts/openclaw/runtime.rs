//! The programs that the gateway can run an agent on.

use serde::Deserialize;

use crate::host::{Means, Origin};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Runtime {
    #[default]
    Openclaw,
    Codex,
    ClaudeCli,
    #[serde(other)]
    Unknown,
}

impl Runtime {
    pub fn means(self, origin: Origin) -> Means {
        let is_known = self != Runtime::Unknown;
        let has_tools = !(self == Runtime::ClaudeCli && origin == Origin::Announce);
        Means { has_tools, is_seen: is_known, can_lend_seat: is_known, ..Means::ALL }
    }
}
