//! The outbox: cards that are due, notices, and what the courier remembers of them.
//!
//! Those of plans from hooks, MCP and ACP are the [`phone`]'s, and a gateway's courier does not see them.

mod phone;

use planrail_core::plan::Route;
use planrail_core::{PlanId, Timestamp};
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::plans::ENDED;
use crate::{Json, Result, Store, Transaction, json, name};

/// Of a row of `plans`. A gateway's plan can lack a route too, and its sessions can have any name.
const IS_PHONES: &str = "((plans.session GLOB 'hook:*' OR plans.session GLOB 'mcp:*' OR plans.session GLOB 'acp:*')
                          AND iif(json_valid(plans.doc), plans.doc ->> 'route' IS NULL, 0))";
/// The channel in the route of a notice for the phone. No gateway has one of this name.
const PHONE: &str = "(phone)";

/// A card is due while `changes` is ahead of `sent`.
#[derive(Clone, Debug)]
pub struct StoredCard<R> {
    pub changes: i64,
    pub sent: i64,
    pub reposts: i64,
    pub record: Option<R>,
}

#[derive(Clone, Debug)]
pub struct Notice {
    pub seq: i64,
    pub route: Route,
    pub text: String,
    pub at: Timestamp,
}

impl Store {
    /// Each card that is due, with its count of changes.
    pub fn due_cards(&self) -> Result<Vec<(PlanId, i64)>> {
        self.due_cards_where(&format!("NOT {IS_PHONES}"))
    }

    /// The plans that have a card, have not ended, and were saved after `version`.
    pub fn open_cards_saved_since(&self, version: i64) -> Result<Vec<PlanId>> {
        self.open_cards_where(&format!("NOT {IS_PHONES}"), version)
    }

    pub fn card<R: DeserializeOwned>(&self, plan: &PlanId) -> Result<Option<StoredCard<R>>> {
        self.row("SELECT changes, sent, reposts, doc FROM cards WHERE plan = ?", [plan.as_str()], |row| {
            // A record that cannot be read is as none: the plan gets a new card.
            let record = json(row, 3).ok();
            Ok(StoredCard { changes: row.get(0)?, sent: row.get(1)?, reposts: row.get(2)?, record })
        })
    }

    /// Oldest first.
    pub fn notices_after(&self, seq: i64) -> Result<Vec<Notice>> {
        self.notices_where(false, seq)
    }

    pub fn chat_ledger<L: DeserializeOwned>(&self, channel: &str, account: &str) -> Result<Option<L>> {
        self.row("SELECT doc FROM chat_ledgers WHERE channel = ? AND account = ?", [channel, account], |row| {
            json(row, 0)
        })
    }

    /// The chat has not seen the plan's last change.
    pub fn is_card_due(&self, plan: &PlanId) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM cards WHERE plan = ? AND changes > sent", [plan.as_str()], |_| Ok(()))?.is_some())
    }

    fn due_cards_where(&self, test: &str) -> Result<Vec<(PlanId, i64)>> {
        let sql =
            format!("SELECT plan, changes FROM cards CROSS JOIN plans ON id = plan WHERE changes > sent AND {test}");
        self.rows(&sql, [], |row| Ok((name(row, 0)?, row.get(1)?)))
    }

    fn open_cards_where(&self, test: &str, version: i64) -> Result<Vec<PlanId>> {
        // At a start every plan is newer, and few of them are open.
        let index = if version == 0 { "open_plans" } else { "plans_by_version" };
        let sql = format!(
            "SELECT id FROM plans INDEXED BY {index} CROSS JOIN cards ON plan = id
             WHERE version > ? AND urgency < {ENDED} AND {test}"
        );
        self.rows(&sql, [version], |row| name(row, 0))
    }

    fn notices_where(&self, for_phone: bool, seq: i64) -> Result<Vec<Notice>> {
        let mut notices =
            self.rows("SELECT seq, route, text, at FROM notices WHERE seq > ? ORDER BY seq", [seq], |row| {
                Ok(Notice { seq: row.get(0)?, route: json(row, 1)?, text: row.get(2)?, at: Timestamp(row.get(3)?) })
            })?;
        notices.retain(|notice| (notice.route.channel == PHONE) == for_phone);
        Ok(notices)
    }
}

impl Transaction<'_> {
    /// The plan changed in more than its live line.
    pub fn mark_card_due(&self, plan: &PlanId) -> Result<()> {
        let sql = "INSERT INTO cards (plan) VALUES (?) ON CONFLICT (plan) DO UPDATE SET changes = changes + 1";
        self.execute(sql, [plan.as_str()]).map(drop)
    }

    /// Asks for the card anew at the bottom of its chat.
    pub fn repost_card(&self, plan: &PlanId) -> Result<()> {
        self.mark_card_due(plan)?;
        self.execute("UPDATE cards SET reposts = reposts + 1 WHERE plan = ?", [plan.as_str()]).map(drop)
    }

    /// The chat has seen the first `sent` changes.
    pub fn save_card(&self, plan: &PlanId, sent: i64, record: &impl Serialize) -> Result<()> {
        self.execute("UPDATE cards SET sent = ?, doc = ? WHERE plan = ?", params![sent, Json(record), plan.as_str()])
            .map(drop)
    }

    pub fn save_chat_ledger(&self, channel: &str, account: &str, ledger: &impl Serialize) -> Result<()> {
        self.execute("REPLACE INTO chat_ledgers VALUES (?, ?, ?)", params![channel, account, Json(ledger)]).map(drop)
    }

    pub fn remove_notice(&self, seq: i64) -> Result<()> {
        self.execute("DELETE FROM notices WHERE seq = ?", [seq]).map(drop)
    }

    /// Queues one short message of plain text.
    pub fn queue_notice(&self, route: &Route, text: &str, now: Timestamp) -> Result<()> {
        self.execute("INSERT INTO notices (route, text, at) VALUES (?, ?, ?)", params![Json(route), text, now.0])
            .map(drop)
    }
}
