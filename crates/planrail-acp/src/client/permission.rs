//! A request for permission that waits for the person.

use serde_json::Value;

use super::Call;
use crate::json::{self, Json};

#[derive(Debug)]
pub struct Permission {
    /// Names it to [`Client::answer`](super::Client::answer). Unlike the agent's own id, it is never used twice.
    pub serial: u64,
    pub call: Call,
    /// The agent's own options, in its order.
    pub choices: Vec<Choice>,
    pub is_from_subagent: bool,
    /// The plan that this one replaces, which the person turned down.
    pub rejected_plan: Option<String>,
    pub(super) id: Value,
    pub(super) session: Option<String>,
    /// The agent no longer waits for the person, though it is still owed an answer.
    pub(super) is_withdrawn: bool,
}

#[derive(Debug)]
pub struct Choice {
    pub id: String,
    pub name: String,
    pub rejects: bool,
    /// It holds for later calls too.
    pub is_lasting: bool,
}

impl Permission {
    pub(super) fn new(serial: u64, id: Value, params: Json<'_>, call: Call) -> Permission {
        let choice = |option: Json<'_>| {
            let (id, kind) = (option.get("optionId").as_str()?, option.get("kind").as_str().unwrap_or_default());
            let name = option.get("name").as_str().unwrap_or(id).to_owned();
            Some(Choice {
                id: id.to_owned(),
                name,
                rejects: kind.starts_with("reject"),
                is_lasting: kind.ends_with("always"),
            })
        };
        Permission {
            serial,
            call,
            choices: json::list(params.get("options")).iter().filter_map(choice).collect(),
            is_from_subagent: false,
            rejected_plan: None,
            id,
            session: params.get("sessionId").as_str().map(Into::into),
            is_withdrawn: false,
        }
    }
}
