//! The browsers for the board's tests.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::node::Node;
use crate::shell::{self, Run};

/// Each names a browser: to xtask if it is set, and from xtask to the tests.
pub const CHROMIUM: &str = "PLANRAIL_CHROMIUM";
pub const FIREFOX: &str = "PLANRAIL_FIREFOX";

pub fn chromium(node: &Node) -> Result<PathBuf> {
    if let Some(found) = env::var_os(CHROMIUM).map(PathBuf::from).or_else(on_path) {
        return Ok(found);
    }
    if !is_root_on_debian() {
        return download_with_playwright(node);
    }
    install_from_debian(&["chromium", "fonts-noto-cjk", "fonts-noto-color-emoji"])?;
    on_path().context("apt-get installed no chromium")
}

pub fn firefox() -> Result<PathBuf> {
    let find = || {
        env::var_os(FIREFOX)
            .map(PathBuf::from)
            .or_else(|| ["firefox-esr", "firefox"].into_iter().find_map(shell::on_path))
    };
    if find().is_none() && is_root_on_debian() {
        install_from_debian(&["firefox-esr"])?;
    }
    find().with_context(|| format!("no Firefox: install one, or name it in {FIREFOX}"))
}

fn on_path() -> Option<PathBuf> {
    ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(shell::on_path)
}

/// Ubuntu does not count: its `chromium` is a snap, which containers cannot run.
fn is_root_on_debian() -> bool {
    std::fs::read_to_string("/etc/os-release").is_ok_and(|release| release.lines().any(|line| line == "ID=debian"))
        && shell::command("id").arg("-u").read().is_ok_and(|user| user == "0")
}

fn install_from_debian(packages: &[&str]) -> Result<()> {
    shell::command("apt-get").args(["update", "-qq"]).run()?;
    shell::command("apt-get")
        .args(["install", "-qq", "--yes", "--no-install-recommends"])
        .args(packages)
        .env("DEBIAN_FRONTEND", "noninteractive")
        .run()
}

fn download_with_playwright(node: &Node) -> Result<PathBuf> {
    let browsers = [("PLAYWRIGHT_BROWSERS_PATH", shell::cache().join("browsers"))];
    node.tool("playwright-core")
        .args(["install", "--no-shell", "chromium"])
        .envs(browsers.clone())
        .run()
        .with_context(|| format!("no Chromium: install one, or name it in {CHROMIUM}"))?;
    let locate = "require('playwright-core').chromium.executablePath()";
    Ok(node.node().args(["--print", locate]).envs(browsers).read()?.into())
}
