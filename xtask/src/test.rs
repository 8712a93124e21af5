//! `cargo xtask test`: every check and test, the quick ones first.

use anyhow::Result;

use crate::shell::{self, Run};
use crate::steps::{self, Step};
use crate::{agents, browsers};

#[derive(clap::Args)]
pub struct Args {
    /// What to run, if not everything: fmt, clippy, eslint, tsc, rust, e2e, a suite (openclaw) or one of its files
    /// (openclaw/install)
    steps: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let cargo = |name, args: &'static [&str]| Step::new(name, move |_| shell::cargo().args(args).run());
    let mut all = vec![
        cargo("fmt", &["fmt", "--all", "--check"]),
        cargo("clippy", &["clippy", "--locked", "--workspace", "--all-targets", "--", "-Dwarnings"]),
        Step::new("eslint", |tools| tools.node()?.tool("eslint").arg("--max-warnings=0").run()),
        Step::new("tsc", |tools| {
            ["tsconfig.json", "tsconfig.browser.json"]
                .into_iter()
                .try_for_each(|project| tools.node()?.tool("tsc").args(["--project", project]).run())
        }),
        cargo("rust", &["test", "--locked", "--workspace", "--no-fail-fast"]),
    ];
    for suite in steps::suites()? {
        let files = steps::test_files(&format!("e2e/{suite}"))?;
        all.extend(files.into_iter().map(|(name, path)| end_to_end(&suite, &name, path)));
    }
    steps::run(&all, &args.steps)
}

fn end_to_end(suite: &str, name: &str, path: String) -> Step {
    let needs_browser = suite == "board";
    let needs_claude = ["board", "hooks", "phone"].contains(&suite);
    let step = Step::new(&format!("{suite}/{name}"), move |tools| {
        let mut test = tools.end_to_end(&path)?;
        if needs_browser {
            test.env(browsers::CHROMIUM, browsers::chromium(tools.node()?)?);
        }
        if needs_claude {
            test.env("PATH", agents::fetch(tools.node()?, &[agents::CLAUDE])?);
        }
        test.run()
    });
    step.in_groups(&["e2e", suite])
}
