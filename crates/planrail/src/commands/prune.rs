//! `planrail prune`

use std::io::{self, Write};

use planrail_store::Store;

const EXAMPLES: &str = "\
Examples:
  planrail prune
  planrail prune --keep-days 365
  planrail prune --keep-days 0       Keep every plan for ever
  planrail prune --wipe              Also wipe the text of removed plans from the file";

/// Remove plans that ended long ago, or set how long that is
///
/// The OpenClaw plugin, `mcp` and `acp` do this by themselves once a day.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How long ended plans are kept from now on (90 at first). A gateway sets it to its retentionDays when it starts
    #[arg(long, value_name = "DAYS")]
    keep_days: Option<u32>,
    /// Then write the file anew, which shrinks it and leaves no text of removed plans in it
    #[arg(long)]
    wipe: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let store = Store::open_default()?;
    if let Some(days) = args.keep_days {
        store.set_retention_days(days)?;
    }
    let pruned = store.prune(planrail_store::now())?;
    if args.wipe {
        store.wipe()?;
    }
    let period = match store.retention_days()? {
        0 => "ever".to_owned(),
        1 => "1 day".to_owned(),
        days => format!("{days} days"),
    };
    let plural = if pruned == 1 { "" } else { "s" };
    Ok(writeln!(io::stdout(), "Removed {pruned} plan{plural}. Ended plans are kept for {period}.")?)
}
