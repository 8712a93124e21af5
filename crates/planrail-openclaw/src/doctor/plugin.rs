//! The plugin that the gateway would load: its shim and its binary.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Finding, REINSTALL};
use crate::install::cli::Inspection;
use crate::install::package;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn health(inspection: &Inspection) -> Finding {
    let problem = |text: String, fix: &str| Finding::problem("plugin", text, fix);
    let plugin = match inspection {
        Inspection::Found { plugin } => plugin,
        Inspection::Failed { error } => return problem(error.message.clone(), "Run `openclaw plugins doctor`."),
    };
    let (shim, folder) = (plugin.package_version.as_deref().unwrap_or("unknown"), plugin.root_dir.display());
    if plugin.status == "error" {
        return problem(format!("it cannot load: {}", plugin.error.as_deref().unwrap_or("no cause given")), REINSTALL);
    }
    match binary_version(&plugin.root_dir) {
        None => problem(format!("the plugin in {folder} has no binary that runs here"), REINSTALL),
        Some(binary) if binary != shim => problem(format!("its shim is {shim}, but its binary is {binary}"), REINSTALL),
        Some(_) if shim != VERSION => problem(
            format!("it is planrail {shim}, but this command is {VERSION}, and they share one store"),
            "Run `planrail install openclaw` with the newer of the two.",
        ),
        Some(_) => Finding::well("plugin", format!("planrail {shim} in {folder}")),
    }
}

fn binary_version(plugin: &Path) -> Option<String> {
    let output = Command::new(find_binary(plugin)?).arg("--version").output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.trim().strip_prefix("planrail ")?.to_owned())
}

/// In the plugin, or in the platform's package, which npm puts beside it.
fn find_binary(plugin: &Path) -> Option<PathBuf> {
    let siblings = plugin.parent()?.read_dir().ok()?.flatten();
    let platforms = siblings.filter(|entry| entry.file_name().to_string_lossy().starts_with("planrail-"));
    let folders = [plugin.to_owned()].into_iter().chain(platforms.map(|entry| entry.path()));
    folders.map(|folder| package::binary_in(&folder)).find(|binary| binary.is_file())
}
