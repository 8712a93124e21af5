//! `cargo xtask hosts`: what is too slow for `cargo xtask test`. Each file of `FOLDER` starts a gateway of its own.

use anyhow::Result;

use crate::platforms;
use crate::shell::Run;
use crate::steps::{self, Step};

const FOLDER: &str = "e2e/openclaw/hosts";

#[derive(clap::Args)]
pub struct Args {
    /// What to run, if not everything: platforms, or the NAME of a file e2e/openclaw/hosts/NAME.test.mjs
    pub names: Vec<String>,
}

pub fn run(names: &[String]) -> Result<()> {
    let mut all = vec![Step::new("platforms", |_| platforms::check())];
    for (name, path) in steps::test_files(FOLDER)? {
        all.push(Step::new(&name, move |tools| tools.end_to_end(&path)?.run()));
    }
    steps::run(&all, names)
}
