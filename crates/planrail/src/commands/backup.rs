//! `planrail backup`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use planrail_store::Store;

const EXAMPLES: &str = "\
Examples:
  planrail backup plans.db
  planrail backup ~/backups/planrail-$(date +%F).db";

/// Copy every plan to one file, also while planrail runs
///
/// To restore it, copy it over planrail.db in the folder that `planrail doctor` names.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file to write, which must not exist yet
    file: PathBuf,
}

pub fn run(Args { file }: Args) -> Result<()> {
    let store = Store::open_default()?;
    store.back_up(&file).with_context(|| format!("no backup was written to {}", file.display()))?;
    Ok(writeln!(io::stdout(), "Copied {} to {}.", store.path().display(), file.display())?)
}
