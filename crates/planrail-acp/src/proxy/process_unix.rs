//! Makes the proxy's process look like the agent's: signals go in, and the exit status comes out.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, ExitCode, ExitStatus};
use std::sync::mpsc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

const ENDING: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
/// How long an editor that has asked for the end is given to read the agent's last words.
const LAST_WORDS: Duration = Duration::from_secs(2);

pub struct Supervisor {
    agent: Child,
    signals: SignalsInfo<WithOrigin>,
    /// Closed when the agent has ended.
    alive: PipeWriter,
}

/// The agent's output. It ends with the agent, even if a process that the agent left behind holds the pipe open.
pub struct Output {
    pipe: ChildStdout,
    alive: PipeReader,
    /// What is still unread of all that the agent wrote, once it has ended.
    left: Option<u64>,
}

impl Supervisor {
    pub fn new(agent: Child, pipe: ChildStdout) -> io::Result<(Supervisor, Output)> {
        let signals = SignalsInfo::new(ENDING.into_iter().chain([SIGUSR1, SIGUSR2, SIGCHLD]))?;
        let (reader, alive) = io::pipe()?;
        Ok((Supervisor { agent, signals, alive }, Output { pipe, alive: reader, left: None }))
    }

    /// Runs `relay` on a thread, and waits for both it and the agent.
    pub fn wait(mut self, relay: impl FnOnce() + Send + 'static) -> io::Result<ExitStatus> {
        let (relaying, relayed) = mpsc::channel::<()>();
        let (ended, has_ended) = mpsc::channel::<()>();
        let handle = self.signals.handle();
        std::thread::spawn(move || {
            relay();
            // The editor sees the output end when the agent ends it, which may be before the agent exits.
            let _ = File::options().write(true).open("/dev/null").map(rustix::stdio::dup2_stdout);
            drop(relaying);
            let _ = has_ended.recv();
            handle.close();
        });

        let mut must_end = false;
        let status = loop {
            // Only this thread reaps the agent, so its id cannot pass to another process before a signal is sent.
            if let Some(status) = self.agent.try_wait()? {
                break status;
            }
            for origin in self.signals.wait().filter(|origin| origin.signal != SIGCHLD) {
                must_end |= ENDING.contains(&origin.signal);
                // Ctrl-C goes to the whole process group, so the agent has had it.
                let is_typed = origin.process.is_none() && matches!(origin.signal, SIGINT | SIGQUIT);
                if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|_| !is_typed) {
                    let _ = kill_process(Pid::from_child(&self.agent), signal);
                }
            }
        };
        drop((self.alive, ended));
        if must_end || self.signals.forever().any(|origin| ENDING.contains(&origin.signal)) {
            let _ = relayed.recv_timeout(LAST_WORDS);
        }
        Ok(status)
    }
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left.is_none() {
            let mut ready = [PollFd::new(&self.alive, PollFlags::IN), PollFd::new(&self.pipe, PollFlags::IN)];
            poll(&mut ready, None)?;
            if !ready[0].revents().is_empty() {
                self.left = Some(rustix::io::ioctl_fionread(&self.pipe)?);
            }
        }
        let length = self.pipe.by_ref().take(self.left.unwrap_or(u64::MAX)).read(buffer)?;
        self.left = self.left.map(|left| left - length as u64);
        Ok(length)
    }
}

/// The agent's exit code. If a signal ended the agent, the same one ends this process.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else { return ExitCode::from(status.code().unwrap_or(1) as u8) };
    // A core dump of the proxy could overwrite the agent's.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    ExitCode::from(128_u8.wrapping_add(signal as u8))
}
