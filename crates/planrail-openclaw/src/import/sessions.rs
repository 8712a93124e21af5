//! The earlier plugin named a session by the gateway's session id. planrail names it by its key.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use planrail_core::SessionKey;
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;

/// Where the plans of a session wait when its key could not be found, until a turn with that id adopts them.
pub fn unclaimed_session(session_id: &str) -> SessionKey {
    format!("imported:{session_id}").into()
}

/// Session ids with their keys, for each agent's folder.
#[derive(Default)]
pub struct Keys(HashMap<PathBuf, HashMap<String, String>>);

impl Keys {
    pub fn of(&mut self, session_id: &str, plan_file: &Path) -> SessionKey {
        let agent = plan_file.ancestors().find(|folder| folder.parent().is_some_and(|up| up.ends_with("agents")));
        let keys = agent.map(|agent| self.0.entry(agent.to_owned()).or_insert_with(|| current_sessions(agent)));
        keys.and_then(|keys| keys.get(session_id))
            .map_or_else(|| unclaimed_session(session_id), |key| key.as_str().into())
    }
}

/// What cannot be read is left out, since adoption does the same job later.
fn current_sessions(agent: &Path) -> HashMap<String, String> {
    from_database(&agent.join("agent/openclaw-agent.sqlite"))
        .or_else(|| from_json(&agent.join("sessions/sessions.json")))
        .unwrap_or_default()
}

fn from_database(path: &Path) -> Option<HashMap<String, String>> {
    // Even a read-only connection makes side files and takes locks. An immutable one leaves the gateway's folder alone.
    let path = path.to_str()?.replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database = Connection::open_with_flags(format!("file:{path}?immutable=1"), flags).ok()?;
    let mut query = database.prepare("SELECT current_session_id, session_key FROM session_nodes").ok()?;
    query.query_map([], |row| Ok((row.get(0)?, row.get(1)?))).ok()?.collect::<Result<_, _>>().ok()
}

/// The gateway's format before it moved to SQLite.
fn from_json(path: &Path) -> Option<HashMap<String, String>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Session {
        session_id: Option<String>,
    }
    let sessions: HashMap<String, Session> = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    Some(sessions.into_iter().filter_map(|(key, session)| Some((session.session_id?, key))).collect())
}
