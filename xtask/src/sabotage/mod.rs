//! Puts one fault at a time into a copy of the crates, and requires the simulation to notice.

mod faults;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use faults::{Edit, FAULTS, FAULTS_IN_A_TERMINAL, Fault};

use crate::shell::{Run, cargo, root, target_dir};

/// The simulation stops at the first that fails.
const MOST_SCHEDULES: &str = "50000";
/// Only SQLite is optimized, since it is built once and the rules are built for each fault.
const BUILD: [&str; 4] =
    ["build", "--quiet", "--package=planrail-sim", "--config=profile.dev.package.libsqlite3-sys.opt-level=1"];

#[derive(clap::Args)]
pub struct Args {
    /// Only the faults whose description holds these words
    words: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let chosen: Vec<_> =
        all_faults().filter(|(_, fault)| fault.what.contains(args.words.as_deref().unwrap_or(""))).collect();
    ensure!(!chosen.is_empty(), "no fault is described in those words");
    let (copy, mut missed) = (target_dir().join("sabotage"), 0);
    for (host, fault) in chosen {
        let caught = try_fault(host, fault, &copy).with_context(|| format!("cannot try \"{}\"", fault.what))?;
        println!("{}\n    {}", fault.what, caught.as_deref().unwrap_or("NOT CAUGHT"));
        missed += usize::from(caught.is_none());
    }
    ensure!(missed == 0, "the simulation missed {missed} of the faults");
    Ok(())
}

/// Each with the host that it is tried on.
fn all_faults() -> impl Iterator<Item = (&'static str, &'static Fault)> {
    let on = |host, faults: &'static [Fault]| faults.iter().map(move |fault| (host, fault));
    on("openclaw", FAULTS).chain(on("terminal", FAULTS_IN_A_TERMINAL))
}

/// Returns what the fault's check said, if it failed.
fn try_fault(host: &str, fault: &Fault, copy: &Path) -> Result<Option<String>> {
    let manifest = fs::read_to_string(root().join("Cargo.toml"))?.replace(r#", "xtask"]"#, "]");
    mirror(&root().join("crates"), &copy.join("crates"))?;
    fs::write(copy.join("Cargo.toml"), manifest)?;
    fs::copy(root().join("Cargo.lock"), copy.join("Cargo.lock"))?;
    for edit in fault.edits {
        let path = copy.join("crates").join(edit.file);
        fs::write(&path, edit.apply(&fs::read_to_string(&path)?)?)?;
    }
    let target = copy.join("target");
    cargo().current_dir(copy).env("CARGO_TARGET_DIR", &target).env("RUSTFLAGS", "-Awarnings").args(BUILD).run()?;
    let mut simulation = crate::shell::command(target.join("debug/planrail-sim"));
    let output = simulation.args([MOST_SCHEDULES, "--host", host, "--only", fault.check]).output()?;
    let broken = format!("broken: {}:", fault.check);
    Ok(String::from_utf8_lossy(&output.stderr).lines().find(|line| line.starts_with(&broken)).map(str::to_owned))
}

impl Edit {
    fn apply(&self, source: &str) -> Result<String> {
        ensure!(source.matches(self.sound).count() == 1, "{} must hold `{}` once", self.file, self.sound);
        Ok(source.replace(self.sound, self.broken))
    }
}

/// Leaves alone the files that are the same, so that cargo does not build them again.
fn mirror(from: &Path, to: &Path) -> Result<()> {
    if from.is_file() {
        let content = fs::read(from)?;
        if !fs::read(to).is_ok_and(|old| old == content) {
            fs::write(to, content)?;
        }
        return Ok(());
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(to)? {
        let entry = entry?;
        match (from.join(entry.file_name()).exists(), entry.path().is_dir()) {
            (true, _) => {}
            (false, true) => fs::remove_dir_all(entry.path())?,
            (false, false) => fs::remove_file(entry.path())?,
        }
    }
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        mirror(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}

#[test]
fn every_fault_still_fits_the_code() -> Result<()> {
    let mut edits = all_faults().flat_map(|(_, fault)| fault.edits);
    edits.try_for_each(|edit| edit.apply(&fs::read_to_string(root().join("crates").join(edit.file))?).map(drop))
}
