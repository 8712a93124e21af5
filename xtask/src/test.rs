//! `cargo xtask test`: every check and test, the quick ones first.

use std::cell::OnceCell;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use crate::chromium;
use crate::node::Node;
use crate::shell::{self, Run, sorted_names};

#[derive(clap::Args)]
pub struct Args {
    /// What to run, if not everything: fmt, clippy, eslint, tsc, rust, e2e, a suite (openclaw) or one of its files
    /// (openclaw/install)
    steps: Vec<String>,
}

enum Step {
    Format,
    Clippy,
    Eslint,
    Types,
    Rust,
    /// `e2e/SUITE/FILE.test.mjs`
    EndToEnd {
        suite: String,
        file: String,
    },
}

/// Runs every chosen step even after one fails, so that one run shows all that is wrong.
pub fn run(args: &Args) -> Result<()> {
    let steps = all_steps()?;
    if let Some(unknown) = args.steps.iter().find(|filter| !steps.iter().any(|step| step.matches(filter))) {
        let names: Vec<_> = steps.iter().map(Step::name).collect();
        bail!("no step is called {unknown}; there are: {}", names.join(", "));
    }
    let chosen = |step: &&Step| args.steps.is_empty() || args.steps.iter().any(|filter| step.matches(filter));

    let tools = Tools::default();
    let mut outcomes = Vec::new();
    for step in steps.iter().filter(chosen) {
        println!("\n== {}", step.name());
        let started = Instant::now();
        let passed = step.run(&tools).inspect_err(|error| eprintln!("{error:#}")).is_ok();
        outcomes.push((step.name(), passed, started.elapsed()));
    }

    println!();
    for (name, passed, took) in &outcomes {
        println!("{:6} {:>4} s  {name}", if *passed { "ok" } else { "FAILED" }, took.as_secs());
    }
    ensure!(outcomes.iter().all(|(_, passed, _)| *passed), "some steps failed");
    Ok(())
}

fn all_steps() -> Result<Vec<Step>> {
    let mut steps = vec![Step::Format, Step::Clippy, Step::Eslint, Step::Types, Step::Rust];
    let e2e = shell::root().join("e2e");
    for suite in sorted_names(&e2e)?.into_iter().filter(|name| e2e.join(name).is_dir()) {
        for name in sorted_names(&e2e.join(&suite))? {
            if let Some(file) = name.strip_suffix(".test.mjs") {
                steps.push(Step::EndToEnd { suite: suite.clone(), file: file.to_owned() });
            }
        }
    }
    Ok(steps)
}

impl Step {
    fn name(&self) -> String {
        match self {
            Self::Format => "fmt".into(),
            Self::Clippy => "clippy".into(),
            Self::Eslint => "eslint".into(),
            Self::Types => "tsc".into(),
            Self::Rust => "rust".into(),
            Self::EndToEnd { suite, file } => format!("{suite}/{file}"),
        }
    }

    fn matches(&self, filter: &str) -> bool {
        self.name() == filter || matches!(self, Self::EndToEnd { suite, .. } if filter == "e2e" || filter == suite)
    }

    fn run(&self, tools: &Tools) -> Result<()> {
        match self {
            Self::Format => shell::cargo().args(["fmt", "--all", "--check"]).run(),
            Self::Clippy => {
                shell::cargo().args(["clippy", "--locked", "--workspace", "--all-targets", "--", "-Dwarnings"]).run()
            }
            Self::Eslint => tools.node()?.tool("eslint").arg("--max-warnings=0").run(),
            Self::Types => ["tsconfig.json", "tsconfig.browser.json"]
                .into_iter()
                .try_for_each(|project| tools.node()?.tool("tsc").args(["--project", project]).run()),
            Self::Rust => shell::cargo().args(["test", "--locked", "--workspace", "--no-fail-fast"]).run(),
            Self::EndToEnd { suite, file } => run_end_to_end(suite, file, tools),
        }
    }
}

fn run_end_to_end(suite: &str, file: &str, tools: &Tools) -> Result<()> {
    let node = tools.node()?;
    let mut test = node.node();
    test.args(["--test", "--test-reporter=spec", &format!("e2e/{suite}/{file}.test.mjs")]);
    if std::env::var_os("PLANRAIL_BIN").is_none() {
        tools.build()?;
        test.env("PLANRAIL_BIN", shell::planrail_binary("debug"));
    }
    if suite == "board" {
        test.env(chromium::VARIABLE, chromium::find_or_fetch(node)?);
    }
    test.run()
}

/// What steps share, each made ready by the first step that needs it.
#[derive(Default)]
struct Tools {
    node: OnceCell<Node>,
    built: OnceCell<()>,
}

impl Tools {
    fn node(&self) -> Result<&Node> {
        once(&self.node, Node::with_packages)
    }

    fn build(&self) -> Result<()> {
        once(&self.built, || shell::cargo().args(["build", "--locked", "--workspace", "--bin", "planrail"]).run())
            .copied()
    }
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
