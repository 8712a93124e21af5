//! `planrail replay`

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context;
use planrail_acp::Replay;
use planrail_core::export::PlanJson;
use planrail_core::plan::Plan;
use planrail_core::view::PlanView;

const EXAMPLES: &str = "\
Examples:
  planrail replay session.jsonl
  planrail replay session.jsonl --json";

/// Play a recorded ACP session. Your stored plans are left alone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A transcript, as `planrail acp --record` writes it
    file: PathBuf,
    /// Print the plans as they stand at the end
    #[arg(long, required = true)]
    json: bool,
}

#[derive(serde::Serialize)]
struct EndState<'a> {
    plans: Vec<PlanJson<'a>>,
    active: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let cannot_read = || format!("cannot replay {}", args.file.display());
    let file = BufReader::with_capacity(1 << 16, File::open(&args.file).with_context(cannot_read)?);
    print_end_state(&planrail_acp::replay(file).with_context(cannot_read)?)
}

fn print_end_state(replay: &Replay) -> anyhow::Result<()> {
    let plans = replay.plans.iter().map(|plan| PlanJson::new(&PlanView::new(plan, replay.ended_at))).collect();
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer_pretty(
        &mut out,
        &EndState { plans, active: replay.plans.last().is_some_and(Plan::is_active) },
    )?;
    writeln!(out)?;
    Ok(out.flush()?)
}
