//! JSON from outside, held to the limits before it is parsed. Every host and every file comes in through here.

mod envelope;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use envelope::Envelope;

use crate::limits::{MESSAGE_BYTES, MESSAGE_VALUES};

/// JSON-RPC's code for a request that is not JSON.
pub const PARSE_ERROR: i64 = -32700;
/// JSON-RPC's code for JSON that is no request which can be served.
pub const INVALID_REQUEST: i64 = -32600;

/// Why a message cannot be read. The words follow "it is".
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error("over the limit of {} MiB", MESSAGE_BYTES >> 20)]
    TooLong,
    #[error("over the limit of {0} values")]
    TooManyValues(usize),
    #[error("not UTF-8 text")]
    NotUtf8,
    #[error("not JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("not of the expected shape: {0}")]
    WrongShape(serde_json::Error),
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        if error.is_data() { Fault::WrongShape(error) } else { Fault::NotJson(error) }
    }
}

impl Fault {
    /// The JSON-RPC answer to the request that had this fault.
    pub fn answer(&self, id: &Value) -> Value {
        let code = if matches!(self, Fault::NotUtf8 | Fault::NotJson(_)) { PARSE_ERROR } else { INVALID_REQUEST };
        let message = crate::text::brief(&format!("planrail could not read a message, which is {self}"), 300);
        json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
    }
}

/// Reads a message or a file, with or without a byte-order mark.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    check_length(bytes)?;
    check_values(bytes)?;
    let text = str::from_utf8(bytes).map_err(|_| Fault::NotUtf8)?.trim_start_matches('\u{feff}');
    serde_json::from_str(text).or_else(|error| Ok(serde_json::from_str(&mend(text).ok_or(error)?)?))
}

fn check_length(line: &[u8]) -> Result<(), Fault> {
    if line.strip_suffix(b"\n").unwrap_or(line).len() > MESSAGE_BYTES { Err(Fault::TooLong) } else { Ok(()) }
}

/// A parsed value takes 36 times the room of `0,`, so a limit on bytes is not enough.
pub fn check_values(json: &[u8]) -> Result<(), Fault> {
    check_values_within(json, MESSAGE_VALUES)
}

/// Values are counted as the commas and opening brackets outside strings, which may be in single quotes too.
pub(crate) fn check_values_within(json: &[u8], limit: usize) -> Result<(), Fault> {
    let mut values = outside_strings(json).filter(|(_, byte)| matches!(byte, b',' | b'[' | b'{'));
    if json.len() > limit && values.nth(limit).is_some() { Err(Fault::TooManyValues(limit)) } else { Ok(()) }
}

/// The bytes that are no part of a quoted string, each with its place.
pub(crate) fn outside_strings(json: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let byte = *json.get(at)?;
            at += 1;
            if !matches!(byte, b'"' | b'\'') {
                return Some((at - 1, byte));
            }
            while *json.get(at)? != byte {
                at += if json[at] == b'\\' { 2 } else { 1 };
            }
            at += 1;
        }
    })
}

/// JavaScript programs cut long text in the middle of an emoji and send the half, which JSON allows and Rust's strings
/// do not. Returns the text with each such half replaced, if it has any.
pub fn mend(json: &str) -> Option<String> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended: Option<String> = None;
    let mut at = 0;
    while let Some(offset) = json.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += offset;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                mended.get_or_insert_with(|| json.to_owned()).replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// A line of JSON-RPC that arrives in pieces. Past the limit, only its envelope is kept.
#[derive(Debug)]
pub struct Line(Result<Vec<u8>, Envelope>);

impl Default for Line {
    fn default() -> Self {
        Line(Ok(Vec::new()))
    }
}

impl Line {
    /// A good size for a piece.
    pub const PIECE_BYTES: u64 = 1 << 20;

    pub fn push(&mut self, piece: &[u8]) {
        match &mut self.0 {
            Ok(bytes) => {
                bytes.extend_from_slice(piece);
                if check_length(bytes).is_err() {
                    self.0 = Err(Envelope::of(bytes));
                }
            }
            Err(envelope) => envelope.scan(piece),
        }
    }

    pub fn bytes(&self) -> Result<&[u8], Fault> {
        self.0.as_deref().map_err(|_| Fault::TooLong)
    }

    pub fn envelope(&self) -> Envelope {
        self.0.as_ref().map_or_else(Envelope::clone, |bytes| Envelope::of(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_counted_outside_strings_only() {
        let json = br#"{"a": [1, "x,\",{["], "it's": "\\", "b": 2}"#;
        assert!(check_values_within(json, 5).is_ok());
        assert!(check_values_within(json, 4).is_err());
    }

    #[test]
    fn a_line_past_the_limit_keeps_an_id_that_comes_last() {
        let mut line = Line::default();
        line.push(br#"{"method":"m","params":""#);
        line.push(&vec![b'x'; MESSAGE_BYTES]);
        line.push(b"\",\"id\":7}\n");
        assert!(matches!(line.bytes(), Err(Fault::TooLong)));
        assert_eq!(line.envelope().request(), Some(&json!(7)));
    }
}
