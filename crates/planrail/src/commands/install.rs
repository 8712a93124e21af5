//! `planrail install`

use std::io::{self, Write};

const EXAMPLES: &str = "\
Examples:
  planrail install openclaw
  OPENCLAW_STATE_DIR=~/.openclaw-work planrail install openclaw   Into another gateway
  PLANRAIL_HOME=~/plans planrail install openclaw                 With the plans kept in that folder";

/// Install or upgrade the OpenClaw plugin
///
/// Works through the `openclaw` command on PATH, and never prompts. It lists each change that it makes to the gateway's
/// config. Running it again upgrades the plugin, and keeps all plans and settings.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    host: Host,
}

#[derive(Clone, clap::ValueEnum)]
pub enum Host {
    Openclaw,
}

pub fn run(Args { host: Host::Openclaw }: Args) -> anyhow::Result<()> {
    planrail_openclaw::install::install(&mut tell)?;
    tell("Done. A running gateway loads the plugin by itself. `planrail doctor` checks the set-up.".to_owned());
    Ok(())
}

/// A reader that goes away must not leave the gateway half changed, so a failed write is no error.
pub fn tell(line: String) {
    let _ = writeln!(io::stdout(), "{line}");
}
