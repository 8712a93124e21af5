//! A card in Feishu's Card JSON 2.0.

use planrail_core::plan::Status;
use planrail_core::text::brief;
use planrail_core::view::{Button, Card, Command, Language, LiveLine, Row, Standing};
use serde_json::{Value, json};

/// The limit is 30 KB, and style tags grow on the server.
const MAX_BYTES: usize = 20_000;
const MAX_ELEMENTS: usize = 190;
const SUMMARY_CHARS: usize = 100;
const INDENT: &str = "&emsp;";

pub fn card(card: &Card, ticking: bool) -> Value {
    let mut elements = vec![chart(card), markdown(tally(card))];
    // An element for each row would pass the limit, so rows are joined up to each live line.
    for rows in card.rows.split_inclusive(|row| row.live.is_some()) {
        elements.push(markdown(rows.iter().map(row).collect::<Vec<_>>().join("\n")));
        elements.extend(rows.iter().filter_map(|row| Some(live(row.live.as_ref()?, ticking))));
    }
    let below = [
        card.message.as_deref().map(|message| format!("💬 {}", escape(message))),
        card.notice.as_deref().map(|notice| font(header_colour(card), &format!("**{}**", escape(notice)))),
        card.footer.as_deref().map(|footer| font("grey", &escape(footer))),
    ];
    let below: Vec<String> = below.into_iter().flatten().collect();
    if !below.is_empty() {
        elements.extend([json!({"tag": "hr"}), markdown(below.join("\n"))]);
    }
    elements.extend(card.button_rows().map(|row| buttons(row, card.language)));
    json!({
        "schema": "2.0",
        "config": config(&card.summary()),
        "header": {"title": plain_text(&card.title), "template": header_colour(card)},
        "body": {"vertical_spacing": "4px", "elements": elements},
    })
}

/// Still a card, because a message cannot change its type and a text can be edited only 20 times.
pub fn plain(text: &str) -> Value {
    json!({"schema": "2.0", "config": config(text), "body": {"elements": [{"tag": "div", "text": plain_text(text)}]}})
}

/// A text message reads `<at>`, style tags and `[words](link)`, and has no escapes.
pub fn notice(text: &str) -> Value {
    json!({"text": text.replace('<', "＜").replace("](", "] (")})
}

pub fn fits(drawn: &Value) -> bool {
    let content = drawn.to_string();
    content.matches("\"tag\":").count() <= MAX_ELEMENTS && Value::from(content).to_string().len() <= MAX_BYTES
}

fn config(summary: &str) -> Value {
    json!({"update_multi": true, "summary": {"content": brief(summary, SUMMARY_CHARS).replace('<', "＜")}})
}

fn header_colour(card: &Card) -> &'static str {
    match card.standing {
        Standing::Completed => "green",
        _ if card.is_in_trouble() => "red",
        standing if standing.has_ended() => "grey",
        standing if standing.needs_person() => "orange",
        _ => "blue",
    }
}

/// The colour of a status in text, and in the chart.
fn colours(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Completed => ("green", "#34A853"),
        Status::Cancelled => ("yellow-700", "#AD7A03"),
        Status::Failed => ("red", "#F54A45"),
        Status::InProgress => ("orange", "#FF8800"),
        // Translucent, so that it suits the dark theme too.
        Status::Pending => ("grey", "rgba(143,149,158,0.3)"),
    }
}

fn present(card: &Card) -> impl Iterator<Item = (Status, usize)> {
    card.counts.into_iter().filter(|(_, count)| *count > 0)
}

