//! Chores of the repository, run as `cargo xtask`.

mod agents;
mod bench;
mod browsers;
mod dist;
mod hosts;
mod node;
mod platforms;
mod sabotage;
mod screenshot;
mod shell;
mod steps;
mod test;
mod try_installs;

use clap::Parser;

/// Chores of the planrail repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Fetch what the tests need, then run every check and test
    Test(test::Args),
    /// Run what is too slow for `test`: the other agents, other chats and runtimes on a real gateway, and other
    /// platforms' code
    Hosts(hosts::Args),
    /// The same as `hosts feishu`
    Feishu,
    /// Run the benchmarks, and print each figure beside its floor and its target
    Bench(bench::Args),
    /// Break one steering rule at a time, in a copy, and require the simulation to notice
    Sabotage(sabotage::Args),
    /// Build the npm packages and the self-contained plugin archives
    Dist(dist::Args),
    /// Draw docs/board.png
    Screenshot,
    /// Install from git, from the crates and from the archive, outside the checkout, and take each to a live card
    TryInstalls(try_installs::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test(args) => test::run(&args),
        Task::Hosts(args) => hosts::run(&args.names),
        Task::Feishu => hosts::run(&["feishu".to_owned()]),
        Task::Bench(args) => bench::run(&args),
        Task::Sabotage(args) => sabotage::run(&args),
        Task::Dist(args) => dist::run(&args),
        Task::Screenshot => screenshot::run(),
        Task::TryInstalls(args) => try_installs::run(&args),
    }
}
