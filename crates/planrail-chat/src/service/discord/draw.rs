//! A card in Discord's components.

use planrail_core::plan::Status;
use planrail_core::view::{Card, Language, Row, Standing};
use serde_json::{Value, json};

use crate::controls::Commands;

const IS_COMPONENTS_V2: u64 = 1 << 15;
const SUPPRESS_EMBEDS: u64 = 1 << 2;
const TEXT_DISPLAY: u8 = 10;
const SEPARATOR: u8 = 14;
const CONTAINER: u8 = 17;
/// These count the JSON around the text too, which errs on the safe side.
const MAX_UTF16_UNITS: usize = 4_000;
const MAX_BYTES: usize = 9_000;
const MAX_CONTENT_UNITS: usize = 2_000;
const SMALL: &str = "-# ";

pub fn card(card: &Card, commands: &Commands) -> Value {
    let rows: Vec<String> = card.rows.iter().map(|item| row(item, card.language)).collect();
    let mut parts = vec![text(format!("### 🗂 {}\n{} **{}**", escape(&card.title), card.bar, card.progress))];
    parts.extend((!rows.is_empty()).then(|| text(rows.join("\n"))));
    let below = [
        card.message.as_deref().map(escape),
        card.notice.as_deref().map(|notice| format!("**{}**", escape(notice))),
        card.footer.as_deref().map(|footer| format!("{SMALL}{}", escape(footer))),
    ];
    let rows = commands.rows.iter().map(|row| row.iter().map(|one| command(one)).collect::<Vec<_>>().join(" · "));
    let commands = rows.chain(commands.hint.map(escape));
    let below: Vec<String> = below.into_iter().flatten().chain(commands.map(|row| format!("{SMALL}{row}"))).collect();
    if !below.is_empty() {
        parts.extend([json!({"type": SEPARATOR}), text(below.join("\n"))]);
    }
    message(json!({"type": CONTAINER, "accent_color": accent(card), "components": parts}))
}

/// A message that has had components can never have `content`.
pub fn plain(words: &str) -> Value {
    message(text(words.lines().map(escape).collect::<Vec<_>>().join("\n")))
}

/// In `content` where it fits, because that is what a notification shows.
pub fn notice(words: &str) -> Value {
    let content = words.lines().map(escape).collect::<Vec<_>>().join("\n");
    if content.encode_utf16().count() > MAX_CONTENT_UNITS {
        return plain(words);
    }
    json!({"content": content, "flags": SUPPRESS_EMBEDS, "allowed_mentions": {"parse": []}})
}

pub fn fits(drawn: &Value) -> bool {
    let components = drawn["components"].to_string();
    components.encode_utf16().count() <= MAX_UTF16_UNITS && components.len() <= MAX_BYTES
}

fn message(component: Value) -> Value {
    json!({"flags": IS_COMPONENTS_V2, "components": [component], "allowed_mentions": {"parse": []}})
}

fn text(content: String) -> Value {
    json!({"type": TEXT_DISPLAY, "content": content})
}

fn accent(card: &Card) -> u32 {
    match card.standing {
        Standing::Completed => 0x34_a8_53,
        _ if card.is_in_trouble() => 0xf5_4a_45,
        standing if standing.has_ended() => 0x8f_95_9e,
        standing if standing.needs_person() => 0xff_88_00,
        _ => 0x33_70_ff,
    }
}

fn row(row: &Row, language: Language) -> String {
    let style = match row.status {
        _ if row.folded => "*",
        Status::Pending => "",
        Status::InProgress | Status::Failed => "**",
        Status::Completed | Status::Cancelled => "~~",
    };
    let mut line = format!("{} {style}{}{style}", row.status.mark(), escape(&row.text));
    line.extend(row.cost.iter().map(|cost| format!(" · {cost}")));
    line.extend(row.live.iter().map(|live| {
        format!("\n{SMALL}{} · {} <t:{}:R>", escape(&live.doing), language.started(), live.since.0 / 1_000)
    }));
    line.extend(row.note.iter().map(|note| format!("\n{SMALL}{}", escape(note))));
    line
}

/// A code span has no escapes, so an item id with a backtick goes without one.
fn command(command: &str) -> String {
    if command.contains('`') { escape(command) } else { format!("`{command}`") }
}

fn escape(line: &str) -> String {
    let list_marker = line.find(|c: char| !c.is_ascii_digit() && c != ' ');
    let mut safe = String::with_capacity(line.len());
    for (at, c) in line.char_indices() {
        if "\\*_~`|[]<>#@:&".contains(c) || (Some(at) == list_marker && "-+.".contains(c)) {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}