fn chart(card: &Card) -> Value {
    let value =
        |(status, count)| json!({"plan": "", "status": Card::status_name(status, card.language), "count": count});
    let total: usize = present(card).map(|(_, count)| count).sum();
    json!({
        "tag": "chart",
        "height": "24px",
        "preview": false,
        "chart_spec": {
            "type": "bar",
            "direction": "horizontal",
            "data": {"values": present(card).map(value).collect::<Vec<_>>()},
            "xField": "count",
            "yField": "plan",
            "seriesField": "status",
            "stack": true,
            "color": present(card).map(|(status, _)| colours(status).1).collect::<Vec<_>>(),
            "barWidth": 12,
            "stackCornerRadius": 6,
            "padding": 0,
            "axes": [
                {"orient": "left", "visible": false},
                {"orient": "bottom", "visible": false, "min": 0, "max": total.max(1), "nice": false},
            ],
            "legends": {"visible": false},
            // Every edit draws the chart anew.
            "animation": false,
            "media": [],
        },
    })
}

/// The progress, then the chart's legend.
fn tally(card: &Card) -> String {
    let key = |(status, count): (Status, usize)| {
        format!("{INDENT}{}", font(colours(status).0, &format!("{} {count}", status.mark())))
    };
    format!("**{}** {}", card.progress, present(card).map(key).collect::<String>())
}

fn row(row: &Row) -> String {
    let (mark, text) = (row.status.mark(), escape(&row.text));
    let colour = if row.status == Status::Completed { "grey" } else { colours(row.status).0 };
    let mut line = match row.status {
        _ if row.folded => font(colour, &format!("{mark} {text}")),
        Status::Pending => format!("{mark} {text}"),
        Status::InProgress | Status::Failed => font(colour, &format!("{mark} **{text}**")),
        Status::Completed | Status::Cancelled => font(colour, &format!("{mark} ~~{text}~~")),
    };
    line.extend(row.cost.iter().map(|cost| font("grey", &format!(" · {cost}"))));
    line.extend(row.note.iter().map(|note| format!("\n{INDENT}{}", font("grey", &escape(note)))));
    line
}

/// Feishu has no clock of its own, and one that stands still would be wrong.
fn live(live: &LiveLine, ticking: bool) -> Value {
    let small = |text: &str| json!({"tag": "markdown", "content": font("grey", text), "text_size": "notation"});
    let doing = small(&format!("{INDENT}{}", escape(&live.doing)));
    if !ticking {
        return doing;
    }
    json!({"tag": "column_set", "flex_mode": "none", "columns": [
        {"tag": "column", "width": "weighted", "weight": 1, "elements": [doing]},
        {"tag": "column", "width": "auto", "elements": [small(&live.clock)]},
    ]})
}

fn buttons(row: &[Button], language: Language) -> Value {
    let column = |button: &Button| {
        let mut element = json!({
            "tag": "button",
            "text": plain_text(&button.label),
            "type": match button.action.command {
                Command::Start | Command::Resume | Command::Retry(_) => "primary",
                Command::Cancel => "danger",
                Command::Pause | Command::Skip(_) => "default",
            },
            "behaviors": [{"type": "callback", "value": {"command": format!("/plan press {}", button.action.press)}}],
        });
        if let Some((title, text)) = button.warning(language) {
            element["confirm"] = json!({"title": plain_text(title), "text": plain_text(text)});
        }
        json!({"tag": "column", "width": "auto", "elements": [element]})
    };
    let columns: Vec<Value> = row.iter().map(column).collect();
    json!({"tag": "column_set", "flex_mode": "flow", "margin": "8px 0px 0px 0px", "columns": columns})
}

fn markdown(content: String) -> Value {
    json!({"tag": "markdown", "content": content})
}

fn plain_text(text: &str) -> Value {
    json!({"tag": "plain_text", "content": text})
}

fn font(colour: &str, markup: &str) -> String {
    format!("<font color='{colour}'>{markup}</font>")
}

fn escape(text: &str) -> String {
    let is_markup = |c| "&<>*~[]()#:_`\\$|".contains(c);
    text.chars().map(|c| if is_markup(c) { format!("&#{};", u32::from(c)) } else { c.to_string() }).collect()
}
