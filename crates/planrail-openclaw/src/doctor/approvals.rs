//! Agents whose subagents would have to ask before they run a command, which the gateway does not let them do.

use serde_json::Value;

use super::Finding;
use crate::install::cli::LAST_TRIED;
use crate::install::tool_policy;

pub fn findings(config: &Value) -> Vec<Finding> {
    let warning = |agent| {
        let text = format!(
            "agent {agent}'s commands can need approval, and OpenClaw {LAST_TRIED} lets no subagent of a chat ask for \
             it (\"missing scope: operator.approvals\"). Allow what its steps run with `openclaw approvals allowlist \
             add`, or ask it for solo plans"
        );
        Finding::warning("approvals", text)
    };
    tool_policy::agents(config).into_iter().filter(|agent| asks(config, agent)).map(warning).collect()
}

/// `mode` is the gateway's newer word for `ask`. In `auto` a model reviews first, and can pass the question on.
fn asks(config: &Value, agent: &str) -> bool {
    let scopes = [&config["agents"]["entries"][agent]["tools"]["exec"], &config["tools"]["exec"]];
    let setting = scopes.iter().find_map(|exec| exec["mode"].as_str().or(exec["ask"].as_str()));
    matches!(setting, Some("ask" | "auto" | "on-miss" | "always"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_agents_own_setting_outranks_the_gateways() {
        let own = |exec| json!({"tools": {"exec": exec}});
        let entries = json!({"main": {}, "free": own(json!({"mode": "full"})), "old": own(json!({"ask": "always"}))});
        let config = json!({"tools": {"exec": {"mode": "ask"}}, "agents": {"entries": entries}});
        assert_eq!(["main", "free", "old"].map(|agent| asks(&config, agent)), [true, false, true]);
        assert_eq!(findings(&config).iter().filter_map(Finding::as_warning).count(), 2);
        assert!(findings(&json!({})).is_empty());
    }
}
