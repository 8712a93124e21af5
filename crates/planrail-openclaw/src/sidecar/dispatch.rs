//! Where planrail may start workers itself. That rests on parts of the gateway that can change with any version.

use serde::{Deserialize, Serialize};

use super::keys;

/// The versions on which `e2e/openclaw` has shown that such workers keep to the requester's rights.
const SHOWN_ON: [&str; 1] = ["2026.9.6"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dispatch {
    Auto,
    Agent,
}

/// Why the agent spawns every step on this version of the gateway, if it does.
pub fn obstacle(setting: Dispatch, gateway: &str) -> Option<String> {
    match setting {
        Dispatch::Agent => Some("dispatch is set to agent".to_owned()),
        Dispatch::Auto if SHOWN_ON.contains(&gateway) => None,
        Dispatch::Auto => {
            Some(format!("auto has been shown only on OpenClaw {}, and this is {gateway}", SHOWN_ON.join(", ")))
        }
    }
}

/// A subagent is told of its children in its own way.
pub fn suits(session: &str) -> bool {
    !keys::is_subagent(session)
}
