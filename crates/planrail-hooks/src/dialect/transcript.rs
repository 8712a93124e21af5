//! Reading a little of an agent's own files, for what its hooks leave out. One that cannot be read says nothing.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use planrail_core::message;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// As a rule, what is looked for is in the first of these. One long entry, or one long turn, takes the second.
const TAIL_BYTES: [u64; 2] = [64 << 10, 8 << 20];

/// What an agent adds to a file of JSON Lines from some moment on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Transcript {
    path: PathBuf,
    from: u64,
}

/// The first entry.
pub fn first(path: &Path) -> Option<Value> {
    let mut line = Vec::new();
    BufReader::new(File::open(path).ok()?.take(TAIL_BYTES[1])).read_until(b'\n', &mut line).ok()?;
    message::parse(&line).ok()
}

impl Transcript {
    pub fn whole(path: &Path) -> Transcript {
        Transcript { path: path.to_owned(), from: 0 }
    }

    pub fn from_now(path: &Path) -> Transcript {
        Transcript { path: path.to_owned(), from: path.metadata().map_or(0, |file| file.len()) }
    }

    /// The last entry that is `wanted`. Only lines with one of `signs` are parsed.
    pub(super) fn last(&self, signs: &[&str], wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        let mut file = File::open(&self.path).ok()?;
        let length = file.metadata().ok()?.len();
        for most in TAIL_BYTES {
            let (start, mut tail) = (self.from.max(length.saturating_sub(most)), Vec::new());
            file.seek(SeekFrom::Start(start)).ok()?;
            file.by_ref().take(most).read_to_end(&mut tail).ok()?;
            let tail = String::from_utf8_lossy(&tail);
            let lines = tail.rsplit('\n').filter(|line| signs.iter().any(|sign| line.contains(sign)));
            let found = lines.filter_map(|line| message::parse(line.as_bytes()).ok()).find(&wanted);
            if found.is_some() || start == self.from {
                return found;
            }
        }
        None
    }
}
