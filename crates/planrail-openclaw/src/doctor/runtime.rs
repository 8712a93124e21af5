//! The runtime that each agent's turns run on, as far as the config tells. A session can choose another.

use serde_json::Value;

use super::Finding;
use crate::install::tool_policy;

const OWN: &str = "openclaw";
const CODEX: &str = "codex";
const CLAUDE_CLI: &str = "claude-cli";
/// Those whose tools and hooks planrail knows.
pub const KNOWN: [&str; 3] = [OWN, CODEX, CLAUDE_CLI];
const OPENAI_ENDPOINTS: [&str; 2] = ["https://api.openai.com/", "https://chatgpt.com/"];

#[derive(Debug, PartialEq)]
pub enum Runtime {
    Own,
    Other(String),
    /// The gateway picks Codex if that plugin is there and takes the request, and otherwise its own.
    CodexOrOwn,
}

pub struct Model<'a> {
    config: &'a Value,
    agent: &'a str,
    provider: String,
    /// Empty for the gateway's default.
    id: &'a str,
    /// The auth profile that the name ends in.
    profile: Option<&'a str>,
}

/// One for each agent's model, and one more for each other runtime that its fallbacks or subagents use.
pub fn findings(config: &Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    for agent in tool_policy::agents(config) {
        let scopes = scopes(config, agent);
        let fallbacks = scopes.iter().find(|scope| !scope["model"].is_null()).map(|scope| &scope["model"]["fallbacks"]);
        let fallbacks =
            fallbacks.into_iter().flat_map(list).filter_map(Value::as_str).map(|name| ("its fallback ", name));
        let of_subagents = scopes.iter().find_map(|scope| primary(&scope["subagents"]["model"]));
        let others = fallbacks.chain(of_subagents.map(|name| ("its subagents' ", name)));
        let others = others.map(|(role, name)| (role, Model::named(config, agent, name)));
        let mut seen = Vec::new();
        for (role, model) in [("", Model::of_agent(config, agent))].into_iter().chain(others) {
            let runtime = model.runtime();
            if !seen.contains(&runtime) {
                findings.push(finding(&format!("agent {agent} runs {role}{model} on"), &runtime));
                seen.push(runtime);
            }
        }
    }
    findings
}

fn finding(opening: &str, runtime: &Runtime) -> Finding {
    let well = |name: &str| Finding::well("runtime", format!("{opening} {name}"));
    match runtime {
        Runtime::Own => well(OWN),
        Runtime::CodexOrOwn => well("codex if the gateway's Codex plugin takes it, and otherwise on openclaw"),
        Runtime::Other(name) if KNOWN.contains(&name.as_str()) => well(name),
        Runtime::Other(name) => Finding::warning(
            "runtime",
            format!(
                "{opening} {name}, which planrail does not know. There it only shows cards and adds prompts, and \
                 blocks no tool. It knows {}",
                KNOWN.join(", ")
            ),
        ),
    }
}

impl<'a> Model<'a> {
    /// With none set, the gateway takes the first that a provider lists, or else one of OpenAI's.
    pub fn of_agent(config: &'a Value, agent: &'a str) -> Self {
        match scopes(config, agent).iter().find_map(|scope| primary(&scope["model"])) {
            Some(name) => Self::named(config, agent, name),
            None => {
                let (provider, id) = listed_models(config).next().unwrap_or(("openai", ""));
                Model { config, agent, provider: provider.to_lowercase(), id, profile: None }
            }
        }
    }

