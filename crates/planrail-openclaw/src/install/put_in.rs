//! `planrail install openclaw`

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use planrail_store::Store;
use serde_json::Value;

use super::cli::{MINIMUM_VERSION, OpenClaw};
use super::copies::{self, Copy, Place};
use super::gateway::Gateway;
use super::receipt::Receipt;
use super::tool_policy::{self, Obstacle};
use super::{PLUGIN_ID, change, config, entry, needs, package};
use crate::import;

/// Installs or upgrades the plugin, telling each step as a line.
pub fn install(tell: &mut dyn FnMut(String)) -> Result<()> {
    let openclaw = OpenClaw::require()?;
    ensure!(
        openclaw.is_supported(),
        "OpenClaw {} is too old: planrail needs {MINIMUM_VERSION} or later. Nothing was changed; run `openclaw update`",
        openclaw.version
    );
    let gateway = Gateway::open(openclaw)?;
    let config = &gateway.config;
    let original_text = fs::read(&config.path)?;
    tell(format!("Installing planrail {} into OpenClaw {}", env!("CARGO_PKG_VERSION"), gateway.openclaw.version));

    let copies = copies::find(config);
    let mut cleared = without_foreign_settings(&config.value);
    copies::unlink(&mut cleared, &copies);
    let earlier: Vec<_> = copies.into_iter().filter(|copy| !copy.is_planrail).collect();
    let mut wanted = cleared.clone();
    needs::permit_plugin(&mut wanted, config::store_folder().as_deref());
    needs::offer_tools(&mut wanted);
    needs::remove_rival_tool(&mut wanted);
    let changes = change::between(&config.value, &wanted);

    let previous = Receipt::read(&gateway.own_folder())?;
    let mut receipt = previous.clone();
    receipt.changes.extend(changes.iter().cloned());
    if !earlier.is_empty() && receipt.earlier_entry.is_none() {
        receipt.earlier_entry = Some(entry().get(&config.value).cloned().unwrap_or_default());
    }
    receipt.write(&gateway.own_folder())?;

    if let Err(error) = replace_plugin(&gateway, &earlier, &cleared, &mut receipt, tell) {
        roll_back(&gateway, &receipt, &previous)
            .with_context(|| format!("{error:#}\nUndoing the install failed too"))?;
        return Err(error.context("the install failed, and the config is as it was"));
    }
    gateway.configure(&wanted).with_context(|| {
        format!(
            "the plugin is in place, but its settings are not. Merge these by hand:\n{:#}\n",
            change::patch(&changes)
        )
    })?;

    tell(format!("{} {}", if changes.is_empty() { "No change to" } else { "Changed" }, config.path.display()));
    changes.iter().for_each(|change| tell(format!("  {change}")));
    warnings(&wanted).into_iter().chain(lost_comments(&config.path, &original_text)).for_each(&mut *tell);

    // An upgrade imports nothing, or it would bring back plans that were removed.
    if previous.changes.is_empty() || !earlier.is_empty() {
        import_earlier_plans(&config.folder().join("agents"), &wanted, tell)
            .context("the plugin is installed, but `planrail import` is still to be run")?;
    }
    Ok(())
}

fn import_earlier_plans(agents: &Path, config: &Value, tell: &mut dyn FnMut(String)) -> Result<()> {
    if !agents.is_dir() {
        return Ok(());
    }
    let home = config::home_setting(config).map_or_else(planrail_store::home, Ok)?;
    let report = import::import(&Store::open(&home)?, &[agents], |_, _| {})?;
    report.failures.iter().for_each(|failure| tell(format!("Skipped {failure}")));
    if !report.is_blank() {
        tell(report.to_string());
    }
    Ok(())
}

fn replace_plugin(
    gateway: &Gateway,
    earlier: &[Copy],
    cleared: &Value,
    receipt: &mut Receipt,
    tell: &mut dyn FnMut(String),
) -> Result<()> {
    for copy in earlier {
        tell(format!("Replacing the earlier planning plugin in {}", copy.folder.display()));
        if let Place::Extensions = copy.place {
            tell(format!("  kept in {}", receipt.set_aside(&copy.folder, &gateway.own_folder())?.display()));
        }
    }
    gateway.configure(cleared)?;

    let folder = gateway.config.folder().join("extensions").join(PLUGIN_ID);
    if earlier.is_empty() && package::is_in(&folder)? {
        tell(format!("The plugin in {} is up to date", folder.display()));
        return Ok(());
    }
    let staging = tempfile::Builder::new().prefix("plugin-").tempdir_in(gateway.own_folder())?;
    package::write(staging.path()).context("cannot unpack the plugin")?;
    gateway.openclaw.install_plugin(staging.path())?;
    tell(format!("Wrote the plugin to {}", folder.display()));
    Ok(())
}

fn roll_back(gateway: &Gateway, receipt: &Receipt, previous: &Receipt) -> Result<()> {
    receipt.put_back(previous)?;
    gateway.configure(&gateway.config.value)?;
    previous.write(&gateway.own_folder())
}

/// Drops the settings that planrail's schema would refuse: those of the earlier plugin.
fn without_foreign_settings(config: &Value) -> Value {
    let mut cleared = config.clone();
    let settings = entry().join("config");
    for (name, value) in settings.get(config).and_then(Value::as_object).into_iter().flatten() {
        if !package::has_setting(name, value) {
            settings.child(name).remove(&mut cleared);
        }
    }
    cleared
}

/// What keeps planrail from working that only the operator should change.
fn warnings(config: &Value) -> Vec<String> {
    let mut warnings = Vec::new();
    if config["plugins"]["enabled"] == false {
        warnings.push("Warning: plugins.enabled is false, so the gateway loads no plugin".to_owned());
    }
    for agent in tool_policy::agents(config) {
        for obstacle in tool_policy::obstacles(config, agent) {
            if let Obstacle::Denied(list) = obstacle {
                warnings.push(format!("Warning: {list} hides planrail's tools from the agent {agent}"));
            }
        }
    }
    warnings
}

/// OpenClaw writes plain JSON, so a config with comments loses them. It keeps the last few versions.
fn lost_comments(config: &Path, original: &[u8]) -> Option<String> {
    serde_json::from_slice::<Value>(original).err()?;
    let backups = format!("{}.bak", config.display());
    let files = fs::read_dir(config.parent()?).ok()?.flatten().map(|entry| entry.path());
    let mut files = files.filter(|file| file.to_string_lossy().starts_with(&backups));
    let backup = files.find(|file| fs::read(file).is_ok_and(|content| content == original))?;
    Some(format!("OpenClaw rewrote the file as plain JSON. The version with your comments is {}", backup.display()))
}
