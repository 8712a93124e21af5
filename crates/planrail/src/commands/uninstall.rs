//! `planrail uninstall`

use super::install::{Host, tell};

/// Remove the OpenClaw plugin and restore the gateway's config
///
/// Undoes what `planrail install openclaw` changed, and leaves what you have changed since. Stored plans stay.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  planrail uninstall openclaw")]
pub struct Args {
    host: Host,
}

pub fn run(Args { host: Host::Openclaw }: Args) -> anyhow::Result<()> {
    planrail_openclaw::install::uninstall(&mut tell)?;
    tell(format!("Any stored plans are still in {}", planrail_store::home()?.display()));
    Ok(())
}
