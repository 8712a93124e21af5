//! What planrail needs of the gateway's config.

use std::path::Path;

use serde_json::Value;

use super::key::Key;
use super::tool_policy::{self, Obstacle};
use super::{PLUGIN_ID, entry};

/// `config` with the plugin allowed to load and use its hooks. `home` is the store's folder, if not the default.
pub fn permit_plugin(config: &mut Value, home: Option<&Path>) {
    entry().join("enabled").set(config, true);
    entry().join("hooks.allowConversationAccess").set(config, true);
    let injection = entry().join("hooks.allowPromptInjection");
    if injection.get(config).is_some() {
        injection.set(config, true);
    }
    if let Some(home) = home {
        entry().join("config.home").set(config, home.to_string_lossy());
    }
    // An absent or empty allow list allows every plugin.
    let allow = Key::new("plugins.allow");
    if allow.list(config).is_some_and(|list| !list.is_empty()) {
        add_plugin(config, &allow);
    }
    retain(config, &Key::new("plugins.deny"), |id| id != PLUGIN_ID);
}

/// Adds the plugin to each allow list that hides its tools. A deny list is the operator's word, and stays.
pub fn offer_tools(config: &mut Value) {
    let agents = tool_policy::agents(config).into_iter();
    for obstacle in agents.flat_map(|agent| tool_policy::obstacles(config, agent)).collect::<Vec<_>>() {
        if let Obstacle::NotListed(list) = obstacle {
            add_plugin(config, &list);
        }
    }
}

/// The gateway's own `progress_card` would be a second way to plan.
pub fn remove_rival_tool(config: &mut Value) {
    Key::new("tools.updatePlan").set(config, false);
}

/// Drops the entries of a list that `keep` refuses.
pub fn retain(config: &mut Value, list: &Key, keep: impl Fn(&str) -> bool) {
    if let Some(entries) = list.list(config) {
        let kept: Value = entries.into_iter().filter(|entry| keep(entry)).collect();
        list.set(config, kept);
    }
}

fn add_plugin(config: &mut Value, list: &Key) {
    let entries = list.list(config).unwrap_or_default();
    if !entries.contains(&PLUGIN_ID) {
        let longer: Value = entries.into_iter().chain([PLUGIN_ID]).collect();
        list.set(config, longer);
    }
}
