//! From the Open Platform's pages on messages and rate limits.

use super::*;
use crate::http::Method;
use serde_json::json;

const TOKEN_LIFE: Duration = Duration::from_secs(7_200);

pub struct Feishu;

fn refusal(code: u32, message: &str) -> Response {
    answer(400, json!({"code": code, "msg": message}))
}

impl Fake for Feishu {
    fn read(&self, request: Request, state: &mut State, now: Timestamp) -> Result<Op, Response> {
        let Request { method, url, authorization, body } = request;
        let path = url.split_once("/open-apis/").unwrap().1;
        if path == "auth/v3/tenant_access_token/internal" {
            if body["app_secret"] != "good" {
                return Err(answer(200, json!({"code": 10014, "msg": "app secret invalid"})));
            }
            let token = format!("t-{}", state.tokens.len());
            state.tokens.push((token.clone(), now + TOKEN_LIFE));
            return Err(answer(200, json!({"code": 0, "tenant_access_token": token, "expire": TOKEN_LIFE.as_secs()})));
        }
        let works =
            |(token, until): &(String, Timestamp)| authorization == Some(format!("Bearer {token}")) && now < *until;
        if !state.tokens.last().is_some_and(works) {
            return Err(refusal(99991663, "Invalid access token for authorization"));
        }
        let content: Value = serde_json::from_str(&text(&body["content"])).unwrap_or_default();
        let key = body.get("uuid").map(text);
        let kind = if content["text"].is_string() { "text" } else { "interactive" };
        if key.as_ref().is_some_and(|key| key.len() > 50) || (method == Method::POST && body["msg_type"] != kind) {
            return Err(refusal(230001, "invalid request parameter"));
        }
        let op = Op { key, content, ..Op::default() };
        let rest = path.strip_prefix("im/v1/messages").unwrap();
        if let Some(kind) = rest.strip_prefix("?receive_id_type=") {
            let chat = text(&body["receive_id"]);
            let matches = matches!((kind, &chat[..3]), ("chat_id", "oc_") | ("open_id", "ou_"));
            return if matches { Ok(Op { chat, ..op }) } else { Err(refusal(230034, "the receive_id is invalid")) };
        }
        let id = rest.strip_prefix("/om_").unwrap();
        if let Some(parent) = id.strip_suffix("/reply") {
            // A person's message is named after its chat: `om_in_oc_1`.
            let thread = (body["reply_in_thread"] == true).then(|| format!("om_{parent}"));
            return Ok(Op { chat: parent.strip_prefix("in_").unwrap().to_owned(), thread, ..op });
        }
        let posted = state.messages.iter().find(|posted| posted.id == id).ok_or_else(|| self.not_found())?;
        if now.since(posted.history[0].0) > 14 * 24 * 60 * MINUTE {
            return Err(refusal(230031, "Message can only be modified within 14 days after sending"));
        }
        let verb = if method == Method::PATCH { Verb::Edit } else { Verb::Delete };
        Ok(Op { verb, chat: posted.sent.chat.clone(), message: id.to_owned(), ..op })
    }

    fn shown(&self, card: &Value) -> Result<String, Response> {
        if let Some(text) = card["text"].as_str() {
            return Ok(if text.contains("<at") || text.contains("](") {
                format!("⟦{text}⟧")
            } else {
                text.to_owned()
            });
        }
        if json!({"content": card.to_string()}).to_string().len() > 30_000 {
            return Err(refusal(230025, "The length of the message content reaches its limit"));
        }
        let (mut lines, mut count) = (Vec::new(), 0);
        let elements = card["header"].get("title").into_iter().chain(list(&card["body"]["elements"]));
        elements.for_each(|element| walk(element, &mut lines, &mut count));
        match (feishu_card::is_valid(card), count) {
            (false, _) => Err(refusal(230099, "Failed to create card content, ErrCode: 200621; unknown property")),
            (_, 201..) => Err(refusal(230099, "Failed to create card content, ErrCode: 11310; too many elements")),
            _ => Ok(lines.join("\n")),
        }
    }

    fn limits(&self, op: &Op) -> Vec<(String, usize, Duration)> {
        let narrow =
            if op.verb == Verb::Send { format!("chat {}", op.chat) } else { format!("message {}", op.message) };
        vec![("app".into(), 50, SECOND), ("app's minute".into(), 1_000, MINUTE), (narrow, 5, SECOND)]
    }

    fn accepted(&self, _: Verb, message: &Posted) -> Response {
        answer(200, json!({"code": 0, "msg": "ok", "data": {"message_id": format!("om_{}", message.id)}}))
    }

    fn too_fast(&self, wait: Duration) -> Response {
        with_header(refusal(99991400, "request trigger frequency limit"), "x-ogw-ratelimit-reset", wait.as_secs())
    }

    fn not_found(&self) -> Response {
        refusal(230011, "The message was withdrawn")
    }
}

fn walk(element: &Value, lines: &mut Vec<String>, count: &mut usize) {
    *count += 1;
    lines.extend(match text(&element["tag"]).as_str() {
        "plain_text" => Some(text(&element["content"])),
        "markdown" => Some(markdown::shown(&text(&element["content"]))),
        "button" => Some(format!("[{}]", text(&element["text"]["content"]))),
        "div" => Some(text(&element["text"]["content"])),
        _ => None,
    });
    list(&element["columns"]).iter().chain(list(&element["elements"])).for_each(|child| walk(child, lines, count));
}
