//! Telegram's Bot API.

mod draw;

use std::time::Duration;

use planrail_core::plan::Route;
use planrail_core::view::Card;
use serde_json::{Value, json};

use super::{Call, Message, Outcome, Place, Question, Reply, Scope, Service, Thread, id, merged};
use crate::accounts::{Account, Missing, Source};
use crate::controls::Commands;
use crate::http::{Method, Request, Response, seconds};
use crate::pacer::{Pace, Rate};

/// A forum's General topic has this id in updates, but is addressed by leaving the thread out.
const GENERAL_TOPIC: &str = "1";

/// Telegram allows 30 calls a second for a bot, one a second in a chat, and 20 a minute in a group.
static PACE: Pace = Pace {
    account: &[Rate::per_second(20)],
    account_sends: None,
    direct: &[Rate::per_second(1), Rate::per_minute(48)],
    group: &[Rate::per_second(1), Rate::per_minute(14)],
    group_tick: Duration::from_secs(3),
    is_metered: false,
};

pub struct Telegram;

impl Service for Telegram {
    fn name(&self) -> &'static str {
        "telegram"
    }

    fn pace(&self) -> &'static Pace {
        &PACE
    }

    fn is_idempotent(&self) -> bool {
        false
    }

    fn account(&self, source: &Source) -> Result<Account, Missing> {
        let token = source.secret("botToken", Some("tokenFile"), Some("TELEGRAM_BOT_TOKEN"))?;
        let bot = token.split_once(':').map_or("", |(bot, _)| bot).to_owned();
        let root = source.text("apiRoot").unwrap_or_else(|| "https://api.telegram.org".to_owned());
        // People paste the whole endpoint.
        let root = root.split(&format!("/bot{bot}:")).next().unwrap_or_default();
        Ok(source.account(bot, token, root))
    }

    /// From `telegram:-100123:topic:7` and its shorter forms.
    fn place(&self, route: &Route) -> Option<Place> {
        let is_prefix = |part: &&str| ["telegram", "tg", "group"].iter().any(|p| part.eq_ignore_ascii_case(p));
        let parts: Vec<&str> = route.to.split(':').map(str::trim).skip_while(is_prefix).collect();
        let chat = id(parts.first()?)?;
        let is_group = chat.starts_with(['-', '@']);
        let topic = |topic: &str| id(topic).filter(|topic| !(is_group && topic == GENERAL_TOPIC)).map(Thread::Id);
        let thread = match parts[1..] {
            ["direct-topic", topic] => Some(Thread::DirectTopic(id(topic)?)),
            ["topic", named] | [named] => topic(named),
            // In a direct chat, the gateway writes a thread as `chat:thread`.
            _ => route.thread.as_deref().and_then(|thread| topic(thread.rsplit(':').next()?)),
        };
        Some(Place { chat, is_group, thread })
    }

    fn takes_presses(&self, account: &Account, place: &Place, _: Option<&str>) -> bool {
        takes_presses(account, place.is_group)
    }

    fn advice(&self, account: &Account) -> Option<String> {
        let chats = match [false, true].map(|is_group| takes_presses(account, is_group)) {
            [true, true] => return None,
            [true, false] => "groups",
            [false, true] => "direct chats",
            [false, false] => "all chats",
        };
        Some(format!("capabilities.inlineButtons rules out buttons in {chats}, so cards show commands there"))
    }

    fn ask_about_chat(&self, account: &Account, place: &Place, _: &str) -> Option<Question> {
        Some(Question {
            request: request(account, "getChat", json!({"chat_id": number(&place.chat)})),
            read: |Response { body, .. }| {
                // A group that has a new id is followed there.
                let is_there = body["ok"] == true || body["parameters"]["migrate_to_chat_id"].is_i64();
                (is_there || matches!(body["error_code"].as_u64(), Some(400 | 403))).then_some(is_there)
            },
        })
    }

    fn draw(&self, card: &Card, ticking: bool, commands: &Commands) -> Value {
        draw::card(card, ticking, commands)
    }

    fn draw_plain(&self, text: &str, commands: &Commands) -> Value {
        draw::plain(text, commands)
    }

    fn fits(&self, drawn: &Value) -> bool {
        draw::fits(drawn)
    }

    fn request(&self, account: &Account, call: &Call, _: &str) -> Request {
        let of = |message: &Message| json!({"chat_id": number(&message.chat), "message_id": number(&message.id)});
        let (method, body) = match call {
            Call::Send { place, content, silent, .. } => {
                let mut body = json!({"chat_id": number(&place.chat), "disable_notification": silent});
                match &place.thread {
                    Some(Thread::Id(topic)) => body["message_thread_id"] = number(topic),
                    Some(Thread::DirectTopic(topic)) => body["direct_messages_topic_id"] = number(topic),
                    _ => {}
                }
                ("sendMessage", merged(body, content))
            }
            Call::Edit { message, content } => ("editMessageText", merged(of(message), content)),
            Call::Delete { message } => ("deleteMessage", of(message)),
            Call::Greet => ("getMe", json!({})),
        };
        request(account, method, body)
    }

    fn read(&self, call: &Call, response: &Response) -> Reply {
        let Response { body, .. } = response;
        match (body["ok"].as_bool(), call, body["result"]["message_id"].as_i64()) {
            (Some(true), Call::Send { place, .. }, Some(id)) => {
                Reply::new(Outcome::Sent(Message { chat: place.chat.clone(), id: id.to_string() }), "")
            }
            (Some(true), Call::Edit { .. } | Call::Delete { .. } | Call::Greet, _) => Reply::new(Outcome::Done, ""),
            (Some(false), ..) => refusal(body["error_code"].as_u64().unwrap_or(response.status.into()), body),
            _ => Reply::of_status(response),
        }
    }
}

