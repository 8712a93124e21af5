//! `planrail acp`

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::Context;
use planrail_acp::client::{Agent, Launch, Opening, Setup};
use planrail_acp::transcript::Recorder;
use planrail_acp::{ResumeCommand, ToolServer, proxy, todo_tool_variable};
use planrail_board::Board;
use planrail_core::hosts::terminal;
use planrail_core::observed::{session_id, session_key};
use planrail_core::text::{brief, one_line};
use planrail_store::Store;

use super::board::{self, Serving};

const EXAMPLES: &str = "\
Examples:
  planrail acp -- qwen --acp                                Work with the agent in the browser
  planrail acp --continue -- qwen --acp                     Go on with its latest session in this folder
  planrail acp --resume -- qwen --acp                       List its sessions, for `--resume SESSION`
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
    #[arg(long, conflicts_with_all = ["port", "no_open", "latest", "resume"])]
    proxy: bool,
    /// Go on with the agent's latest session in this folder
    #[arg(long = "continue", conflicts_with = "resume")]
    latest: bool,
    /// Go on with this session, or with that of this plan. Without one, list the agent's sessions in this folder
    #[arg(long, value_name = "SESSION", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    resume: Option<Option<String>>,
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
    let home = planrail_store::home();
    // With planrail's tools the agent needs no todo tool of its own.
    let variable =
        home.as_ref().ok().filter(|_| tools.is_none()).and_then(|home| todo_tool_variable(&args.agent, home));
    if args.proxy {
        return run_proxy(&args.agent, variable, recorder, tools);
    }
    let (folder, home) = (std::env::current_dir().context("cannot read the current folder")?, home?);
    let mut launch = Launch::default();
    (launch.opening, launch.tools, launch.variables) =
        (opening(&args, &home, &folder)?, tools, Vec::from_iter(variable));
    let setup = Setup { folder, mcp_servers: Vec::new(), home, recorder };
    board::runtime()?.block_on(async {
        let (interrupted, home, only_lists) =
            (board::interruption()?, setup.home.clone(), launch.opening == Opening::List);
        match Agent::launch(&args.agent, setup, launch) {
            Err(error) => Ok(cannot_start(&args.agent, &error)),
            Ok(agent) if only_lists => list_sessions(agent, interrupted).await,
            Ok(agent) => run_in_board(agent, &home, &args.serving, interrupted).await,
        }
    })
}

fn opening(args: &Args, home: &Path, folder: &Path) -> anyhow::Result<Opening> {
    let name = match &args.resume {
        None if args.latest => return Ok(Opening::Latest),
        None => return Ok(Opening::New),
        Some(None) => return Ok(Opening::List),
        Some(Some(name)) => name.as_str(),
    };
    let store = Store::open(home)?;
    let plan = store.latest_of_session(&session_key(name), 1)?.pop().unwrap_or_else(|| name.into());
    let Some(plan) = store.list(&plan)? else { return Ok(Opening::Session(name.to_owned())) };
    // The agent would not find the session, and would be handed its plan in the wrong folder.
    let is_elsewhere = |project: &&Path| project.canonicalize().is_ok_and(|it| folder.canonicalize().ok() != Some(it));
    if let Some(project) = plan.project().filter(is_elsewhere) {
        anyhow::bail!("that session is in {}. Run the command there.", project.display());
    }
    // After a handover the plan stays under its first session, which the agent could not load.
    if let Some(latest) = plan.resume_command().and_then(ResumeCommand::session_in) {
        return Ok(Opening::Session(latest));
    }
    let id = session_id(&plan.session).or(plan.session.strip_prefix(terminal::KEY_PREFIX));
    Ok(Opening::Session(id.with_context(|| format!("the plan {} has no session of an ACP agent", plan.id))?.to_owned()))
}

async fn list_sessions(mut agent: Agent, interrupted: impl Future<Output = ()>) -> anyhow::Result<ExitCode> {
    let ended = tokio::select! {
        () = interrupted => None,
        ended = agent.ended() => Some(ended),
    };
    let listed = agent.client.listed();
    agent.stop().await;
    let Some(sessions) = listed else { return ended.transpose().map(|_| ExitCode::FAILURE) };
    if sessions.is_empty() {
        writeln!(io::stderr(), "The agent has no sessions in this folder.")?;
    }
    for session in sessions {
        let time = session.updated_at.parse::<jiff::Timestamp>().ok();
        let time = time
            .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string());
        writeln!(
            io::stdout(),
            "{}  {:16}  {}",
            one_line(&session.id),
            time.unwrap_or_default(),
            brief(&session.title, 60)
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn run_in_board(
    mut agent: Agent,
    home: &Path,
    serving: &Serving,
    interrupted: impl Future<Output = ()>,
) -> anyhow::Result<ExitCode> {
    let board = Board::serve_session(home, serving.port, agent.client.clone()).await?;
    serving.announce(&board)?;
    planrail_store::prune_daily();
    let mut code = ExitCode::SUCCESS;
    let outcome = tokio::select! {
        // Ctrl-C reaches the agent too, whose end is then no news.
        biased;
        () = interrupted => Ok(()),
        outcome = keep_running(&mut agent, &mut code) => outcome,
    };
    agent.stop().await;
    outcome.map(|()| code)
}

/// Returns only if the agent opens no session. `code` is a failure while the agent is gone.
async fn keep_running(agent: &mut Agent, code: &mut ExitCode) -> anyhow::Result<()> {
    loop {
        let reason = agent.ended().await?;
        *code = ExitCode::FAILURE;
        writeln!(io::stderr(), "planrail: the agent has gone: {reason}. Restart it on the board, or press Ctrl-C.")?;
        agent.restarted().await;
        *code = ExitCode::SUCCESS;
    }
}

fn run_proxy(
    agent: &[OsString],
    variable: Option<(&str, OsString)>,
    recorder: Option<Recorder>,
    tools: Option<ToolServer>,
) -> anyhow::Result<ExitCode> {
    let child = match tethered(agent)?.envs(variable).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() {
        Ok(child) => child,
        Err(error) => return Ok(cannot_start(agent, &error)),
    };
    planrail_store::prune_daily();
    let resume = ResumeCommand::new(agent, tools.is_some());
    Ok(proxy::exit_like(proxy::run_resumable(child, recorder, tools, resume)?))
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
