//! The `planrail` command.

use std::process::ExitCode;

use clap::Parser;

/// Live, visible plans for AI agents.
#[derive(Parser)]
#[command(version)]
struct Cli {}

fn main() -> ExitCode {
    Cli::parse();
    ExitCode::SUCCESS
}
