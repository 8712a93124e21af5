//! From the Bot API reference and the Bot FAQ. Edits are held to the limits that it gives for sends.

use super::*;
use serde_json::json;

pub struct Telegram;

fn refusal(code: u16, description: &str) -> Response {
    answer(code, json!({"ok": false, "error_code": code, "description": description}))
}

impl Fake for Telegram {
    fn read(&self, Request { url, body, .. }: Request, _: &mut State, _: Timestamp) -> Result<Op, Response> {
        let (token, method) = url.split_once("/bot").and_then(|(_, path)| path.split_once('/')).unwrap();
        let bot = token.strip_suffix(":good").ok_or_else(|| refusal(401, "Unauthorized"))?.to_owned();
        let verb = match method {
            "sendMessage" => Verb::Send,
            "editMessageText" => Verb::Edit,
            "deleteMessage" => Verb::Delete,
            _ => return Err(refusal(404, "Not Found")),
        };
        if body["message_thread_id"] == 1 {
            return Err(refusal(400, "Bad Request: message thread not found"));
        }
        let (chat, thread) = (text(&body["chat_id"]), body.get("message_thread_id").map(text));
        Ok(Op { verb, bot, chat, thread, message: text(&body["message_id"]), key: None, content: body })
    }

    fn shown(&self, content: &Value) -> Result<String, Response> {
        let mut shown = text(&content["text"]);
        if content["parse_mode"] == "HTML" {
            shown = without_tags(&shown).ok_or_else(|| refusal(400, "Bad Request: can't parse entities"))?;
        }
        if !(1..=4_096).contains(&units(shown.trim())) {
            return Err(refusal(400, "Bad Request: message is too long"));
        }
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_mention = |at: usize| {
            !shown[..at].ends_with(is_word) && shown[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic())
        };
        if shown.match_indices('@').any(|(at, _)| is_mention(at)) {
            shown += "⟦mention⟧";
        }
        for row in list(&content["reply_markup"]["inline_keyboard"]) {
            if list(row).iter().any(|button| !(1..=64).contains(&text(&button["callback_data"]).len())) {
                return Err(refusal(400, "Bad Request: BUTTON_DATA_INVALID"));
            }
            shown += "\n";
            shown.extend(list(row).iter().map(|button| format!("[{}]", text(&button["text"]))));
        }
        Ok(shown.replace('\u{2060}', ""))
    }

    fn limits(&self, Op { bot, chat, .. }: &Op) -> Vec<(String, usize, Duration)> {
        let mut limits = vec![(format!("bot {bot}"), 30, SECOND), (format!("chat {bot} {chat}"), 1, SECOND)];
        limits.extend(chat.starts_with('-').then(|| (format!("group {bot} {chat}"), 20, MINUTE)));
        limits
    }

    fn accepted(&self, _: Verb, message: &Posted) -> Response {
        answer(200, json!({"ok": true, "result": {"message_id": message.id.parse::<u32>().unwrap()}}))
    }

    fn too_fast(&self, wait: Duration) -> Response {
        let mut response = refusal(429, "Too Many Requests");
        response.body["parameters"] = json!({"retry_after": wait.as_secs()});
        response
    }

    fn not_found(&self) -> Response {
        refusal(400, "Bad Request: message to edit not found")
    }
}

/// `None` for a tag that is unknown or unbalanced.
fn without_tags(html: &str) -> Option<String> {
    let mut parts = html.split('<');
    let (mut shown, mut open) = (parts.next()?.to_owned(), Vec::new());
    for part in parts {
        let (tag, after) = part.split_once('>')?;
        match tag.split(' ').next()? {
            name @ ("b" | "code" | "i" | "s" | "tg-time") => open.push(name),
            name if name.strip_prefix('/').is_some_and(|name| open.pop() == Some(name)) => {}
            _ => return None,
        }
        shown += after;
    }
    open.is_empty().then(|| shown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
}
