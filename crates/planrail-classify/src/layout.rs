//! How chat text is laid out: its stops, lists, addresses and typed-out tool calls.

use std::borrow::Cow;

use crate::words::{is_emoji, is_han};

/// Of a longer message, this many bytes are read at each end. That is where promises and questions stand.
const END_BYTES: usize = 1500;

pub fn abridge(text: &str) -> Cow<'_, str> {
    if text.len() <= 2 * END_BYTES {
        return Cow::Borrowed(text);
    }
    let boundary = |from: usize| (from..).find(|&index| text.is_char_boundary(index)).unwrap_or(from);
    let (head, tail) = (&text[..boundary(END_BYTES)], &text[boundary(text.len() - END_BYTES)..]);
    // The part left out may open or close a code fence. Fences are taken to be closed by the end.
    let fence = |part: &str| if part.matches("```").count() % 2 == 1 { "\n```\n" } else { "\n" };
    Cow::Owned([head, fence(head), fence(tail), tail].concat())
}

/// Leaves out the "@sam" or "[[reply_to_current]]" that opens a line in a group chat.
pub fn without_address(line: &str) -> &str {
    let rest = match line.strip_prefix("[[") {
        Some(tag) => tag.split_once("]]"),
        None => line.strip_prefix('@').and_then(|name| name.split_once([' ', ',', ':'])),
    };
    rest.map_or(line, |(_, rest)| rest)
}

/// Writes out the stops that chat leaves to an emoji, or in Chinese to a space.
pub fn punctuate(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    let mut chars = line.chars().peekable();
    let mut before = ' ';
    while let Some(c) = chars.next() {
        let next = chars.peek().copied().unwrap_or_default();
        if c == ' ' && (is_emoji(before) || is_han(before) && is_han(next)) || is_emoji(before) && is_han(c) {
            text.push(',');
        }
        text.push(c);
        before = if c == '\u{fe0f}' { before } else { c };
    }
    text
}

/// Splits after each of `marks`, except inside `3.5`, `1,000`, `main.rs` and `go-ahead`.
pub fn split_after<'a>(mut text: &'a str, marks: &'a [char]) -> impl Iterator<Item = &'a str> {
    std::iter::from_fn(move || {
        let ends = |&(index, mark): &(usize, &str)| {
            let next = text.as_bytes().get(index + 1);
            match mark {
                "." => !next.is_some_and(u8::is_ascii_alphanumeric),
                "," | ":" => {
                    !(next.is_some_and(u8::is_ascii_digit) && text[..index].ends_with(|c: char| c.is_ascii_digit()))
                }
                "-" => next == Some(&b' '),
                _ => true,
            }
        };
        let end = text.match_indices(marks).find(ends).map_or(text.len(), |(index, _)| index + 1);
        let (part, rest) = text.split_at(end);
        text = rest;
        (!part.is_empty()).then_some(part)
    })
}

/// Chinese and Japanese put no space after a link.
pub fn ends_link(c: char) -> bool {
    c.is_whitespace() || c >= '\u{2000}'
}

pub fn list_item(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if let Some(item) = line.strip_prefix(['一', '二', '三', '四', '五', '六']).and_then(|rest| rest.strip_prefix(','))
    {
        return Some(item);
    }
    if unnumbered.len() < line.len() {
        return unnumbered.strip_prefix(['.', ')', ',']).filter(|item| !item.starts_with(|c: char| c.is_ascii_digit()));
    }
    ["- ", "* ", "•", "|"].iter().find_map(|bullet| line.strip_prefix(bullet))
}

/// Where a tool call that the model typed out, instead of making it, begins.
pub fn tool_call_start(line: &str) -> Option<usize> {
    const MARKS: &[&str] = &[
        "<tool",
        "<function",
        "<invoke",
        "<|tool",
        "<|python",
        "<minimax:",
        "[tool",
        "[calling",
        "[调用",
        "{\"name\"",
        "{\"tool",
        "{\"action\"",
        "{\"function",
        "functions.",
        "```tool",
        "tool_call",
        "tool call:",
        "\"arguments\":",
        "\"tool\":",
        "action input:",
    ];
    let is_name =
        |name: &str| name.len() > 2 && name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_.".contains(&byte));
    let is_call = line
        .split_once('(')
        .is_some_and(|(name, rest)| is_name(name) && rest.ends_with(')') && rest.contains(['=', '"', '{']));
    if is_call { Some(0) } else { MARKS.iter().filter_map(|mark| line.find(mark)).min() }
}
