//! `cargo xtask dist`: planrail for people who have Node and no Rust. No package has an install script.
//!
//! `npm/` gets what is published: the plugin, and a package with the binary for each platform. Beside it goes one
//! archive for each platform with both inside, which installs with no registry.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::node::Node;
use crate::shell::{self, Run};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SHIM: &str = "crates/planrail-openclaw/shim";

/// As Node names them: `process.platform` and `process.arch`.
const PLATFORMS: [&str; 5] = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];

#[derive(clap::Args)]
pub struct Args {
    /// Package this binary, once for each platform (default: a release build for this machine)
    #[arg(long = "binary", value_name = "[PLATFORM=]PATH", value_parser = Binary::parse)]
    binaries: Vec<Binary>,
    /// The folder to write to (default: target/dist)
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Binary {
    platform: String,
    path: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let binaries = if args.binaries.is_empty() { vec![build_release()?] } else { args.binaries.clone() };
    let out = std::path::absolute(args.out.clone().unwrap_or_else(|| shell::target_dir().join("dist")))?;
    let node = Node::find_or_fetch()?;
    println!("{}", plugin_package(&node, &binaries, &out.join("npm"))?.display());
    for binary in &binaries {
        println!("{}", platform_package(&node, binary, &out.join("npm"))?.display());
        println!("{}", archive(&node, binary, &out)?.display());
    }
    Ok(())
}

fn build_release() -> Result<Binary> {
    shell::cargo().args(["build", "--locked", "--release", "--package", "planrail"]).run()?;
    Ok(Binary::for_this_machine(shell::planrail_binary("release")))
}

fn plugin_package(node: &Node, binaries: &[Binary], out: &Path) -> Result<PathBuf> {
    let (folder, mut manifest) = stage_plugin()?;
    manifest["optionalDependencies"] = binaries.iter().map(|binary| (binary.package(), VERSION)).collect();
    // npm leaves out an optional package that it failed to fetch, and says nothing. OpenClaw then refuses the install.
    manifest["openclaw"]["install"]["requiredPlatformPackages"] = binaries.iter().map(Binary::package).collect();
    pack(node, folder.path(), &manifest, &out.join(format!("planrail-{VERSION}.tgz")))
}

fn platform_package(node: &Node, binary: &Binary, out: &Path) -> Result<PathBuf> {
    let folder = tempfile::tempdir()?;
    let mut manifest = json!({
        "name": binary.package(),
        "version": VERSION,
        "description": format!("The planrail binary for {}. Install the package `planrail`.", binary.platform),
        "license": "MIT",
    });
    binary.add_to(folder.path(), &mut manifest)?;
    pack(node, folder.path(), &manifest, &out.join(format!("{}-{VERSION}.tgz", binary.package())))
}

pub fn archive(node: &Node, binary: &Binary, out: &Path) -> Result<PathBuf> {
    let (folder, mut manifest) = stage_plugin()?;
    binary.add_to(folder.path(), &mut manifest)?;
    pack(node, folder.path(), &manifest, &out.join(format!("planrail-{VERSION}-{}.tgz", binary.platform)))
}

fn stage_plugin() -> Result<(tempfile::TempDir, Value)> {
    let folder = tempfile::tempdir()?;
    for entry in fs::read_dir(shell::root().join(SHIM))? {
        let entry = entry?;
        fs::copy(entry.path(), folder.path().join(entry.file_name()))?;
    }
    fs::copy(shell::root().join("README.md"), folder.path().join("README.md")).context("cannot copy README.md")?;
    let manifest: Value = serde_json::from_slice(&fs::read(folder.path().join("package.json"))?)?;
    ensure!(manifest["version"] == VERSION, "{SHIM}/package.json does not have the workspace's version, {VERSION}");
    Ok((folder, manifest))
}

fn pack(node: &Node, folder: &Path, manifest: &Value, file: &Path) -> Result<PathBuf> {
    let mut manifest = manifest.clone();
    // npm's trusted publishing refuses a package that does not name the repository which built it.
    if let (Ok(server), Ok(repository)) = (env::var("GITHUB_SERVER_URL"), env::var("GITHUB_REPOSITORY")) {
        manifest["repository"] = json!({"type": "git", "url": format!("git+{server}/{repository}.git")});
    }
    fs::write(folder.join("package.json"), format!("{manifest:#}\n"))?;
    fs::copy(shell::root().join("LICENSE"), folder.join("LICENSE"))?;
    let packed = node.tool("npm").args(["pack", "--loglevel=error"]).current_dir(folder).read()?;
    fs::create_dir_all(file.with_file_name(""))?;
    fs::copy(folder.join(packed), file)?;
    Ok(file.to_owned())
}

impl Binary {
    pub fn for_this_machine(path: PathBuf) -> Self {
        let os = env::consts::OS.replace("macos", "darwin").replace("windows", "win32");
        let arch = env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
        Self { platform: format!("{os}-{arch}"), path }
    }

    fn parse(argument: &str) -> Result<Self> {
        let Some((platform, path)) = argument.split_once('=') else {
            return Ok(Self::for_this_machine(argument.into()));
        };
        ensure!(PLATFORMS.contains(&platform), "the platforms are {}", PLATFORMS.join(", "));
        Ok(Self { platform: platform.to_owned(), path: path.into() })
    }

    fn package(&self) -> String {
        format!("planrail-{}", self.platform)
    }

    /// Copies the binary to where the shim looks for it, and ties the package to its platform.
    fn add_to(&self, folder: &Path, manifest: &mut Value) -> Result<()> {
        let (os, cpu) = self.platform.split_once('-').expect("a platform has two parts");
        manifest["os"] = json!([os]);
        manifest["cpu"] = json!([cpu]);
        let copy = folder.join(if os == "win32" { "bin/planrail.exe" } else { "bin/planrail" });
        fs::create_dir(folder.join("bin"))?;
        fs::copy(&self.path, &copy).with_context(|| format!("cannot read {}", self.path.display()))?;
        // A binary that has been through a CI artifact has lost its mode.
        #[cfg(unix)]
        fs::set_permissions(&copy, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        Ok(())
    }
}
