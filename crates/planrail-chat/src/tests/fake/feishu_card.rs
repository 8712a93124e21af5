//! Card JSON 2.0, from the tables of fields in Lark's component reference (`larksuite/cli`). Feishu's SDK has no types
//! for it. Components and fields that are not here are refused, as an unknown one is.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::{list, text};

const MAX_NESTING: usize = 5;
const TEMPLATES: &str = "blue wathet turquoise green yellow orange red carmine violet purple indigo grey default";
const BUTTONS: &str = "default primary danger text primary_text danger_text primary_filled danger_filled laser";
const HUES: &str = "blue carmine green indigo lime orange purple red sunflower turquoise violet wathet yellow grey";
const SHADES: &str = "50 100 200 300 350 400 500 600 700 800 900";

pub fn is_valid(card: &Value) -> bool {
    is("card", card, 0)
}

fn is(kind: &str, object: &Value, depth: usize) -> bool {
    let required: &[&str] = match kind {
        "card" => &["schema"],
        "header" | "confirm" => &["title"],
        "plain_text" | "markdown" => &["tag", "content"],
        "column_set" => &["columns"],
        "column" => &["tag"],
        "chart" => &["chart_spec"],
        "button" => &["behaviors"],
        "behavior" => &["type", "value"],
        _ => &[],
    };
    let Some(fields) = object.as_object().filter(|_| depth <= MAX_NESTING) else { return false };
    required.iter().all(|key| fields.contains_key(*key)) && fields.iter().all(|(key, it)| takes(kind, key, it, depth))
}

fn takes(kind: &str, key: &str, value: &Value, depth: usize) -> bool {
    let among = |words: &str| value.as_str().is_some_and(|word| words.split(' ').any(|known| known == word));
    let pixels = |range: RangeInclusive<i32>| is_pixels(&text(value), &range);
    let each = |is_sound: &dyn Fn(&Value) -> bool| value.is_array() && list(value).iter().all(is_sound);
    match (kind, key) {
        (_, "tag") => value == kind,
        ("card", "schema") => value == "2.0",
        ("card", "config" | "header" | "body") | ("config", "summary") | ("button", "confirm") => is(key, value, depth),
        ("config", "update_multi") => value == true,
        ("summary" | "plain_text", "content") => value.is_string(),
        ("header", "title" | "subtitle") | ("confirm", "title" | "text") | ("div", "text") => {
            is("plain_text", value, depth)
        }
        ("header", "template") => among(TEMPLATES),
        ("body" | "column", "elements") => each(&|element| {
            let tag = text(&element["tag"]);
            ["button", "chart", "column_set", "div", "hr", "markdown"].contains(&&*tag) && is(&tag, element, depth)
        }),
        ("body" | "column", "vertical_spacing") | ("body" | "column" | "column_set", "horizontal_spacing") => {
            among("small medium large extra_large") || pixels(0..=99)
        }
        ("button" | "chart" | "column" | "column_set" | "div" | "hr" | "markdown", "margin") => {
            let sides = text(value);
            [1, 2, 4].contains(&sides.split(' ').count()) && sides.split(' ').all(|side| is_pixels(side, &(-99..=99)))
        }
        ("markdown", "content") => text(value).split("<font color='").skip(1).all(starts_with_colour),
        ("markdown", "text_size") => among("heading-0 heading-1 heading-2 heading-3 heading-4 normal notation"),
        ("markdown", "text_align") | ("column_set", "horizontal_align") => among("left center right"),
        ("column_set", "columns") => each(&|column| is("column", column, depth + 1)),
        ("column_set", "flex_mode") => among("none stretch flow bisect trisect"),
        ("column", "width") => among("auto weighted") || pixels(16..=600),
        ("column", "weight") => value.as_u64().is_some_and(|weight| (1..=5).contains(&weight)),
        ("column", "vertical_align") => among("top center bottom"),
        ("chart", "chart_spec") => value["type"].is_string() && value["data"]["values"].is_array(),
        ("chart", "height") => among("auto") || pixels(1..=999),
        ("chart", "preview") => value.is_boolean(),
        ("button", "text") => is("plain_text", value, depth) && text(&value["content"]).chars().count() <= 100,
        ("button", "type") => among(BUTTONS),
        ("button", "size") => among("tiny small medium large"),
        ("button", "behaviors") => each(&|behavior| is("behavior", behavior, depth)),
        ("behavior", "type") => value == "callback",
        ("behavior", "value") => value.is_object(),
        _ => false,
    }
}

fn is_pixels(length: &str, range: &RangeInclusive<i32>) -> bool {
    length.strip_suffix("px").and_then(|count| count.parse().ok()).is_some_and(|count| range.contains(&count))
}

fn starts_with_colour(rest: &str) -> bool {
    let colour = rest.split('\'').next().unwrap_or_default();
    let (hue, shade) = colour.split_once('-').unwrap_or((colour, "600"));
    HUES.split(' ').any(|known| known == hue) && SHADES.split(' ').any(|known| known == shade)
}
