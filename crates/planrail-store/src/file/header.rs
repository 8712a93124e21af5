//! Whether a write-ahead log belongs to the file beside it. SQLite never asks: it would lay the log of the old file over
//! a restored backup, and so ruin it.
//!
//! The first commit after each checkpoint raises a *generation* in the file's header. So a log starts with the header
//! page, and names the generation that it follows. The offsets are from <https://sqlite.org/fileformat.html>.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};

const MAGIC: &[u8] = b"SQLite format 3\0";
const HEADER_BYTES: usize = 100;
/// The log's own header, then that of its first frame.
const FIRST_PAGE: usize = 32 + 24;
/// Stores start at random multiples of this, so generations that are further apart are of different stores.
const SPAN: u32 = 1 << 16;

/// Kept in SQLite's `application_id`. Zero in a file that has had no commit in this format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Generation(pub u32);

/// What the start of a file says, whatever its log adds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Header {
    Logged(Generation),
    /// It is empty or not in WAL mode, as a backup is. No log can be its own.
    Unlogged,
    Unreadable,
}

impl Generation {
    pub fn next(self) -> Generation {
        match self.0 {
            0 => Generation((RandomState::new().hash_one(0) as u32 / SPAN).max(1) * SPAN),
            present => Generation(present.wrapping_add(1)),
        }
    }

    /// Whether commits can have led from `earlier` to this.
    pub fn descends_from(self, earlier: Generation) -> bool {
        earlier.0 == 0 || self.0.wrapping_sub(earlier.0) < SPAN
    }

    /// The one that a log starts with, unless it is empty or another program began it.
    pub fn of_log(log: &File) -> Option<Generation> {
        let mut bytes = [0; FIRST_PAGE + HEADER_BYTES];
        // A frame whose salt is not the log's is left over from an earlier round.
        let has_frame = read_start(log, &mut bytes).ok()? == bytes.len() && bytes[16..24] == bytes[40..48];
        match Header::parse(&bytes[FIRST_PAGE..]) {
            Header::Logged(generation) if has_frame && number(&bytes, 32) == 1 => Some(generation),
            _ => None,
        }
    }
}

impl Header {
    pub fn of(file: &File) -> Header {
        let mut bytes = [0; HEADER_BYTES];
        match read_start(file, &mut bytes) {
            Ok(0) => Header::Unlogged,
            Ok(HEADER_BYTES) => Header::parse(&bytes),
            _ => Header::Unreadable,
        }
    }

    /// Whether a log that starts with `first` is surely another file's. Read the log first: a file only moves on.
    pub fn disowns(self, first: Option<Generation>) -> bool {
        match (self, first) {
            (Header::Unlogged, _) => true,
            (Header::Logged(Generation(0)), Some(first)) => first.0 % SPAN != 0,
            (Header::Logged(own), Some(first)) => !own.descends_from(first) && own.next() != first,
            (Header::Logged(_), None) | (Header::Unreadable, _) => false,
        }
    }

    fn parse(bytes: &[u8]) -> Header {
        match bytes[18] {
            1 if bytes.starts_with(MAGIC) => Header::Unlogged,
            2 if bytes.starts_with(MAGIC) => Header::Logged(Generation(number(bytes, 68))),
            _ => Header::Unreadable,
        }
    }
}

fn number(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}

fn read_start(file: &File, bytes: &mut [u8]) -> std::io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, bytes, 0);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, bytes, 0);
}
