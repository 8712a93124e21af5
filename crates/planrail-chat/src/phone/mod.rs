//! Cards for plans that came from no chat: those of hooks, MCP and ACP. They go to one chat of the user's choice.
//!
//! Nothing that makes such a plan knows of the chat. `lookout` follows the store, and marks cards and queues notices in
//! the phone's half of the outbox. From there they go as a gateway's do.

mod chat;
mod lookout;
mod occasion;
mod rounds;
pub(crate) mod words;

use std::sync::Arc;
use std::time::Duration;

pub use chat::{Chat, Mistake};
pub(crate) use lookout::was_over_before;
pub use lookout::{is_behind, unseen_plans};
use planrail_core::Timestamp;
use planrail_core::plan::{Display, Route};
use planrail_store::Store;
#[cfg(test)]
pub(crate) use rounds::make_rounds;
pub use rounds::{End, Order, serve};
use serde_json::json;

use crate::accounts::Account;
use crate::{Accounts, Config, Ledger, Missing, Probe, probe};

/// The phone's ledgers are under this id. The gateway's spelling of ids has no brackets, so none of its accounts has it.
pub(crate) const ACCOUNT: &str = "(phone)";

/// It holds a secret, so it has no `Debug`.
#[derive(PartialEq)]
pub struct Phone {
    chat: Chat,
    account: Arc<Account>,
    pub(crate) route: Route,
    /// Names the bot and the chat. Under any other name, a card's message is out of reach.
    pub(crate) name: String,
    pub(crate) wishes: Wishes,
}

/// How to reach the service, apart from the token.
#[derive(Clone, Default)]
pub struct Bot {
    /// Feishu's token is the secret of this app.
    pub app_id: Option<String>,
    pub api_url: Option<String>,
    pub proxy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wishes {
    /// When the user chose all this. A plan that has not changed since is old, and gets no card.
    pub since: Timestamp,
    pub display: Display,
    /// How long a plan must have needed the user before they are told.
    pub notice_delay: Duration,
    pub feishu_monthly_ticks: u32,
}

impl Phone {
    pub fn new(chat: Chat, bot: &Bot, token: &str, wishes: Wishes) -> Result<Phone, Missing> {
        // Each service picks its own out of a gateway's settings. Slack and Discord read their address from a variable.
        let (service, Bot { app_id, api_url, proxy }) = (chat.service(), bot);
        let domain = api_url.as_deref().or(chat.is_lark().then_some("lark"));
        let settings = json!({service.name(): {
            "botToken": token, "token": token, "appSecret": token, "appId": app_id,
            "apiRoot": api_url, "domain": domain, "proxy": proxy,
        }});
        let accounts = Accounts::read_with(&settings, &|name| api_url.clone().filter(|_| name.ends_with("_API_URL")));
        let account = accounts.get(service.name(), &accounts.id(service.name(), None))?;
        let route = chat.route();
        let name = format!("{} {} {} {}", route.channel, account.bot, route.to, route.thread.as_deref().unwrap_or(""));
        Ok(Phone { chat, account, route, name, wishes })
    }

    /// Asks the service who the bot is. It blocks, and sends nothing to the chat.
    pub fn probe(&self) -> Result<Probe, Missing> {
        probe(&self.config().accounts, &self.route.channel, ACCOUNT)
    }

    /// Whether the bot can reach the chat, or why that is not known. `None` for a kind of chat that cannot be looked up.
    /// It blocks, and sends nothing to the chat.
    pub fn probe_chat(&self) -> Option<Result<bool, String>> {
        let (service, account) = (self.chat.service(), &self.account);
        let place = service.place(&self.route)?;
        probe::ask(service, account, |found| service.ask_about_chat(account, &place, found))
    }

    pub fn ledger(&self, store: &Store) -> planrail_store::Result<Ledger> {
        Ledger::load(store, &self.route.channel, ACCOUNT)
    }

    fn config(&self) -> Config {
        let accounts = Accounts::only(self.chat.service(), ACCOUNT, self.account.clone());
        Config { accounts, feishu_monthly_ticks: self.wishes.feishu_monthly_ticks }
    }
}
