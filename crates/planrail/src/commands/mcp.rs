//! `planrail mcp`

use std::hash::{BuildHasher, RandomState};
use std::io::{self, IsTerminal, Write};

use crate::mcp::Offer;

const EXAMPLES: &str = "\
Examples:
  claude mcp add --scope user planrail -- planrail mcp
  codex mcp add planrail -- planrail mcp
  qwen mcp add planrail planrail mcp";

/// Give any agent planning tools, as an MCP server on standard input and output
///
/// The tools are plan_write, todo_write and plan_read. Watch the plans with `planrail board` or `planrail show --watch`.
/// For Claude Code, Codex, Qwen Code, Gemini CLI and OpenCode, `planrail install` does more.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Go on with the plans stored under this name [default: a new session]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Serve a terminal agent whose hooks planrail answers. `planrail install` sets this up
    #[arg(long, value_name = "AGENT", hide = true)]
    hooks: Option<String>,
    #[arg(long, requires = "hooks", hide = true)]
    observe: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if io::stdin().is_terminal() {
        writeln!(
            io::stderr(),
            "This is a server for an MCP client to start; see `planrail mcp --help`. Ctrl-D ends it."
        )?;
    }
    let session = match args.session {
        Some(key) if key.starts_with("mcp:") || key.starts_with("acp:") => key,
        Some(name) => format!("mcp:{name}"),
        None => format!("mcp:{:016x}", RandomState::new().hash_one(0)),
    };
    let offer = match args.hooks {
        None => Offer::Plain,
        Some(_) if super::hook::stands_down() => Offer::Nothing,
        Some(_) if args.observe => Offer::Watched,
        Some(_) => Offer::Steered,
    };
    planrail_store::prune_daily();
    // One thread, so that calls take effect in the order in which they came.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(crate::mcp::serve(session.into(), offer))
}
