//! Messages are read as loose JSON, never into ACP's types: agents send what the schema forbids, and one odd field
//! must not cost the rest of a message.

use std::borrow::Cow;

use planrail_core::message::{self, Fault, mend};
use serde_json_borrow::Value;

/// Looking up what is not there gives null.
pub type Json<'a> = &'a Value<'a>;

/// The same as `from_utf8_lossy`, which is several times slower on text that is sound.
pub fn decode(line: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed)
}

/// Hands the parsed line to `read`.
pub fn with<T>(line: &str, read: impl FnOnce(Json<'_>) -> T) -> Result<T, Fault> {
    message::check_values(line.as_bytes())?;
    let line = line.trim_start_matches('\u{feff}');
    match serde_json::from_str::<Value>(line) {
        Ok(value) => Ok(read(&value)),
        Err(error) => Ok(read(&serde_json::from_str(&mend(line).ok_or(error)?)?)),
    }
}

/// A string that is not blank, or a number: models write ids both ways.
pub fn name(value: Json<'_>) -> Option<Cow<'_, str>> {
    match value {
        Value::Str(text) => Some(Cow::Borrowed(text.trim())).filter(|text| !text.is_empty()),
        Value::Number(_) => whole(value).map(|number: i64| number.to_string().into()),
        _ => None,
    }
}

/// A whole number that fits `T`, whether it is written `7` or `7.0`.
pub fn whole<T: TryFrom<i64>>(value: Json<'_>) -> Option<T> {
    let with_point = || value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64);
    value.as_i64().or_else(with_point)?.try_into().ok()
}

pub fn list<'a>(value: Json<'a>) -> &'a [Value<'a>] {
    value.as_array().unwrap_or_default()
}

/// The text of a list of content blocks, bare or wrapped as a tool call's content.
pub fn text_of(blocks: Json<'_>) -> String {
    let texts = list(blocks)
        .iter()
        .filter_map(|block| block.get("text").as_str().or(block.get("content").get("text").as_str()));
    texts.collect::<Vec<_>>().join("\n")
}

/// Tells requests apart: the ids `1` and `"1"` are different ones.
pub fn request_key(id: Json<'_>) -> Option<String> {
    id.as_str().map(|id| format!("\"{id}")).or_else(|| id.as_f64().map(|id| id.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_costs_only_itself() {
        let read = |line| with(line, |value| value.as_str().unwrap().to_owned()).unwrap();
        assert_eq!(read(r#""a\ud83d""#), "a\u{fffd}");
        assert_eq!(read(r#""\ude00\ud83d\ude00\\ud83d""#), "\u{fffd}😀\\ud83d");
    }
}
