//! What is remembered of an account across restarts.

use std::collections::BTreeMap;

use jiff::tz;
use planrail_core::Timestamp;
use planrail_store::Store;
use serde::{Deserialize, Serialize};

use crate::clock::Jump;
use crate::desk::Desk;
use crate::phone;
use crate::service::{Outcome, Reply, Scope};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// The last failure of the whole account, until a call works.
    account_trouble: Option<Trouble>,
    /// The last failure in one chat, until a call to that chat works.
    chat_trouble: Option<Trouble>,
    account_wait: Timestamp,
    chat_waits: BTreeMap<String, Timestamp>,
    /// When the last wait was asked for.
    waits_since: Timestamp,
    /// When the credentials were last refused.
    refused_at: Timestamp,
    moved_chats: BTreeMap<String, String>,
    spending: Spending,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    pub at: Timestamp,
    /// `None` when it concerns the whole account.
    pub chat: Option<String>,
    pub text: String,
    pub fix: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Spending {
    month: (i16, i8),
    ticks: u32,
    quota_gone: bool,
}

impl Ledger {
    pub fn load(store: &Store, channel: &str, account: &str) -> planrail_store::Result<Ledger> {
        Ok(store.chat_ledger(channel, account)?.unwrap_or_default())
    }

    pub fn troubles(&self) -> impl Iterator<Item = &Trouble> {
        self.account_trouble.iter().chain(&self.chat_trouble)
    }

    /// Counted only where calls are metered.
    pub fn ticks_this_month(&self, now: Timestamp) -> u32 {
        self.spending(now).ticks
    }

    pub fn is_quota_gone(&self, now: Timestamp) -> bool {
        self.spending(now).quota_gone
    }

    pub(crate) fn spend_tick(&mut self, now: Timestamp) {
        self.spending = self.spending(now);
        self.spending.ticks = self.spending.ticks.saturating_add(1);
    }

    /// Nothing at all goes to `chat` before this.
    pub(crate) fn waits_until(&self, chat: &str) -> Timestamp {
        self.account_wait.max(self.chat_waits.get(chat).copied().unwrap_or_default())
    }

    pub(crate) fn follow(&mut self, jump: Jump) {
        self.chat_waits
            .values_mut()
            .chain([&mut self.account_wait, &mut self.waits_since])
            .for_each(|at| jump.carry(at));
    }

    pub(crate) fn refused_at(&self) -> Timestamp {
        self.refused_at
    }

    /// A wait that begins in the future shows that the clock was set back while no courier ran.
    pub(crate) fn is_ahead_of(&self, now: Timestamp) -> bool {
        now < self.waits_since
    }

    pub(crate) fn keep_lengths_of_waits(&mut self, now: Timestamp) {
        if self.is_ahead_of(now) {
            self.follow(Jump::between(self.waits_since, now));
        }
    }

    pub(crate) fn present_id(&self, chat: String) -> String {
        self.moved_chats.get(&chat).cloned().unwrap_or(chat)
    }

    /// Takes in what `reply` says of the chat and the account.
    pub(crate) fn note(&mut self, chat: &str, reply: &Reply, desk: &Desk, now: Timestamp) {
        self.chat_waits.retain(|_, until| *until > now);
        if reply.wait.is_some() {
            self.waits_since = now;
        }
        match reply.wait {
            Some((Scope::Account, wait)) => self.account_wait = self.account_wait.max(now + wait),
            Some((Scope::Chat, wait)) => drop(self.chat_waits.insert(chat.to_owned(), now + wait)),
            None => {}
        }
        if reply.outcome == Outcome::Unauthorized {
            self.refused_at = now;
        }
        let (chat, fix) = match &reply.outcome {
            Outcome::Sent(_) | Outcome::Done => {
                self.account_trouble = None;
                self.chat_trouble.take_if(|trouble| trouble.chat.as_deref() == Some(chat));
                return;
            }
            Outcome::Moved(to) if to != chat => {
                self.moved_chats.insert(chat.to_owned(), to.clone());
                return;
            }
            Outcome::RateLimited | Outcome::Throttled | Outcome::Gone | Outcome::NoThread | Outcome::Moved(_) => return,
            Outcome::QuotaGone => {
                self.spending = Spending { quota_gone: true, ..self.spending(now) };
                (None, "Raise the tenant's API quota, or wait for the 1st of the month.")
            }
            Outcome::Unauthorized | Outcome::Expired => (None, "Correct this account's credentials in the gateway."),
            Outcome::Failed | Outcome::Lost => (None, "Check the network and the proxy. planrail keeps trying."),
            Outcome::Barred => (Some(chat), "Let the bot write in that chat, then send /plan there."),
            Outcome::Rejected => (Some(chat), "Send /plan in that chat for a new card, and report this if it stays."),
            Outcome::Filtered => (Some(chat), "Have the agent reword the plan, then send /plan in that chat."),
        };
        let own_fix = desk.phone().and_then(|_| phone::words::fix(&reply.outcome));
        self.complain(chat, &reply.detail, own_fix.unwrap_or(fix), now);
    }

    pub(crate) fn complain(&mut self, chat: Option<&str>, text: &str, fix: &str, now: Timestamp) {
        let trouble = Some(Trouble { at: now, chat: chat.map(str::to_owned), text: text.into(), fix: fix.into() });
        *(if chat.is_some() { &mut self.chat_trouble } else { &mut self.account_trouble }) = trouble;
    }

    fn spending(&self, now: Timestamp) -> Spending {
        // Feishu's months turn in China's time.
        let date = tz::offset(8).to_datetime(jiff::Timestamp::from_millisecond(now.0).unwrap_or_default());
        let month = (date.year(), date.month());
        if self.spending.month == month { self.spending } else { Spending { month, ..Spending::default() } }
    }
}
