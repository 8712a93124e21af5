//! A Node that OpenClaw runs on, and the npm packages of the lock.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use crate::shell::{self, Run};

/// The release that is fetched when the machine has no Node that will do.
const RELEASE: &str = "24.16.0";

pub struct Node {
    executable: PathBuf,
    /// `PATH` with this Node and the commands of `node_modules` in front.
    search_path: OsString,
}

impl Node {
    /// Finds or fetches Node, and brings `node_modules` in line with the lock.
    pub fn with_packages() -> Result<Self> {
        let node = Self::find_or_fetch()?;
        node.install_packages()?;
        Ok(node)
    }

    /// The Node on `PATH` if OpenClaw supports it, else one in the cache.
    pub fn find_or_fetch() -> Result<Self> {
        let prefix = shell::cache().join("node");
        let cached = prefix.join("bin/node");
        let executable = match shell::on_path("node").into_iter().chain([cached.clone()]).find(|node| will_do(node)) {
            Some(found) => found,
            None => fetch(&prefix).map(|()| cached)?,
        };
        let own = [executable.with_file_name(""), shell::root().join("node_modules/.bin")];
        let inherited = env::var_os("PATH").unwrap_or_default();
        let search_path = env::join_paths(own.into_iter().chain(env::split_paths(&inherited)))?;
        Ok(Self { executable, search_path })
    }

    /// `PATH` for this Node's programs, with `folder` in front.
    pub fn search_path_with(&self, folder: PathBuf) -> Result<OsString> {
        Ok(env::join_paths([folder].into_iter().chain(env::split_paths(&self.search_path)))?)
    }

    pub fn node(&self) -> Command {
        let mut command = shell::command(&self.executable);
        command.env("PATH", &self.search_path);
        command
    }

    /// `npm`, or a command of an installed package.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = shell::command(if cfg!(windows) { format!("{name}.cmd") } else { name.to_owned() });
        command.env("PATH", &self.search_path);
        command
    }

    fn install_packages(&self) -> Result<()> {
        let modules = shell::root().join("node_modules");
        // A linked folder serves other checkouts too, and `npm ci` would empty it under them.
        if modules.is_symlink() {
            return Ok(());
        }
        let lock = fs::read(shell::root().join("package-lock.json"))?;
        let installed = modules.join(".installed-lock.json");
        if fs::read(&installed).is_ok_and(|installed| installed == lock) {
            return Ok(());
        }
        self.tool("npm").arg("ci").run()?;
        Ok(fs::write(installed, lock)?)
    }
}

fn will_do(node: &Path) -> bool {
    shell::command(node).arg("--version").read().is_ok_and(|version| openclaw_runs_on(&version))
}

/// OpenClaw's `engines.node` is `>=24.16.0 <25 || >=26.1.0`.
fn openclaw_runs_on(version: &str) -> bool {
    let numbers: Vec<u32> = version.trim_start_matches('v').split('.').map_while(|part| part.parse().ok()).collect();
    matches!(numbers[..], [24, (16..), _] | [26, (1..), _] | [(27..), _, _])
}

fn fetch(prefix: &Path) -> Result<()> {
    ensure!(!cfg!(windows), "install Node {RELEASE} or a later 24.x, and put it on PATH");
    if prefix.exists() {
        fs::remove_dir_all(prefix)?;
    }
    if let Some(micromamba) = shell::on_path("micromamba") {
        let mut create = shell::command(micromamba);
        create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        return create.arg(prefix).arg(format!("nodejs>={RELEASE},<25")).run();
    }
    fetch_official(prefix)
}

fn fetch_official(prefix: &Path) -> Result<()> {
    let platform = match (env::consts::OS, env::consts::ARCH) {
        ("linux", "x86_64") => "linux-x64",
        ("linux", "aarch64") => "linux-arm64",
        ("macos", "x86_64") => "darwin-x64",
        ("macos", "aarch64") => "darwin-arm64",
        (os, arch) => bail!("no Node archive is known for {os} on {arch}: put Node {RELEASE} on PATH"),
    };
    let mirror = env::var("NODEJS_ORG_MIRROR").unwrap_or_else(|_| "https://nodejs.org/dist".to_owned());
    let download = |file: &str| {
        let mut curl = shell::command("curl");
        curl.args(["--fail", "--silent", "--show-error", "--location", &format!("{mirror}/v{RELEASE}/{file}")]);
        curl
    };
    let name = format!("node-v{RELEASE}-{platform}.tar.gz");
    let archive = prefix.with_file_name(&name);
    fs::create_dir_all(prefix)?;
    download(&name).arg("--output").arg(&archive).run()?;
    verify(&name, &fs::read(&archive)?, &download("SHASUMS256.txt").read()?)?;
    shell::command("tar").args(["--strip-components=1", "-xzf"]).arg(&archive).arg("-C").arg(prefix).run()?;
    Ok(fs::remove_file(archive)?)
}

fn verify(name: &str, content: &[u8], checksums: &str) -> Result<()> {
    let (published, _) = checksums
        .lines()
        .filter_map(|line| line.split_once("  "))
        .find(|(_, file)| *file == name)
        .with_context(|| format!("no checksum is published for {name}"))?;
    ensure!(format!("{:x}", Sha256::digest(content)) == published, "{name} does not match its published checksum");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_releases_that_openclaw_supports_will_do() {
        for version in ["v24.16.0", "v24.20.1", "v26.1.0", "v28.0.0"] {
            assert!(openclaw_runs_on(version), "{version}");
        }
        for version in ["v20.20.2", "v24.15.9", "v25.9.0", "v26.0.0", ""] {
            assert!(!openclaw_runs_on(version), "{version}");
        }
    }

    #[test]
    fn an_archive_must_match_its_own_checksum() {
        let checksums = "00  b.tar.gz\nba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  a.tar.gz";
        assert!(verify("a.tar.gz", b"abc", checksums).is_ok());
        assert!(verify("b.tar.gz", b"abc", checksums).is_err());
        assert!(verify("c.tar.gz", b"abc", checksums).is_err());
    }

    /// npm leaves an empty entry for an optional package that it could not fetch, and `npm ci` fails on it once it can.
    #[test]
    fn the_lock_pins_every_package_and_names_no_registry() {
        let lock = fs::read(shell::root().join("package-lock.json")).unwrap();
        let lock: serde_json::Value = serde_json::from_slice(&lock).unwrap();
        for (path, package) in lock["packages"].as_object().unwrap().iter().filter(|(path, _)| !path.is_empty()) {
            assert!(package["version"].is_string(), "{path} has no version");
            assert!(package["integrity"].is_string() || package["inBundle"] == true, "{path} has no checksum");
            assert!(package["resolved"].is_null(), "{path} names a registry");
        }
    }
}
