//! `cargo xtask try-installs`: the ways to install that build the whole binary, tried as a new user would.
//!
//! They take too long for every change. The npm packages are tried by `cargo xtask hosts package`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::dist::{self, Binary};
use crate::node::Node;
use crate::shell::{self, Run};

const UNPUBLISHED: &str = "planrail-sim";

#[derive(clap::Args)]
pub struct Args {
    /// Which to try, if not all
    ways: Vec<Way>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Way {
    /// `cargo install --git`, from the last commit
    Git,
    /// `cargo install`, from what `cargo package` builds
    Crates,
    /// `openclaw plugins install`, from the archive that `dist` builds
    Archive,
}

pub fn run(args: &Args) -> Result<()> {
    let node = Node::with_packages()?;
    for way in <Way as clap::ValueEnum>::value_variants() {
        if !args.ways.is_empty() && !args.ways.contains(way) {
            continue;
        }
        let scratch = tempfile::tempdir()?;
        let (variable, installed) = match way {
            Way::Git => ("PLANRAIL_BIN", from_git(scratch.path())?),
            Way::Crates => ("PLANRAIL_BIN", from_crates(scratch.path())?),
            Way::Archive => ("PLANRAIL_ARCHIVE", archive(&node, scratch.path())?),
        };
        node.node()
            .args(["--test", "--test-reporter=spec", "e2e/openclaw/installed.mjs"])
            .env(variable, installed)
            .run()?;
    }
    Ok(())
}

fn from_git(scratch: &Path) -> Result<PathBuf> {
    let commit = shell::command("git").args(["rev-parse", "HEAD"]).read()?;
    let url = format!("file://{}", shell::root().display());
    install(scratch, |cargo| cargo.args(["--git", &url, "--rev", &commit, "planrail"]))
}

/// The crates are not published, so a patch leads each to its unpacked sibling.
fn from_crates(scratch: &Path) -> Result<PathBuf> {
    let package = ["package", "--locked", "--workspace", "--no-verify", "--allow-dirty"];
    shell::cargo().args(package).args(["--exclude", "xtask", "--exclude", UNPUBLISHED]).run()?;
    let versioned = |name: &str| format!("{name}-{}", env!("CARGO_PKG_VERSION"));
    let mut patches = "[patch.crates-io]\n".to_owned();
    for name in shell::sorted_names(&shell::root().join("crates"))?.into_iter().filter(|name| name != UNPUBLISHED) {
        let file = shell::target_dir().join(format!("package/{}.crate", versioned(&name)));
        shell::command("tar").arg("-xzf").arg(file).current_dir(scratch).run()?;
        if name != "planrail" {
            patches += &format!("{name} = {{ path = \"{}\" }}\n", versioned(&name));
        }
    }
    fs::create_dir(scratch.join(".cargo"))?;
    fs::write(scratch.join(".cargo/config.toml"), patches)?;
    let planrail = scratch.join(versioned("planrail"));
    // Writes the patches into the packaged lock, and keeps every other version.
    shell::cargo().args(["update", "--workspace"]).current_dir(&planrail).run()?;
    install(scratch, |cargo| cargo.arg("--path").arg(&planrail))
}

/// A debug build, in a target folder that keeps the dependencies from one run to the next.
fn install(scratch: &Path, source: impl FnOnce(&mut Command) -> &mut Command) -> Result<PathBuf> {
    let target = shell::target_dir().join("try-installs");
    // Cargo would take an earlier build of our crates for that of a git checkout, whatever its commit.
    let ours = shell::sorted_names(&shell::root().join("crates"))?.into_iter().map(|name| format!("--package={name}"));
    shell::cargo().args(["clean", "--quiet", "--target-dir"]).arg(&target).args(ours).run()?;
    let mut cargo = shell::cargo();
    cargo.args(["install", "--locked", "--debug", "--root"]).arg(scratch).arg("--target-dir").arg(target);
    source(&mut cargo).env("CARGO_PROFILE_DEV_DEBUG", "false").current_dir(scratch).run()?;
    Ok(scratch.join("bin/planrail"))
}

fn archive(node: &Node, scratch: &Path) -> Result<PathBuf> {
    shell::cargo().args(["build", "--locked", "--workspace", "--bin", "planrail"]).run()?;
    dist::archive(node, &Binary::for_this_machine(shell::planrail_binary("debug")), scratch)
}
