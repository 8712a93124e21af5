//! Stands between an editor, on this process's standard input and output, and an agent.
//!
//! Each direction has a thread that blocks on its source, so a side that stops reading holds up the other just as a
//! pipe would.

#[cfg_attr(unix, path = "process_unix.rs")]
#[cfg_attr(not(unix), path = "process_other.rs")]
mod process;
mod relay;

use std::io::{self, BufReader};
use std::process::{Child, ExitStatus};
use std::sync::Arc;

pub use process::exit_like;
pub use relay::Relay;

use crate::transcript::Recorder;
use crate::{ResumeCommand, Side, ToolServer};

const READ_BYTES: usize = 64 * 1024;

/// Relays until `agent`, whose standard input and output must be piped, has ended and its last words are passed on.
pub fn run(agent: Child, recorder: Option<Recorder>, tools: Option<ToolServer>) -> io::Result<ExitStatus> {
    run_resumable(agent, recorder, tools, ResumeCommand::default())
}

/// The same, with the command that an interrupted plan will show.
pub fn run_resumable(
    mut agent: Child,
    recorder: Option<Recorder>,
    tools: Option<ToolServer>,
    resume: ResumeCommand,
) -> io::Result<ExitStatus> {
    let pipes = agent.stdin.take().zip(agent.stdout.take());
    let (to_agent, from_agent) = pipes.ok_or_else(|| io::Error::other("the agent has no pipes"))?;
    let (supervisor, from_agent) = process::Supervisor::new(agent, from_agent)?;
    let relay = Arc::new(Relay::new(io::stdout(), to_agent, None, recorder, tools));
    relay.attend(resume);

    let upstream = Arc::clone(&relay);
    std::thread::spawn(move || {
        let _ = upstream.carry(Side::Client, BufReader::with_capacity(READ_BYTES, io::stdin()));
        upstream.close(Side::Agent);
        // An agent that has closed its input must not leave the editor stuck in a write.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
    });
    let downstream = Arc::clone(&relay);
    let status = supervisor.wait(move || {
        // An error means that the editor has gone. Dropping the pipe tells the agent so.
        let _ = downstream.carry(Side::Agent, BufReader::with_capacity(READ_BYTES, from_agent));
        downstream.finish();
    });
    relay.finish();
    status
}
