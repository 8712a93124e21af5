//! `planrail courier`

/// Carry plans' cards to the chat in config.toml, until nothing is left to do. planrail starts this by itself
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    #[arg(long, hide = true)]
    stage: Option<crate::phone::Stage>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    crate::phone::carry(args.stage)
}
