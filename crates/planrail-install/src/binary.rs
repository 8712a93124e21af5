//! Which path to planrail an agent is given. It has to outlast an upgrade.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::place::Place;

/// Folders that `npx`, `pnpm dlx` and `bunx` throw away, or that pnpm names after a version.
const SHORT_LIVED: [&str; 3] = ["_npx", ".pnpm", "bunx-"];

#[derive(Debug, PartialEq)]
pub struct Binary {
    pub path: PathBuf,
    /// What has to be copied to `path`.
    pub copy_of: Option<PathBuf>,
}

pub fn choose(place: &Place) -> Result<Binary> {
    let running = env::current_exe().context("cannot find planrail's own binary")?;
    Ok(lasting(running, all_on_path("planrail"), copy_in(place)))
}

pub fn copy_in(place: &Place) -> PathBuf {
    place.own_folder().join(format!("planrail{}", env::consts::EXE_SUFFIX))
}

/// Homebrew and Nix keep each version in a folder of its own, and move a link on `PATH`. cargo and npm replace the
/// binary where it is. npm's command on `PATH` is a script that starts Node, which is too slow for a hook.
pub fn lasting(running: PathBuf, on_path: Vec<PathBuf>, copy: PathBuf) -> Binary {
    let real = running.canonicalize().ok();
    let path = on_path.into_iter().find(|link| real.is_some() && link.canonicalize().ok() == real).unwrap_or(running);
    let is_short_lived = |folder: &str| SHORT_LIVED.iter().any(|name| folder.starts_with(name));
    if path.iter().any(|folder| folder.to_str().is_some_and(is_short_lived)) {
        return Binary { path: copy, copy_of: Some(path) };
    }
    Binary { path, copy_of: None }
}

/// The first program of that name on `PATH`.
pub fn on_path(name: &str) -> Option<PathBuf> {
    all_on_path(name).into_iter().next()
}

fn all_on_path(name: &str) -> Vec<PathBuf> {
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".cmd"] } else { &[""] };
    let folders = env::var_os("PATH").unwrap_or_default();
    let within = |folder: PathBuf| endings.iter().map(move |ending| folder.join(format!("{name}{ending}")));
    let is_program = |path: &PathBuf| Path::is_absolute(path) && path.is_file();
    env::split_paths(&folders).flat_map(within).filter(is_program).collect()
}
