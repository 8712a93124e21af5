//! `planrail import`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use planrail_openclaw::import;
use planrail_store::Store;

/// Fewer files than this take no time worth reporting. A log gets one line for each so many.
const PROGRESS_STEP: usize = 1_000;
const EXAMPLES: &str = "\
Examples:
  planrail import                    From OpenClaw's state folder and Qwen Code's
  planrail import ~/backup/.openclaw
  planrail import ~/.qwen/todos";

/// Import the earlier planning plugin's plans and Qwen Code's todo lists
///
/// The files are never changed, and running it again makes no second copy. A file that cannot be read is named with the
/// cause; the others are still imported, and the exit status is 1.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Folders to search, or single files [default: ~/.openclaw and ~/.qwen]
    #[arg(value_name = "DIR")]
    places: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    for place in &args.places {
        ensure!(place.exists(), "{} does not exist.", place.display());
    }
    let places = if args.places.is_empty() { import::default_folders() } else { args.places };
    let report = import::import(&Store::open_default()?, &places, show_progress)?;
    for failure in &report.failures {
        writeln!(io::stderr(), "Skipped {failure}")?;
    }
    writeln!(io::stdout(), "{report}")?;
    if report.is_blank() {
        writeln!(io::stderr(), "No plan files were found. Name an OpenClaw state folder, or Qwen Code's folder.")?;
    }
    Ok(if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Progress that nobody can read is no reason to stop.
fn show_progress(done: usize, total: usize) {
    let mut stderr = io::stderr();
    let _ = match (stderr.is_terminal(), done == total) {
        _ if total < PROGRESS_STEP => Ok(()),
        (true, false) => write!(stderr, "Read {done} of {total} files\r"),
        (_, last) if last || done.is_multiple_of(PROGRESS_STEP) => writeln!(stderr, "Read {done} of {total} files"),
        _ => Ok(()),
    };
}
