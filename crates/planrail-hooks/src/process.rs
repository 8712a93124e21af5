//! Finding the agent from one of its children.

use planrail_store::Process;

/// What may stand between an agent and the command that it was told to run.
const SHELLS: &[&str] = &[
    "sh",
    "bash",
    "dash",
    "zsh",
    "ksh",
    "ash",
    "fish",
    "nu",
    "busybox",
    "env",
    "cmd",
    "powershell",
    "pwsh",
    "planrail",
];

/// The nearest of this process's ancestors that is no shell.
pub fn agent_process() -> Option<Process> {
    let is_shell = |name: String| SHELLS.contains(&name.to_lowercase().trim_end_matches(".exe"));
    std::iter::successors(Process::current().parent(), Process::parent)
        .find(|process| !process.name().is_some_and(is_shell))
}
