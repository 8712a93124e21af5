//! What installs have changed in one gateway, kept beside its config until the uninstall.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::change::Change;

const FILE: &str = "receipt.json";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// Oldest first.
    pub changes: Vec<Change>,
    /// The config entry of the earlier plugin, if planrail replaced one.
    pub earlier_entry: Option<Value>,
    /// The earlier plugin's folders: where each was, and where it is now.
    set_aside: Vec<(PathBuf, PathBuf)>,
}

impl Receipt {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let unreadable = || format!("cannot read {}; without it, uninstall cannot restore the config", path.display());
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            text => json5::from_str(&text.with_context(unreadable)?).with_context(unreadable),
        }
    }

    /// The file is private, since the earlier plugin's settings can hold a secret.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let write = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec_pretty(self)?)?;
            file.as_file().sync_all()?;
            Ok(file.persist(folder.join(FILE)).map(drop)?)
        };
        write().with_context(|| format!("cannot write to {}", folder.display()))
    }

    pub fn remove(folder: &Path) {
        // Neither need exist, and the folder stays if anything else is in it.
        let _ = fs::remove_file(folder.join(FILE));
        let _ = fs::remove_dir(folder);
    }

    /// Moves a plugin out of the gateway's sight, into `folder`, and returns its new path.
    pub fn set_aside(&mut self, plugin: &Path, folder: &Path) -> Result<PathBuf> {
        let mut names = (1..).map(|number| folder.join(format!("earlier-plugin-{number}")));
        let kept = names.find(|path| !path.exists()).expect("the numbers do not end");
        self.set_aside.push((plugin.to_owned(), kept.clone()));
        self.write(folder)?;
        fs::rename(plugin, &kept).with_context(|| format!("cannot move {}", plugin.display()))?;
        Ok(kept)
    }

    /// Moves back what has been set aside since `since`, wherever its place is free. Returns those places.
    pub fn put_back(&self, since: &Self) -> Result<Vec<PathBuf>> {
        let mut returned = Vec::new();
        for (place, kept) in self.set_aside.iter().skip(since.set_aside.len()).rev() {
            if kept.exists() && !place.exists() {
                fs::rename(kept, place).with_context(|| format!("cannot move {} back", kept.display()))?;
                returned.push(place.clone());
            }
        }
        Ok(returned)
    }
}
