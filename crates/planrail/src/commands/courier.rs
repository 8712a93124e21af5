//! `planrail courier`

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn run(Args {}: Args) -> anyhow::Result<()> {
    Ok(())
}
