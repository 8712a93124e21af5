//! `planrail pause`, `resume`, `cancel`, `approve`, `redo`, `retry`, `skip` and `keep`: a plan's buttons, as commands.

mod aim;
mod press;

use aim::{Order, Verb};
use anyhow::Result;
use planrail_store::Store;

pub(super) use press::send;

const STEP_HELP: &str = "\
PLAN is an id, the start of one, or a title. It can be left out in the plan's own folder.
STEP is an id, a number counted from 1, or some of the step's words. It can be left out if only one step can be meant.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let nothing new start in a plan
    #[command(after_help = "Examples:\n  planrail pause\n  planrail pause \"Move the blog\"")]
    Pause(OfPlan),
    /// Let a paused plan go on, or start a proposed one
    #[command(after_help = "Examples:\n  planrail resume\n  planrail resume 7k2")]
    Resume(OfPlan),
    /// Stop a plan for good
    #[command(after_help = "Examples:\n  planrail cancel\n  planrail cancel 7k2")]
    Cancel(OfPlan),
    /// Allow a step that needs your approval
    #[command(override_usage = "planrail approve [PLAN] [STEP]", after_help = step_help("approve", ""))]
    Approve(OfStep),
    /// Send a completed step back, to be done again
    #[command(override_usage = "planrail redo [PLAN] STEP [REASON]...", after_help = step_help("redo", " the dates are wrong"))]
    Redo(OfStep),
    /// Try a failed step again
    #[command(override_usage = "planrail retry [PLAN] [STEP]", after_help = step_help("retry", ""))]
    Retry(OfStep),
    /// Go on without a step
    #[command(override_usage = "planrail skip [PLAN] [STEP]", after_help = step_help("skip", ""))]
    Skip(OfStep),
    /// Let the result of an out-of-date step stand
    #[command(override_usage = "planrail keep [PLAN] [STEP]", after_help = step_help("keep", ""))]
    Keep(OfStep),
}

#[derive(clap::Args)]
pub struct OfPlan {
    /// An id, the start of one, or a title [default: the plan of this folder]
    plan: Option<String>,
}

#[derive(clap::Args)]
pub struct OfStep {
    #[arg(hide = true)]
    words: Vec<String>,
}

fn step_help(verb: &str, reason: &str) -> String {
    format!("{STEP_HELP}\n\nExamples:\n  planrail {verb} 2{reason}\n  planrail {verb} 7k2 \"the images\"{reason}")
}

pub fn run(command: Command) -> Result<()> {
    let store = Store::open_default()?;
    store.sweep(planrail_store::now())?;
    let order = match command {
        Command::Pause(args) => Order::for_plan(&store, Verb::Pause, args.plan),
        Command::Resume(args) => Order::for_plan(&store, Verb::Resume, args.plan),
        Command::Cancel(args) => Order::for_plan(&store, Verb::Cancel, args.plan),
        Command::Approve(args) => Order::for_step(&store, Verb::Approve, &args.words),
        Command::Redo(args) => Order::for_step(&store, Verb::Redo, &args.words),
        Command::Retry(args) => Order::for_step(&store, Verb::Retry, &args.words),
        Command::Skip(args) => Order::for_step(&store, Verb::Skip, &args.words),
        Command::Keep(args) => Order::for_step(&store, Verb::Keep, &args.words),
    };
    press::carry_out(&store, &order?)
}
