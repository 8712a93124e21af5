//! Who starts the steps of each agent's plans, and why.

use serde::Deserialize;
use serde_json::Value;

use super::Finding;
use super::runtime::{KNOWN, Model, Runtime};
use crate::install::tool_policy;
use crate::sidecar::dispatch::{Dispatch, obstacle};

pub fn findings(config: &Value, version: &str) -> Vec<Finding> {
    let finding = |agent| {
        let text = match why_not(config, agent, version) {
            Some(why) => format!("agent: agent {agent} spawns each step itself, because {why}"),
            None => format!("auto: planrail starts agent {agent}'s ready steps"),
        };
        Finding::well("dispatch", text)
    };
    tool_policy::agents(config).into_iter().map(finding).collect()
}

fn why_not(config: &Value, agent: &str, version: &str) -> Option<String> {
    let settings = &config["plugins"]["entries"]["planning"]["config"];
    let setting = |name| settings["agents"][agent].get(name).unwrap_or(&settings[name]);
    let dispatch = Dispatch::deserialize(setting("dispatch")).unwrap_or(Dispatch::Auto);
    let by_mode = || (*setting("coordinatorMode") == false).then(|| "coordinatorMode is off".to_owned());
    obstacle(dispatch, version).or_else(by_mode).or_else(|| unknown_runtime(config, agent))
}

/// As far as the config tells, for the agent's default model. The plugin asks the gateway in each turn.
fn unknown_runtime(config: &Value, agent: &str) -> Option<String> {
    let model = Model::of_agent(config, agent);
    let Runtime::Other(runtime) = model.runtime() else { return None };
    (!KNOWN.contains(&runtime.as_str())).then(|| format!("{model} runs on {runtime}, which planrail does not know"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_reason_for_the_fallback_is_named() {
        let set = |settings| json!({"agents": {"defaults": {"model": "a/b"}}, "plugins": {"entries": {"planning": {"config": settings}}}});
        let on = |model: &str, runtime| json!({"agents": {"defaults": {"model": model, "models": {model: {"agentRuntime": {"id": runtime}}}}}});
        let cases = [
            (set(json!({"agents": {"main": {"dispatch": "agent"}}})), "2026.9.6", Some("set to agent")),
            (set(json!({"dispatch": "agent", "agents": {"main": {"dispatch": "auto"}}})), "2026.9.6", None),
            (set(json!({"coordinatorMode": false})), "2026.9.6", Some("coordinatorMode")),
            (json!({}), "2027.1.1", Some("this is 2027.1.1")),
            (on("anthropic/opus", "claude-cli"), "2026.9.6", None),
            (on("google/gemini", "gemini-cli"), "2026.9.6", Some("runs on gemini-cli")),
            (on("openai/gpt", "auto"), "2026.9.6", None),
            (on("openai/gpt", "openclaw"), "2026.9.6", None),
        ];
        for (config, version, reason) in cases {
            let why = why_not(&config, "main", version);
            assert_eq!(
                why.as_ref().map(|why| why.contains(reason.unwrap_or_default())),
                reason.map(|_| true),
                "{why:?}"
            );
        }
    }
}
