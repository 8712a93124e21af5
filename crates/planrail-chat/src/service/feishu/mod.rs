//! The Open Platform of Feishu and Lark.

mod draw;

use std::time::Duration;

use planrail_core::plan::Route;
use planrail_core::view::Card;
use serde_json::{Value, json};

use super::{Call, Lookup, Message, Outcome, Place, Question, Reply, Scope, Service, Thread, id, target};
use crate::accounts::{Account, Missing, Source};
use crate::controls::Commands;
use crate::http::{Method, Request, Response, seconds};
use crate::pacer::{Pace, Rate};

const MESSAGES: &str = "im/v1/messages";
const RENEW_EARLY: Duration = Duration::from_secs(5 * 60);

/// Feishu allows an app 50 calls a second and 1,000 a minute, and 5 a second in a chat or on a message.
static PACE: Pace = Pace {
    account: &[Rate::per_second(30), Rate::per_minute(600)],
    account_sends: None,
    direct: &[Rate::per_second(3)],
    group: &[Rate::per_second(3)],
    group_tick: Duration::from_secs(1),
    is_metered: true,
};

pub struct Feishu;

impl Service for Feishu {
    fn name(&self) -> &'static str {
        "feishu"
    }

    fn pace(&self) -> &'static Pace {
        &PACE
    }

    fn is_idempotent(&self) -> bool {
        true
    }

    fn account(&self, source: &Source) -> Result<Account, Missing> {
        let (app, secret) = (source.secret("appId", None, None)?, source.secret("appSecret", None, None)?);
        let domain = source.text("domain");
        let root = match domain.as_deref() {
            None | Some("feishu") => "https://open.feishu.cn",
            Some("lark") => "https://open.larksuite.com",
            Some(private) => private,
        };
        Ok(source.account(app, secret, root))
    }

    /// A thread is reached by replying to a message in it. The gateway names a thread only when it is a session of its
    /// own, so in a group the card replies to the request, which puts it wherever that was.
    fn place(&self, route: &Route) -> Option<Place> {
        let (kind, to) = target(route);
        let with = |prefix: &str, text: &Option<String>| id(text.as_deref()?).filter(|id| id.starts_with(prefix));
        let is_group = !matches!(kind, "user" | "dm" | "open_id") && !to.starts_with("ou_");
        let request = with("om_", &route.request);
        let thread = match route.thread {
            Some(_) => with("om_", &route.thread).or(request).map(Thread::Id),
            None => request.filter(|_| is_group).map(Thread::Beside),
        };
        Some(Place { chat: with("oc_", &route.chat).or_else(|| id(to))?, is_group, thread })
    }

    /// Reading an app's settings takes a permission that cards do not need, so only `doctor` asks.
    fn ask_about_presses(&self, account: &Account, token: &str) -> Option<Question> {
        let path = format!("application/v6/applications/{}?lang=en_us", id(&account.bot)?);
        Some(Question {
            request: request(account, token, Method::GET, &path, Value::Null),
            read: |Response { body, .. }| {
                let app = Some(&body["data"]["app"]).filter(|app| app.is_object())?;
                let mut callbacks = app["callback_info"]["subscribed_callbacks"].as_array().into_iter().flatten();
                Some(callbacks.any(|name| name == "card.action.trigger"))
            },
        })
    }

    fn ask_about_chat(&self, account: &Account, place: &Place, token: &str) -> Option<Question> {
        place.chat.starts_with("oc_").then(|| Question {
            request: request(account, token, Method::GET, &format!("im/v1/chats/{}", place.chat), Value::Null),
            read: |Response { body, .. }| match body["code"].as_i64()? {
                0 => Some(true),
                232006 | 232010 | 232011 => Some(false),
                _ => None,
            },
        })
    }

    fn draw(&self, card: &Card, ticking: bool, _: &Commands) -> Value {
        draw::card(card, ticking)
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

    fn lookup(&self, account: &Account, _: &Call) -> Option<Lookup> {
        let url = format!("{}/open-apis/auth/v3/tenant_access_token/internal", account.root);
        let body = json!({"app_id": account.bot, "app_secret": account.secret});
        Some(Lookup {
            key: format!("{url} {body}"),
            request: Request { method: Method::POST, url, authorization: None, body },
            read: |Response { body, .. }| {
                let lasts = seconds(&body["expire"])?;
                Some((body["tenant_access_token"].as_str()?.to_owned(), lasts - RENEW_EARLY.min(lasts / 2)))
            },
        })
    }

    fn request(&self, account: &Account, call: &Call, token: &str) -> Request {
        let (method, path, body) = match call {
            Call::Send { place, content, key, .. } => {
                let kind = if content["schema"].is_null() { "text" } else { "interactive" };
                let mut body = json!({"msg_type": kind, "content": content.to_string(), "uuid": key});
                let path = match &place.thread {
                    Some(thread @ (Thread::Id(message) | Thread::Beside(message))) => {
                        let in_thread = matches!(thread, Thread::Id(_)) || replies_in_threads(account, &place.chat);
                        body["reply_in_thread"] = in_thread.into();
                        format!("{MESSAGES}/{message}/reply")
                    }
                    _ => {
                        body["receive_id"] = place.chat.as_str().into();
                        format!("{MESSAGES}?receive_id_type={}", id_type(&place.chat))
                    }
                };
                (Method::POST, path, body)
            }
            Call::Edit { message, content } => {
                (Method::PATCH, format!("{MESSAGES}/{}", message.id), json!({"content": content.to_string()}))
            }
            Call::Delete { message } => (Method::DELETE, format!("{MESSAGES}/{}", message.id), Value::Null),
            Call::Greet => (Method::GET, "bot/v3/info".to_owned(), Value::Null),
        };
        request(account, token, method, &path, body)
    }

    /// By the body's code: a rate limit comes as HTTP 400 or 429, and a spent quota as 429 too.
    fn read(&self, call: &Call, response: &Response) -> Reply {
        let Response { body, .. } = response;
        let Some(code) = body["code"].as_i64() else { return Reply::of_status(response) };
        let reply = |outcome| Reply::new(outcome, format!("{code} {}", body["msg"].as_str().unwrap_or_default()));
        let reset = response.seconds_in_header("x-ogw-ratelimit-reset");
        reply(match (code, call) {
            (0, Call::Send { place, .. }) => match body["data"]["message_id"].as_str().and_then(id) {
                Some(id) => return Reply::new(Outcome::Sent(Message { chat: place.chat.clone(), id }), ""),
                None => Outcome::Lost,
            },
            (0, _) => Outcome::Done,
            (99991400, _) => return reply(Outcome::RateLimited).waiting(Scope::Account, reset),
            (230020 | 230049 | 11232 | 11233, _) => return reply(Outcome::RateLimited).waiting(Scope::Chat, reset),
            (99991403, _) => Outcome::QuotaGone,
            (99991661 | 99991663 | 99991664 | 99991665 | 99991668, _) => Outcome::Expired,
            // On a send, it is the message replied to that is gone.
            (230011 | 230019 | 230050 | 230071 | 230072 | 230110 | 231003, Call::Send { .. }) => Outcome::NoThread,
            (230011 | 230031 | 230110 | 231003, _) => Outcome::Gone,
            (230001 | 230009 | 230025 | 230099, _) => Outcome::Rejected,
            (230022 | 230028, _) => Outcome::Filtered,
            (
                230002 | 230006 | 230013 | 230018 | 230019 | 230026 | 230027 | 230034 | 230035 | 230053 | 232009
                | 99991672,
                _,
            ) => Outcome::Barred,
            (10003 | 10014 | 10015 | 99991662 | 99991673, _) => Outcome::Unauthorized,
            _ => Outcome::Failed,
        })
    }
}

fn request(account: &Account, token: &str, method: Method, path: &str, body: Value) -> Request {
    let url = format!("{}/open-apis/{path}", account.root);
    Request { method, url, authorization: Some(format!("Bearer {token}")), body }
}

fn id_type(id: &str) -> &'static str {
    match id.split_once('_') {
        Some(("oc", _)) => "chat_id",
        Some(("ou", _)) => "open_id",
        _ => "user_id",
    }
}

/// The gateway's own setting, so that the card goes where the agent's replies go.
fn replies_in_threads(account: &Account, chat: &str) -> bool {
    let groups = &account.settings["groups"];
    let layers = [groups.get(chat).unwrap_or(&groups["*"]), &account.settings];
    layers.iter().find_map(|layer| layer["replyInThread"].as_str()) == Some("enabled")
}
