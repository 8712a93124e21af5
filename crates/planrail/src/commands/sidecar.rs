//! `planrail sidecar`

/// Serve the OpenClaw plugin, which starts this command itself
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn run(Args {}: Args) -> anyhow::Result<()> {
    planrail_openclaw::sidecar::run()
}
