//! `planrail uninstall openclaw`

use anyhow::Result;
use serde_json::Value;

use super::cli::OpenClaw;
use super::gateway::Gateway;
use super::key::Key;
use super::receipt::Receipt;
use super::{PLUGIN_ID, change, copies, entry, needs};

/// Removes the plugin and undoes its changes to the config. Plans stay in the store.
pub fn uninstall(tell: &mut dyn FnMut(String)) -> Result<()> {
    let gateway = Gateway::open(OpenClaw::require()?)?;
    let config = &gateway.config;
    let receipt = Receipt::read(&gateway.own_folder())?;
    let ours: Vec<_> = copies::find(config).into_iter().filter(|copy| copy.is_planrail).collect();
    let installed = !ours.is_empty();
    if !installed && receipt.changes.is_empty() {
        Receipt::remove(&gateway.own_folder());
        tell(format!("planrail is not installed in {}", config.folder().display()));
        return Ok(());
    }

    let mut wanted = without_planrail(&config.value, &receipt);
    copies::unlink(&mut wanted, &ours);
    if installed {
        gateway.openclaw.uninstall_plugin()?;
        tell("Removed the plugin".to_owned());
    }
    for folder in receipt.put_back(&Receipt::default())? {
        tell(format!("Put the earlier planning plugin back in {}", folder.display()));
    }
    gateway.configure(&wanted)?;
    Receipt::remove(&gateway.own_folder());

    tell(format!("Restored {}", config.path.display()));
    change::between(&config.value, &wanted).iter().for_each(|change| tell(format!("  {change}")));
    Ok(())
}

fn without_planrail(config: &Value, receipt: &Receipt) -> Value {
    let mut restored = config.clone();
    receipt.changes.iter().rev().for_each(|change| change.undo(&mut restored));
    if let Some(earlier) = &receipt.earlier_entry {
        entry().put(&mut restored, Some(earlier.clone()).filter(Value::is_object));
        return restored;
    }
    // The user's own settings wait for the next install.
    match entry().join("config").get(&restored) {
        Some(_) => entry().join("enabled").set(&mut restored, false),
        None => entry().remove(&mut restored),
    }
    // `openclaw plugins install` adds this entry with no receipt. Taking out the last one would allow every plugin.
    let allow = Key::new("plugins.allow");
    if allow.list(&restored).is_some_and(|list| list.len() > 1) {
        needs::retain(&mut restored, &allow, |id| id != PLUGIN_ID);
    }
    restored
}
