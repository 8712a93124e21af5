//! `planrail pause`, `cancel`, `approve` and `redo`

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> anyhow::Result<()> {
    match command {}
}
