//! The command line that takes a session up again.

use std::ffi::OsString;
use std::path::Path;

/// Stands where the agent's command had a secret, which does not belong in the store.
const PLACEHOLDER: &str = "YOUR_SECRET";

#[derive(Clone, Debug, Default)]
pub struct ResumeCommand {
    /// Empty if the agent's command is not known.
    agent: Vec<String>,
    with_tools: bool,
}

impl ResumeCommand {
    pub fn new(agent: &[OsString], with_tools: bool) -> ResumeCommand {
        let mut follows_secret_flag = false;
        let conceal = |word: &OsString| {
            let word = word.to_string_lossy();
            let is_value = std::mem::take(&mut follows_secret_flag) && !word.starts_with('-');
            follows_secret_flag = word.starts_with('-') && !word.contains('=') && names_secret(&word);
            match word.split_once('=') {
                _ if is_value => PLACEHOLDER.to_owned(),
                Some((name, _)) if names_secret(name) => format!("{name}={PLACEHOLDER}"),
                _ => word.into_owned(),
            }
        };
        ResumeCommand { agent: agent.iter().map(conceal).collect(), with_tools }
    }

    /// Quoted for a shell.
    pub(crate) fn line(&self, session_id: &str, folder: Option<&Path>) -> Option<String> {
        let own =
            ["planrail", "acp", "--resume", session_id].into_iter().chain(self.with_tools.then_some("--with-tools"));
        let line = shlex::try_join(own.chain(["--"]).chain(self.agent.iter().map(String::as_str))).ok()?;
        match folder {
            _ if self.agent.is_empty() => None,
            Some(folder) => Some(format!("cd {} && {line}", shlex::try_quote(&folder.to_string_lossy()).ok()?)),
            None => Some(line),
        }
    }
}

fn names_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    ["key", "token", "secret", "password"].into_iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_is_quoted_and_holds_no_secret() {
        let agent = ["env", "API_KEY=sk-1", "qwen", "--api-key", "sk-2", "--max-tokens", "9", "--acp"].map(Into::into);
        assert_eq!(
            ResumeCommand::new(&agent, true).line("s;1", Some(Path::new("/my shop"))).unwrap(),
            "cd '/my shop' && planrail acp --resume 's;1' --with-tools -- \
             env 'API_KEY=YOUR_SECRET' qwen --api-key YOUR_SECRET --max-tokens 9 --acp"
        );
    }
}
