//! Where there are no signals to pass on, only the exit status is the agent's.

use std::io;
use std::process::{Child, ChildStdout, ExitCode, ExitStatus};

pub struct Supervisor(Child);

impl Supervisor {
    pub fn new(agent: Child, pipe: ChildStdout) -> io::Result<(Supervisor, ChildStdout)> {
        Ok((Supervisor(agent), pipe))
    }

    pub fn wait(mut self, relay: impl FnOnce()) -> io::Result<ExitStatus> {
        relay();
        self.0.wait()
    }
}

/// An `ExitCode` holds only a byte, and Windows has 32 bits.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or(1))
}
