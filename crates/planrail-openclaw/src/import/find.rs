//! Where plan files are.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::Failure;

/// A state folder holds its plans five folders down. The rest is room for a backup that holds state folders.
const MAX_DEPTH: usize = 8;

/// Those of OpenClaw's state folder and Qwen Code's that exist.
pub fn default_folders() -> Vec<PathBuf> {
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.trim().is_empty());
    let home = env::home_dir().unwrap_or_default();
    let folder = |name: &str| {
        let path = PathBuf::from(variable(name)?);
        Some(path.strip_prefix("~").map_or(path.clone(), |rest| home.join(rest)))
    };
    let profile = variable("OPENCLAW_PROFILE").filter(|profile| profile != "default");
    let state = profile.map_or(".openclaw".to_owned(), |profile| format!(".openclaw-{profile}"));
    let openclaw = folder("OPENCLAW_STATE_DIR").unwrap_or(folder("OPENCLAW_HOME").unwrap_or(home.clone()).join(state));
    let qwen = folder("QWEN_RUNTIME_DIR").or_else(|| folder("QWEN_HOME")).unwrap_or(home.join(".qwen"));
    [openclaw.join("agents"), qwen.join("todos")].into_iter().filter(|folder| folder.is_dir()).collect()
}

/// The files, in order of their paths, and the places that could not be read.
pub fn plan_files(places: &[impl AsRef<Path>]) -> (Vec<PathBuf>, Vec<Failure>) {
    let mut walk = Walk::default();
    for place in places.iter().map(AsRef::as_ref) {
        match fs::canonicalize(place) {
            Ok(file) if file.is_file() => walk.files.push(file),
            Ok(folder) => walk.enter(&folder, 0),
            Err(error) => walk.failures.push(Failure { path: place.to_owned(), cause: error.to_string() }),
        }
    }
    walk.files.sort();
    (walk.files, walk.failures)
}

/// The plugin's first version kept one file a session, straight in `plans`.
pub fn has_first_layout(file: &Path) -> bool {
    folder_name(file, 1) == Some("plans")
}

#[derive(Default)]
struct Walk {
    files: Vec<PathBuf>,
    failures: Vec<Failure>,
    /// Links are followed, so a folder can be met twice.
    visited: HashSet<PathBuf>,
}

impl Walk {
    fn enter(&mut self, folder: &Path, depth: usize) {
        if let Err(error) = self.read(folder, depth) {
            self.failures.push(Failure { path: folder.to_owned(), cause: error.to_string() });
        }
    }

    fn read(&mut self, folder: &Path, depth: usize) -> io::Result<()> {
        if depth > MAX_DEPTH || !self.visited.insert(fs::canonicalize(folder)?) {
            return Ok(());
        }
        // The rest of a state folder is the agents' workspaces, with other programs' plans and todos in them.
        let is_state_folder = folder.join("openclaw.json").exists();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
            if path.is_dir() {
                if name == "agents" || !(is_state_folder || matches!(name, "node_modules" | ".git")) {
                    self.enter(&path, depth + 1);
                }
            } else if path.is_file() && is_plan_file(&path, name, depth == 0) {
                self.files.push(path);
            }
        }
        Ok(())
    }
}

/// `chosen` means that the person named the file's own folder.
fn is_plan_file(path: &Path, name: &str, chosen: bool) -> bool {
    let under = |up, wanted| folder_name(path, up) == Some(wanted);
    match name {
        // macOS leaves a `._` twin beside each file that it copies to another file system.
        _ if name.starts_with("._") => false,
        _ if name.ends_with(".plan.json") => chosen || under(1, "plans") || under(2, "plans"),
        _ => name.ends_with(".json") && (under(1, "todos") || (chosen && is_named_by_uuid(name))),
    }
}

fn is_named_by_uuid(name: &str) -> bool {
    name.trim_end_matches(".json").split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

fn folder_name(path: &Path, up: usize) -> Option<&str> {
    path.ancestors().nth(up)?.file_name()?.to_str()
}