    /// `name` is `PROVIDER/ID`, an alias or a bare id, and may end in `@PROFILE`.
    fn named(config: &'a Value, agent: &'a str, name: &'a str) -> Self {
        // A date or a quantisation after an `@` is part of the id. A profile is `PROVIDER:NAME`, or is in the config.
        let is_profile = |end: &str| end.contains(':') || !config["auth"]["profiles"][end].is_null();
        let split = name.trim().match_indices('@').map(|(at, _)| name.trim().split_at(at));
        let split = split.map(|(name, end)| (name, &end[1..])).find(|(_, end)| !end.contains('/') && is_profile(end));
        let (name, profile) = split.map_or((name.trim(), None), |(name, profile)| (name, Some(profile)));
        let entries = || scopes(config, agent).into_iter().flat_map(|scope| members(&scope["models"]));
        let aliased =
            entries().find(|(_, entry)| entry["alias"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(name)));
        let name = aliased.map_or(name, |(key, _)| key);
        let mut known = entries().filter_map(|(key, _)| key.split_once('/')).chain(listed_models(config));
        let (provider, id) =
            name.split_once('/').or_else(|| known.find(|(_, id)| *id == name)).unwrap_or(("openai", name));
        Model { config, agent, provider: provider.to_lowercase(), id, profile }
    }

    pub fn runtime(&self) -> Runtime {
        match self.policy().unwrap_or_default().as_str() {
            OWN | "pi" => Runtime::Own,
            "codex-app-server" => Runtime::Other(CODEX.to_owned()),
            "" | "auto" | "default" => self.implied_runtime(),
            name => Runtime::Other(name.to_owned()),
        }
    }

    /// In the gateway's order: the model by its name, its row under its provider, `PROVIDER/*`, and the provider.
    fn policy(&self) -> Option<String> {
        let by_key = |key: String| scopes(self.config, self.agent).map(|scope| &scope["models"][&key]);
        let [own, default] = by_key(format!("{}/{}", self.provider, self.id));
        let [own_bare, default_bare] = by_key(self.id.to_owned());
        let [own_any, default_any] = by_key(format!("{}/*", self.provider));
        let places = [own, own_bare, default, default_bare, self.row(), own_any, default_any, self.provider_entry()];
        let mut ids = places.into_iter().filter_map(|place| place["agentRuntime"]["id"].as_str());
        ids.find(|id| !id.trim().is_empty()).map(|id| id.trim().to_lowercase())
    }

    fn implied_runtime(&self) -> Runtime {
        let is_cli =
            |provider: &&str| provider.ends_with("-cli") && self.config["models"]["providers"][provider].is_null();
        match [Some(self.provider.as_str()), self.sign_in()].into_iter().flatten().find(is_cli) {
            Some(cli) => Runtime::Other(cli.to_owned()),
            None if self.provider == "openai" && self.suits_codex() => Runtime::CodexOrOwn,
            None => Runtime::Own,
        }
    }

    /// The provider of the auth profile in use. A CLI's sign-in brings that CLI with it.
    fn sign_in(&self) -> Option<&'a str> {
        let auth = &self.config["auth"];
        let provider_of = |profile: &str| auth["profiles"][profile]["provider"].as_str();
        let mut chosen = self.profile.into_iter().chain(list(&auth["order"][&self.provider]).filter_map(Value::as_str));
        chosen.find_map(provider_of).or_else(|| {
            let providers = members(&auth["profiles"]).filter_map(|(_, profile)| profile["provider"].as_str());
            let fitting: Vec<_> = providers.filter(|provider| ["anthropic", CLAUDE_CLI].contains(provider)).collect();
            (self.provider == "anthropic" && fitting == [CLAUDE_CLI]).then_some(CLAUDE_CLI)
        })
    }

    fn suits_codex(&self) -> bool {
        let setting = |name| self.row()[name].as_str().or(self.provider_entry()[name].as_str());
        let is_official = |url: &str| OPENAI_ENDPOINTS.iter().any(|official| format!("{url}/").starts_with(official));
        let plugins = &self.config["plugins"];
        let is_off = plugins["entries"][CODEX]["enabled"] == false || list(&plugins["deny"]).any(|id| id == CODEX);
        !is_off && setting("baseUrl").is_none_or(is_official) && setting("api") != Some("openai-completions")
    }

    fn provider_entry(&self) -> &'a Value {
        &self.config["models"]["providers"][&self.provider]
    }

    fn row(&self) -> &'a Value {
        list(&self.provider_entry()["models"]).find(|row| row["id"] == self.id).unwrap_or(&Value::Null)
    }
}

impl std::fmt::Display for Model<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.id.is_empty() { f.write_str("the default model") } else { write!(f, "{}/{}", self.provider, self.id) }
    }
}

