//! The gateway that an install or uninstall works on.

use std::path::PathBuf;

use anyhow::Result;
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
        let config = Config::read(&openclaw.validate_config()?.into_valid_path()?)?;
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
