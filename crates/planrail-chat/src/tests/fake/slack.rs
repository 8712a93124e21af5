//! From the Web API's pages on `chat.*` and rate limits, and the Block Kit reference.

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

/// `None` where Slack finds it invalid.
fn block(block: &Value) -> Option<String> {
    let sized = |value: &Value, most| Some(text(value)).filter(|text| (1..=most).contains(&units(text)));
    let plain = |object: &Value, most| sized(&object["text"], most).filter(|_| object["type"] == "plain_text");
    let inner = |most| Some(list(&block["elements"])).filter(|inner| (1..=most).contains(&inner.len()));
    match block["type"].as_str()? {
        "header" => plain(&block["text"], 150),
        "section" => plain(&block["text"], 3_000),
        "context" => inner(10)?.iter().map(|element| plain(element, 3_000)).collect(),
        "actions" => inner(25)?.iter().map(self::block).collect(),
        "rich_text" | "rich_text_section" => inner(usize::MAX)?.iter().map(self::block).collect(),
        "button" => sized(&block["action_id"], 255).and(plain(&block["text"], 75)).map(|label| format!("[{label}]")),
        "text" => sized(&block["text"], usize::MAX),
        "date" => block["timestamp"].as_u64().and(sized(&block["format"], 255)),
        _ => None,
    }
}
