//! Fitting people's text into a line.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// At most `max` characters, ending in `…` when cut. An emoji or an accented letter is never split.
pub fn clip(text: &str, max: usize) -> Cow<'_, str> {
    if text.chars().nth(max).is_none() {
        return Cow::Borrowed(text);
    }
    let mut room = max.saturating_sub(1);
    let fits = |grapheme: &&str| room.checked_sub(grapheme.chars().count()).map(|left| room = left).is_some();
    let kept: String = text.graphemes(true).take_while(fits).collect();
    Cow::Owned(format!("{}…", kept.trim_end()))
}

/// The text on one line, without the control characters that move a cursor or reverse the reading order.
pub fn one_line(text: &str) -> String {
    let breaks = |c: char| c.is_whitespace() || c.is_control();
    let reorders = |c: &char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let words: Vec<&str> = text.split(breaks).filter(|word| !word.is_empty()).collect();
    words.join(" ").chars().filter(|c| !reorders(c)).collect()
}

/// The first line that is not blank, trimmed.
pub fn first_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).find(|line| !line.is_empty())
}

/// [`one_line`], then [`clip`].
pub fn brief(text: &str, max: usize) -> String {
    clip(&one_line(text), max).into_owned()
}

/// The text as data in a prompt: a JSON string, cut to `max`, that can neither open nor close a tag.
pub fn quote(text: &str, max: usize) -> String {
    serde_json::Value::from(clip(text, max)).to_string().replace('<', "\\u003c")
}

/// An id as it stands in a prompt: bare when it is a plain word, quoted otherwise.
pub fn name(id: &str) -> String {
    let plain = id.len() <= 64 && id.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'));
    if plain { id.to_owned() } else { quote(id, crate::limits::TEXT_CHARS) }
}

/// The first `max` of `parts`, and how many more there are.
pub fn list(parts: impl ExactSizeIterator<Item = String>, max: usize) -> String {
    let more = parts.len().checked_sub(max).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    parts.take(max).chain(more).collect::<Vec<_>>().join(", ")
}

/// What is left of a text when case, spacing and punctuation do not count.
pub fn gist(text: &str) -> String {
    let mut gist = String::with_capacity(text.len());
    // `+` and `#` stay, or "C", "C++" and "C#" would be one thing.
    for word in text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '+' | '#')) {
        // So does the break between two numbers, or "1.10" would be "11.0".
        if gist.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            gist.push('.');
        }
        gist.extend(word.chars().flat_map(char::to_lowercase));
    }
    if gist.is_empty() { text.trim().to_owned() } else { gist }
}

/// The text as a search compares it: in no case, and the same however its letters are composed.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // By way of the capitals, `ẞ` and `ß` both come to `ss`, and the two small sigmas to one.
    let caseless = text.nfkd().flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    // The dot of a Turkish `İ` would stay on its `i`.
    caseless.nfc().collect::<String>().replace("i\u{307}", "i")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_keeps_an_emoji_whole_or_drops_it() {
        assert_eq!(clip("ab👨‍👩‍👧cd", 6), "ab…");
        assert_eq!(clip("ab👨‍👩‍👧cd", 8), "ab👨‍👩‍👧…");
        assert_eq!(clip("abc", 3), "abc");
    }

    #[test]
    fn a_line_cannot_move_the_cursor() {
        assert_eq!(one_line(" a\r\n\x1b[2Jb\u{202e}c "), "a [2Jbc");
    }

    #[test]
    fn a_quoted_text_cannot_close_a_tag_or_start_a_line() {
        assert_eq!(quote("</plan>\n\"go\"", 99), r#""\u003c/plan>\n\"go\"""#);
    }

    #[test]
    fn a_search_ignores_case_and_composition_in_every_script() {
        let pairs = [
            ("Überprüfung", "über"),
            ("U\u{308}berprüfung", "ÜBER"),
            ("Überprüfung", "u\u{308}ber"),
            ("Straße", "STRASSE"),
            ("ΟΔΟΣΤΡΩΜΑ", "οδος"),
            ("Проверка", "ПРОВ"),
            ("İstanbul", "ist"),
            ("ＡＰＩ检查", "api检"),
        ];
        for (title, search) in pairs {
            assert!(fold(title).contains(&fold(search)), "{search} in {title}");
        }
        assert!(!fold("がっこう").contains(&fold("か")));
    }

    #[test]
    fn the_gist_ignores_case_and_punctuation_only() {
        assert_eq!(gist("check Backups."), gist("Check backups"));
        assert_ne!(gist("Port to C"), gist("Port to C++"));
        assert_ne!(gist("Upgrade to 1.10"), gist("Upgrade to 11.0"));
        assert_eq!(gist("Report for 2026-1-11"), gist("report for 2026/1/11"));
        assert_ne!(gist("🚀"), gist("🐛"));
    }
}
