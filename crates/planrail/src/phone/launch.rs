//! Starting a courier that the agent neither waits for nor takes along when it ends.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::Problem;
use super::desk::Desk;

/// An agent may kill its process group, its session or all its descendants. So a courier starts in two stages.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Stage {
    /// In a group of its own, it starts the next and ends, which leaves that one nobody's descendant.
    Launcher,
    /// It begins a session of its own, and is the courier.
    Detached,
}

/// The path of this program, from before an upgrade could replace the file.
pub struct Launcher(io::Result<PathBuf>);

impl Launcher {
    pub fn new() -> Launcher {
        Launcher(std::env::current_exe())
    }

    /// The child ends at once.
    pub fn start(&self, desk: &Desk) -> Result<Child, Problem> {
        self.spawn(desk, first_stage)
    }

    pub fn start_detached(&self, desk: &Desk) -> Result<Child, Problem> {
        // Whoever started the agent may wait for a pipe or a lock that it handed down beside the standard three.
        #[cfg(unix)]
        close_fds::set_fds_cloexec(3, &[]);
        self.spawn(desk, |program| at_stage(program, "detached"))
    }

    fn spawn(&self, desk: &Desk, command: fn(&Path) -> Command) -> Result<Child, Problem> {
        let problem = |error: &io::Error| {
            let text = format!("the courier could not be started ({error})");
            Problem::new(text, "If planrail was moved, run `planrail install` for the agent again, and restart it.")
        };
        let mut command = command(self.0.as_ref().map_err(problem)?);
        // In the agent's folder, it would keep that from being removed or unmounted.
        command.current_dir(&desk.home).env("PLANRAIL_HOME", &desk.home);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().map_err(|error| problem(&error))
    }
}

fn at_stage(program: &Path, stage: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["courier", "--stage", stage]);
    command
}

#[cfg(unix)]
fn first_stage(program: &Path) -> Command {
    let mut command = at_stage(program, "launcher");
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

/// A child inherits every handle that can be inherited, the agent's pipes too, and the agent would wait for those to
/// close. What the shell starts inherits none.
#[cfg(windows)]
fn first_stage(program: &Path) -> Command {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    let script =
        "Start-Process -WindowStyle Hidden -FilePath $env:PLANRAIL_COURIER -ArgumentList courier,--stage,detached";
    let mut command = Command::new("powershell");
    command.args(["-NoProfile", "-NonInteractive", "-Command", script]).env("PLANRAIL_COURIER", program);
    std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    command
}

/// So that closing the agent's terminal does not concern this process.
pub fn leave_session() {
    // Without a session of its own, it still has a group of its own.
    #[cfg(unix)]
    let _ = rustix::process::setsid();
}
