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

use super::{Client, Launch, Opening, Setup, Stage};
use crate::ResumeCommand;

/// How long an agent gets to tidy up once its input has closed.
const GRACE: Duration = Duration::from_secs(3);
/// How long its last words may take to arrive. A program that it started can hold its output open for ever.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub struct Agent {
    pub client: Arc<Client>,
    command: Command,
    run: Run,
}

struct Run {
    process: Child,
    writer: JoinHandle<io::Result<()>>,
    reader: JoinHandle<io::Result<()>>,
}

impl Agent {
    /// Starts the agent and opens a new session with it. Its standard error is the caller's.
    pub fn start(command: &[OsString], setup: Setup) -> io::Result<Agent> {
        Agent::launch(command, setup, Launch::default())
    }

    pub fn launch(words: &[OsString], setup: Setup, launch: Launch) -> io::Result<Agent> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.args(arguments).envs(launch.variables).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let process = command.spawn()?;
        let resume = ResumeCommand::new(words, launch.tools.is_some());
        let client = Client::new(setup, launch.tools, resume);
        Ok(Agent { run: Run::connect(process, &client, launch.opening)?, client, command })
    }

    /// Returns how the agent went, once it has. It is an error if it never opened a session.
    pub async fn ended(&mut self) -> anyhow::Result<String> {
        let (mut dialogue, Run { process, reader, .. }) = (self.client.watch(), &mut self.run);
        let refused = async { drop(dialogue.wait_for(|dialogue| matches!(dialogue.stage, Stage::Ended(_))).await) };
        let reason = tokio::select! {
            biased;
            () = refused => String::new(),
            status = process.wait() => {
                let _ = timeout(LAST_WORDS, &mut *reader).await;
                describe(status)
            }
            read = &mut *reader => match read {
                Ok(Err(error)) => error.to_string(),
                _ => timeout(GRACE, process.wait()).await.map_or("it closed its output".to_owned(), describe),
            },
        };
        self.run.hang_up();
        match (self.client.disconnect(reason), self.client.dialogue.borrow().has_opened) {
            (reason, true) => Ok(reason),
            (reason, false) => bail!("the agent opened no session: {reason}"),
        }
    }

    /// After [`Agent::ended`]: waits until the person calls for [`Client::restart`], then starts the agent again and
    /// takes up its session.
    pub async fn restarted(&mut self) {
        loop {
            let _ = self.client.watch().wait_for(|dialogue| dialogue.wants_restart).await;
            self.run.end().await;
            let session = self.client.dialogue.borrow().session().map(String::from);
            let opening = session.map_or(Opening::New, Opening::Session);
            match self.command.spawn().and_then(|process| Run::connect(process, &self.client, opening)) {
                Ok(run) => return self.run = run,
                Err(error) => self.client.dialogue.send_modify(|dialogue| {
                    (dialogue.stage, dialogue.wants_restart) =
                        (Stage::Ended(format!("it cannot be started: {error}")), false);
                }),
            }
        }
    }

    /// Closes the agent's input, kills it if that does not end it, and stores what is left.
    pub async fn stop(mut self) {
        self.run.end().await;
        self.client.tracker.finish();
    }
}

impl Run {
    fn connect(mut process: Child, client: &Arc<Client>, opening: Opening) -> io::Result<Run> {
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let writer = tokio::spawn(write(input, client.connect(opening)));
        Ok(Run { process, writer, reader: tokio::spawn(read(output, client.clone())) })
    }

    /// Closing the pipes also ends a process that the agent has left behind to do its work, as Qwen Code does.
    fn hang_up(&self) {
        self.writer.abort();
        self.reader.abort();
    }

    async fn end(&mut self) {
        self.writer.abort();
        if timeout(GRACE, self.process.wait()).await.is_err() {
            let _ = self.process.kill().await;
        }
        self.hang_up();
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
