//! What the sidecar needs of the gateway's config.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use planrail_chat::Accounts;
use planrail_core::SessionKey;
use planrail_core::host::{self, Sender};
use planrail_core::hosts::openclaw;
use planrail_core::plan::Route;
use planrail_core::steer::{Judge, Settings};
use planrail_engine::Host;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::dispatch::{self, Dispatch};
use super::{address, keys};

/// As the shim sends it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Configure {
    pub version: String,
    /// Differs for each start of the gateway.
    pub boot: String,
    /// Of the gateway's process.
    pid: Option<u32>,
    #[serde(default)]
    settings: Map<String, Value>,
    #[serde(default)]
    channels: Value,
    /// `commands.ownerAllowFrom`.
    #[serde(default)]
    owners: Vec<Value>,
    /// `agents.defaults.subagents.maxChildrenPerAgent`.
    slots: Option<usize>,
    /// The gateway's version.
    #[serde(default)]
    gateway: String,
    /// `session.mainKey`.
    main_key: Option<String>,
}

/// The settings that cannot differ between agents.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Shared {
    pub feishu_monthly_ticks: u32,
    pub retention_days: u32,
}

/// The settings of one agent that say what this host may do for it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Own {
    judge: Judge,
    pub dispatch: Dispatch,
    solo: bool,
}

#[derive(Clone)]
struct Agent {
    settings: Arc<Settings>,
    own: Own,
}

#[derive(Clone)]
pub struct Config {
    pub(super) shared: Shared,
    pub(super) accounts: Arc<Accounts>,
    pub(super) pid: Option<u32>,
    boot: String,
    channels: Value,
    owners: Vec<String>,
    gateway: String,
    main_key: String,
    default: Agent,
    agents: HashMap<String, Agent>,
}

impl Default for Shared {
    fn default() -> Self {
        Shared { feishu_monthly_ticks: 3_000, retention_days: 90 }
    }
}

impl Default for Own {
    fn default() -> Self {
        Own { judge: Judge::Model, dispatch: Dispatch::Auto, solo: true }
    }
}

impl Config {
    pub(super) fn read(
        Configure { boot, pid, settings, channels, owners, slots, gateway, main_key, .. }: Configure,
    ) -> Result<Config> {
        let with = |own: &Value| -> serde_json::Result<Agent> {
            let mut merged = settings.clone();
            merged.extend(own.as_object().cloned().unwrap_or_default());
            let merged = Value::from(merged);
            let read = Settings::deserialize(&merged)?;
            let read = Settings { enabled: read.enabled && own != "off", slots: slots.unwrap_or(read.slots), ..read };
            Ok(Agent { settings: Arc::new(read), own: Own::deserialize(&merged)? })
        };
        let agents = settings.get("agents").and_then(Value::as_object).into_iter().flatten();
        let agents =
            agents.map(|(id, own)| Ok((id.to_lowercase(), with(own).with_context(|| format!("agents.{id}"))?)));
        let as_text =
            |owner: &Value| owner.as_str().map_or_else(|| owner.to_string(), |owner| owner.trim().to_lowercase());
        Ok(Config {
            agents: agents.collect::<Result<_>>().context("a setting is wrong")?,
            default: with(&Value::Null).context("a setting is wrong")?,
            shared: serde_json::from_value(settings.into()).context("a setting is wrong")?,
            owners: owners.iter().map(as_text).collect(),
            main_key: main_key.map_or("main".to_owned(), |key| key.trim().to_lowercase()),
            accounts: Arc::new(Accounts::read(&channels)),
            gateway,
            pid,
            boot,
            channels,
        })
    }

    fn agent(&self, session: &SessionKey) -> &Agent {
        keys::agent(session).and_then(|agent| self.agents.get(agent)).unwrap_or(&self.default)
    }

    /// Slack and Discord run a native command in a session of its sender's own, `PREFIX:USER`.
    pub(super) fn is_slash_session(&self, session: &str) -> bool {
        let slack = &self.channels["slack"];
        let accounts = slack["accounts"].as_object().into_iter().flat_map(Map::values).chain([slack]);
        let mut chosen = accounts.filter_map(|account| account["slashCommand"]["sessionPrefix"].as_str());
        let prefix = keys::rest(session).rsplit_once(':').map_or("", |(prefix, _)| prefix);
        session.contains(":slash:") || chosen.any(|it| !prefix.is_empty() && it.trim().eq_ignore_ascii_case(prefix))
    }

