//! Chores of the repository, run as `cargo xtask`.

mod chromium;
mod node;
mod shell;
mod test;

use clap::Parser;

/// Chores of the planrail repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Fetch what the tests need, then run every check and test
    Test(test::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test(args) => test::run(&args),
    }
}
