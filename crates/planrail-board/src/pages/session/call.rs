//! The inside of a tool call. It is what a permission is given for, so none of it is cut or hidden.

use maud::{Markup, html};
use planrail_acp::client::Call;
use planrail_core::text::brief;

use super::diff;
use crate::pages::Canvas;

pub fn title(canvas: &Canvas<'_>, call: &Call) -> String {
    match (&call.plan, call.title.trim()) {
        (Some(_), _) => canvas.say("Proposed plan", "提交的计划").to_owned(),
        (None, "") => canvas.say("Tool call", "工具调用").to_owned(),
        (None, title) => brief(title, 300),
    }
}

pub fn arguments(call: &Call) -> Markup {
    // The text of an edit is easier to judge in its diff.
    let is_in_diff = |value: &str| value.contains('\n') && call.edits.iter().any(|edit| edit.new == value);
    let mut shown = call.input.iter().filter(|(_, value)| !is_in_diff(value)).peekable();
    html! {
        @if shown.peek().is_some() {
            dl.arguments { @for (name, value) in shown { dt { (name) } dd { (plain(value)) } } }
        }
    }
}

/// What it changes, and what the agent says of it.
pub fn effects(call: &Call) -> Markup {
    html! {
        @for edit in &call.edits { h3 { (plain(&edit.path)) } (diff::lines(&edit.old, &edit.new)) }
        @if !call.text.is_empty() { pre tabindex="0" { (call.text) } }
    }
}

/// Spells out the characters that would make a command read differently from how it runs.
pub fn plain(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match reorders || (c.is_control() && !matches!(c, '\n' | '\t')) {
            true => shown.extend(c.escape_unicode()),
            false => shown.push(c),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    #[test]
    fn characters_that_disguise_a_command_are_spelt_out() {
        assert_eq!(super::plain("ls \u{202e}a\rb\r\n\t中"), "ls \\u{202e}a\\u{d}b\n\t中");
    }
}
