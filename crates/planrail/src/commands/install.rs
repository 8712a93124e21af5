//! `planrail install`

use std::io::{self, Write};
use std::sync::LazyLock;

use anyhow::ensure;
use clap::builder::PossibleValue;
use planrail_hooks::Agent;
use planrail_install::Presence;

const OPENCLAW: &str = "openclaw";
const EXAMPLES: &str = "\
Examples:
  planrail install                                Which agents are here
  planrail install claude
  planrail install codex --observe                Show its plans, and never steer it
  planrail install openclaw
  CLAUDE_CONFIG_DIR=~/.claude-work planrail install claude        Into another folder of settings
  OPENCLAW_STATE_DIR=~/.openclaw-work planrail install openclaw   Into another gateway
  PLANRAIL_HOME=~/plans planrail install openclaw                 With the plans kept in that folder";

/// Set planrail up in a terminal agent or in OpenClaw
///
/// A terminal agent gets planrail's hooks and plan tools, and a status line if it has none. OpenClaw gets the plugin,
/// through the `openclaw` command on PATH. It never prompts, lists each change, and keeps your other settings. Running it
/// again upgrades what it installed, and keeps all plans.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Without one, list the agents that are found
    #[arg(ignore_case = true, value_name = "AGENT")]
    host: Option<Host>,
    /// Only watch a terminal agent: never send it back to work, and refuse none of its calls
    #[arg(long, requires = "host")]
    observe: bool,
}

#[derive(Clone, Copy)]
pub enum Host {
    Terminal(Agent),
    Openclaw,
}

impl clap::ValueEnum for Host {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<Host>> =
            LazyLock::new(|| Agent::ALL.map(Host::Terminal).into_iter().chain([Host::Openclaw]).collect());
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Host::Terminal(Agent::Claude) => PossibleValue::new("claude").alias("claude-code"),
            Host::Terminal(Agent::Qwen) => PossibleValue::new("qwen").alias("qwen-code"),
            Host::Terminal(Agent::Gemini) => PossibleValue::new("gemini").alias("gemini-cli"),
            Host::Terminal(agent) => PossibleValue::new(agent.name()),
            Host::Openclaw => PossibleValue::new(OPENCLAW),
        })
    }
}

pub fn run(Args { host, observe }: Args) -> anyhow::Result<()> {
    match host {
        None => list()?,
        Some(Host::Terminal(agent)) => {
            planrail_install::install(agent, observe, &mut tell)?;
            let done = if observe { "Done, and planrail will only watch" } else { "Done" };
            tell(format!("{done}. Start a new {} session. `planrail doctor` checks the set-up.", agent.title()));
        }
        Some(Host::Openclaw) => {
            ensure!(
                !observe,
                "--observe is for terminal agents. On OpenClaw, the plugin's settings turn the guards off"
            );
            planrail_openclaw::install::install(&mut tell)?;
            tell("Done. A running gateway loads the plugin by itself. `planrail doctor` checks the set-up.".to_owned());
        }
    }
    Ok(())
}

fn list() -> anyhow::Result<()> {
    let mut found = Vec::new();
    for agent in Agent::ALL {
        match planrail_install::presence(agent)? {
            Presence::Absent => {}
            Presence::Found => found.push((agent.title(), format!("planrail install {}", agent.name()))),
            Presence::Installed => found.push((agent.title(), "has planrail".to_owned())),
        }
    }
    if planrail_install::on_path(OPENCLAW).is_some() {
        found.push(("OpenClaw", format!("planrail install {OPENCLAW}")));
    }
    if found.is_empty() {
        let names = Agent::ALL.map(Agent::name).join(", ");
        tell(format!("No agent was found. planrail looked for {names} and {OPENCLAW}."));
    }
    found.into_iter().for_each(|(title, next)| tell(format!("{title:<13}{next}")));
    Ok(())
}

/// A reader that goes away must not leave the gateway half changed, so a failed write is no error.
pub fn tell(line: String) {
    let _ = writeln!(io::stdout(), "{line}");
}
