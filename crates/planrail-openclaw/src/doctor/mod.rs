//! The checks of `planrail doctor`. They change nothing in the gateway, and send nothing to a chat.

mod approvals;
mod chat;
mod dispatch;
mod plugin;
mod runtime;
mod settings;
mod store;

use anyhow::Result;
pub use planrail_core::finding::{Finding, Verdict};

use crate::install::cli::{LAST_TRIED, MINIMUM_VERSION, OpenClaw};
use crate::install::config::Config;
use crate::install::copies;

const REINSTALL: &str = "Run `planrail install openclaw`.";

/// Reports each finding as it is made, since the gateway's commands take seconds.
pub fn examine(report: &mut dyn FnMut(Finding)) {
    store::health().into_iter().for_each(&mut *report);
    if let Err(error) = examine_gateway(report) {
        report(Finding::problem("gateway", format!("{error:#}"), "Run `openclaw doctor`."));
    }
}

/// For someone who uses planrail with another agent. A gateway that does not have planrail is then no fault.
pub fn examine_if_used(report: &mut dyn FnMut(Finding)) {
    let config = Config::presumed();
    let has_receipt = config.folder().join("planrail").exists();
    if has_receipt || copies::find(&config).iter().any(|copy| copy.is_planrail) {
        return examine(report);
    }
    store::health().into_iter().for_each(&mut *report);
    if config.path.exists() {
        report(Finding::unchecked(
            "gateway",
            "OpenClaw does not have planrail. `planrail install openclaw` sets it up",
        ));
    }
}

fn examine_gateway(report: &mut dyn FnMut(Finding)) -> Result<()> {
    let Some(openclaw) = OpenClaw::find()? else {
        report(Finding::unchecked("gateway", "no `openclaw` on PATH. Other agents do not need it"));
        return Ok(());
    };
    let version = &openclaw.version;
    if !openclaw.is_supported() {
        let text = format!("OpenClaw {version} is older than {MINIMUM_VERSION}");
        report(Finding::problem("gateway", text, "Run `openclaw update`."));
        return Ok(());
    }
    if openclaw.is_untried() {
        let text = format!(
            "OpenClaw {version} is newer than {LAST_TRIED}, the last that this planrail was tried on. If plans \
             misbehave, look for a newer planrail"
        );
        report(Finding::warning("gateway", text));
    }
    let validation = openclaw.validate_config()?;
    if validation.is_missing() {
        report(Finding::unchecked("gateway", format!("OpenClaw {version} is not set up for this user")));
        return Ok(());
    }
    if let Some(objection) = validation.objection() {
        report(Finding::problem("gateway", objection, "Correct the file, or run `openclaw doctor --fix`."));
        return Ok(());
    }
    let config = Config::read(&validation.path)?;
    report(Finding::well("gateway", format!("OpenClaw {version}, with {}", config.path.display())));

    let (ours, earlier): (Vec<_>, Vec<_>) = copies::find(&config).into_iter().partition(|copy| copy.is_planrail);
    for copy in earlier {
        let text = format!("the earlier planning plugin is still in {}", copy.folder.display());
        report(Finding::problem("plugin", text, REINSTALL));
    }
    if ours.is_empty() {
        report(Finding::problem("plugin", "planrail is not installed in this gateway", REINSTALL));
        return Ok(());
    }
    report(plugin::health(&openclaw.inspect_plugin()?));
    settings::findings(&config.value).into_iter().chain(store::shared_with(&config.value)).for_each(&mut *report);
    runtime::findings(&config.value).into_iter().for_each(&mut *report);
    approvals::findings(&config.value).into_iter().for_each(&mut *report);
    dispatch::findings(&config.value, version).into_iter().for_each(&mut *report);
    chat::examine(&config.value, report);
    Ok(())
}
