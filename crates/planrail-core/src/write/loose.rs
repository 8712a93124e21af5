//! JSON that a model has put inside a string, perhaps as Python would print it.

use serde_json::Value;

use crate::message::{self, Fault};

/// The JSON5 parser recurses, and no plan is nested deeper than this.
const MAX_DEPTH: usize = 16;

/// Whether a string holds a list or an object, rather than words.
pub fn looks_structured(text: &str) -> bool {
    let text = trimmed(text);
    let text = text.strip_prefix("```").map_or(text, |inner| inner.trim_start_matches(char::is_alphabetic));
    text.trim_start().starts_with(['[', '{'])
}

/// Markup after the value, such as `</parameter>`, is left over from the model's own notation for tool calls.
pub fn parse(text: &str, max_values: usize) -> Result<Value, Fault> {
    let text = unfenced(split_markup(text).0);
    message::check_values_within(text.as_bytes(), max_values)?;
    serde_json::from_str(text)
        .or_else(|strict| as_json5(text).and_then(|text| json5::from_str(&text).ok()).ok_or(Fault::NotJson(strict)))
}

/// The arguments that such markup has swallowed, as `<parameter name="message">Done` or `<parameter=message>Done`.
pub fn swallowed(text: &str) -> impl Iterator<Item = (&str, &str)> {
    split_markup(text).1.split("<parameter").skip(1).filter_map(|parameter| {
        let (opening, value) = parameter.split_once('>')?;
        let name = opening.split_once('=')?.1.trim_matches([' ', '"', '\'']);
        Some((name, value.split("</").next()?.trim()))
    })
}

/// JSON has no `<` outside its strings.
fn split_markup(text: &str) -> (&str, &str) {
    let opening = message::outside_strings(text.as_bytes()).find(|(_, byte)| *byte == b'<');
    text.split_at(opening.map_or(text.len(), |(at, _)| at))
}

fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

fn unfenced(text: &str) -> &str {
    let text = trimmed(text);
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(text, |inner| inner.trim_start_matches(char::is_alphabetic).trim())
}

/// JSON5 already takes single quotes and trailing commas. This adds Python's constants, and line breaks in strings.
fn as_json5(text: &str) -> Option<String> {
    let mut out = String::with_capacity(text.len());
    let (mut quote, mut depth) = (None, 0_usize);
    let mut rest = text.chars();
    loop {
        let constants = [("None", "null"), ("True", "true"), ("False", "false")];
        let constant = constants.iter().find_map(|(python, json)| Some((rest.as_str().strip_prefix(python)?, json)));
        if let (None, Some((after, json))) = (quote, constant) {
            out.push_str(json);
            rest = after.chars();
            continue;
        }
        let Some(c) = rest.next() else { return Some(out) };
        out.push(c);
        match (quote, c) {
            (Some(_), '\\') => out.extend(rest.next()),
            (Some(_), '\n' | '\r') => out.replace_range(out.len() - 1.., if c == '\n' { "\\n" } else { "\\r" }),
            (Some(open), _) if c == open => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            // A comment could hide a quote, and with it any depth of brackets, from this count.
            (None, '/') => return None,
            (None, '[' | '{') => depth = Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH)?,
            (None, ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
}
