//! The gateway that an install or uninstall works on.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::Value;

use super::cli::OpenClaw;
use super::config::Config;
use super::key::Key;
use super::{change, copies, entry};

pub struct Gateway {
    pub openclaw: OpenClaw,
    /// As it was when this command began.
    pub config: Config,
}

impl Gateway {
    pub fn open(openclaw: OpenClaw) -> Result<Self> {
        let validation = openclaw.validate_config()?;
        if validation.is_missing() {
            bail!("OpenClaw has no config at {}. Set it up first, with `openclaw onboard`", validation.path.display());
        }
        if let Some(objection) = validation.objection() {
            bail!("{objection}. Repair it first, with `openclaw doctor --fix`");
        }
        let config = Config::read(&validation.path)?;
        Ok(Self { openclaw, config })
    }

    /// Holds the receipt, and whatever was set aside.
    pub fn own_folder(&self) -> PathBuf {
        self.config.folder().join("planrail")
    }

    /// Brings the config to `wanted` where that differs from the start, and where OpenClaw's plugin commands edit it
    /// by themselves. Anything else that has changed meanwhile stays.
    pub fn configure(&self, wanted: &Value) -> Result<()> {
        let mut ours = vec![entry(), Key::new("plugins.allow"), Key::new("plugins.deny"), copies::load_paths()];
        ours.extend(change::between(&self.config.value, wanted).into_iter().map(|change| change.key));
        let current = Config::read(&self.config.path)?;
        let mut changes = change::between(&current.value, wanted);
        changes.retain(|change| ours.iter().any(|key| change.key.is_within(key) || key.is_within(&change.key)));
        current.write(&self.openclaw, &changes)
    }
}
