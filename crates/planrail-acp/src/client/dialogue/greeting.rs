//! What one run of the agent has said before it has a session.

use crate::json::{self, Json};

pub const PROTOCOL_VERSION: u32 = 1;
/// An agent whose list of sessions has more pages is not asked for them.
const MOST_PAGES: u32 = 100;

#[derive(Debug, Default)]
pub struct Greeting {
    /// The agent's name, as its plans have it.
    pub source: Option<String>,
    /// How it says that one can sign in.
    pub sign_in: Vec<String>,
    /// Its best method for taking a session up again.
    pub reopening: Option<&'static str>,
    /// Why that has failed.
    pub cannot_reopen: Option<String>,
    pub can_list: bool,
    /// Its sessions, the latest first.
    pub listed: Vec<Listed>,
    pages: u32,
    next_page: Option<String>,
}

/// One of the sessions that an agent has kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listed {
    pub id: String,
    pub title: String,
    /// In ISO 8601, or empty.
    pub updated_at: String,
}

impl Greeting {
    /// From the answer to `initialize`. The error is why the two cannot talk.
    pub fn read(result: Json<'_>) -> Result<Greeting, String> {
        let version = result.get("protocolVersion");
        if !version.is_null() && json::name(version).is_none_or(|it| it != PROTOCOL_VERSION.to_string()) {
            let version = serde_json::Value::from(version);
            return Err(format!("it speaks version {version} of ACP, and planrail speaks version {PROTOCOL_VERSION}"));
        }
        let capabilities = result.get("agentCapabilities");
        let has = |capability| capabilities.get("sessionCapabilities").get(capability).is_object();
        let load = (capabilities.get("loadSession").as_bool() == Some(true)).then_some("session/load");
        let how =
            |method: Json<'_>| method.get("description").as_str().or(method.get("name").as_str()).map(String::from);
        Ok(Greeting {
            source: crate::observer::source(result),
            sign_in: json::list(result.get("authMethods")).iter().filter_map(how).collect(),
            reopening: load.or(has("resume").then_some("session/resume")),
            can_list: has("list"),
            ..Greeting::default()
        })
    }

    /// The cursor of the page of sessions to ask for next, which for the first is `None`.
    pub fn wanted_page(&self) -> Option<Option<&str>> {
        let has_more = self.pages == 0 || (self.next_page.is_some() && self.pages < MOST_PAGES);
        (self.can_list && has_more).then_some(self.next_page.as_deref())
    }

    /// Takes an answer to `session/list`. ACP does not say in which order they come.
    pub fn list(&mut self, result: Json<'_>) {
        let listed = |session: Json<'_>| {
            let text = |field| session.get(field).as_str().unwrap_or_default().to_owned();
            let id = session.get("sessionId").as_str()?.to_owned();
            Some(Listed { id, title: text("title"), updated_at: text("updatedAt") })
        };
        self.listed.extend(json::list(result.get("sessions")).iter().filter_map(listed));
        self.listed.sort_by_cached_key(|it| std::cmp::Reverse(it.updated_at.parse::<jiff::Timestamp>().ok()));
        (self.pages, self.next_page) = (self.pages + 1, result.get("nextCursor").as_str().map(Into::into));
    }
}