/// The agent's own settings outrank the defaults.
pub fn scopes<'a>(config: &'a Value, agent: &str) -> [&'a Value; 2] {
    [&config["agents"]["entries"][agent], &config["agents"]["defaults"]]
}

fn primary(model: &Value) -> Option<&str> {
    model.as_str().or(model["primary"].as_str())
}

/// By provider and id.
fn listed_models(config: &Value) -> impl Iterator<Item = (&str, &str)> {
    members(&config["models"]["providers"]).flat_map(|(provider, entry)| {
        list(&entry["models"]).filter_map(move |row| Some((provider, row["id"].as_str()?)))
    })
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn texts(config: &Value) -> Vec<String> {
        findings(config).into_iter().map(|finding| finding.text).collect()
    }

    /// The order of the policies is held against the gateway's own code in `e2e/openclaw/hosts/doctor.test.mjs`.
    #[test]
    fn with_no_policy_the_provider_and_the_sign_in_decide() {
        let cli = || Runtime::Other(CLAUDE_CLI.to_owned());
        let openai = |entry| json!({"models": {"providers": {"openai": entry}}});
        let only_cli = json!({"auth": {"profiles": {"anthropic:cli": {"provider": "claude-cli"}}}});
        let both = json!({"anthropic:cli": {"provider": "claude-cli"}, "anthropic:key": {"provider": "anthropic"}});
        let cases = [
            ("openai/gpt", json!({}), Runtime::CodexOrOwn),
            ("gpt", json!({}), Runtime::CodexOrOwn),
            ("openai/gpt", openai(json!({"baseUrl": "https://api.openai.com/v1"})), Runtime::CodexOrOwn),
            ("openai/gpt", openai(json!({"baseUrl": "https://api.openai.com.example/v1"})), Runtime::Own),
            ("openai/gpt", openai(json!({"models": [{"id": "gpt", "api": "openai-completions"}]})), Runtime::Own),
            ("openai/gpt", json!({"plugins": {"entries": {"codex": {"enabled": false}}}}), Runtime::Own),
            ("small", json!({"models": {"providers": {"local": {"models": [{"id": "small"}]}}}}), Runtime::Own),
            ("claude-cli/opus", json!({}), cli()),
            ("anthropic/opus", only_cli.clone(), cli()),
            ("mistral/large", only_cli, Runtime::Own),
            ("anthropic/opus", json!({"auth": {"profiles": both}}), Runtime::Own),
            ("anthropic/opus@anthropic:cli", json!({"auth": {"profiles": both}}), cli()),
            ("anthropic/opus", json!({"auth": {"profiles": both, "order": {"anthropic": ["anthropic:cli"]}}}), cli()),
            ("@/é@", json!({"auth": 7, "models": [], "plugins": "x"}), Runtime::Own),
        ];
        for (name, config, runtime) in cases {
            assert_eq!(Model::named(&config, "main", name).runtime(), runtime, "{name} in {config}");
        }
        assert!(texts(&json!({}))[0].starts_with("agent main runs the default model on codex if"));
    }

    #[test]
    fn each_runtime_of_an_agent_is_named_once_and_an_unknown_one_is_a_warning() {
        let models = json!({"a/big": {"alias": "Big", "agentRuntime": {"id": "claude-cli"}}, "c/*": {"agentRuntime": {"id": "copilot"}}});
        let model = json!({"primary": "big", "fallbacks": ["b/one", "b/two"]});
        let config =
            json!({"agents": {"defaults": {"model": model, "models": models, "subagents": {"model": "c/small"}}}});
        let found = findings(&config);
        assert_eq!(
            texts(&config)[..2],
            ["agent main runs a/big on claude-cli", "agent main runs its fallback b/one on openclaw"]
        );
        let warnings: Vec<_> = found.iter().filter_map(Finding::as_warning).collect();
        assert!(
            matches!(warnings[..], [it] if it.contains("subagents' c/small on copilot") && it.contains("blocks no tool"))
        );
        assert_eq!(found.len(), 3);
    }
}
