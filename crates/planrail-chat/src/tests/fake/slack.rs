//! From the Web API's pages on `chat.*` and rate limits, and the fields and limits in Slack's `@slack/types`.

use super::*;
use serde_json::json;

pub struct Slack;

fn refusal(error: &str) -> Response {
    answer(200, json!({"ok": false, "error": error}))
}

impl Fake for Slack {
    fn read(
        &self,
        Request { url, authorization, body, .. }: Request,
        _: &mut State,
        _: Timestamp,
    ) -> Result<Op, Response> {
        if authorization.as_deref() != Some("Bearer good") {
            return Err(refusal("invalid_auth"));
        }
        let verb = match url.rsplit('/').next() {
            Some("chat.postMessage") => Verb::Send,
            Some("chat.update") => Verb::Edit,
            Some("chat.delete") => Verb::Delete,
            _ => return Err(refusal("unknown_method")),
        };
        let chat = match text(&body["channel"]) {
            user if user.starts_with('U') && verb == Verb::Send => user.replace('U', "D"),
            user if user.starts_with('U') => return Err(refusal("channel_not_found")),
            channel => channel,
        };
        let message = text(&body["ts"]).trim_end_matches(".000100").to_owned();
        Ok(Op { verb, chat, thread: body.get("thread_ts").map(text), message, content: body, ..Op::default() })
    }

    fn shown(&self, content: &Value) -> Result<String, Response> {
        let (notification, blocks) = (text(&content["text"]), list(&content["blocks"]));
        if notification.len() > 4_000 {
            return Err(refusal("msg_too_long"));
        }
        if content["blocks"].to_string().chars().count() > 13_000 {
            return Err(refusal("msg_blocks_too_long"));
        }
        let block = |block| part(block, &["actions", "context", "header", "rich_text", "section"]);
        let lines = blocks.iter().map(block).collect::<Option<Vec<_>>>().filter(|lines| lines.len() <= 50);
        let lines = lines.ok_or_else(|| refusal("invalid_blocks"))?;
        Ok(match lines.is_empty() {
            _ if notification.contains('<') => format!("⟦{notification}⟧"),
            true => notification.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
            false => lines.join("\n"),
        })
    }

    fn limits(&self, op: &Op) -> Vec<(String, usize, Duration)> {
        vec![match op.verb {
            Verb::Send => (format!("channel {}", op.chat), 1, SECOND),
            verb => (format!("{verb:?}"), 50, MINUTE),
        }]
    }

    fn accepted(&self, _: Verb, message: &Posted) -> Response {
        answer(200, json!({"ok": true, "channel": message.sent.chat, "ts": format!("{}.000100", message.id)}))
    }

    fn too_fast(&self, wait: Duration) -> Response {
        with_header(Response { status: 429, ..refusal("ratelimited") }, "retry-after", wait.as_secs())
    }

    fn not_found(&self) -> Response {
        refusal("message_not_found")
    }
}

/// What a reader sees of a block or an element, or `None` where it is invalid or is not one of the `kinds` that may stand there.
fn part(part: &Value, kinds: &[&str]) -> Option<String> {
    let sized = |value: &Value, most| Some(value.as_str()?.to_owned()).filter(|text| (1..=most).contains(&units(text)));
    let plain = |object: &Value, most| self::part(object, &["plain_text"]).filter(|text| units(text) <= most);
    let inner = |kinds: &[&str], most| {
        let elements = Some(list(&part["elements"])).filter(|inner| (1..=most).contains(&inner.len()))?;
        let ids: Vec<_> = elements.iter().filter_map(|element| element["action_id"].as_str()).collect();
        let are_unique = ids.iter().enumerate().all(|(at, id)| !ids[..at].contains(id));
        elements.iter().map(|element| self::part(element, kinds).filter(|_| are_unique)).collect::<Option<String>>()
    };
    let has_scheme = |it: &Value| it.get("style").is_none_or(|style| style == "primary" || style == "danger");
    let is_styled = part.get("style").is_none_or(|style| has_only(style, "bold code italic strike underline"));
    let asks_well = part.get("confirm").is_none_or(|dialog| {
        let texts = [("title", 100), ("text", 300), ("confirm", 30), ("deny", 30)];
        let are_sized = texts.iter().all(|(key, most)| plain(&dialog[key], *most).is_some());
        are_sized && has_scheme(dialog) && has_only(dialog, "title text confirm deny style")
    });
    let (fields, shown) = match part["type"].as_str().filter(|kind| kinds.contains(kind))? {
        "header" => ("block_id text", plain(&part["text"], 150)),
        "section" => ("block_id text", plain(&part["text"], 3_000)),
        "context" => ("block_id elements", inner(&["plain_text"], 10)),
        "actions" => ("block_id elements", inner(&["button"], 25)),
        "rich_text" => ("block_id elements", inner(&["rich_text_section"], usize::MAX)),
        "rich_text_section" => ("elements", inner(&["text", "date"], usize::MAX)),
        "plain_text" => ("text emoji", sized(&part["text"], 3_000)),
        "button" if has_scheme(part) && asks_well => {
            let label = sized(&part["action_id"], 255).and(plain(&part["text"], 75));
            ("text action_id value style confirm", label.map(|label| format!("[{label}]")))
        }
        "text" if is_styled => ("text style", sized(&part["text"], usize::MAX)),
        "date" if is_styled => {
            ("timestamp format url fallback style", part["timestamp"].as_u64().and(sized(&part["format"], 255)))
        }
        _ => return None,
    };
    shown.filter(|_| has_only(part, &format!("type {fields}")))
}

fn has_only(object: &Value, fields: &str) -> bool {
    object.as_object().is_some_and(|object| object.keys().all(|key| fields.split(' ').any(|known| known == key)))
}
