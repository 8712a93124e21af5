//! The gateway's chat accounts, found as the gateway finds them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use planrail_core::plan::Route;
use serde_json::{Map, Value};

use crate::service::{self, Service};

const DEFAULT: &str = "default";

#[derive(Clone, Default)]
pub struct Accounts(BTreeMap<&'static str, Channel>);

#[derive(Clone)]
struct Channel {
    default: String,
    accounts: BTreeMap<String, Result<Arc<Account>, Missing>>,
}

/// It holds a secret, so it has no `Debug`.
#[derive(PartialEq)]
pub(crate) struct Account {
    /// Names the bot without its secret, where a message id means nothing to another bot.
    pub bot: String,
    pub secret: String,
    /// The API's address, with no slash at the end.
    pub root: String,
    pub proxy: Option<String>,
    /// The account's settings over the channel's.
    pub settings: Value,
}

/// Why an account cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Missing {
    #[error("the gateway has no such account, or it is turned off")]
    Account,
    #[error("`{0}` is not set")]
    Setting(&'static str),
    #[error("`{0}` is a secret reference, which only the running gateway can resolve")]
    Reference(&'static str),
    #[error("its token file {path} cannot be read ({cause})")]
    File { path: String, cause: String },
}

/// Where one account's settings come from.
pub(crate) struct Source<'a> {
    /// The account's own, then the channel's.
    layers: [&'a Value; 2],
    is_default: bool,
    env: &'a dyn Fn(&str) -> Option<String>,
}

impl Accounts {
    /// Reads the gateway's `channels` config, with token files and this process's environment.
    pub fn read(channels: &Value) -> Accounts {
        Accounts::read_with(channels, &|name| std::env::var(name).ok())
    }

    pub(crate) fn read_with(channels: &Value, env: &dyn Fn(&str) -> Option<String>) -> Accounts {
        let read = |service: &&'static dyn Service| (service.name(), Channel::read(*service, channels, env));
        Accounts(service::ALL.iter().map(read).collect())
    }

    /// One account, which has this id whatever its spelling.
    pub(crate) fn only(service: &dyn Service, id: &str, account: Arc<Account>) -> Accounts {
        let channel = Channel { default: id.to_owned(), accounts: [(id.to_owned(), Ok(account))].into() };
        Accounts([(service.name(), channel)].into())
    }

    /// Every account that is turned on: its channel, its id, and what it lacks.
    pub fn list(&self) -> impl Iterator<Item = (&'static str, &str, Option<&Missing>)> {
        self.0.iter().flat_map(|(name, channel)| {
            channel.accounts.iter().map(|(id, account)| (*name, id.as_str(), account.as_ref().err()))
        })
    }

    /// Whether a card can be sent along the route. A config that has no account of its channel rules nothing out.
    pub fn reach(&self, route: &Route) -> bool {
        service::named(&route.channel).is_some_and(|service| {
            let channel = service.name();
            let is_unknown = self.0.get(channel).is_none_or(|channel| channel.accounts.is_empty());
            service.place(route).is_some()
                && (is_unknown || self.get(channel, &self.id(channel, route.account.as_deref())).is_ok())
        })
    }

    /// What an owner should know of an account's buttons and commands.
    pub fn advice(&self, channel: &str, id: &str) -> Option<String> {
        service::named(channel)?.advice(&*self.get(channel, id).ok()?)
    }

    /// The id of the account that a route names. A route that names none came through the channel's default.
    pub(crate) fn id(&self, channel: &str, named: Option<&str>) -> String {
        let default = || self.0.get(channel).map_or(DEFAULT, |channel| &channel.default).to_owned();
        named.map(normal).filter(|id| !id.is_empty()).unwrap_or_else(default)
    }

    pub(crate) fn get(&self, channel: &str, id: &str) -> Result<Arc<Account>, Missing> {
        self.0.get(channel).and_then(|channel| channel.accounts.get(id)).cloned().unwrap_or(Err(Missing::Account))
    }
}

impl fmt::Debug for Accounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.list()).finish()
    }
}

