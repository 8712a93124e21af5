//! The things that planrail adds to a settings file: how each is put in, known again, and taken out.

use anyhow::Result;
use planrail_hooks::Agent;
use serde_json::{Value, json};

use crate::document::Document;
use crate::launch;
use crate::receipt::Displaced;

pub const SERVER: &str = "planrail";
const ALLOW: [&str; 2] = ["permissions", "allow"];

pub enum Part {
    /// A handler for each event.
    Hooks {
        agent: Agent,
        handlers: Vec<(&'static str, Value)>,
    },
    Server {
        table: &'static str,
        entry: Value,
    },
    /// Claude Code's permission rules.
    Allow(Vec<String>),
    StatusLine {
        key: &'static [&'static str],
        value: Value,
    },
}

/// Where one of planrail's handlers is: `hooks.EVENT[group].hooks[handler]`.
pub struct Position {
    pub event: String,
    pub group: usize,
    pub handler: usize,
}

impl Part {
    pub fn name(&self) -> &'static str {
        match self {
            Part::Hooks { .. } => "the hooks",
            Part::Server { .. } => "the MCP server `planrail`",
            Part::Allow(_) => "the permission for planrail's own tools",
            Part::StatusLine { .. } => "the status line",
        }
    }

    /// Whether an install has been here. A permission does not show that, since a user may have given it.
    pub fn is_in(&self, document: &Document) -> bool {
        match self {
            Part::Hooks { agent, .. } => !positions(document, *agent).is_empty(),
            Part::Server { table, .. } => {
                document.list(&[table, SERVER, "args"]).starts_with(&["mcp".into(), "--hooks".into()])
            }
            Part::Allow(_) => false,
            Part::StatusLine { key, .. } => {
                document.get(key).is_some_and(|line| line["command"].as_str().is_some_and(launch::is_status_line))
            }
        }
    }

    /// Notes what [`Part::take`] will have to leave or bring back, in a document that has none of planrail's parts.
    pub fn survey(&self, document: &Document, displaced: &mut Displaced) {
        let holders = match self {
            Part::Hooks { handlers, .. } => handlers.iter().map(|(event, _)| vec!["hooks", event]).collect(),
            Part::Server { table, .. } => {
                displaced.server = document.get(&[table, SERVER]);
                vec![vec![*table]]
            }
            Part::Allow(rules) => {
                let given = document.list(&ALLOW);
                displaced.rules = rules.iter().filter(|rule| given.contains(&json!(rule))).cloned().collect();
                vec![ALLOW.to_vec()]
            }
            Part::StatusLine { key, .. } => vec![key.to_vec()],
        };
        let paths = holders.iter().flat_map(|path| (1..=path.len()).map(|length| &path[..length]));
        displaced.empty.extend(paths.filter(|path| document.is_empty(path)).map(|path| path.join(".")));
    }

    /// Returns what it did, if anything.
    pub fn put(&self, document: &mut Document) -> Result<Option<String>> {
        let (before, was_in) = (document.to_string(), self.is_in(document));
        let mut told = format!("{} {}", if was_in { "updated" } else { "added" }, self.name());
        match self {
            Part::Hooks { agent, handlers } => {
                put_hooks(document, *agent, handlers)?;
                told += &format!(" for {}", Vec::from_iter(handlers.iter().map(|(event, _)| *event)).join(", "));
            }
            Part::Server { table, entry } => {
                let path = [table, SERVER];
                match document.get(&path) {
                    Some(present) if was_in => document.set(&path, &with_users_keys(entry, &present))?,
                    Some(_) => {
                        told = format!("replaced {}, until you uninstall", self.name());
                        document.set(&path, entry)?;
                    }
                    None => document.set(&path, entry)?,
                }
                told += ", whose tools need no prompt";
            }
            Part::Allow(rules) => {
                let given = document.list(&ALLOW);
                let missing = Vec::from_iter(rules.iter().filter(|rule| !given.contains(&json!(rule))).cloned());
                missing.iter().try_for_each(|rule| document.push(&ALLOW, &json!(rule)))?;
                told = format!("allowed {}", missing.join(", "));
            }
            Part::StatusLine { key, .. } if !was_in && document.get(key).is_some() => {}
            Part::StatusLine { key, value } if was_in => {
                document.set(&[key, &["command"][..]].concat(), &value["command"])?
            }
            Part::StatusLine { key, value } => document.set(key, value)?,
        }
        Ok((document.to_string() != before).then_some(told))
    }

    /// Returns what it did, if anything.
    pub fn take(&self, document: &mut Document, displaced: &Displaced) -> Result<Option<String>> {
        let before = document.to_string();
        let mut told = format!("removed {}", self.name());
        let remove = |document: &mut Document, path: &[&str]| {
            document.remove(path);
            prune(document, &path[..path.len() - 1], displaced);
        };
        match self {
            Part::Allow(rules) => {
                for rule in rules.iter().filter(|rule| !displaced.rules.contains(rule)) {
                    if let Some(index) = document.list(&ALLOW).iter().position(|given| given == rule) {
                        remove(document, &[ALLOW[0], ALLOW[1], &index.to_string()]);
                    }
                }
            }
            _ if !self.is_in(document) => {}
            Part::Hooks { agent, .. } => {
                positions(document, *agent).iter().rev().for_each(|at| take_hook(document, *agent, at, displaced));
            }
            Part::Server { table, .. } => match &displaced.server {
                Some(earlier) => {
                    told = format!("put back the earlier MCP server `{SERVER}`");
                    document.set(&[table, SERVER], earlier)?;
                }
                None => remove(document, &[table, SERVER]),
            },
            Part::StatusLine { key, .. } => remove(document, key),
        }
        Ok((document.to_string() != before).then_some(told))
    }
}

