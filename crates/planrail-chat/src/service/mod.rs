//! What planrail needs to know of a chat service. A new one is a module here and an entry in [`ALL`].

mod discord;
mod feishu;
mod slack;
mod telegram;

use std::time::Duration;

use planrail_core::plan::Route;
use planrail_core::view::Card;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::accounts::{Account, Missing, Source};
use crate::controls::{Commands, Hint};
use crate::http::{Request, Response};
use crate::pacer::Pace;

pub static ALL: &[&dyn Service] = &[&telegram::Telegram, &feishu::Feishu, &slack::Slack, &discord::Discord];

/// The gateway hands a press to the plugin that has this name.
const PRESS_NAMESPACE: &str = "planning";
/// For a rate limit that does not say how long it lasts.
const UNSTATED_WAIT: Duration = Duration::from_secs(5);

pub fn named(channel: &str) -> Option<&'static dyn Service> {
    let name = if channel.eq_ignore_ascii_case("lark") { "feishu" } else { channel };
    ALL.iter().copied().find(|service| service.name().eq_ignore_ascii_case(name))
}

pub trait Service: Sync {
    /// The gateway's name for the channel.
    fn name(&self) -> &'static str;

    fn pace(&self) -> &'static Pace;

    /// Whether two sends with one key make one message.
    fn is_idempotent(&self) -> bool;

    fn account(&self, source: &Source) -> Result<Account, Missing>;

    fn place(&self, route: &Route) -> Option<Place>;

    /// False where the account's settings show that the gateway would not pass on a press of the requester's.
    fn takes_presses(&self, _account: &Account, _place: &Place, _requester: Option<&str>) -> bool {
        true
    }

    /// For where a message that begins with `/plan` may not reach the gateway.
    fn hint(&self, _is_group: bool) -> Option<Hint> {
        None
    }

    /// What an owner should know of the account's buttons and commands.
    fn advice(&self, _account: &Account) -> Option<String> {
        None
    }

    /// How to ask the service whether it sends presses to the gateway, where it tells. `found` is as for a request.
    fn ask_about_presses(&self, _account: &Account, _found: &str) -> Option<Question> {
        None
    }

    /// How to ask whether the bot can reach a chat, without writing in it.
    fn ask_about_chat(&self, account: &Account, place: &Place, found: &str) -> Option<Question>;

    /// `ticking` says whether edits will keep the card's clocks moving. `commands` go where buttons would.
    fn draw(&self, card: &Card, ticking: bool, commands: &Commands) -> Value;

    /// Text with no markup, which can take a card's place.
    fn draw_plain(&self, text: &str, commands: &Commands) -> Value;

    fn draw_notice(&self, text: &str) -> Value {
        self.draw_plain(text, &Commands::default())
    }

    fn fits(&self, drawn: &Value) -> bool;

    /// What has to be fetched before the call can be made.
    fn lookup(&self, _account: &Account, _call: &Call) -> Option<Lookup> {
        None
    }

    /// `found` is what the lookup gave.
    fn request(&self, account: &Account, call: &Call, found: &str) -> Request;

    fn read(&self, call: &Call, response: &Response) -> Reply;
}

/// Where in a service a message goes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    pub chat: String,
    pub is_group: bool,
    pub thread: Option<Thread>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Thread {
    Id(String),
    /// A topic in the direct messages of a Telegram channel.
    DirectTopic(String),
    /// Wherever this message is, as a reply to it.
    Beside(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub chat: String,
    pub id: String,
}

#[derive(Clone, Debug)]
pub enum Call {
    /// `key` is the same each time that one message is tried.
    Send {
        place: Place,
        content: Value,
        key: String,
        silent: bool,
    },
    Edit {
        message: Message,
        content: Value,
    },
    Delete {
        message: Message,
    },
    /// Asks who the bot is, which tries the credentials and touches no chat.
    Greet,
}

/// A value that many calls share, such as an access token.
pub struct Lookup {
    pub key: String,
    pub request: Request,
    /// The value, and how long it lasts.
    pub read: fn(&Response) -> Option<(String, Duration)>,
}

/// A request whose answer says yes or no, if it can be read.
pub struct Question {
    pub request: Request,
    pub read: fn(&Response) -> Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub outcome: Outcome,
    /// The service's own words for a failure.
    pub detail: String,
    /// Nothing may go there for that long. It can come with a success.
    pub wait: Option<(Scope, Duration)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Chat,
    Account,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Sent(Message),
    Done,
    RateLimited,
    /// The account's calls for this month are spent.
    QuotaGone,
    /// The message may be edited only seldom from now on.
    Throttled,
    /// What the lookup gave is no longer valid.
    Expired,
    /// The message was deleted, or is too old to edit.
    Gone,
    /// The chat has this id now.
    Moved(String),
    /// The chat takes the message, but not in that thread.
    NoThread,
    /// The markup or the size.
    Rejected,
    /// The words.
    Filtered,
    /// The bot may not write in that chat.
    Barred,
    Unauthorized,
    /// It was not carried out, and may work later.
    Failed,
    /// It may have been carried out.
    Lost,
}

impl Reply {
    pub fn new(outcome: Outcome, detail: impl Into<String>) -> Reply {
        Reply { outcome, detail: detail.into(), wait: None }
    }

    fn waiting(self, scope: Scope, wait: Option<Duration>) -> Reply {
        Reply { wait: Some((scope, wait.unwrap_or(UNSTATED_WAIT))), ..self }
    }

    /// An answer that is not in the service's own form, as from a proxy.
    fn of_status(response: &Response) -> Reply {
        let reply = |outcome| Reply::new(outcome, format!("HTTP {}", response.status));
        match response.status {
            429 => reply(Outcome::RateLimited).waiting(Scope::Account, response.seconds_in_header("retry-after")),
            401 => reply(Outcome::Unauthorized),
            413 => reply(Outcome::Rejected),
            200..300 | 504 => reply(Outcome::Lost),
            _ => reply(Outcome::Failed),
        }
    }
}

/// `text` as an id that is safe in a URL's path.
fn id(text: &str) -> Option<String> {
    let text = text.trim();
    let safe = text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '@'));
    (safe && !text.is_empty()).then(|| text.to_owned())
}

/// The kind and the id at the end of a delivery target such as `slack:channel:C042`.
fn target(route: &Route) -> (&str, &str) {
    let mut parts = route.to.rsplit(':');
    let id = parts.next().unwrap_or_default();
    (parts.next().unwrap_or_default(), id)
}

/// The fields of both objects.
fn merged(mut base: Value, more: &Value) -> Value {
    for (key, value) in more.as_object().into_iter().flatten() {
        base[key] = value.clone();
    }
    base
}
