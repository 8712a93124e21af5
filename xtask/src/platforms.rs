//! Type-checks the code for macOS and Windows, tests included, with the oldest Rust that the workspace allows.

use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::shell::{self, Run};

const TARGETS: [&str; 2] = ["x86_64-apple-darwin", "x86_64-pc-windows-msvc"];
const RUST: &str = env!("CARGO_PKG_RUST_VERSION");

pub fn check() -> Result<()> {
    let mut cargo = cargo_with_targets()?;
    cargo.args(["check", "--locked", "--workspace", "--all-targets", "--keep-going", "--target-dir"]);
    cargo.arg(shell::target_dir().join("platforms"));
    for target in TARGETS {
        // Nothing is linked, so the C of SQLite and ring need not be compiled.
        cargo.args(["--target", target]).env(format!("CC_{target}"), "true");
        cargo.env(format!("AR_{target}"), shell::root().join("xtask/empty-archive.sh"));
    }
    // Unlike RUSTFLAGS, this adds to the flags in .cargo/config.toml.
    cargo.args(["--config", "target.'cfg(all())'.rustflags=['-Dwarnings']"]).run()
}

/// From conda-forge if `micromamba` is on `PATH`, else from rustup.
fn cargo_with_targets() -> Result<Command> {
    let Some(micromamba) = shell::on_path("micromamba") else {
        let mut install = shell::command("rustup");
        install.args(["toolchain", "install", RUST, "--no-self-update", "--profile", "minimal"]);
        install.args(["--target", &TARGETS.join(",")]).run()?;
        let mut cargo = shell::command("rustup");
        cargo.args(["run", RUST, "cargo"]);
        return Ok(cargo);
    };
    let prefix = shell::cache().join(format!("rust-{RUST}"));
    let complete = prefix.join("complete");
    if !complete.exists() {
        if prefix.exists() {
            fs::remove_dir_all(&prefix)?;
        }
        let mut create = shell::command(micromamba);
        create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
        create.arg("--prefix").arg(&prefix).arg(format!("rust={RUST}"));
        create.args(TARGETS.map(|target| format!("rust-std-{target}={RUST}"))).run()?;
        fs::write(complete, "")?;
    }
    let mut cargo = shell::command(prefix.join("bin/cargo"));
    cargo.env("RUSTC", prefix.join("bin/rustc"));
    Ok(cargo)
}