/// In the order of the file.
pub fn positions(document: &Document, agent: Agent) -> Vec<Position> {
    let hooks = document.get(&["hooks"]).unwrap_or_default();
    let mut found = Vec::new();
    for (event, groups) in hooks.as_object().into_iter().flatten() {
        for (group, members) in groups.as_array().into_iter().flatten().enumerate() {
            for (handler, value) in members["hooks"].as_array().into_iter().flatten().enumerate() {
                if value["command"].as_str().is_some_and(|command| launch::is_hook(command, agent)) {
                    found.push(Position { event: event.clone(), group, handler });
                }
            }
        }
    }
    found
}

/// A handler that is there is changed where it stands, and a new one goes last: Codex trusts hooks by position.
fn put_hooks(document: &mut Document, agent: Agent, handlers: &[(&str, Value)]) -> Result<()> {
    let mut missing = Vec::from_iter(handlers);
    for at in positions(document, agent).iter().rev() {
        match missing.iter().position(|(event, _)| *event == at.event) {
            Some(index) => {
                let path = ["hooks", &at.event, &at.group.to_string(), "hooks", &at.handler.to_string()];
                let (_, handler) = missing.remove(index);
                let mut handler = with_users_keys(handler, &document.get(&path).unwrap_or_default());
                if let Some(timeout) = document.get(&[&path[..], &["timeout"]].concat()) {
                    handler["timeout"] = timeout;
                }
                document.set(&path, &handler)?;
            }
            None => take_hook(document, agent, at, &Displaced::default()),
        }
    }
    missing
        .into_iter()
        .try_for_each(|(event, handler)| document.push(&["hooks", event], &json!({ "hooks": [handler] })))
}

fn take_hook(document: &mut Document, agent: Agent, at: &Position, displaced: &Displaced) {
    let path = ["hooks", &at.event, &at.group.to_string(), "hooks", &at.handler.to_string()];
    document.remove(&path);
    // An empty group holds the place, so that the user's later hooks keep their positions, and with them Codex's trust.
    let holds_a_place = agent == Agent::Codex && at.group + 1 < document.list(&path[..2]).len();
    if document.is_empty(&path[..4]) && !holds_a_place {
        document.remove(&path[..3]);
        prune(document, &path[..2], displaced);
    }
}

/// Removes `path` and then its parents, while they are empty and were not so before the install.
fn prune(document: &mut Document, path: &[&str], displaced: &Displaced) {
    for path in (1..=path.len()).rev().map(|length| &path[..length]) {
        if !document.is_empty(path) || displaced.empty.contains(&path.join(".")) {
            return;
        }
        document.remove(path);
    }
}

/// planrail's entry, with whatever the user has added to the one that is there.
fn with_users_keys(ours: &Value, present: &Value) -> Value {
    let mut merged = present.clone();
    let Some(members) = merged.as_object_mut() else { return ours.clone() };
    // These two are planrail's even when this install does not set them.
    members.retain(|key, _| key != "shell" || ours.get(key).is_some());
    if let Some(Value::Object(variables)) = members.get_mut("env") {
        variables.retain(|name, _| name != launch::HOME_VARIABLE || ours.get("env").is_some());
    }
    for (key, value) in ours.as_object().into_iter().flatten() {
        let value =
            members.get(key).filter(|_| value.is_object()).map_or(value.clone(), |had| with_users_keys(value, had));
        members.insert(key.clone(), value);
    }
    merged
}
