//! One file a subcommand, each with its `Args` and a `run` that returns `()` or an exit code.
//!
//! A command writes its output with `writeln!`, since `println!` panics on a closed pipe. One that needs an async
//! runtime starts its own.

mod acp;
mod backup;
mod board;
mod classify;
mod completions;
mod courier;
mod demo;
mod doctor;
mod hook;
mod import;
mod install;
mod ls;
mod mcp;
mod prune;
mod replay;
mod rm;
mod show;
mod sidecar;
mod status;
mod steer;
mod uninstall;

use std::process::{ExitCode, Termination};

const MORE_HELP: &str = "\
Environment:
  PLANRAIL_HOME  The folder that holds the plans (default: planrail, in the platform's data folder)
  PLANRAIL_LOG   How much is logged to standard error: off, error, warn (default), info, debug or trace
  NO_COLOR       Turns colour off";

/// Live, visible plans for AI agents.
#[derive(clap::Parser)]
#[command(name = "planrail", version, after_help = MORE_HELP, max_term_width = 120)]
pub enum Command {
    Demo(demo::Args),
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Board(board::Args),
    Ls(ls::Args),
    Show(show::Args),
    Status(status::Args),
    #[command(flatten)]
    Steer(steer::Command),
    Rm(rm::Args),
    Prune(prune::Args),
    Backup(backup::Args),
    Mcp(mcp::Args),
    Acp(acp::Args),
    Replay(replay::Args),
    Import(import::Args),
    Classify(classify::Args),
    Completions(completions::Args),
    Sidecar(sidecar::Args),
    Hook(hook::Args),
    Courier(courier::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        if matches!(self, Command::Mcp(_) | Command::Acp(_) | Command::Board(_)) {
            crate::phone::accompany();
        }
        Ok(match self {
            Command::Demo(args) => demo::run(args)?.report(),
            Command::Install(args) => install::run(args)?.report(),
            Command::Uninstall(args) => uninstall::run(args)?.report(),
            Command::Board(args) => board::run(args)?.report(),
            Command::Ls(args) => ls::run(args)?.report(),
            Command::Show(args) => show::run(args)?.report(),
            Command::Status(args) => status::run(args)?.report(),
            Command::Steer(command) => steer::run(command)?.report(),
            Command::Hook(args) => hook::run(args)?.report(),
            Command::Courier(args) => courier::run(args)?.report(),
            Command::Rm(args) => rm::run(args)?.report(),
            Command::Prune(args) => prune::run(args)?.report(),
            Command::Backup(args) => backup::run(args)?.report(),
            Command::Doctor(args) => doctor::run(args)?.report(),
            Command::Mcp(args) => mcp::run(args)?.report(),
            Command::Acp(args) => acp::run(args)?.report(),
            Command::Replay(args) => replay::run(args)?.report(),
            Command::Import(args) => import::run(args)?.report(),
            Command::Classify(args) => classify::run(args)?.report(),
            Command::Sidecar(args) => sidecar::run(args)?.report(),
            Command::Completions(args) => completions::run(args)?.report(),
        })
    }
}
