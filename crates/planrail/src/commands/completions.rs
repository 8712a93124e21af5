//! `planrail completions`

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  planrail completions bash > ~/.local/share/bash-completion/completions/planrail
  planrail completions zsh > ~/.zfunc/_planrail
  planrail completions fish > ~/.config/fish/completions/planrail.fish";

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    // `generate` panics when a write fails, so it is not given the pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Command::command(), "planrail", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
