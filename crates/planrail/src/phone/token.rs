//! Where the bot's token comes from. No message here quotes it, even where it was written in the wrong place.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Problem;

const MAX_BYTES: u64 = 4_096;
/// Every service's tokens are longer than this.
const SHORT: usize = 20;

/// The variable if it is set, and otherwise the file.
#[derive(Debug, PartialEq)]
pub struct Token {
    pub variable: Option<String>,
    pub file: Option<PathBuf>,
}

impl Token {
    pub fn read(&self) -> Result<String, Problem> {
        let set = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let name = self.variable.as_deref().unwrap_or_default();
        let variable = if could_be_token(name) { "in `token_env`" } else { name };
        match (self.variable.as_deref().and_then(set), &self.file) {
            (Some(value), _) => bare(&value, &format!("the variable {variable}")),
            (None, Some(path)) => {
                let is_secret = path.file_name().is_some_and(|name| could_be_token(&name.to_string_lossy()));
                let shown = if is_secret { path.with_file_name("…") } else { path.clone() };
                let file = format!("the token file {}", shown.display());
                let text = read_file(path).map_err(|error| {
                    let fix = "Save the token in that file, as UTF-8, or correct `token_file`.";
                    Problem::new(format!("{file} cannot be read ({error})"), fix)
                })?;
                bare(&text, &file)
            }
            (None, None) => Err(Problem::new(
                format!("the variable {variable} is not set"),
                "Save the token in a file, and name that in `token_file`. Or have the agent pass the variable on: an MCP \
                 client passes few unless its entry for planrail lists them.",
            )),
        }
    }
}

pub fn could_be_token(text: &str) -> bool {
    text.len() > SHORT && text.contains(|c: char| c.is_ascii_lowercase()) && text.contains(|c: char| c.is_ascii_digit())
}

fn read_file(path: &Path) -> io::Result<String> {
    // Opening a pipe would hold up the agent's hook.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is no plain file"));
    }
    io::read_to_string(File::open(path)?.take(MAX_BYTES))
}

/// The token goes into a header or a URL, where nothing else may come with it.
fn bare(text: &str, source: &str) -> Result<String, Problem> {
    let token = text.trim_start_matches('\u{feff}').trim();
    // As Discord's documents write it.
    let token = token.strip_prefix("Bot ").unwrap_or(token);
    let is_bare = token.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, ':' | '.' | '_' | '-'));
    let fault = match token {
        "" => "is empty",
        _ if is_bare => return Ok(token.to_owned()),
        _ => "holds more than a token",
    };
    Err(Problem::new(format!("{source} {fault}"), "Put only the token there: one line, with no name and no quotes."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_file(content: &[u8]) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let token = Token { variable: Some("PLANRAIL_UNSET".into()), file: Some(file.path().into()) };
        token.read().map_err(|problem| problem.text)
    }

    #[test]
    fn a_token_file_is_read_as_editors_save_it() {
        for content in ["1:a-b_c", "1:a-b_c\n", "\u{feff}1:a-b_c\r\n\r\n", " 1:a-b_c ", "Bot 1:a-b_c"] {
            assert_eq!(from_file(content.as_bytes()).as_deref(), Ok("1:a-b_c"), "{content:?}");
        }
    }

    #[test]
    fn anything_else_in_it_is_named_and_not_quoted() {
        let cases: [(&[u8], &str); 5] = [
            (b"\n", "is empty"),
            (b"TOKEN=hush", "more than a token"),
            (b"\"hush\"", "more than a token"),
            (b"hush\nhush", "more than a token"),
            (b"\xff\xfeh\0u\0", "UTF-8"),
        ];
        for (content, cause) in cases {
            let text = from_file(content).unwrap_err();
            assert!(text.contains(cause) && !text.contains("hush"), "{text}");
        }
    }

    #[test]
    fn a_token_in_the_place_of_its_name_or_path_is_not_quoted() {
        let secret = "dskLLdkasdjlasdKK9sd8f7s9d8f7hush";
        let named = Token { variable: Some(secret.into()), file: None };
        let filed = Token { variable: None, file: Some(Path::new("/nowhere").join(secret)) };
        for token in [named, filed] {
            assert!(!token.read().unwrap_err().text.contains("hush"));
        }
    }
}