fn request(account: &Account, method: &str, body: Value) -> Request {
    let url = format!("{}/bot{}/{method}", account.root, account.secret);
    Request { method: Method::POST, url, authorization: None, body }
}

/// The gateway drops a press from a chat that `capabilities` leaves out. The older form of that setting is a list.
fn takes_presses(account: &Account, is_group: bool) -> bool {
    let is = |value: &Value, word: &str| value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(word));
    match &account.settings["capabilities"] {
        Value::Array(listed) => listed.iter().any(|entry| is(entry, "inlineButtons")),
        other => !["off", if is_group { "dm" } else { "group" }].iter().any(|scope| is(&other["inlineButtons"], scope)),
    }
}

fn refusal(code: u64, body: &Value) -> Reply {
    let description = body["description"].as_str().unwrap_or_default();
    let reply = |outcome| Reply::new(outcome, format!("{code} {description}"));
    let lower = description.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    if let Some(chat) = body["parameters"]["migrate_to_chat_id"].as_i64() {
        return reply(Outcome::Moved(chat.to_string()));
    }
    reply(match code {
        429 => return reply(Outcome::RateLimited).waiting(Scope::Chat, seconds(&body["parameters"]["retry_after"])),
        400 if says(&["not modified"]) => Outcome::Done,
        400 if says(&["to edit not found", "to delete not found", "can't be edited", "message_id_invalid"]) => {
            Outcome::Gone
        }
        400 if says(&["not found", "rights", "topic_closed", "topic_deleted", "chat_", "peer_id"]) => Outcome::Barred,
        400 => Outcome::Rejected,
        // A token of the wrong form gets 404.
        401 | 404 => Outcome::Unauthorized,
        403 => Outcome::Barred,
        504 => Outcome::Lost,
        _ => Outcome::Failed,
    })
}

fn number(id: &str) -> Value {
    id.parse::<i64>().map_or_else(|_| id.into(), Value::from)
}
