//! `--with-tools`: planrail's MCP server, added to each session that the client opens.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use anyhow::Context;
use planrail_core::message;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::dialect::planrail::SERVER;
use crate::session_key;

#[derive(Clone, Debug)]
pub struct ToolServer {
    program: String,
    home: String,
}

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    method: Cow<'a, str>,
    #[serde(borrow)]
    params: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params<'a> {
    session_id: Option<String>,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    mcp_servers: Option<&'a RawValue>,
}

impl ToolServer {
    /// `program` is planrail's binary, and `home` the store's folder. The agent starts servers in a folder and with
    /// variables of its own choosing, so both are spelled out.
    pub fn new(program: &Path, home: &Path) -> anyhow::Result<ToolServer> {
        let spell = |path: &Path| {
            let absolute = std::path::absolute(path)?.into_os_string().into_string().ok();
            absolute.with_context(|| format!("{} is not UTF-8, so an agent cannot be told of it", path.display()))
        };
        Ok(ToolServer { program: spell(program)?, home: spell(home)? })
    }

    /// An entry of `mcpServers`. Given the id of a session that is opened again, the server goes on with its plans.
    pub fn entry(&self, session_id: Option<&str>) -> Value {
        // Agents share one server among the sessions whose entries are equal.
        let fresh = || format!("mcp:{:016x}", RandomState::new().hash_one(0));
        let session = session_id.map_or_else(fresh, |id| session_key(id).to_string());
        let env = [json!({"name": "PLANRAIL_HOME", "value": self.home})];
        json!({"name": SERVER, "command": self.program, "args": ["mcp", "--session", session], "env": env})
    }

    /// The line with the server in it and every other byte as it was, if it opens a session that lacks the server.
    pub fn offer(&self, line: &[u8]) -> Option<String> {
        message::check_values(line).ok()?;
        let line = std::str::from_utf8(line).ok()?;
        let request: Request<'_> = serde_json::from_str(line.trim_start_matches('\u{feff}')).ok()?;
        let reopens = match request.method.as_ref() {
            "session/new" | "session/fork" => false,
            "session/load" | "session/resume" => true,
            _ => return None,
        };
        let fields = request.params.get().strip_prefix('{')?;
        let params: Params<'_> = serde_json::from_str(request.params.get()).ok()?;
        let entry = self.entry(params.session_id.as_deref().filter(|_| reopens));
        let (replaced, text) = match params.mcp_servers.map(RawValue::get) {
            None if fields.trim() == "}" => (&fields[..0], format!("\"mcpServers\":[{entry}]")),
            None => (&fields[..0], format!("\"mcpServers\":[{entry}],")),
            Some(null @ "null") => (null, format!("[{entry}]")),
            Some(list) => {
                let servers: Vec<Value> = serde_json::from_str(list).ok()?;
                if servers.iter().any(|server| server["name"] == SERVER) {
                    return None;
                }
                (&list[list.len() - 1..], format!("{}{entry}]", if servers.is_empty() { "" } else { "," }))
            }
        };
        let at = replaced.as_ptr().addr() - line.as_ptr().addr();
        Some([&line[..at], &text, &line[at + replaced.len()..]].concat())
    }
}

fn even_if_null<'a, D: serde::Deserializer<'a>>(field: D) -> Result<Option<&'a RawValue>, D::Error> {
    <&RawValue>::deserialize(field).map(Some)
}
