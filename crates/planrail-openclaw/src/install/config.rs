//! The gateway's config as its author wrote it. `openclaw config get` would mix in defaults and hide credentials.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use super::change::{self, Change};
use super::cli::OpenClaw;
use super::key::Key;

/// OpenClaw's own limit, which also ends a cycle.
const MAX_INCLUDE_DEPTH: usize = 10;

pub struct Config {
    pub path: PathBuf,
    /// With every `$include` resolved.
    pub value: Value,
    /// The tables that come from another file.
    included: Vec<Key>,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let mut included = Vec::new();
        let value = read_file(path, &Key::default(), 0, &mut included)?;
        Ok(Self { path: path.to_owned(), value, included })
    }

    /// The config where OpenClaw would look for it, found without running OpenClaw. Empty if it cannot be read.
    pub fn presumed() -> Self {
        let profile = env::var("OPENCLAW_PROFILE").ok().filter(|name| !["", "default"].contains(&name.as_str()));
        let usual = expand(&profile.map_or("~/.openclaw".to_owned(), |name| format!("~/.openclaw-{name}")));
        let in_state = variable("OPENCLAW_STATE_DIR").unwrap_or(usual).join("openclaw.json");
        let path = variable("OPENCLAW_CONFIG_PATH").unwrap_or(in_state);
        Self::read(&path).unwrap_or(Self { path, value: Value::Null, included: Vec::new() })
    }

    /// The folder that holds `extensions/`.
    pub fn folder(&self) -> PathBuf {
        variable("OPENCLAW_STATE_DIR").unwrap_or_else(|| self.path.with_file_name(""))
    }

    /// Has OpenClaw write `changes`. It refuses a write that spans files, so each file gets its own.
    pub fn write(&self, openclaw: &OpenClaw, changes: &[Change]) -> Result<()> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for change in changes {
            let owner = self.included.iter().filter(|table| change.key.is_within(table)).max();
            by_file.entry(owner).or_default().push(change.clone());
        }
        by_file.values().try_for_each(|changes| openclaw.patch_config(&change::patch(changes)))
    }
}

/// A path as OpenClaw reads it: `~` is its home.
pub fn expand(path: &str) -> PathBuf {
    let home = env::var_os("OPENCLAW_HOME").map(PathBuf::from).or_else(env::home_dir);
    match (Path::new(path).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// The store's folder, if the plugin's settings name one.
pub fn home_setting(config: &Value) -> Option<PathBuf> {
    super::entry().join("config.home").get(config)?.as_str().map(expand)
}

/// `$PLANRAIL_HOME`, in a form that means the same to the gateway.
pub fn store_folder() -> Option<PathBuf> {
    env::var_os("PLANRAIL_HOME").filter(|home| !home.is_empty())?;
    std::path::absolute(planrail_store::home().ok()?).ok()
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var(name).ok().filter(|value| !value.trim().is_empty()).map(|value| expand(value.trim()))
}

fn read_file(path: &Path, key: &Key, depth: usize, included: &mut Vec<Key>) -> Result<Value> {
    let unreadable = || format!("cannot read {}", path.display());
    ensure!(depth <= MAX_INCLUDE_DEPTH, "{}: $include nests too deeply", unreadable());
    let bytes = fs::read(path).with_context(unreadable)?;
    let value = json5::from_str(&String::from_utf8_lossy(&bytes)).with_context(unreadable)?;
    resolve(value, path, key, depth, included)
}

fn resolve(value: Value, file: &Path, key: &Key, depth: usize, included: &mut Vec<Key>) -> Result<Value> {
    let Value::Object(mut table) = value else { return Ok(value) };
    let sources = match table.shift_remove("$include") {
        Some(Value::Array(sources)) => sources,
        source => Vec::from_iter(source),
    };
    let mut whole = Value::Object(Map::new());
    for source in sources.iter().filter_map(Value::as_str) {
        included.push(key.clone());
        merge(&mut whole, read_file(&file.with_file_name(source), key, depth + 1, included)?);
    }
    for (name, inner) in table {
        let inner = resolve(inner, file, &key.child(&name), depth, included)?;
        merge(&mut whole, Map::from_iter([(name, inner)]).into());
    }
    Ok(whole)
}

/// As OpenClaw merges includes: tables by name, lists end to end.
fn merge(base: &mut Value, later: Value) {
    match (base, later) {
        (Value::Object(base), Value::Object(later)) => {
            later.into_iter().for_each(|(name, value)| merge(base.entry(name).or_insert(Value::Null), value));
        }
        (Value::Array(base), Value::Array(later)) => base.extend(later),
        (base, later) => *base = later,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(files: &[(&str, &str)]) -> Result<Config> {
        let folder = tempfile::tempdir()?;
        fs::create_dir(folder.path().join("parts"))?;
        files.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
        Config::read(&folder.path().join(files[0].0))
    }

    #[test]
    fn includes_merge_in_order_under_their_siblings() {
        let config = read(&[
            ("main.json", "\u{feff}// mine\r\n{tools: {$include: ['parts/a.json5', './b.json5'], profile: 'full',},}"),
            ("parts/a.json5", "{allow: {$include: 'list.json5'}, profile: 'coding', updatePlan: true}"),
            ("parts/list.json5", "['read']"),
            ("b.json5", "{allow: ['exec'], updatePlan: false}"),
        ]);
        let tools = json!({"allow": ["read", "exec"], "profile": "full", "updatePlan": false});
        assert_eq!(config.unwrap().value, json!({"tools": tools}));
    }

    #[test]
    fn a_file_that_includes_itself_is_refused() {
        let error = read(&[("main.json", "{tools: {$include: 'main.json'}}")]).err().unwrap();
        assert!(error.to_string().contains("nests too deeply"), "{error}");
    }
}
