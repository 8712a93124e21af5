//! `planrail board`, and what the other commands that serve it share.

use std::io::{self, Write};

use planrail_board::Board;

const EXAMPLES: &str = "\
Examples:
  planrail board
  planrail board --port 8080 --no-open    On a server, for `ssh -L 8080:127.0.0.1:8080`";

/// Watch every plan live in the browser
///
/// Prints the board's URL and serves it on 127.0.0.1 until you press Ctrl-C. The URL holds a token: whoever has it can
/// read and steer your plans.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    serving: Serving,
}

#[derive(clap::Args)]
pub struct Serving {
    /// The board's port [default: 7245, or any free one]
    #[arg(long)]
    pub port: Option<u16>,
    /// Print the board's URL, but start no browser
    #[arg(long)]
    no_open: bool,
}

pub fn run(Args { serving }: Args) -> anyhow::Result<()> {
    runtime()?.block_on(async {
        let interrupted = interruption()?;
        let board = Board::serve(&planrail_store::home()?, serving.port).await?;
        serving.announce(&board)?;
        interrupted.await;
        Ok(())
    })
}

/// One thread serves. Pages are drawn on a few others, and each thread more would keep memory of its own.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(4).build()
}

/// Resolves when the person or the system asks the process to end, so that it can tidy up. It listens from now on.
#[cfg(unix)]
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}

impl Serving {
    pub fn announce(&self, board: &Board) -> io::Result<()> {
        writeln!(io::stdout(), "{}", board.url())?;
        if !self.no_open {
            board.open_in_browser();
        }
        Ok(())
    }
}
