//! The agent's process, on the other end of a [`Client`].

use std::ffi::OsString;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use planrail_core::message::Line;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{Client, Setup, Stage};

/// How long an agent gets to tidy up once its input has closed.
const GRACE: Duration = Duration::from_secs(3);
/// How long its last words may take to arrive. A program that it started can hold its output open for ever.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub struct Agent {
    pub client: Arc<Client>,
    process: Child,
    writer: JoinHandle<io::Result<()>>,
    reader: JoinHandle<io::Result<()>>,
}

impl Agent {
    /// Starts the agent and opens a session with it. Its standard error is the caller's.
    pub fn start(command: &[OsString], setup: Setup) -> io::Result<Agent> {
        let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut process = command.spawn()?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (client, lines) = Client::connect(setup);
        let (writer, reader) = (tokio::spawn(write(input, lines)), tokio::spawn(read(output, client.clone())));
        Ok(Agent { client, process, writer, reader })
    }

    /// Returns how the agent went, once it has. It is an error if it never opened a session.
    pub async fn ended(&mut self) -> anyhow::Result<String> {
        let mut dialogue = self.client.watch();
        let refused = async { drop(dialogue.wait_for(|dialogue| matches!(dialogue.stage, Stage::Ended(_))).await) };
        let reason = tokio::select! {
            () = refused => String::new(),
            status = self.process.wait() => {
                let _ = timeout(LAST_WORDS, &mut self.reader).await;
                describe(status)
            }
            read = &mut self.reader => match read {
                Ok(Err(error)) => error.to_string(),
                _ => timeout(GRACE, self.process.wait()).await.map_or("it closed its output".to_owned(), describe),
            },
        };
        self.client.dialogue.send_modify(|dialogue| dialogue.end(reason.clone()));
        let dialogue = dialogue.borrow();
        match (&dialogue.stage, dialogue.session()) {
            (Stage::Ended(reason), None) => bail!("the agent opened no session: {reason}"),
            _ => Ok(reason),
        }
    }

    /// Closes the agent's input, kills it if that does not end it, and stores what is left.
    pub async fn stop(mut self) {
        self.writer.abort();
        if timeout(GRACE, self.process.wait()).await.is_err() {
            let _ = self.process.kill().await;
        }
        self.reader.abort();
        self.client.tracker.finish();
    }
}

async fn write(mut input: ChildStdin, mut lines: mpsc::UnboundedReceiver<String>) -> io::Result<()> {
    while let Some(line) = lines.recv().await {
        input.write_all((line + "\n").as_bytes()).await?;
    }
    Ok(())
}

async fn read(output: ChildStdout, client: Arc<Client>) -> io::Result<()> {
    let mut output = BufReader::new(output);
    let (mut line, mut piece) = (Line::default(), Vec::new());
    loop {
        piece.clear();
        let has_ended = (&mut output).take(Line::PIECE_BYTES).read_until(b'\n', &mut piece).await? == 0;
        line.push(&piece);
        if has_ended || piece.ends_with(b"\n") {
            client.receive_line(&std::mem::take(&mut line));
        }
        if has_ended {
            return Ok(());
        }
    }
}

fn describe(status: io::Result<ExitStatus>) -> String {
    status.map_or_else(|error| error.to_string(), |status| format!("it ended with {status}"))
}
