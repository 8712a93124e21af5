//! `cargo xtask hosts`: what is too slow for `cargo xtask test`, which is each `e2e/SUITE/hosts/NAME.test.mjs`.

use anyhow::Result;

use crate::shell::Run;
use crate::steps::{self, Step};
use crate::{agents, browsers, platforms};

#[derive(clap::Args)]
pub struct Args {
    /// What to run, if not everything: platforms, the NAME of a file e2e/openclaw/hosts/NAME.test.mjs, another suite
    /// (hooks) or one of its files (hooks/install)
    pub names: Vec<String>,
}

pub fn run(names: &[String]) -> Result<()> {
    let mut all = vec![Step::new("platforms", |_| platforms::check())];
    for suite in steps::suites()? {
        for (name, path) in steps::test_files(&format!("e2e/{suite}/hosts"))? {
            all.push(if suite == "openclaw" { on_gateway(&name, path) } else { on_agents(&suite, &name, path) });
        }
    }
    steps::run(&all, names)
}

/// Each starts a gateway of its own, which fetches the runtime that it needs.
fn on_gateway(name: &str, path: String) -> Step {
    Step::new(name, move |tools| tools.end_to_end(&path)?.run())
}

fn on_agents(suite: &str, name: &str, path: String) -> Step {
    let (needs_browser, needs_firefox) = (suite == "board" || suite == "acp", name == "firefox");
    let step = Step::new(&format!("{suite}/{name}"), move |tools| {
        let mut test = tools.end_to_end(&path)?;
        if needs_browser {
            test.env(browsers::CHROMIUM, browsers::chromium(tools.node()?)?);
        }
        if needs_firefox {
            test.env(browsers::FIREFOX, browsers::firefox()?);
        }
        test.env("PATH", agents::fetch(tools.node()?, &agents::ALL)?).run()
    });
    step.in_groups(&[suite])
}
