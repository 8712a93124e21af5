//! The plugins on disk that claim planrail's id: planrail itself, and the earlier planning plugin.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::config::{self, Config};
use super::key::Key;
use super::{PLUGIN_ID, needs};

const PACKAGE_NAME: &str = "planrail";

pub struct Copy {
    pub folder: PathBuf,
    pub place: Place,
    pub is_planrail: bool,
}

pub enum Place {
    /// Under `extensions/`.
    Extensions,
    /// Reached through this entry of `plugins.load.paths`.
    LoadPath(String),
    /// In an npm project that OpenClaw manages.
    Npm,
}

pub fn load_paths() -> Key {
    Key::new("plugins.load.paths")
}

/// In the order in which the gateway prefers them.
pub fn find(config: &Config) -> Vec<Copy> {
    let mut places = Vec::new();
    for entry in load_paths().list(&config.value).unwrap_or_default() {
        let path = config::expand(entry);
        let folder = if path.is_file() { path.with_file_name("") } else { path };
        places.push((folder, Place::LoadPath(entry.to_owned())));
    }
    places.extend(children(&config.folder().join("extensions")).map(|folder| (folder, Place::Extensions)));
    for project in children(&config.folder().join("npm/projects")) {
        let packages = read_json(&project.join("package.json"));
        let packages = Key::new("dependencies").names(&packages);
        places.extend(packages.into_iter().map(|name| (project.join("node_modules").join(name), Place::Npm)));
    }
    let copy = |(folder, place): (PathBuf, Place)| {
        let is_planrail = read_json(&folder.join("package.json"))["name"] == PACKAGE_NAME;
        Copy { folder, place, is_planrail }
    };
    let has_our_id = |folder: &Path| read_json(&folder.join("openclaw.plugin.json"))["id"] == PLUGIN_ID;
    places.into_iter().filter(|(folder, _)| has_our_id(folder)).map(copy).collect()
}

/// Takes out of `config` the load paths that lead to any of `copies`, which would win over an installed plugin.
pub fn unlink(config: &mut Value, copies: &[Copy]) {
    let is_link = |path: &str| copies.iter().any(|copy| matches!(&copy.place, Place::LoadPath(link) if link == path));
    needs::retain(config, &load_paths(), |path| !is_link(path));
}

/// Hidden folders are OpenClaw's own staging and backups.
fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).map(|entry| entry.path())
}

/// What cannot be read is no plugin to the gateway either.
fn read_json(path: &Path) -> Value {
    fs::read_to_string(path).ok().and_then(|text| json5::from_str(&text).ok()).unwrap_or_default()
}
