//! What stands between an agent and planrail's tools in the gateway's tool policy.
//!
//! Profiles never do: the manifest adds the tools to each. Policies for one sender or one group are the operator's
//! choice about people, and are left alone.

use serde_json::Value;

use super::PLUGIN_ID;
use super::key::Key;

const TOOLS: [&str; 3] = ["plan_write", "plan_report", "plan_read"];

#[derive(Debug, PartialEq)]
pub enum Obstacle {
    /// This list has to name the plugin.
    NotListed(Key),
    /// This list forbids one of the tools.
    Denied(Key),
}

/// A gateway with no roster has one agent.
pub fn agents(config: &Value) -> Vec<&str> {
    Some(Key::new("agents.entries").names(config)).filter(|ids| !ids.is_empty()).unwrap_or_else(|| vec!["main"])
}

pub fn obstacles(config: &Value, agent: &str) -> Vec<Obstacle> {
    let agent = Key::new("agents.entries").child(agent);
    let mut scopes = vec![Key::new("tools.subagents.tools")];
    for tools in [Key::new("tools"), agent.join("tools")] {
        let providers = tools.join("byProvider");
        scopes.extend(providers.names(config).into_iter().map(|provider| providers.child(provider)));
        scopes.push(tools);
    }
    let mut obstacles = Vec::new();
    for scope in scopes {
        let (allow, also) = (scope.join("allow"), scope.join("alsoAllow"));
        if allow.list(config).is_some_and(|list| !list.is_empty()) && !grant_all(config, [&allow, &also]) {
            obstacles.push(Obstacle::NotListed(allow));
        }
        obstacles.extend(denial(config, scope.join("deny")));
    }
    obstacles.extend(sandbox_obstacles(config, &agent));
    obstacles
}

/// The sandbox has an allow list of its own by default, and each of an agent's lists replaces the global one.
fn sandbox_obstacles(config: &Value, agent: &Key) -> Vec<Obstacle> {
    let mode = agent.join("sandbox.mode").get(config).or(Key::new("agents.defaults.sandbox.mode").get(config));
    if mode.is_none_or(|mode| mode == "off") {
        return Vec::new();
    }
    let [allow, also, deny] = ["allow", "alsoAllow", "deny"].map(|list| {
        let own = agent.join("tools.sandbox.tools").child(list);
        if own.get(config).is_some() { own } else { Key::new("tools.sandbox.tools").child(list) }
    });
    let unlisted = match allow.list(config) {
        _ if grant_all(config, [&allow, &also]) => None,
        Some(list) => (!list.is_empty()).then_some(allow),
        None => Some(also),
    };
    unlisted.map(Obstacle::NotListed).into_iter().chain(denial(config, deny)).collect()
}

fn grant_all(config: &Value, lists: [&Key; 2]) -> bool {
    TOOLS.iter().all(|tool| lists.iter().any(|list| names(config, list, tool)))
}

fn denial(config: &Value, list: Key) -> Option<Obstacle> {
    TOOLS.iter().any(|tool| names(config, &list, tool)).then_some(Obstacle::Denied(list))
}

fn names(config: &Value, list: &Key, tool: &str) -> bool {
    list.list(config)
        .into_iter()
        .flatten()
        .map(|entry| entry.trim().to_lowercase())
        .any(|entry| entry == PLUGIN_ID || entry == "group:plugins" || matches_wildcards(&entry, tool))
}

fn matches_wildcards(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(config: Value, expected: &[&str]) {
        let found = obstacles(&config, "ops").into_iter().map(|obstacle| match obstacle {
            Obstacle::NotListed(list) => format!("add to {list}"),
            Obstacle::Denied(list) => format!("denied by {list}"),
        });
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn only_a_list_that_leaves_a_tool_out_is_in_the_way() {
        check(json!({"tools": {"profile": "minimal", "alsoAllow": ["exec"]}}), &[]);
        for list in [json!([]), json!(["*"]), json!(["Plan_*"]), json!(["p*n*r*"]), json!(["group:plugins"])] {
            check(json!({"tools": {"allow": list}}), &[]);
        }
        for list in [json!(["read"]), json!(["plan_write"]), json!(["plan*plan*"])] {
            check(json!({"tools": {"allow": list}}), &["add to tools.allow"]);
        }
    }

    #[test]
    fn every_layer_counts() {
        let agents = json!({"ops": {"tools": {"deny": ["*_write"]}}, "other": {"tools": {"allow": ["read"]}}});
        let tools = json!({"byProvider": {"a/b.5": {"allow": ["read"]}}, "subagents": {"tools": {"allow": ["read"]}}});
        let expected = [
            "add to tools.subagents.tools.allow",
            r#"add to tools.byProvider["a/b.5"].allow"#,
            "denied by agents.entries.ops.tools.deny",
        ];
        check(json!({"agents": {"entries": agents}, "tools": tools}), &expected);
    }

    #[test]
    fn a_sandbox_hides_plugin_tools_by_default() {
        let with = |ops: Value| json!({"agents": {"defaults": {"sandbox": {"mode": "all"}}, "entries": {"ops": ops}}});
        let lists = |lists: Value| with(json!({"tools": {"sandbox": {"tools": lists}}}));
        check(with(json!({})), &["add to tools.sandbox.tools.alsoAllow"]);
        check(with(json!({"sandbox": {"mode": "off"}})), &[]);
        check(lists(json!({"allow": []})), &[]);
        check(lists(json!({"allow": ["read"]})), &["add to agents.entries.ops.tools.sandbox.tools.allow"]);
        check(lists(json!({"alsoAllow": ["planning"]})), &[]);
    }
}
