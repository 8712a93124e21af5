//! `planrail hook`

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    agent: String,
    #[arg(long)]
    observe: bool,
}

pub fn run(_: Args) -> anyhow::Result<()> {
    crate::phone::summon();
    Ok(())
}
