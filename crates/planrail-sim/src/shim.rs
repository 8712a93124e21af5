//! The lines that the shim writes and reads, in the shapes of `crates/planrail-openclaw/shim`.

use planrail_core::host::RunState;
use planrail_core::plan::{Route, Seat};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::story::Story;

pub const SPAWN: &str = "sessions_spawn";
const CHANNEL: &str = "telegram";

/// Everybody is in every chat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(into = "Who")]
pub enum Person {
    /// Asks for the work.
    Ann,
    /// Stands by, as a rule.
    Bob,
    /// Owns the gateway.
    Olga,
}

/// A session, as seen from one chat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Main,
    Worker(usize),
    /// Where a service's own slash commands run. It belongs to no chat.
    Slash,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Hook {
    Prompt {
        run: String,
        cause: Cause,
        prompt: String,
        route: Option<Route>,
        sender: Option<Person>,
    },
    Write {
        arguments: Value,
        route: Option<Route>,
    },
    Report {
        arguments: Value,
    },
    Checks {},
    BeforeTool {
        run: String,
        call: Call,
    },
    CheckEnded {
        call: String,
        outcome: Outcome,
    },
    AfterTool {
        call: Call,
        failed: bool,
        status: Option<&'static str>,
        child: Option<String>,
        private: bool,
        sent: Option<&'static str>,
    },
    Draft {
        run: String,
        text: &'static str,
    },
    Output {
        run: String,
        text: &'static str,
    },
    Ended {
        run: String,
        error: Option<&'static str>,
    },
    Consulted {
        run: String,
        answer: Option<&'static str>,
    },
    Aborted {
        run: String,
    },
    Received {
        sender: Person,
        text: &'static str,
    },
    Announcing {
        child: String,
    },
    Seat(Seat),
    StartFailed(String),
    Runs(Vec<Run>),
    Stop {
        sender: Person,
    },
    Command {
        sender: Person,
        arguments: String,
    },
    Reset {},
    Compacted {},
    /// It is a body of its own on the wire.
    Spawned(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(into = "Provenance")]
pub enum Cause {
    Person,
    Announce,
    Wake,
    Restart,
    Heartbeat,
}

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub id: String,
    pub name: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub task: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Passed,
    Failed(&'static str),
}

#[derive(Clone, Debug, Serialize)]
pub struct Run {
    pub child: String,
    #[serde(serialize_with = "status")]
    pub status: RunState,
}

/// One line from the sidecar: an answer, or an effect.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Line {
    pub text: Option<String>,
    pub refusal: Option<String>,
    pub private: bool,
    pub quiet: bool,
    pub lends_seat: bool,
    pub needless: bool,
    pub consulting: bool,
    pub checks: Vec<String>,
    pub error: Option<String>,
    pub effect: Option<Effect>,
    pub session: String,
    pub child: String,
    pub seat: Option<Seat>,
    pub run: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    Wake,
    ListRuns,
    StopChild,
    Start,
    Consult,
}

#[derive(Serialize)]
struct Who {
    channel: &'static str,
    id: &'static str,
}

#[derive(Serialize)]
struct Provenance {
    trigger: &'static str,
    kind: Option<&'static str>,
    source: Option<&'static str>,
}

impl Person {
    pub const ALL: [Person; 3] = [Person::Ann, Person::Bob, Person::Olga];

    pub fn id(self) -> &'static str {
        ["ann", "bob", "olga"][self as usize]
    }
}

impl Hook {
    pub fn returned(call: Call, sent: Option<&'static str>) -> Hook {
        Hook::AfterTool { call, failed: false, status: None, child: None, private: false, sent }
    }

    /// While the sidecar is down, a tool or a command just fails. The shim keeps the rest.
    pub fn is_kept(&self) -> bool {
        !matches!(self, Hook::Write { .. } | Hook::Report { .. } | Hook::Command { .. })
    }

    /// The shim sends it again if the sidecar dies before it has answered.
    pub fn is_insisted_on(&self) -> bool {
        matches!(
            self,
            Hook::Stop { .. }
                | Hook::Reset {}
                | Hook::CheckEnded { .. }
                | Hook::Seat(_)
                | Hook::StartFailed(_)
                | Hook::AfterTool { child: Some(_), .. }
        )
    }

    /// Every line asks for an answer, so that no error goes unseen.
    pub fn line(&self, session: &str) -> Vec<u8> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        enum Body<'a> {
            Hook(&'a Hook),
            Spawned(&'a str),
        }
        #[derive(Serialize)]
        struct Message<'a> {
            id: u8,
            session: &'a str,
            body: Body<'a>,
        }
        let body = if let Hook::Spawned(child) = self { Body::Spawned(child) } else { Body::Hook(self) };
        serde_json::to_vec(&Message { id: 1, session, body }).expect("a hook is JSON")
    }
}

pub fn configuration(story: &Story, boot: u32) -> String {
    let owners = [format!("{CHANNEL}:{}", Person::Olga.id())];
    let (boot, slots) = (format!("boot {boot}"), story.settings.slots);
    let mut settings = json!(story.settings);
    settings["judge"] = json!(story.judge);
    settings["dispatch"] = json!(if story.dispatches { "auto" } else { "agent" });
    let configure = json!({"version": "", "gateway": "2026.9.6", "boot": boot, "settings": settings, "owners": owners, "slots": slots});
    format!(r#"{{"body":{{"configure":{configure}}}}}"#)
}

/// A turn that the gateway began knows its chat, and no requester.
pub fn route(chat: usize, requester: Option<Person>) -> Option<Route> {
    let requester = requester.map(|person| person.id().to_owned());
    Some(Route { channel: CHANNEL.into(), to: chat.to_string(), requester, ..Route::default() })
}

impl From<Person> for Who {
    fn from(person: Person) -> Who {
        Who { channel: CHANNEL, id: person.id() }
    }
}

impl From<Cause> for Provenance {
    fn from(cause: Cause) -> Provenance {
        let (trigger, kind, source) = match cause {
            Cause::Person => ("user", None, None),
            Cause::Announce => ("user", Some("inter_session"), Some("subagent_announce")),
            Cause::Wake => ("heartbeat", Some("internal_system"), Some("hook")),
            Cause::Restart => ("user", Some("internal_system"), None),
            Cause::Heartbeat => ("heartbeat", None, None),
        };
        Provenance { trigger, kind, source }
    }
}

fn status<S: Serializer>(state: &RunState, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(match state {
        RunState::Queued => "queued",
        RunState::Running => "running",
        RunState::Succeeded => "succeeded",
        RunState::Failed => "failed",
        RunState::TimedOut => "timed_out",
        RunState::Killed => "cancelled",
        RunState::Lost => "lost",
    })
}