impl Channel {
    fn read(service: &dyn Service, channels: &Value, env: &dyn Fn(&str) -> Option<String>) -> Channel {
        let shared = &channels[service.name()];
        let read = |id: &str, own| service.account(&Source { layers: [own, shared], is_default: id == DEFAULT, env });
        let listed = || shared["accounts"].as_object().into_iter().flatten().map(|(id, own)| (normal(id), own));
        let mut accounts: BTreeMap<_, _> = listed()
            .filter(|(_, own)| own["enabled"] != false)
            .map(|(id, own)| (id.clone(), read(&id, own).map(Arc::new)))
            .collect();
        // The channel's own settings are an account too, unless they only hold what the listed ones share.
        if !listed().any(|(id, _)| id == DEFAULT) {
            let implied = read(DEFAULT, &Value::Null);
            if !matches!(implied, Err(Missing::Setting(_))) || (shared.is_object() && listed().next().is_none()) {
                accounts.insert(DEFAULT.to_owned(), implied.map(Arc::new));
            }
        }
        if shared["enabled"] == false {
            accounts.clear();
        }
        let choices = shared["defaultAccount"].as_str().map(normal).into_iter().chain([DEFAULT.to_owned()]);
        let default = choices.chain(accounts.keys().cloned()).find(|id| accounts.contains_key(id));
        Channel { default: default.unwrap_or_else(|| DEFAULT.to_owned()), accounts }
    }
}

impl Source<'_> {
    pub fn text(&self, key: &str) -> Option<String> {
        self.layers.iter().find_map(|layer| filled(layer[key].as_str()?))
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        filled(&(self.env)(name)?)
    }

    /// In each layer a file beats a value. The variable comes last, and serves the default account only.
    pub fn secret(&self, key: &'static str, file: Option<&str>, variable: Option<&str>) -> Result<String, Missing> {
        for layer in self.layers {
            if let Some(path) = file.and_then(|file| filled(layer[file].as_str()?)) {
                return self.read_file(path);
            }
            match &layer[key] {
                // The gateway resolves references itself, so only a reader of its config file meets one.
                reference @ Value::Object(_) => {
                    let name = reference["id"].as_str().filter(|_| reference["source"] == "env");
                    return name.and_then(|name| self.variable(name)).ok_or(Missing::Reference(key));
                }
                Value::String(text) if text.contains("${") => {
                    let name = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
                    return name.and_then(|name| self.variable(name)).ok_or(Missing::Reference(key));
                }
                Value::String(text) if !text.trim().is_empty() => return Ok(text.trim().to_owned()),
                _ => {}
            }
        }
        variable.filter(|_| self.is_default).and_then(|name| self.variable(name)).ok_or(Missing::Setting(key))
    }

    pub fn account(&self, bot: String, secret: String, root: &str) -> Account {
        let layers = self.layers.iter().rev().filter_map(|layer| layer.as_object());
        // An account's empty list of capabilities is one that it inherits.
        let set = layers.flatten().filter(|(key, value)| *key != "capabilities" || **value != Value::Array(Vec::new()));
        let settings: Map<_, _> = set.map(|(key, value)| (key.clone(), value.clone())).collect();
        // The usual variables are the HTTP client's business, and they beat the gateway's own.
        let usual = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];
        let managed = self.variable("OPENCLAW_PROXY_URL").filter(|_| usual.iter().all(|v| self.variable(v).is_none()));
        let (root, proxy) = (root.trim_end_matches('/').to_owned(), self.text("proxy").or(managed));
        Account { bot, secret, root, proxy, settings: settings.into() }
    }

    fn read_file(&self, path: String) -> Result<String, Missing> {
        let in_home = path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let text = std::fs::read_to_string(in_home.unwrap_or_else(|| path.clone().into())).map_err(|e| e.to_string());
        let token = text.and_then(|text| filled(text.trim_start_matches('\u{feff}')).ok_or("it is empty".into()));
        token.map_err(|cause| Missing::File { path, cause })
    }
}

fn filled(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The gateway's spelling of an account id: "Ops Bot" is `ops-bot`.
fn normal(id: &str) -> String {
    let id = id.to_lowercase();
    let words = id.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-'));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}
