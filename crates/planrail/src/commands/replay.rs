//! `planrail replay`

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context;
use planrail_acp::Replay;
use planrail_acp::client::Client;
use planrail_acp::transcript::{self, Message};
use planrail_board::Board;
use planrail_core::export::PlanJson;
use planrail_core::plan::Plan;
use planrail_core::view::PlanView;

use super::board::{self, Serving};

const EXAMPLES: &str = "\
Examples:
  planrail replay session.jsonl
  planrail replay session.jsonl --speed 4
  planrail replay session.jsonl --json";

/// Show a recorded ACP session in the board. Your stored plans are left alone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A transcript, as `planrail acp --record` writes it
    file: PathBuf,
    /// Play it at this many times its own pace, instead of showing its end at once
    #[arg(long, value_name = "TIMES", value_parser = speed)]
    speed: Option<f64>,
    /// Print the plans as they stand at the end, and serve no board
    #[arg(long, conflicts_with_all = ["speed", "port"])]
    json: bool,
    #[command(flatten)]
    serving: Serving,
}

#[derive(serde::Serialize)]
struct EndState<'a> {
    plans: Vec<PlanJson<'a>>,
    active: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let cannot_read = || format!("cannot replay {}", args.file.display());
    let file = BufReader::with_capacity(1 << 16, File::open(&args.file).with_context(cannot_read)?);
    match args.json {
        true => print_end_state(&planrail_acp::replay(file).with_context(cannot_read)?),
        false => board::runtime()?.block_on(show(
            transcript::read(file).with_context(cannot_read)?,
            args.speed,
            &args.serving,
        )),
    }
}

async fn show(messages: Vec<Message>, speed: Option<f64>, serving: &Serving) -> anyhow::Result<()> {
    let interrupted = board::interruption()?;
    let scratch =
        tempfile::Builder::new().prefix("planrail-replay-").tempdir().context("cannot make a scratch store")?;
    let client = Client::for_recording(scratch.path().into());
    let board = Board::serve_session(scratch.path(), serving.port, client.clone()).await?;
    let playing = async move { client.play(messages, speed).await };
    match speed {
        Some(_) => drop(tokio::spawn(playing)),
        None => playing.await,
    }
    serving.announce(&board)?;
    interrupted.await;
    Ok(())
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|speed| (0.01..=10_000.0).contains(speed)).ok_or("give a number from 0.01 to 10000")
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
