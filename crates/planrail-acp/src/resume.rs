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
        let mut before = String::new();
        let conceal = |word: &OsString| {
            let word = word.to_string_lossy();
            // One word can be a whole command line, for a shell, or a header.
            let pieces = word.split(' ').map(|piece| match piece {
                "" => String::new(),
                _ => concealed(piece, &std::mem::replace(&mut before, piece.to_owned())),
            });
            let pieces = Vec::from_iter(pieces);
            if pieces[0] == PLACEHOLDER { PLACEHOLDER.to_owned() } else { pieces.join(" ") }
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

    /// The session that such a line takes up.
    pub fn session_in(line: &str) -> Option<String> {
        let words = shlex::split(line)?;
        words.windows(3).find(|words| words[..2] == ["acp", "--resume"]).map(|words| words[2].clone())
    }
}

/// `before` is the piece that it follows.
fn concealed(piece: &str, before: &str) -> String {
    let is_labelled = match before.strip_suffix(':') {
        Some(header) => names_secret(header),
        None => before.starts_with('-') && !before.contains('=') && names_secret(before) && !piece.starts_with('-'),
    };
    if is_labelled || ["bearer", "basic"].contains(&before.to_lowercase().as_str()) {
        return PLACEHOLDER.to_owned();
    }
    if let Some((at, _)) = piece.match_indices(['=', ':']).find(|(at, _)| names_secret(&piece[..*at])) {
        return if at + 1 == piece.len() { piece.to_owned() } else { format!("{}{PLACEHOLDER}", &piece[..=at]) };
    }
    let address = piece.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?)));
    match address {
        Some((scheme, (user, host))) if !user.contains('/') => format!("{scheme}://{PLACEHOLDER}@{host}"),
        _ => piece.to_owned(),
    }
}

fn names_secret(name: &str) -> bool {
    let name = name.trim_end_matches(['"', '\'']).to_lowercase();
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

    #[test]
    fn a_secret_is_found_inside_a_word() {
        for (word, kept) in [
            ("agent  --api-key sk-1 --acp", "agent  --api-key YOUR_SECRET --acp"),
            ("Authorization: Bearer sk-1", "Authorization: Bearer YOUR_SECRET"),
            ("X-Api-Key: sk-1", "X-Api-Key: YOUR_SECRET"),
            ("--url=https://host/v1?key=sk-1", "--url=https://host/v1?key=YOUR_SECRET"),
            ("https://me:sk-1@host/v1", "https://YOUR_SECRET@host/v1"),
            ("https://host/@scope/agent", "https://host/@scope/agent"),
            ("", ""),
        ] {
            assert_eq!(ResumeCommand::new(&[word.into()], false).agent, [kept]);
        }
    }
}
