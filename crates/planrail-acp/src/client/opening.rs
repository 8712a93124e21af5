//! Which session a run of the agent gets, and how.

use std::path::Path;

use planrail_core::observed::{handover, session_id};
use planrail_core::plan::Plan;
use planrail_core::text::brief;
use planrail_store::{Listing, Query, Store};
use serde_json::{Value, json};

use super::{Client, Dialogue, Wire};
use crate::dialect::planrail;

/// How many of a folder's plans are looked at to find the latest session of an agent that has no list of its own.
const PLANS_SEARCHED: u32 = 200;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Opening {
    #[default]
    New,
    /// The agent's latest session in the folder.
    Latest,
    /// The session with this id.
    Session(String),
    /// None: the client ends once it has the agent's list, for [`Client::listed`].
    List,
}

impl Client {
    /// Sends the next request on the way to a session.
    pub(super) fn open_session(&self, dialogue: &mut Dialogue, wire: &Wire) {
        let (opening, greeting) = (wire.run().opening.clone(), &dialogue.greeting);
        let outcome = match (opening, greeting.wanted_page()) {
            (Opening::New, _) => Ok(("session/new", wire.place(None))),
            (Opening::Latest | Opening::List, Some(cursor)) => {
                let mut params = json!({"cwd": wire.folder.to_string_lossy()});
                cursor.into_iter().for_each(|cursor| params["cursor"] = cursor.into());
                Ok(("session/list", params))
            }
            (Opening::List, None) => Err("it keeps no list of its sessions".to_owned()),
            (Opening::Latest, None) => latest(dialogue, wire).and_then(|id| {
                wire.run().opening = Opening::Session(id.clone());
                self.take_up(&id, dialogue, wire)
            }),
            (Opening::Session(id), _) => self.take_up(&id, dialogue, wire),
        };
        match outcome {
            Ok((method, params)) => self.request(dialogue, method, params),
            Err(reason) => dialogue.end(reason),
        }
    }

    /// The agent loads the session if it can. Otherwise it gets a new one, with the unfinished plan.
    fn take_up(&self, id: &str, dialogue: &mut Dialogue, wire: &Wire) -> Result<(&'static str, Value), String> {
        // A session that was handed another's plan keeps its plans with that one's.
        let key = self.tracker.key_of(id);
        let key = Store::open(&wire.home).and_then(|store| store.root_of(&key)).ok().flatten().unwrap_or(key);
        let (first_id, failure) = (session_id(&key).unwrap_or(id), dialogue.greeting.cannot_reopen.clone());
        let mut params = wire.place(Some(first_id));
        if let Some(method) = dialogue.greeting.reopening.filter(|_| failure.is_none()) {
            params["sessionId"] = id.into();
            if first_id != id {
                params["_meta"] = planrail::continuing(first_id);
            }
            return Ok((method, params));
        }
        let read = |store: Store| Ok((store.open_plans(&key)?.pop(), !store.headings(&key, 1)?.is_empty()));
        let (plan, has_plans) = Store::open(&wire.home).and_then(read).map_err(|error| error.to_string())?;
        let cause =
            failure.map_or_else(|| "it cannot load sessions".to_owned(), |it| format!("it said: {}", brief(&it, 300)));
        if !has_plans && !dialogue.has_opened {
            return Err(format!("there is no plan of the session {} to go on with, and {cause}", brief(id, 100)));
        }
        wire.run().handover = plan.as_ref().map(handover);
        params["_meta"] = planrail::continuing(first_id);
        Ok(("session/new", params))
    }
}

fn latest(dialogue: &Dialogue, wire: &Wire) -> Result<String, String> {
    let greeting = &dialogue.greeting;
    let found = match greeting.listed.first() {
        Some(listed) => Some(listed.id.clone()),
        None => {
            latest_stored(&wire.home, &wire.folder, greeting.source.as_deref()).map_err(|error| error.to_string())?
        }
    };
    found.ok_or_else(|| format!("it has no earlier session in {}", wire.folder.display()))
}

fn latest_stored(home: &Path, folder: &Path, source: Option<&str>) -> planrail_store::Result<Option<String>> {
    let listing = Listing::new(Query { search: "", offset: 0, limit: PLANS_SEARCHED }).in_project(Some(folder));
    let is_its_own = |plan: &Plan| {
        plan.source == source.unwrap_or(crate::observer::UNNAMED)
            && plan.project() == Some(folder)
            && session_id(&plan.session).is_some()
    };
    let plans = Store::open(home)?.listed(listing)?.into_iter().flatten().filter(is_its_own);
    Ok(plans.max_by_key(|plan| plan.updated_at).and_then(|plan| session_id(&plan.session).map(Into::into)))
}
