//! The phone's half of the outbox: the cards and notices of plans that came from no chat.

use planrail_core::plan::Route;
use planrail_core::{PlanId, SessionKey, Timestamp};
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{IS_PHONES, Notice, PHONE};
use crate::{Result, Store, Transaction, name};

const BOOKMARK: &str = "phone";
/// Followed by a plan's id.
const SIGHTING: &str = "phone:";

impl Store {
    /// Each of the phone's cards that is due, with its count of changes.
    pub fn due_phone_cards(&self) -> Result<Vec<(PlanId, i64)>> {
        self.due_cards_where(IS_PHONES)
    }

    /// Those that have not ended, and were saved after `version`. At a start, which is version 0, only those that run.
    pub fn open_phone_cards_saved_since(&self, version: i64) -> Result<Vec<PlanId>> {
        let only = if version == 0 { " AND urgency = 1" } else { "" };
        self.open_cards_where(&format!("{IS_PHONES}{only}"), version)
    }

    /// Oldest first. Their routes name no chat, because that is the config's to say.
    pub fn phone_notices_after(&self, seq: i64) -> Result<Vec<Notice>> {
        self.notices_where(true, seq)
    }

    /// False once it has been sent or withdrawn.
    pub fn has_notice(&self, seq: i64) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM notices WHERE seq = ?", [seq], |_| Ok(()))?.is_some())
    }

    /// Every ledger of a channel, by account.
    pub fn chat_ledgers<L: DeserializeOwned>(&self, channel: &str) -> Result<Vec<(String, L)>> {
        let sql = "SELECT account, doc FROM chat_ledgers WHERE channel = ?";
        self.rows(sql, [channel], |row| Ok((row.get(0)?, crate::json(row, 1)?)))
    }

    /// The plans of hooks, MCP and ACP that changed at `time` or later, the latest last.
    pub fn phone_plans_changed_since(&self, time: Timestamp) -> Result<Vec<PlanId>> {
        let sql = format!(
            "SELECT id FROM plans INDEXED BY plans_by_urgency
             WHERE urgency IN (0, 1, 2, 3) AND updated_order >= ? AND {IS_PHONES} ORDER BY version"
        );
        self.rows(&sql, [time.0], |row| name(row, 0))
    }

    /// Those that were saved after `version`, and either have a card or were saved at `time` or later.
    pub fn phone_plans_saved_since(&self, version: i64, time: Timestamp) -> Result<Vec<PlanId>> {
        let sql = format!(
            "SELECT id FROM plans INDEXED BY plans_by_version WHERE version > ?
             AND (saved_at >= ? OR EXISTS (SELECT 1 FROM cards WHERE plan = id)) AND {IS_PHONES}
             ORDER BY version"
        );
        self.rows(&sql, [version, time.0], |row| name(row, 0))
    }

    /// The plan that was saved last, with its version.
    pub fn last_saved(&self) -> Result<Option<(i64, PlanId)>> {
        let sql = "SELECT version, id FROM plans ORDER BY version DESC LIMIT 1";
        self.row(sql, [], |row| Ok((row.get(0)?, name(row, 1)?)))
    }

    /// Whether an open plan that has a card on the phone also has an owner that is not known to have gone.
    pub fn has_attended_phone_card(&self) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM presences INDEXED BY presences_by_owner
             CROSS JOIN plans INDEXED BY open_plans ON plans.session = presences.session CROSS JOIN cards ON plan = id
             WHERE owner IS NOT NULL AND urgency < 3 AND {IS_PHONES} LIMIT 1"
        );
        Ok(self.row(&sql, [], |_| Ok(()))?.is_some())
    }

    /// When a session began to wait for the permission or the answer that it waits for now.
    pub fn asking_since(&self, session: &SessionKey) -> Result<Option<Timestamp>> {
        let sql = "SELECT seen_at FROM presences WHERE session = ? AND asks";
        self.row(sql, [session.as_str()], |row| row.get(0).map(Timestamp))
    }

    /// How far the phone's courier has followed the store.
    pub fn phone_bookmark<B: DeserializeOwned>(&self) -> Result<Option<B>> {
        self.registered(BOOKMARK)
    }

    /// What the phone's courier last saw of a plan.
    pub fn phone_sighting<S: DeserializeOwned>(&self, plan: &PlanId) -> Result<Option<S>> {
        self.registered(&format!("{SIGHTING}{plan}"))
    }
}

impl Transaction<'_> {
    /// Queues a notice that goes out at `at`, and returns its number.
    pub fn queue_phone_notice(&self, text: &str, at: Timestamp) -> Result<i64> {
        self.queue_notice(&Route { channel: PHONE.to_owned(), ..Route::default() }, text, at)?;
        Ok(self.row("SELECT last_insert_rowid()", [], |row| row.get(0))?.unwrap_or_default())
    }

    pub fn save_phone_bookmark(&self, bookmark: &impl Serialize) -> Result<()> {
        self.register(BOOKMARK, bookmark)
    }

    pub fn save_phone_sighting(&self, plan: &PlanId, sighting: &impl Serialize) -> Result<()> {
        self.register(&format!("{SIGHTING}{plan}"), sighting)
    }

    /// Those of plans that have been removed, or had ended by `version`.
    pub fn prune_phone_sightings(&self, version: i64) -> Result<()> {
        let sql = "DELETE FROM registry WHERE key > ?1 AND key < ?1 || char(127)
                   AND NOT EXISTS (
                       SELECT 1 FROM plans WHERE id = substr(key, length(?1) + 1) AND (urgency < 3 OR version > ?2))";
        self.execute(sql, params![SIGHTING, version]).map(drop)
    }
}
