//! A card in Telegram's HTML.

use planrail_core::plan::Status;
use planrail_core::view::{Button, Card, Row};
use serde_json::{Value, json};

use crate::controls::Commands;
use crate::service::PRESS_NAMESPACE;

const MAX_UTF16_UNITS: usize = 4_096;
/// Telegram drops the formatting past this many entities.
const MAX_ENTITIES: usize = 100;
const WORD_JOINER: char = '\u{2060}';

pub fn card(card: &Card, ticking: bool, commands: &Commands) -> Value {
    let mut lines = vec![format!("🗂 <b>{}</b>", escape(&card.title)), format!("{} {}", card.bar, card.progress)];
    lines.push(String::new());
    lines.extend(card.rows.iter().map(|item| row(item, ticking)));
    let below = [(&card.message, "", ""), (&card.notice, "<b>", "</b>"), (&card.footer, "<i>", "</i>")];
    let below: Vec<String> = below
        .iter()
        .filter_map(|(text, open, close)| Some(format!("{open}{}{close}", escape(text.as_ref()?))))
        .collect();
    if !below.is_empty() {
        lines.push(String::new());
        lines.extend(below);
    }
    if !commands.rows.is_empty() {
        // A tap copies a code span, and nothing in one is live.
        lines.push(String::new());
        lines.extend(commands.lines().map(|command| format!("<code>{}</code>", entities(command))));
    }
    let keyboard: Vec<Vec<Value>> = card.button_rows().map(|row| row.iter().map(button).collect()).collect();
    json!({
        "text": lines.join("\n"),
        "parse_mode": "HTML",
        "link_preview_options": {"is_disabled": true},
        "reply_markup": {"inline_keyboard": keyboard},
    })
}

/// A command is copied from here, so its own slash stays as it is.
pub fn plain(text: &str, commands: &Commands) -> Value {
    let spell =
        |command: &String| command.strip_prefix('/').map_or(disarm(command), |rest| format!("/{}", disarm(rest)));
    let rows = commands.rows.iter().map(|row| row.iter().map(spell).collect()).collect();
    json!({"text": Commands { rows, ..*commands }.under(&disarm(text)), "link_preview_options": {"is_disabled": true}})
}

/// Tags are counted too, which errs on the safe side.
pub fn fits(drawn: &Value) -> bool {
    let text = drawn["text"].as_str().unwrap_or_default();
    text.encode_utf16().count() <= MAX_UTF16_UNITS && text.matches("</").count() <= MAX_ENTITIES
}

fn row(row: &Row, ticking: bool) -> String {
    let text = escape(&row.text);
    let mut line = match row.status {
        status if row.folded => format!("{} <i>{text}</i>", status.mark()),
        status @ (Status::InProgress | Status::Failed) => format!("{} <b>{text}</b>", status.mark()),
        status @ (Status::Completed | Status::Cancelled) => format!("{} <s>{text}</s>", status.mark()),
        status @ Status::Pending => format!("{} {text}", status.mark()),
    };
    line.extend(row.cost.iter().map(|cost| format!(" · {cost}")));
    line.extend(row.live.iter().map(|live| match ticking {
        true => format!("\n    {}", escape(&live.to_string())),
        false => {
            let (doing, since) = (escape(&live.doing), live.since.0 / 1_000);
            format!("\n    {doing} · <tg-time unix=\"{since}\" format=\"r\">{}</tg-time>", live.clock)
        }
    }));
    line.extend(row.note.iter().map(|note| format!("\n    <i>{}</i>", escape(note))));
    line
}

fn button(button: &Button) -> Value {
    json!({"text": button.label, "callback_data": format!("{PRESS_NAMESPACE}:{}", button.action.press)})
}

fn escape(text: &str) -> String {
    entities(&disarm(text))
}

fn entities(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Telegram finds `@name` and `/command` even in escaped text. An invisible character inside them stops that. Addresses
/// and paths are left alone, so that they can be copied.
fn disarm(text: &str) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        safe.push(c);
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_live = match c {
            '@' => true,
            '/' => !before.ends_with('/') && !after.trim_start_matches(is_word).starts_with('/'),
            _ => false,
        };
        if is_live && !before.ends_with(is_word) && after.starts_with(is_word) {
            safe.push(WORD_JOINER);
        }
    }
    safe
}
