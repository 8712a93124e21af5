//! The gateway's config, held against what an install would make of it.

use serde_json::Value;

use super::{Finding, REINSTALL};
use crate::install::tool_policy::{self, Obstacle};
use crate::install::{change, needs};

pub fn findings(config: &Value) -> Vec<Finding> {
    let mut findings = vec![permissions(config)];
    if !lacking(config, needs::remove_rival_tool).is_empty() {
        let text = "agents also have the gateway's own progress_card, a second way to plan";
        findings.push(Finding::problem("tools", text, "Run `openclaw config set tools.updatePlan false`."));
    }
    findings.extend(tool_policy::agents(config).into_iter().flat_map(|agent| tools_of(config, agent)));
    findings
}

fn permissions(config: &Value) -> Finding {
    if config["plugins"]["enabled"] == false {
        let fix = "Run `openclaw config set plugins.enabled true`.";
        return Finding::problem("permissions", "the gateway loads no plugin at all", fix);
    }
    match lacking(config, |config| needs::permit_plugin(config, None)).join(", ") {
        keys if keys.is_empty() => Finding::well("permissions", "the plugin is enabled and may use its hooks"),
        keys => Finding::problem("permissions", format!("the plugin is held back by {keys}"), REINSTALL),
    }
}

/// The keys that `need` would change.
fn lacking(config: &Value, need: impl FnOnce(&mut Value)) -> Vec<String> {
    let mut wanted = config.clone();
    need(&mut wanted);
    change::between(config, &wanted).iter().map(|change| change.key.to_string()).collect()
}

fn tools_of(config: &Value, agent: &str) -> Vec<Finding> {
    let subject = format!("agent {agent}");
    let problem = |obstacle| match obstacle {
        Obstacle::NotListed(list) => {
            Finding::problem(&subject, format!("{list} leaves out planrail's tools"), REINSTALL)
        }
        Obstacle::Denied(list) => Finding::problem(
            &subject,
            format!("{list} forbids planrail's tools"),
            "Take that entry out of the list, or turn planrail off for this agent.",
        ),
    };
    let problems: Vec<_> = tool_policy::obstacles(config, agent).into_iter().map(problem).collect();
    if problems.is_empty() { vec![Finding::well(&subject, "can see planrail's tools")] } else { problems }
}
