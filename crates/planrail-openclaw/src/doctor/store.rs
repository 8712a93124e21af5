//! The store, and whether the gateway uses the same one.

use planrail_store::Store;
use serde_json::Value;

use super::Finding;
use crate::install::config;

pub fn health() -> Finding {
    match Store::open_default().and_then(|store| Ok((store.check()?, store))) {
        Ok((1, store)) => Finding::well("store", format!("1 plan in {}", store.path().display())),
        Ok((plans, store)) => Finding::well("store", format!("{plans} plans in {}", store.path().display())),
        Err(error) => {
            // Each of the store's errors ends with its fix.
            let message = error.to_string();
            let (text, fix) = message.rsplit_once(". ").unwrap_or((&message, ""));
            Finding::problem("store", text, fix)
        }
    }
}

pub fn shared_with(gateway: &Value) -> Option<Finding> {
    let ours = std::path::absolute(planrail_store::home().ok()?).ok()?;
    let (text, fix) = match config::home_setting(gateway) {
        Some(theirs) if theirs == ours => return None,
        Some(theirs) => (
            format!("the gateway keeps its plans in {}, but this command reads {}", theirs.display(), ours.display()),
            "Set PLANRAIL_HOME in this shell to the gateway's folder.",
        ),
        None => (
            format!(
                "PLANRAIL_HOME is {} here, but the plugin's `home` setting is not set",
                config::store_folder()?.display()
            ),
            "Run `planrail install openclaw` to set it, or unset PLANRAIL_HOME.",
        ),
    };
    Some(Finding::problem("store", text, fix))
}
