//! A chat as its user names it.

use std::fmt;

use planrail_core::plan::Route;

use crate::service::{self, Service};

#[derive(Clone, Debug, PartialEq)]
pub struct Chat {
    kind: Kind,
    id: String,
    thread: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Telegram,
    Feishu,
    Lark,
    Slack,
    Discord,
}

/// Which value has the wrong form, and what the right one is. It never quotes the value, which may be a misplaced token.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    pub key: &'static str,
    pub expected: &'static str,
}

const DISCORD_PERSON: &str = "user:";

impl Chat {
    pub fn new(service: &str, id: &str, thread: Option<&str>) -> Result<Chat, Mistake> {
        let kinds = [Kind::Telegram, Kind::Feishu, Kind::Lark, Kind::Slack, Kind::Discord];
        let kind = kinds.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(service));
        let expected = r#""telegram", "feishu", "lark", "slack" or "discord""#;
        let kind = kind.ok_or(Mistake { key: "service", expected })?;
        let check = |key, (is_right, expected)| if is_right { Ok(()) } else { Err(Mistake { key, expected }) };
        check("chat", kind.judge_chat(id))?;
        thread.map_or(Ok(()), |thread| check("thread", kind.judge_thread(thread)))?;
        Ok(Chat { kind, id: id.to_owned(), thread: thread.map(str::to_owned) })
    }

    pub fn needs_app_id(&self) -> bool {
        matches!(self.kind, Kind::Feishu | Kind::Lark)
    }

    /// What lets the bot write there.
    pub fn how_to_admit(&self) -> &'static str {
        match self.kind {
            Kind::Telegram => "send /start to the bot, or add it to the group",
            Kind::Feishu | Kind::Lark => "add the app's bot to the group",
            Kind::Slack => "invite the app to the channel",
            Kind::Discord => "let the bot view the channel and send messages in it",
        }
    }

    pub(super) fn is_lark(&self) -> bool {
        self.kind == Kind::Lark
    }

    pub(super) fn service(&self) -> &'static dyn Service {
        service::named(self.kind.name()).expect("every kind of chat has its service")
    }

    pub(super) fn route(&self) -> Route {
        let channel = self.service().name().to_owned();
        Route { channel, to: self.id.clone(), thread: self.thread.clone(), ..Route::default() }
    }
}

impl fmt::Display for Chat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} chat {}", self.kind.name(), self.id)
    }
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Kind::Telegram => "Telegram",
            Kind::Feishu => "Feishu",
            Kind::Lark => "Lark",
            Kind::Slack => "Slack",
            Kind::Discord => "Discord",
        }
    }

    fn judge_chat(self, id: &str) -> (bool, &'static str) {
        match self {
            Kind::Telegram => (
                is_number(id.strip_prefix('-').unwrap_or(id)) || is_word_after("@", id),
                r#"the chat's id, such as 123456789 or -1001234567890, or a public channel's "@name""#,
            ),
            Kind::Feishu | Kind::Lark => (
                is_word_after("oc_", id) || is_word_after("ou_", id),
                r#"a chat's id, which begins with "oc_", or your open id, which begins with "ou_""#,
            ),
            Kind::Slack => (
                ["C", "G", "D", "U", "W"].iter().any(|first| is_word_after(first, id)) && id == id.to_uppercase(),
                r#"a channel's id, such as "C0123456789", or your member id, such as "U0123456789""#,
            ),
            Kind::Discord => (
                is_number(id.strip_prefix(DISCORD_PERSON).unwrap_or(id)),
                r#"a channel's id, which is a long number, or "user:" and your own id"#,
            ),
        }
    }

    fn judge_thread(self, thread: &str) -> (bool, &'static str) {
        match self {
            Kind::Telegram => (is_number(thread), "the topic's id, which is a number"),
            Kind::Feishu | Kind::Lark => {
                (is_word_after("om_", thread), r#"the id of a message in the thread, which begins with "om_""#)
            }
            Kind::Slack => (
                thread.split_once('.').is_some_and(|(seconds, rest)| is_number(seconds) && is_number(rest)),
                r#"the timestamp of the thread's first message, such as "1712345678.000100""#,
            ),
            Kind::Discord => (is_number(thread), "the thread's id, which is a long number"),
        }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_word_after(prefix: &str, text: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    text.strip_prefix(prefix).is_some_and(is_word)
}
