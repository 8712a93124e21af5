//! From the developer pages on messages, components and rate limits.

use super::*;
use crate::http::Method;
use serde_json::json;

const IS_COMPONENTS_V2: u64 = 1 << 15;

pub struct Discord;

fn refusal(status: u16, code: u32, message: &str) -> Response {
    answer(status, json!({"code": code, "message": message}))
}

fn invalid() -> Response {
    refusal(400, 50035, "Invalid Form Body")
}

impl Fake for Discord {
    fn read(&self, request: Request, _: &mut State, _: Timestamp) -> Result<Op, Response> {
        let Request { method, url, authorization, body } = request;
        if authorization.as_deref() != Some("Bot good") {
            return Err(refusal(401, 0, "401: Unauthorized"));
        }
        let path: Vec<&str> = url.split_once("/api/v10/").unwrap().1.split('/').collect();
        let (verb, chat, message) = match (method, &path[..]) {
            (Method::POST, ["users", "@me", "channels"]) => {
                return Err(answer(200, json!({"id": format!("9{}", text(&body["recipient_id"]))})));
            }
            (Method::POST, ["channels", chat, "messages"]) => (Verb::Send, chat, ""),
            (Method::PATCH, ["channels", chat, "messages", id]) => (Verb::Edit, chat, *id),
            (Method::DELETE, ["channels", chat, "messages", id]) => (Verb::Delete, chat, *id),
            _ => return Err(refusal(404, 0, "404: Not Found")),
        };
        if text(&body["nonce"]).len() > 25 || chat.parse::<u64>().is_err() {
            return Err(invalid());
        }
        let key = (body["enforce_nonce"] == true).then(|| text(&body["nonce"]));
        Ok(Op { verb, chat: chat.to_string(), message: message.to_owned(), key, content: body, ..Op::default() })
    }

    fn shown(&self, content: &Value) -> Result<String, Response> {
        let has_components = content["flags"].as_u64().is_some_and(|flags| flags & IS_COMPONENTS_V2 != 0);
        let (mut texts, mut count) = (Vec::from_iter(content.get("content").map(text)), 0);
        if has_components != texts.is_empty() || has_components == content["components"].is_null() {
            return Err(invalid());
        }
        let mut components: Vec<&Value> = list(&content["components"]).iter().rev().collect();
        while let Some(component) = components.pop() {
            count += 1;
            match component["type"].as_u64() {
                Some(10) => texts.push(text(&component["content"])),
                Some(14) => {}
                Some(17) => components.extend(list(&component["components"]).iter().rev()),
                _ => return Err(invalid()),
            }
        }
        let most = if has_components { 4_000 } else { 2_000 };
        if count > 40 || units(&texts.concat()) > most || texts.iter().any(String::is_empty) {
            return Err(invalid());
        }
        let mentions = if content["allowed_mentions"] == json!({"parse": []}) { "" } else { "⟦may mention⟧" };
        let lines = texts
            .iter()
            .flat_map(|text| text.lines())
            .map(|line| markdown::shown(&line.strip_prefix("-# ").unwrap_or(line).replace(" <t:", " time ")));
        Ok(lines.collect::<Vec<_>>().join("\n") + mentions)
    }

    fn limits(&self, op: &Op) -> Vec<(String, usize, Duration)> {
        vec![("bot".into(), 50, SECOND), (format!("channel {}", op.chat), 5, 5 * SECOND)]
    }

    fn accepted(&self, verb: Verb, message: &Posted) -> Response {
        match verb {
            Verb::Delete => answer(204, Value::Null),
            _ => answer(200, json!({"id": message.id, "channel_id": message.sent.chat})),
        }
    }

    fn too_fast(&self, wait: Duration) -> Response {
        let body =
            json!({"message": "You are being rate limited.", "retry_after": wait.as_secs_f64(), "global": false});
        answer(429, body)
    }

    fn not_found(&self) -> Response {
        refusal(404, 10008, "Unknown Message")
    }
}
