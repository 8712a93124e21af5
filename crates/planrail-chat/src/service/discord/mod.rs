//! Discord's HTTP API.

mod draw;

use std::time::Duration;

use planrail_core::plan::Route;
use planrail_core::view::Card;
use serde_json::{Value, json};

use super::{Call, Lookup, Message, Outcome, Place, Question, Reply, Scope, Service, id, merged, target};
use crate::accounts::{Account, Missing, Source};
use crate::controls::{Commands, Hint};
use crate::http::{Method, Request, Response, seconds};
use crate::pacer::{Pace, Rate};

const SUPPRESS_NOTIFICATIONS: u64 = 1 << 12;
/// Starts a [`Place::chat`] that names a person, whose channel has to be looked up.
const PERSON: char = '@';

/// Discord allows a bot 50 calls a second. A channel's limit comes with each answer, and is commonly 5 in 5 seconds.
static PACE: Pace = Pace {
    account: &[Rate::per_second(30)],
    account_sends: None,
    direct: &[Rate::per_second(1), Rate::per_minute(36)],
    group: &[Rate::per_second(1), Rate::per_minute(36)],
    group_tick: Duration::from_secs(3),
    is_metered: false,
};

pub struct Discord;

impl Service for Discord {
    fn name(&self) -> &'static str {
        "discord"
    }

    fn pace(&self) -> &'static Pace {
        &PACE
    }

    fn is_idempotent(&self) -> bool {
        true
    }

    fn account(&self, source: &Source) -> Result<Account, Missing> {
        let token = source.secret("token", None, Some("DISCORD_BOT_TOKEN"))?;
        let root = source.variable("DISCORD_API_URL").unwrap_or_else(|| "https://discord.com/api/v10".to_owned());
        Ok(source.account(String::new(), token.trim_start_matches("Bot ").trim().to_owned(), &root))
    }

    /// A thread is a channel of its own.
    fn place(&self, route: &Route) -> Option<Place> {
        let (kind, to) = target(route);
        let is_group = kind != "user";
        let chat = route.thread.as_deref().and_then(id).or_else(|| match is_group {
            true => id(to),
            false => route.chat.as_deref().and_then(id).or_else(|| Some(format!("{PERSON}{}", id(to)?))),
        })?;
        Some(Place { chat, is_group, thread: None })
    }

    /// The gateway answers "expired" to any button that it did not send itself.
    fn takes_presses(&self, _: &Account, _: &Place, _: Option<&str>) -> bool {
        false
    }

    /// Where the gateway wants a mention, a reply counts as one. Behind a written one, it sees no command.
    fn hint(&self, is_group: bool) -> Option<Hint> {
        is_group.then_some(("Send a command as a reply to this card.", "发命令时请回复这张卡片。"))
    }

    fn advice(&self, _: &Account) -> Option<String> {
        Some("cards show commands. Give one through the app's own /plan, or as a reply to the card".to_owned())
    }

    fn ask_about_chat(&self, account: &Account, place: &Place, _: &str) -> Option<Question> {
        place.is_group.then(|| Question {
            request: request(account, Method::GET, &format!("channels/{}", place.chat), Value::Null),
            read: |Response { status, body, .. }| match (status, body["code"].as_u64()) {
                (200, _) => Some(true),
                (_, Some(10003 | 50001)) => Some(false),
                _ => None,
            },
        })
    }

    fn draw(&self, card: &Card, _: bool, commands: &Commands) -> Value {
        draw::card(card, commands)
    }

    fn draw_plain(&self, text: &str, commands: &Commands) -> Value {
        draw::plain(&commands.under(text))
    }

    fn draw_notice(&self, text: &str) -> Value {
        draw::notice(text)
    }

    fn fits(&self, drawn: &Value) -> bool {
        draw::fits(drawn)
    }

    fn lookup(&self, account: &Account, call: &Call) -> Option<Lookup> {
        let Call::Send { place, .. } = call else { return None };
        let person = place.chat.strip_prefix(PERSON)?;
        Some(Lookup {
            key: format!("{} {person}", account.secret),
            request: request(account, Method::POST, "users/@me/channels", json!({"recipient_id": person})),
            read: |response| Some((id(response.body["id"].as_str()?)?, Duration::MAX)),
        })
    }

    fn request(&self, account: &Account, call: &Call, direct_channel: &str) -> Request {
        let path = |message: &Message| format!("channels/{}/messages/{}", message.chat, message.id);
        match call {
            Call::Send { place, content, key, silent } => {
                let channel = if place.chat.starts_with(PERSON) { direct_channel } else { &place.chat };
                let flags = content["flags"].as_u64().unwrap_or(0) | (u64::from(*silent) * SUPPRESS_NOTIFICATIONS);
                let body = merged(content.clone(), &json!({"nonce": key, "enforce_nonce": true, "flags": flags}));
                request(account, Method::POST, &format!("channels/{channel}/messages"), body)
            }
            Call::Edit { message, content } => request(account, Method::PATCH, &path(message), content.clone()),
            Call::Delete { message } => request(account, Method::DELETE, &path(message), Value::Null),
            Call::Greet => request(account, Method::GET, "users/@me", Value::Null),
        }
    }

    fn read(&self, call: &Call, response: &Response) -> Reply {
        let named = |field: &str| id(response.body[field].as_str()?);
        let reply = match (response.status, call, named("channel_id").zip(named("id"))) {
            (200..300, Call::Send { .. }, Some((chat, id))) => Reply::new(Outcome::Sent(Message { chat, id }), ""),
            (200..300, Call::Edit { .. }, Some(_)) | (204, Call::Delete { .. }, _) => Reply::new(Outcome::Done, ""),
            (200, Call::Greet, _) if named("id").is_some() => Reply::new(Outcome::Done, ""),
            (400..500, ..) if response.body["message"].is_string() => refusal(response),
            _ => Reply::of_status(response),
        };
        // With one call left in the channel's bucket, that one is the agent's.
        let is_spent = matches!(response.header("x-ratelimit-remaining"), Some("0" | "1"));
        match reply.wait {
            None if is_spent => reply.waiting(Scope::Chat, response.seconds_in_header("x-ratelimit-reset-after")),
            _ => reply,
        }
    }
}

fn request(account: &Account, method: Method, path: &str, body: Value) -> Request {
    let authorization = Some(format!("Bot {}", account.secret));
    Request { method, url: format!("{}/{path}", account.root), authorization, body }
}

fn refusal(response: &Response) -> Reply {
    let Response { status, body, .. } = response;
    let code = body["code"].as_u64().filter(|code| *code != 0).unwrap_or((*status).into());
    let reply = |outcome| Reply::new(outcome, format!("{code} {}", body["message"].as_str().unwrap_or_default()));
    let wait = seconds(&body["retry_after"]).or_else(|| response.seconds_in_header("retry-after"));
    let scope = if body["global"] == true { Scope::Account } else { Scope::Chat };
    reply(match (status, code) {
        (_, 30046) => return reply(Outcome::Throttled).waiting(Scope::Chat, wait),
        (429, _) | (_, 20016 | 20028) => return reply(Outcome::RateLimited).waiting(scope, wait),
        (401, _) => Outcome::Unauthorized,
        // A send reopens an archived thread.
        (_, 10008 | 50083) => Outcome::Gone,
        (_, 200000 | 200001 | 240000) => Outcome::Filtered,
        (403 | 404, _) | (_, 40058 | 50007 | 50008 | 160005) => Outcome::Barred,
        _ => Outcome::Rejected,
    })
}
