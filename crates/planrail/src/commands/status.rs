//! `planrail status`. It runs with every prompt of a shell, so it has nothing to say of what goes wrong.

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use planrail_core::Timestamp;
use planrail_core::hosts::terminal::session_key;
use planrail_core::plan::Plan;
use planrail_core::view::{PlanView, Standing};
use planrail_store::{Store, now};
use serde_json::Value;

use crate::lookup;
use crate::terminal::{Output, status};

const ENDED_IS_SHOWN_FOR: Duration = Duration::from_secs(10 * 60);
const CANDIDATES: u32 = 4;
/// An agent writes its JSON at once. Anything else may never write.
const INPUT_COMES_WITHIN: Duration = Duration::from_secs(1);
const INPUT_BYTES: u64 = 1 << 20;
const EXAMPLES: &str = "\
Examples:
  planrail status
  PS1='$(planrail status)\\n\\$ '     In a bash prompt
  planrail status --stdin           As the status line command of Claude Code or Qwen Code";

/// Print one line about this folder's plan, for a status bar or a shell prompt
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Read an agent's status line JSON from standard input, and show the plan of that session
    #[arg(long)]
    stdin: bool,
    /// Cut the line to this many columns
    #[arg(long, value_name = "COLUMNS", default_value_t = 72)]
    width: usize,
}

pub fn run(args: Args) -> Result<()> {
    let input = args.stdin.then(read_input).flatten().unwrap_or_default();
    let now = now();
    match find(&input, now) {
        Ok(None) => {}
        Ok(Some(plan)) => {
            let mut output = Output::new();
            output.line(&status::line(&PlanView::new(&plan, now)).fit(args.width))?;
            output.flush()?;
        }
        Err(cause) => tracing::debug!("{cause:#}"),
    }
    Ok(())
}

fn find(input: &Value, now: Timestamp) -> Result<Option<Plan>> {
    let Some(store) = Store::peek(&planrail_store::home()?)? else { return Ok(None) };
    store.sweep(now)?;
    let text = |pointer| input.pointer(pointer).and_then(Value::as_str).filter(|text| !text.is_empty());
    let plans = match text("/session_id").map(session_key) {
        Some(session) => {
            let session = store.root_of(&session)?.unwrap_or(session);
            let latest = store.latest_of_session(&session, CANDIDATES)?;
            latest.iter().filter_map(|id| store.find(id).ok()??.ok()).collect()
        }
        None => {
            let named = text("/workspace/current_dir").or(text("/cwd")).map(PathBuf::from);
            lookup::of_folder(&store, &named.map_or_else(std::env::current_dir, Ok)?, CANDIDATES)?
        }
    };
    Ok(most_telling(plans, now))
}

/// One that somebody is at, if any. Otherwise the latest.
fn most_telling(plans: Vec<Plan>, now: Timestamp) -> Option<Plan> {
    let is_news = |plan: &Plan| !Standing::of(plan).has_ended() || now.since(plan.updated_at) < ENDED_IS_SHOWN_FOR;
    let is_live = |standing| matches!(standing, Standing::Running | Standing::Waiting);
    plans.into_iter().filter(is_news).max_by_key(|plan| (is_live(Standing::of(plan)), plan.updated_at))
}

/// The first JSON value, without waiting for the end of the input.
fn read_input() -> Option<Value> {
    if io::stdin().is_terminal() {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock().take(INPUT_BYTES);
        // PowerShell puts a byte order mark before what it pipes.
        let mark = "\u{feff}".as_bytes();
        if input.fill_buf().is_ok_and(|start| start.starts_with(mark)) {
            input.consume(mark.len());
        }
        sender.send(serde_json::Deserializer::from_reader(input).into_iter().next())
    });
    receiver.recv_timeout(INPUT_COMES_WITHIN).ok()??.ok()
}
