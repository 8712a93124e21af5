//! The store, and whether the gateway uses the same one.

use planrail_store::Store;
use serde_json::Value;

use super::Finding;
use crate::install::config;

pub fn health() -> Vec<Finding> {
    examine().unwrap_or_else(|error| {
        // Each of the store's errors ends with its fix.
        let message = error.to_string();
        let (text, fix) = message.rsplit_once(". ").unwrap_or((&message, ""));
        vec![Finding::problem("store", text, fix)]
    })
}

fn examine() -> planrail_store::Result<Vec<Finding>> {
    let store = Store::open_default()?;
    let (count, damage) = (store.check()?, store.damage()?);
    let plural = |count| if count == 1 { "" } else { "s" };
    let whole = Finding::well("store", format!("{count} plan{} in {}", plural(count), store.path().display()));
    let plans = damage.plans.iter().map(|plan| Finding::problem("store", plan.problem(), plan.fix()));
    let rows = damage.rows.iter().map(|&(table, count)| {
        let text = format!("{count} row{} of `{table}` cannot be read, and planrail does without", plural(count));
        Finding::problem("store", text, "Restore a backup if anything is missed. Such rows go when they are pruned.")
    });
    Ok([whole].into_iter().chain(plans).chain(rows).collect())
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
