//! The inside of a tool call. It is what a permission is given for, so none of it is cut or hidden.

use maud::{Markup, html};
use planrail_acp::client::Call;
use planrail_core::text::brief;

use super::diff;
use crate::pages::Canvas;

pub fn title(canvas: &Canvas<'_>, call: &Call) -> String {
    let (title, kind) = (call.title.trim(), call.kind());
    let verb = match kind {
        "delete" => canvas.say("Delete", "删除"),
        "move" => canvas.say("Move", "移动"),
        _ if !call.edits.is_empty() && call.edits.iter().all(|edit| edit.old.is_empty()) => canvas.say("Write", "写入"),
        _ => canvas.say("Edit", "编辑"),
    };
    let mut files = Vec::from_iter(call.edits.iter().filter_map(|edit| edit.path.rsplit(['/', '\\']).next()));
    files.dedup();
    // Agents title an edit as they please, some with nothing but the file's name and a piece of the text.
    let is_only_a_path = matches!(kind, "edit" | "delete" | "move") && !title.contains(' ');
    match title {
        _ if call.plan.is_some() => canvas.say("Proposed plan", "提交的计划").to_owned(),
        _ if !files.is_empty() => brief(&format!("{verb} {}", files.join(", ")), 300),
        "" => canvas.say("Tool call", "工具调用").to_owned(),
        _ if is_only_a_path && title.contains(['.', '/', '\\']) => brief(&format!("{verb} {title}"), 300),
        _ => brief(title, 300),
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

pub fn edits(call: &Call) -> Markup {
    html! { @for edit in &call.edits { h3 { (plain(&edit.path)) } (diff::lines(&edit.old, &edit.new)) } }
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
