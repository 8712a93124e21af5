//! Reading a little of an agent's own files, for what its hooks leave out. One that cannot be read says nothing.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use planrail_core::message;
use serde_json::Value;

const MOST_BYTES: u64 = 256 * 1024;

/// The first JSON value of a file that has one to a line.
pub fn first(path: &Path) -> Option<Value> {
    let mut line = Vec::new();
    BufReader::new(File::open(path).ok()?.take(MOST_BYTES)).read_until(b'\n', &mut line).ok()?;
    message::parse(&line).ok()
}

/// The last of them that is `wanted`, past the first `from` bytes and near the end.
pub fn last(path: &Path, from: u64, wanted: impl Fn(&Value) -> bool) -> Option<Value> {
    let (mut file, mut tail) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(from.max(file.metadata().ok()?.len().saturating_sub(MOST_BYTES)))).ok()?;
    file.take(MOST_BYTES).read_to_end(&mut tail).ok()?;
    tail.rsplit(|byte| *byte == b'\n').filter_map(|line| message::parse(line).ok()).find(wanted)
}
