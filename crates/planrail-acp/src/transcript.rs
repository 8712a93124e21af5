//! A recorded session: one message a line, as `{"t": 4802, "from": "agent", "msg": {…}}`.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};

use planrail_core::message::Fault;
use planrail_core::{Timestamp, limits};

use crate::Side;
use crate::json::{self, Json};

/// Room for `t`, `from` and `start` around a message of the largest size.
const LINE_BYTES: usize = limits::MESSAGE_BYTES + 256;
const WARNINGS: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// On the recorder's clock if the transcript says when it started, and otherwise counted from zero.
    pub at: Timestamp,
    pub from: Side,
    pub line: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(
        "it is not a transcript: line {line} {fault}. Each line must be \
         {{\"t\": MILLISECONDS, \"from\": \"client\" or \"agent\", \"msg\": {{…}}}}, as `planrail acp --record` writes."
    )]
    NotATranscript { line: u64, fault: String },
    #[error("line {0} is over the limit of {mib} MiB for one message", mib = limits::MESSAGE_BYTES >> 20)]
    TooLong(u64),
}

/// Every message of a transcript. A line that cannot be read is skipped with a warning.
pub fn read(source: impl BufRead) -> Result<Vec<Message>, Error> {
    let mut messages = Vec::new();
    visit(source, |at, from, message| {
        messages.extend(serde_json::to_string(message).map(|line| Message { at, from, line }));
    })?;
    Ok(messages)
}

pub(crate) fn visit(mut source: impl BufRead, mut hear: impl FnMut(Timestamp, Side, Json<'_>)) -> Result<(), Error> {
    let (mut start, mut at) = (0_i64, Timestamp(0));
    let mut read_entry = |entry: Json<'_>| {
        let from = match entry.get("from").as_str() {
            Some("client") => Side::Client,
            Some("agent") => Side::Agent,
            _ => return Err("has no \"from\" that is \"client\" or \"agent\"".to_owned()),
        };
        if entry.get("msg").is_null() && entry.get("raw").is_null() {
            return Err("has no \"msg\"".to_owned());
        }
        let time = |field| entry.get(field).as_f64().or_else(|| entry.get(field).as_str()?.trim().parse().ok());
        start = time("start").map_or(start, |start| start as i64);
        at = time("t").map_or(at, |t| Timestamp(start.saturating_add(t as i64)));
        if !entry.get("msg").is_null() {
            hear(at, from, entry.get("msg"));
        }
        Ok(())
    };

    let mut bytes = Vec::new();
    let (mut understood, mut skipped, mut faults) = (false, 0, Vec::new());
    for number in 1.. {
        bytes.clear();
        match source.by_ref().take(LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? {
            0 => break,
            length if length > LINE_BYTES => return Err(Error::TooLong(number)),
            _ => {}
        }
        let line = json::decode(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let is_cut_short = |fault: &Fault| matches!(fault, Fault::NotJson(error) if error.is_eof());
        let unreadable = |fault: Fault| match fault {
            // UTF-16, as Windows PowerShell writes it, has a zero byte in each Latin letter.
            _ if bytes.contains(&0) => Err("is not UTF-8 text".to_owned()),
            _ if is_cut_short(&fault) => Err("is cut short".to_owned()),
            Fault::NotJson(error) => Err(format!("is not JSON at column {}", error.column())),
            _ => Err(format!("is {fault}")),
        };
        let read = json::with(line, &mut read_entry);
        // A recorder that was killed leaves half a line at the end.
        let may_be_torn = !bytes.ends_with(b"\n") && (understood || line.starts_with("{\"t\""));
        if may_be_torn && read.as_ref().is_err_and(is_cut_short) {
            break;
        }
        match read.unwrap_or_else(unreadable) {
            Ok(()) => understood = true,
            Err(fault) if faults.len() < WARNINGS => faults.push((number, fault)),
            Err(_) => skipped += 1,
        }
    }
    for (line, fault) in faults {
        if !understood {
            return Err(Error::NotATranscript { line, fault });
        }
        tracing::warn!("line {line} of the transcript {fault}, and was skipped");
    }
    if skipped > 0 {
        tracing::warn!("{skipped} more lines were skipped");
    }
    Ok(())
}

/// Writes each line whole and at once, so that a killed process leaves a transcript that opens.
#[derive(Debug)]
pub struct Recorder {
    file: File,
    start: Option<Timestamp>,
}

impl Recorder {
    /// Only the owner can read the file: prompts, files and keys pass over the wire.
    pub fn create(path: &Path) -> io::Result<Recorder> {
        // An editor starts its agent again after a crash, with the same command.
        if path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
            let numbered = (1_u32..).map(|number| PathBuf::from(format!("{}.{number}", path.display())));
            numbered.filter(|aside| !aside.exists()).take(1).try_for_each(|aside| std::fs::rename(path, aside))?;
        }
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).truncate(true).open(path)?;
        #[cfg(unix)]
        if file.metadata()?.is_file() {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        Ok(Recorder { file, start: None })
    }

    pub(crate) fn write(&mut self, from: Side, line: &str, is_json: bool, now: Timestamp) -> io::Result<()> {
        let start = if self.start.is_none() { format!(",\"start\":{}", now.0) } else { String::new() };
        let t = now.since(*self.start.get_or_insert(now)).as_millis();
        let from = if from == Side::Client { "client" } else { "agent" };
        let head = format!("{{\"t\":{t},\"from\":\"{from}\"{start}");
        let entry = match is_json {
            true => format!("{head},\"msg\":{}}}\n", line.trim_start_matches('\u{feff}').trim()),
            // Escaping can make text six times as long, and nothing reads it but people.
            false => {
                format!("{head},\"raw\":{}}}\n", serde_json::json!(planrail_core::text::clip(line.trim_end(), 1 << 16)))
            }
        };
        self.file.write_all(entry.as_bytes())
    }
}
