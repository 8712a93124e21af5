//! A Chromium for the board's tests.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::node::Node;
use crate::shell::{self, Run};

/// Names the browser: to xtask if it is set, and from xtask to the tests.
pub const VARIABLE: &str = "PLANRAIL_CHROMIUM";

pub fn find_or_fetch(node: &Node) -> Result<PathBuf> {
    if let Some(found) = env::var_os(VARIABLE).map(PathBuf::from).or_else(on_path) {
        return Ok(found);
    }
    if is_root_on_debian() { install_from_debian() } else { download_with_playwright(node) }
}

fn on_path() -> Option<PathBuf> {
    ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(shell::on_path)
}

/// Ubuntu does not count: its `chromium` is a snap, which containers cannot run.
fn is_root_on_debian() -> bool {
    std::fs::read_to_string("/etc/os-release").is_ok_and(|release| release.lines().any(|line| line == "ID=debian"))
        && shell::command("id").arg("-u").read().is_ok_and(|user| user == "0")
}

fn install_from_debian() -> Result<PathBuf> {
    shell::command("apt-get").args(["update", "-qq"]).run()?;
    shell::command("apt-get")
        .args(["install", "-qq", "--yes", "--no-install-recommends"])
        .args(["chromium", "fonts-noto-cjk", "fonts-noto-color-emoji"])
        .env("DEBIAN_FRONTEND", "noninteractive")
        .run()?;
    on_path().context("apt-get installed no chromium")
}

fn download_with_playwright(node: &Node) -> Result<PathBuf> {
    let browsers = [("PLAYWRIGHT_BROWSERS_PATH", shell::cache().join("browsers"))];
    node.tool("playwright-core")
        .args(["install", "--no-shell", "chromium"])
        .envs(browsers.clone())
        .run()
        .with_context(|| format!("no Chromium: install one, or name it in {VARIABLE}"))?;
    let locate = "require('playwright-core').chromium.executablePath()";
    Ok(node.node().args(["--print", locate]).envs(browsers).read()?.into())
}
