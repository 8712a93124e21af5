//! Slack's Web API.

mod draw;
mod presses;

use std::time::Duration;

use planrail_core::plan::Route;
use planrail_core::view::Card;
use serde_json::{Value, json};

use super::{Call, Message, Outcome, Place, Question, Reply, Scope, Service, Thread, id, merged, target};
use crate::accounts::{Account, Missing, Source};
use crate::controls::{Commands, Hint};
use crate::http::{Method, Request, Response};
use crate::pacer::{Pace, Rate};

/// Slack allows an app about 50 edits a minute in a workspace, one send a second in a channel, and several hundred
/// sends a minute in all.
static PACE: Pace = Pace {
    account: &[Rate::per_minute(30)],
    account_sends: Some(&[Rate::per_minute(100)]),
    direct: &[Rate::per_second(1)],
    group: &[Rate::per_second(1)],
    group_tick: Duration::from_secs(3),
    is_metered: false,
};

pub struct Slack;

impl Service for Slack {
    fn name(&self) -> &'static str {
        "slack"
    }

    fn pace(&self) -> &'static Pace {
        &PACE
    }

    fn is_idempotent(&self) -> bool {
        false
    }

    fn account(&self, source: &Source) -> Result<Account, Missing> {
        // Only a message's author can edit it, so a change of identity needs new cards.
        let (author, token) = match source.text("postAs").as_deref() {
            Some("user") => ("user", source.secret("userToken", None, Some("SLACK_USER_TOKEN"))?),
            _ => ("", source.secret("botToken", None, Some("SLACK_BOT_TOKEN"))?),
        };
        let root = source.variable("SLACK_API_URL").unwrap_or_else(|| "https://slack.com/api".to_owned());
        Ok(source.account(author.to_owned(), token, &root))
    }

    fn place(&self, route: &Route) -> Option<Place> {
        let chat = route.chat.as_deref().and_then(id).or_else(|| id(target(route).1))?;
        let thread = route.thread.clone().filter(|thread| !thread.is_empty()).map(Thread::Id);
        Some(Place { is_group: !chat.starts_with(['D', 'U', 'W']), chat, thread })
    }

    fn takes_presses(&self, account: &Account, place: &Place, requester: Option<&str>) -> bool {
        presses::arrive(&account.settings, requester.filter(|_| place.is_group))
    }

    /// Slack keeps what begins with a slash, unless the app has that command. In a thread it always does.
    fn hint(&self, _: bool) -> Option<Hint> {
        Some(("Mention me before a command.", "发命令时请先 @ 我。"))
    }

    fn advice(&self, account: &Account) -> Option<String> {
        Some(format!("{}. Mention the bot before /plan", presses::advice(&account.settings)))
    }

    /// A person's id is no conversation until the bot has written to them.
    fn ask_about_chat(&self, account: &Account, place: &Place, _: &str) -> Option<Question> {
        let url = format!("{}/conversations.info?channel={}", account.root, place.chat);
        let authorization = Some(format!("Bearer {}", account.secret));
        (!place.chat.starts_with(['U', 'W'])).then(|| Question {
            request: Request { method: Method::GET, url, authorization, body: Value::Null },
            read: |Response { body, .. }| match body["error"].as_str() {
                Some("channel_not_found") => Some(false),
                _ => (body["ok"] == true).then_some(body["channel"]["is_archived"] != true),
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

    fn request(&self, account: &Account, call: &Call, _: &str) -> Request {
        let of = |message: &Message| json!({"channel": message.chat, "ts": message.id});
        let (method, body) = match call {
            Call::Send { place, content, .. } => {
                let mut body = json!({"channel": place.chat, "unfurl_links": false, "unfurl_media": false});
                if let Some(Thread::Id(parent)) = &place.thread {
                    body["thread_ts"] = parent.as_str().into();
                }
                ("chat.postMessage", merged(body, content))
            }
            Call::Edit { message, content } => ("chat.update", merged(of(message), content)),
            Call::Delete { message } => ("chat.delete", of(message)),
            Call::Greet => ("auth.test", json!({})),
        };
        let authorization = Some(format!("Bearer {}", account.secret));
        Request { method: Method::POST, url: format!("{}/{method}", account.root), authorization, body }
    }

    fn read(&self, call: &Call, response: &Response) -> Reply {
        let Response { body, .. } = response;
        match (body["ok"] == true, call, body["channel"].as_str().zip(body["ts"].as_str()), body["error"].as_str()) {
            // An edit needs the channel that the send names: a user's id will not do.
            (true, Call::Send { .. }, Some((chat, id)), _) => {
                Reply::new(Outcome::Sent(Message { chat: chat.to_owned(), id: id.to_owned() }), "")
            }
            (true, Call::Edit { .. } | Call::Delete { .. } | Call::Greet, ..) => Reply::new(Outcome::Done, ""),
            (false, _, _, Some(error)) => refusal(error, response),
            _ => Reply::of_status(response),
        }
    }
}

fn refusal(error: &str, response: &Response) -> Reply {
    let outcome = match error {
        "ratelimited" | "rate_limited" => {
            let wait = response.seconds_in_header("retry-after");
            return Reply::new(Outcome::RateLimited, error).waiting(Scope::Account, wait);
        }
        "message_not_found" | "edit_window_closed" => Outcome::Gone,
        "cannot_reply_to_message" | "restricted_action_non_threadable_channel" => Outcome::NoThread,
        "invalid_blocks" | "invalid_blocks_format" | "msg_too_long" | "msg_blocks_too_long" => Outcome::Rejected,
        "invalid_auth" | "not_authed" | "account_inactive" | "token_revoked" | "token_expired" => Outcome::Unauthorized,
        "channel_not_found" | "not_in_channel" | "is_archived" | "is_inactive" | "missing_scope" | "no_permission" => {
            Outcome::Barred
        }
        "cant_update_message" | "cant_delete_message" | "ekm_access_denied" | "messages_tab_disabled" => {
            Outcome::Barred
        }
        _ if error.starts_with("restricted_action") => Outcome::Barred,
        // Slack says of these that the call may have worked in part.
        "fatal_error" | "internal_error" => Outcome::Lost,
        _ => Outcome::Failed,
    };
    Reply::new(outcome, error)
}
