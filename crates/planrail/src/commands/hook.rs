//! `planrail hook`

use std::fs;
use std::io::{self, Read, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use planrail_core::{limits, message};
use planrail_hooks::{Agent, Caller};
use planrail_store::{Error, Store};

/// Its date is that of the last hook which found the store locked.
const LOCKOUT_FILE: &str = "locked-out";
const LOCKOUT_REMEMBERED: Duration = Duration::from_secs(60);

/// Answer one hook of a terminal agent. `planrail install` sets this up
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    agent: String,
    /// Only watch
    #[arg(long)]
    observe: bool,
}

/// Whatever goes wrong, the agent goes on: any other exit status, or words on standard error, could hold it up.
pub fn run(args: Args) -> Result<()> {
    if let Err(error) = answer(&args) {
        tracing::info!("{error:#}");
    }
    Ok(())
}

/// The agent is a gateway's runtime, whose plans the plugin keeps. One that the gateway runs as a command is not.
pub fn stands_down() -> bool {
    let is = |variable, value| std::env::var_os(variable).is_some_and(|set| set == value);
    is("PLANRAIL_HOST", "openclaw") && !is("OPENCLAW_SHELL", "exec")
}

fn answer(args: &Args) -> Result<()> {
    let mut input = Vec::new();
    io::stdin().take(limits::MESSAGE_BYTES as u64 + 2).read_to_end(&mut input)?;
    if stands_down() {
        return Ok(());
    }
    let payload = message::parse(&input)?;
    let agent = Agent::named(&args.agent).context("that agent is not known")?;
    let process = planrail_hooks::agent_process().context("the agent has gone")?;
    let caller = Caller { agent, process, steers: !args.observe };
    let answered = with_store(|store| planrail_hooks::answer(store, &caller, &payload, planrail_store::now))?;
    if let Some(output) = answered.output {
        writeln!(io::stdout(), "{output}")?;
    }
    if answered.has_news {
        crate::phone::summon();
    }
    Ok(())
}

/// A lock that stays costs one hook its full wait, and not every hook.
fn with_store<T>(work: impl FnOnce(&Store) -> planrail_store::Result<T>) -> Result<T> {
    let store = Store::open_default()?;
    let lockout = store.path().with_file_name(LOCKOUT_FILE);
    let since = lockout.metadata().and_then(|file| file.modified()).ok();
    if since.is_some_and(|since| since.elapsed().is_ok_and(|age| age < LOCKOUT_REMEMBERED)) {
        store.expect_lockout()?;
    }
    let outcome = work(&store);
    let _ = match &outcome {
        Err(Error::Locked(_)) => fs::write(&lockout, "\n"),
        _ if since.is_some() => fs::remove_file(&lockout),
        _ => Ok(()),
    };
    Ok(outcome?)
}
