//! `planrail acp`

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::Context;
use planrail_acp::client::{Agent, Setup};
use planrail_acp::transcript::Recorder;
use planrail_acp::{ToolServer, proxy};
use planrail_board::Board;

use super::board::{self, Serving};

const EXAMPLES: &str = "\
Examples:
  planrail acp -- qwen --acp                                Work with the agent in the browser
  planrail acp --proxy -- qwen --acp                        As the agent's command in your editor
  planrail acp --proxy --with-tools -- claude-agent-acp     For an agent with no todo tool
  planrail acp --proxy --record run.jsonl -- opencode acp   For `planrail replay run.jsonl`";

/// Follow the plans and subagents of an ACP agent
///
/// Runs the agent in the current folder with the board as its client, and prints the board's URL. Whoever has that URL
/// can prompt the agent and answer its requests for permission.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Stand between an editor, on standard input and output, and the agent
    #[arg(long, conflicts_with_all = ["port", "no_open"])]
    proxy: bool,
    /// Give each session planrail's planning tools, as an MCP server
    #[arg(long)]
    with_tools: bool,
    /// Write every message to a transcript that only you can read
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    serving: Serving,
    /// Become the agent, and end when this process does
    #[cfg(target_os = "linux")]
    #[arg(long, hide = true, value_name = "PID")]
    child_of: Option<u32>,
    /// The agent's command line
    #[arg(last = true, required = true, value_name = "AGENT")]
    agent: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    #[cfg(target_os = "linux")]
    if let Some(parent) = args.child_of {
        return become_agent(parent, &args.agent);
    }
    // To sign the person in, an editor runs its agent's command in a terminal, with more arguments.
    if args.proxy && io::stdin().is_terminal() && io::stdout().is_terminal() {
        writeln!(io::stderr(), "planrail: this is a terminal and no editor, so the agent runs without the proxy.")?;
        return Ok(hand_over(&args.agent));
    }
    let recorder = args
        .record
        .as_deref()
        .map(|path| Recorder::create(path).with_context(|| format!("cannot write the transcript {}", path.display())));
    let recorder = recorder.transpose()?;
    let tools = args.with_tools.then(|| ToolServer::new(&std::env::current_exe()?, &planrail_store::home()?));
    let tools = tools.transpose()?;
    if args.proxy {
        return run_proxy(&args.agent, recorder, tools);
    }
    let folder = std::env::current_dir().context("cannot read the current folder")?;
    let mcp_servers = Vec::from_iter(tools.map(|tools| tools.entry(None)));
    let setup = Setup { folder, mcp_servers, home: planrail_store::home()?, recorder };
    board::runtime()?.block_on(run_in_board(&args.agent, setup, &args.serving))
}

async fn run_in_board(command: &[OsString], setup: Setup, serving: &Serving) -> anyhow::Result<ExitCode> {
    let (mut interrupted, home) = (std::pin::pin!(board::interruption()?), setup.home.clone());
    let mut agent = match Agent::start(command, setup) {
        Ok(agent) => agent,
        Err(error) => return Ok(cannot_start(command, &error)),
    };
    let board = Board::serve_session(&home, serving.port, agent.client.clone()).await?;
    serving.announce(&board)?;
    planrail_store::prune_daily();
    let ended = tokio::select! {
        // Ctrl-C reaches the agent too, whose end is then no news.
        biased;
        () = &mut interrupted => None,
        ended = agent.ended() => Some(ended),
    };
    agent.stop().await;
    let Some(reason) = ended.transpose()? else { return Ok(ExitCode::SUCCESS) };
    writeln!(io::stderr(), "planrail: the agent has gone: {reason}. The board stays open until you press Ctrl-C.")?;
    interrupted.await;
    Ok(ExitCode::FAILURE)
}

fn run_proxy(agent: &[OsString], recorder: Option<Recorder>, tools: Option<ToolServer>) -> anyhow::Result<ExitCode> {
    let child = match tethered(agent)?.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() {
        Ok(child) => child,
        Err(error) => return Ok(cannot_start(agent, &error)),
    };
    planrail_store::prune_daily();
    Ok(proxy::exit_like(proxy::run(child, recorder, tools)?))
}

fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// SIGKILL cannot be passed on, but on Linux a process can ask to be killed with its parent. So the agent starts as a
/// second planrail, which asks that and then becomes the agent.
fn tethered(agent: &[OsString]) -> io::Result<Command> {
    if !cfg!(target_os = "linux") {
        return Ok(command(agent));
    }
    let mut planrail = Command::new(std::env::current_exe()?);
    planrail.args(["acp", "--proxy", "--child-of", &std::process::id().to_string(), "--"]).args(agent);
    Ok(planrail)
}

#[cfg(target_os = "linux")]
fn become_agent(parent: u32, agent: &[OsString]) -> anyhow::Result<ExitCode> {
    use std::os::unix::process::parent_id;

    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    anyhow::ensure!(parent_id() == parent, "the proxy ended before its agent started");
    Ok(hand_over(agent))
}

#[cfg(unix)]
fn hand_over(agent: &[OsString]) -> ExitCode {
    cannot_start(agent, &std::os::unix::process::CommandExt::exec(&mut command(agent)))
}

#[cfg(not(unix))]
fn hand_over(agent: &[OsString]) -> ExitCode {
    command(agent).status().map_or_else(|error| cannot_start(agent, &error), proxy::exit_like)
}

/// Reports it with the status that a shell would give.
fn cannot_start(agent: &[OsString], error: &io::Error) -> ExitCode {
    let _ = writeln!(io::stderr(), "planrail: cannot start the agent {}: {error}", agent[0].display());
    ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}