    pub(super) fn courier(&self) -> planrail_chat::Config {
        let accounts = Accounts::clone(&self.accounts);
        planrail_chat::Config { accounts, feishu_monthly_ticks: self.shared.feishu_monthly_ticks }
    }

    /// An owner is listed as `ID`, `CHANNEL:ID` or `CHANNEL:user:ID`.
    pub(super) fn sender(&self, channel: String, id: String) -> Sender {
        let wanted = id.to_lowercase();
        let is_listed = self.owners.iter().any(|owner| {
            let local = owner.strip_prefix(&channel).and_then(|rest| rest.strip_prefix(':')).unwrap_or(owner);
            !wanted.is_empty() && local.strip_prefix("user:").unwrap_or(local) == wanted
        });
        if is_listed { Sender::Owner } else { Sender::Member { channel, id } }
    }
}

impl Host for Config {
    fn description(&self, session: &SessionKey) -> host::Host {
        let mut host = openclaw::HOST;
        let (own, abilities) = (&self.agent(session).own, &mut host.abilities);
        abilities.consults = own.judge == Judge::Model;
        abilities.allows_solo = own.solo;
        abilities.starts_workers =
            dispatch::obstacle(own.dispatch, &self.gateway).is_none() && dispatch::suits(session);
        // The gateway files a plugin's runs under the agent's main session.
        abilities.misplaces_workers = keys::rest(session) != self.main_key;
        abilities.waits_in_turn = keys::is_job(session);
        host
    }

    fn settings(&self, session: &SessionKey) -> &Arc<Settings> {
        &self.agent(session).settings
    }

    fn boot(&self) -> &str {
        &self.boot
    }

    fn outlives_its_work(&self, child: &SessionKey) -> bool {
        !keys::is_subagent(child)
    }

    fn kin<'k>(&self, session: &'k SessionKey) -> &'k str {
        session.strip_suffix(keys::rest(session)).filter(|prefix| !prefix.is_empty()).unwrap_or(session)
    }

    fn is_same_chat(&self, delivery: &Route, chat: &Route) -> bool {
        address::is_same_chat(delivery, chat)
    }
}

#[cfg(test)]
mod tests {
    use planrail_core::steer::ConfirmationGate;
    use serde_json::json;

    use super::*;

    fn config(more: Value) -> Config {
        let mut whole = json!({"version": "", "boot": ""});
        whole.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        Config::read(serde_json::from_value(whole).unwrap()).unwrap()
    }

    #[test]
    fn an_agent_inherits_what_it_does_not_set() {
        let agents = json!({"Ops": {"maxAttempts": 1, "judge": "builtin"}, "toy": "off"});
        let config = config(json!({"settings": {"confirmationGate": "off", "agents": agents}, "slots": 2}));
        let of = |key: &str| config.settings(&key.into());
        let ops = of("agent:ops:main");
        assert_eq!((ops.max_attempts, ops.confirmation_gate, ops.slots), (1, ConfirmationGate::Off, 2));
        assert_eq!(of("agent:main:main").max_attempts, 3);
        let consults = |key: &str| config.description(&key.into()).abilities.consults;
        assert!(consults("agent:main:main") && !consults("agent:ops:main"));
        assert!(ops.enabled && !of("agent:toy:main").enabled);
    }

    #[test]
    fn a_slash_session_is_known_by_any_prefix_that_slack_is_given() {
        let slack = json!({"accounts": {"work": {"slashCommand": {"sessionPrefix": "Cmd"}}}});
        let config = config(json!({"channels": {"slack": slack}}));
        let is_slash = |rest: &str| config.is_slash_session(&format!("agent:main:{rest}"));
        assert!(is_slash("cmd:u9") && is_slash("slack:slash:u9") && is_slash("discord:slash:7"));
        assert!(!is_slash("slack:channel:c1") && !is_slash("cmds:u9") && !is_slash("main"));
    }

    #[test]
    fn an_owner_on_one_channel_is_none_on_another() {
        let config = config(json!({"owners": ["telegram:7", 8, "slack:user:U9", "*"]}));
        let is_owner = |channel: &str, id: &str| config.sender(channel.into(), id.into()) == Sender::Owner;
        assert!(is_owner("telegram", "7") && is_owner("discord", "8") && is_owner("slack", "U9"));
        assert!(!is_owner("discord", "7") && !is_owner("telegram", "70") && !is_owner("telegram", ""));
    }
}
