//! `planrail uninstall`

use super::install::{Host, tell};

/// Take planrail out of a terminal agent or OpenClaw, and restore its settings
///
/// Undoes what `planrail install` changed, and leaves what you have changed since. Stored plans stay.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  planrail uninstall claude\n  planrail uninstall openclaw")]
pub struct Args {
    #[arg(ignore_case = true, value_name = "AGENT")]
    host: Host,
}

pub fn run(Args { host }: Args) -> anyhow::Result<()> {
    match host {
        Host::Openclaw => planrail_openclaw::install::uninstall(&mut tell)?,
        Host::Terminal(agent) => {
            if !planrail_install::uninstall(agent, &mut tell)? {
                tell(format!("{} does not have planrail. Nothing was changed.", agent.title()));
            }
        }
    }
    tell(format!("Any stored plans are still in {}", planrail_store::home()?.display()));
    Ok(())
}
