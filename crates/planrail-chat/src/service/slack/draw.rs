//! A card in Block Kit. The plan's words go in `rich_text` and `plain_text`, which read no markup.

use jiff::tz::Offset;
use planrail_core::plan::Status;
use planrail_core::text::clip;
use planrail_core::view::{Button, Card, Command, Language, Row};
use serde_json::{Value, json};

use crate::controls::Commands;
use crate::service::PRESS_NAMESPACE;

const MAX_HEADER_UNITS: usize = 150;
/// Slack states no total for blocks, and is reported to refuse about 13,000 characters.
const MAX_BLOCKS_CHARS: usize = 12_000;
const MAX_TEXT_BYTES: usize = 3_900;
const INDENT: &str = "\n      ";

pub fn card(card: &Card, commands: &Commands) -> Value {
    let mut title = format!("🗂 {}", card.title);
    if title.encode_utf16().count() > MAX_HEADER_UNITS {
        title = clip(&title, MAX_HEADER_UNITS / 2).into_owned();
    }
    let mut runs = vec![run(format!("{} ", card.bar)), styled(&card.progress, "bold"), run("\n")];
    runs.extend(card.rows.iter().flat_map(|item| row(item, card.language)));
    runs.extend(card.message.iter().map(|message| run(format!("\n\n{message}"))));
    runs.extend(card.notice.iter().flat_map(|notice| [run("\n\n"), styled(notice, "bold")]));
    runs.extend((!commands.rows.is_empty()).then(|| run("\n")));
    runs.extend(commands.rows.iter().flatten().flat_map(|command| [run("\n"), styled(command, "code")]));
    runs.extend(commands.hint.iter().flat_map(|hint| [run("\n"), styled(hint, "italic")]));
    let mut blocks = vec![
        json!({"type": "header", "text": plain_text(&title)}),
        json!({"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": runs}]}),
    ];
    blocks.extend(card.footer.iter().map(|footer| json!({"type": "context", "elements": [plain_text(footer)]})));
    blocks.extend(card.button_rows().map(|row| {
        json!({"type": "actions", "elements": row.iter().map(|one| button(one, card.language)).collect::<Vec<_>>()})
    }));
    message(&card.summary(), blocks)
}

/// With no blocks. Slack has no escape for `*`, `_` and `~`, but reads none of them in a code block.
pub fn plain(text: &str) -> Value {
    message(&format!("```\n{}\n```", text.replace('`', "'")), Vec::new())
}

pub fn notice(text: &str) -> Value {
    message(text, vec![json!({"type": "section", "text": plain_text(text)})])
}

pub fn fits(drawn: &Value) -> bool {
    drawn["blocks"].to_string().chars().count() <= MAX_BLOCKS_CHARS
        && drawn["text"].as_str().unwrap_or_default().len() <= MAX_TEXT_BYTES
}

/// Beside blocks, `text` is the notification.
fn message(text: &str, blocks: Vec<Value>) -> Value {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    json!({"text": text, "blocks": blocks, "parse": "none", "link_names": false})
}

fn row(row: &Row, language: Language) -> Vec<Value> {
    let mut runs = vec![run(format!("\n{} ", row.status.mark()))];
    runs.push(match row.status {
        _ if row.folded => styled(&row.text, "italic"),
        Status::Pending => run(&row.text),
        Status::InProgress | Status::Failed => styled(&row.text, "bold"),
        Status::Completed | Status::Cancelled => styled(&row.text, "strike"),
    });
    runs.extend(row.cost.iter().map(|cost| run(format!(" · {cost}"))));
    if let Some(live) = &row.live {
        let since = jiff::Timestamp::from_millisecond(live.since.0).unwrap_or_default();
        let fallback = Offset::UTC.to_datetime(since).strftime("%H:%M UTC").to_string();
        runs.push(run(format!("{INDENT}{} · {} ", live.doing, language.started())));
        runs.push(json!({"type": "date", "timestamp": since.as_second(), "format": "{ago}", "fallback": fallback}));
    }
    runs.extend(row.note.iter().flat_map(|note| [run(INDENT), styled(note, "italic")]));
    // Slack refuses an empty run.
    runs.retain(|run| run["text"] != "");
    runs
}

/// The gateway routes by `action_id`, and would append a `value` to it.
fn button(button: &Button, language: Language) -> Value {
    let action_id = format!("{PRESS_NAMESPACE}:{}", button.action.press);
    let mut element = json!({"type": "button", "text": plain_text(&button.label), "action_id": action_id});
    match button.action.command {
        Command::Start | Command::Resume | Command::Retry(_) => element["style"] = "primary".into(),
        Command::Cancel => element["style"] = "danger".into(),
        Command::Pause | Command::Skip(_) => {}
    }
    if let Some((title, text)) = button.warning(language) {
        let (yes, no) = language.pick(("Cancel the plan", "Keep it"), ("取消计划", "保留"));
        let [title, text, confirm, deny] = [title, text, yes, no].map(plain_text);
        element["confirm"] = json!({"title": title, "text": text, "confirm": confirm, "deny": deny, "style": "danger"});
    }
    element
}

fn run(text: impl Into<String>) -> Value {
    json!({"type": "text", "text": text.into()})
}

fn styled(text: &str, style: &str) -> Value {
    json!({"type": "text", "text": text, "style": {style: true}})
}

fn plain_text(text: &str) -> Value {
    json!({"type": "plain_text", "text": text, "emoji": false})
}
