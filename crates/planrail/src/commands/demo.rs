//! `planrail demo`

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use planrail_board::Board;
use planrail_core::view::PlanView;
use planrail_engine::Now;
use planrail_store::{Store, now};

use super::board::{self, Serving};
use crate::demo::Demo;
use crate::terminal::Output;
use crate::terminal::line::{BOLD, DIM, Line, PLAIN};
use crate::terminal::screen::Screen;

const FRAME: Duration = Duration::from_millis(100);
const FAST_FRAME: Duration = Duration::from_millis(10);
const EXAMPLES: &str = "\
Examples:
  planrail demo
  planrail demo --once
  planrail demo --board";
const NEXT: [(&str, &str); 4] = [
    ("planrail demo --board", "The same plan as a graph in the browser"),
    ("planrail install claude", "The same for Claude Code, or codex, qwen, gemini, opencode"),
    ("planrail install openclaw", "Live cards in your OpenClaw agent's chats"),
    ("planrail acp -- AGENT", "The graph of any ACP agent's plan"),
];

/// Watch a scripted agent work through a plan. It needs no account, and your stored plans are left alone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("port", |port| port.requires("board")), mut_arg("no_open", |no_open| no_open.requires("board")))]
pub struct Args {
    /// Play it fast, and exit
    #[arg(long, conflicts_with = "board")]
    once: bool,
    /// Show it in the browser too, where its buttons work, until Ctrl-C
    #[arg(long)]
    board: bool,
    #[command(flatten)]
    serving: Serving,
}

pub fn run(args: Args) -> Result<()> {
    board::runtime()?.block_on(async {
        if args.board {
            return play_on_board(&args.serving).await;
        }
        let mut time = Now { wall: now(), steady: Duration::ZERO };
        let demo = Demo::start(Store::in_memory()?, time)?;
        let next_frame = || {
            time = Now { wall: time.wall + FRAME, steady: time.steady + FRAME };
            time
        };
        play(demo, if args.once { FAST_FRAME } else { FRAME }, next_frame).await?;
        let mut output = Output::new();
        for (command, purpose) in NEXT {
            output.line(&Line::default().text(BOLD, command).tab(28).text(DIM, purpose))?;
        }
        Ok(output.flush()?)
    })
}

async fn play_on_board(serving: &Serving) -> Result<()> {
    let interrupted = board::interruption()?;
    let scratch = tempfile::Builder::new().prefix("planrail-demo-").tempdir().context("cannot make a scratch store")?;
    let started = Instant::now();
    let clock = || Now { wall: now(), steady: started.elapsed() };
    let demo = Demo::start(Store::open(scratch.path())?, clock())?;
    let board = Board::serve_plan(scratch.path(), serving.port, &demo.plan()?.id).await?;
    serving.announce(&board)?;
    let playing = async {
        play(demo, FRAME, clock).await?;
        writeln!(std::io::stdout(), "The board stays up until you press Ctrl-C.")?;
        std::future::pending().await
    };
    tokio::select! {
        failure = playing => failure,
        () = interrupted => Ok(()),
    }
}

async fn play(mut demo: Demo, pause: Duration, mut clock: impl FnMut() -> Now) -> Result<()> {
    let mut screen = Screen::new();
    while !demo.is_over() {
        let now = clock();
        demo.advance(now)?;
        let (speaker, words) = &demo.said;
        let said = Line::default().text(BOLD, &format!("{speaker}:")).gap(1).text(PLAIN, words);
        screen.show(&PlanView::new(&demo.plan()?, now.wall), &[Line::default(), said])?;
        tokio::time::sleep(pause).await;
    }
    Ok(screen.move_on()?)
}
