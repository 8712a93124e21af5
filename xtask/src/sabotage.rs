//! Breaks one rule at a time in a copy of the engine, and requires the simulation to notice.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, root, target_dir};

const SCHEDULES: &str = "10000";

struct Fault {
    what: &'static str,
    /// The simulation's name for the check that must fail.
    check: &'static str,
    /// Under the core's `src/steer`.
    file: &'static str,
    sound: &'static str,
    broken: &'static str,
}

const FAULTS: &[Fault] = &[
    Fault {
        what: "a blocked item may be spawned for",
        check: "Order",
        file: "admission.rs",
        sound: "_ if !waits_for.is_empty() =>",
        broken: "_ if false =>",
    },
    Fault {
        what: "a spawn in flight does not hold its item",
        check: "OneWorker",
        file: "admission.rs",
        sound: " || self.is_reserved(&held.id, id)",
        broken: "",
    },
    Fault {
        what: "a time-out completes the item",
        check: "Earned",
        file: "runs.rs",
        sound: r#"failed("The run timed out.")"#,
        broken: "end(Completed, None, None)",
    },
    Fault {
        what: "a worker's report is answered before it is stored",
        check: "Durable",
        file: "workers.rs",
        sound: "(Report::read(arguments), self.remember()",
        broken: "(Report::read(arguments), self.jot()",
    },
    Fault {
        what: "any turn can revive a stopped plan",
        check: "Stop",
        file: "writing.rs",
        sound: "if stopped && reopens",
        broken: "if false && stopped && reopens",
    },
    Fault {
        what: "a plan that waits for an answer may be pushed",
        check: "Stop",
        file: "held.rs",
        sound: "let may_move = self.phase == Phase::Open",
        broken: "let may_move = matches!(self.phase, Phase::Open | Phase::Waiting { .. })",
    },
    Fault {
        what: "a restart clears the strikes",
        check: "Budget",
        file: "runs.rs",
        sound: "held.note().strikes += u32::from(struck);",
        broken: "held.note().strikes = 0;",
    },
    Fault {
        what: "the promise guard never spends its push",
        check: "Budget",
        file: "promise.rs",
        sound: "(Some(promise), true)",
        broken: "(Some(promise), false)",
    },
    Fault {
        what: "a worker's end wakes nobody",
        check: "Ending",
        file: "runs.rs",
        sound: "held.push(Reason::WorkerEnded, due);",
        broken: "let _ = due;",
    },
];

const STEER: &str = "crates/planrail-core/src/steer";

pub fn run() -> Result<()> {
    let copy = target_dir().join("sabotage");
    copy_engine(&copy)?;
    for fault in FAULTS {
        let path = copy.join(STEER).join(fault.file);
        let source = fs::read_to_string(&path)?;
        fs::write(&path, fault.apply(&source)?)?;
        let output = cargo()
            .current_dir(&copy)
            .env("CARGO_TARGET_DIR", copy.join("target"))
            .args(["run", "--quiet", "--example", "simulate", "--", SCHEDULES, "0"])
            .output()?;
        fs::write(&path, source)?;
        let said = String::from_utf8_lossy(&output.stderr);
        let caught = said.lines().find(|line| line.starts_with(&format!("broken: {}:", fault.check)));
        let caught = caught.with_context(|| format!("{} did not fail when {}:\n{said}", fault.check, fault.what))?;
        println!("{}\n    {caught}", fault.what);
    }
    Ok(())
}

impl Fault {
    fn apply(&self, source: &str) -> Result<String> {
        ensure!(source.matches(self.sound).count() == 1, "{} must hold `{}` once", self.file, self.sound);
        Ok(source.replace(self.sound, self.broken))
    }
}

/// A workspace of only the core, its classifier and the store.
fn copy_engine(copy: &Path) -> Result<()> {
    if copy.join("crates").exists() {
        fs::remove_dir_all(copy.join("crates"))?;
    }
    for folder in ["crates/planrail-classify", "crates/planrail-core", "crates/planrail-store"] {
        copy_folder(&root().join(folder), &copy.join(folder))?;
    }
    fs::copy(root().join("Cargo.lock"), copy.join("Cargo.lock"))?;
    let manifest = fs::read_to_string(root().join("Cargo.toml"))?;
    Ok(fs::write(copy.join("Cargo.toml"), manifest.replace(r#", "xtask"]"#, "]"))?)
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy_folder(&from, &to)? } else { fs::write(to, fs::read(from)?)? }
    }
    Ok(())
}

#[test]
fn every_fault_still_fits_the_engine() -> Result<()> {
    FAULTS.iter().try_for_each(|fault| fault.apply(&fs::read_to_string(root().join(STEER).join(fault.file))?).map(drop))
}
