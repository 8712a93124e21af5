//! Following the store: which plans get a card, when a card is due, and which notices are queued or withdrawn.
//!
//! All that it knows is in the store, so a new courier goes on where the last one stopped.

use std::collections::BTreeMap;

use planrail_core::plan::{Phase, Plan};
use planrail_core::view::{Card, PlanView, Row, Standing};
use planrail_core::{PlanId, Timestamp};
use planrail_store::{Found, Result, Store, Transaction};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Phone;
use super::occasion::{self, Occasion};
use crate::outbox::STALE;

/// The last save that was looked at.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    version: i64,
    plan: PlanId,
    at: Timestamp,
}

/// The stored format: a new field needs a default.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Sighting {
    /// A fingerprint of the card without its live lines.
    looks: String,
    /// Each occasion that has had its notice and still lasts, with the notice's number.
    told: BTreeMap<String, i64>,
}

/// Whether a plan has been saved since the last look.
pub fn is_behind(store: &Store) -> Result<bool> {
    let seen = store.phone_bookmark::<Bookmark>()?.map(|bookmark| (bookmark.version, bookmark.plan));
    Ok(store.last_saved()?.is_some_and(|last| Some(last) != seen))
}

/// The phone's plans that have been saved since the last look.
pub fn unseen_plans(store: &Store, phone: &Phone, now: Timestamp) -> Result<Vec<PlanId>> {
    let since = start_of_news(phone, now);
    match store.phone_bookmark::<Bookmark>()? {
        Some(seen) if store.heading(&seen.plan)?.is_some() => store.phone_plans_saved_since(seen.version, since),
        // When the latest plan is removed, its version and those just below can be given out again.
        Some(seen) => store.phone_plans_changed_since(seen.at.min(now).max(since)),
        None => store.phone_plans_changed_since(since),
    }
}

/// Returns whether any of the phone's plans had been saved.
pub fn look(store: &Store, phone: &Phone, now: Timestamp) -> Result<bool> {
    let Some((version, plan)) = store.last_saved()? else { return Ok(false) };
    if !is_behind(store)? {
        return Ok(false);
    }
    let (ids, since) = (unseen_plans(store, phone, now)?, start_of_news(phone, now));
    for id in &ids {
        if let Some(plan) = store.find(id)?.and_then(Found::ok) {
            look_at(store, phone, Plan { display: phone.wishes.display, ..plan }, since, now)?;
        }
    }
    store.write(|write| write.save_phone_bookmark(&Bookmark { version, plan, at: now }))?;
    Ok(!ids.is_empty())
}

/// For when no notice waits.
pub fn tidy_up(store: &Store) -> Result<()> {
    let version = store.phone_bookmark::<Bookmark>()?.map_or(0, |bookmark| bookmark.version);
    store.write(|write| write.prune_phone_sightings(version))
}

fn start_of_news(phone: &Phone, now: Timestamp) -> Timestamp {
    phone.wishes.since.max(Timestamp(now.0 - STALE.as_millis() as i64))
}

fn look_at(store: &Store, phone: &Phone, plan: Plan, since: Timestamp, now: Timestamp) -> Result<()> {
    let view = PlanView::new(&plan, now);
    let before = match store.phone_sighting(&plan.id)? {
        Some(sighting) => sighting,
        // The sighting of an ended plan is dropped once its notice is out.
        None if store.card::<IgnoredAny>(&plan.id)?.is_some() => {
            Sighting { told: [(occasion::END.to_owned(), 0)].into(), ..Sighting::default() }
        }
        None if is_current(&view, since) => Sighting::default(),
        None => return Ok(()),
    };
    let mut occasions = occasion::all(&view, store.asking_since(&plan.session)?, phone.wishes.notice_delay);
    if was_over_before(&plan, since) {
        occasions.iter_mut().for_each(|occasion| occasion.notice = None);
    }
    let looks = fingerprint(&view);
    let is_settled = |occasion: &Occasion| occasion.notice.is_some() == before.told.contains_key(&occasion.key);
    let lasts = |key: &String| occasions.iter().any(|occasion| occasion.key == *key);
    // Most saves are of live metrics, and need no write.
    if looks == before.looks && occasions.iter().all(is_settled) && before.told.keys().all(lasts) {
        return Ok(());
    }
    store.write(|write| {
        if looks != before.looks {
            write.mark_card_due(&plan.id)?;
        }
        let told = tell(write, &before.told, occasions, now)?;
        write.save_phone_sighting(&plan.id, &Sighting { looks, told })
    })
}

/// It had ended by then, or its agent had gone.
pub fn was_over_before(plan: &Plan, time: Timestamp) -> bool {
    let over_at = if Standing::of(plan).has_ended() { Some(plan.updated_at) } else { plan.deserted_at() };
    over_at.is_some_and(|at| at < time)
}

/// Whether a plan that has no card yet is to get one.
fn is_current(view: &PlanView, since: Timestamp) -> bool {
    // Having been left alone is no news of it.
    let was_left = view.plan.phase == Phase::Interrupted && view.plan.created_at < since;
    view.standing == Standing::Running || (view.plan.updated_at >= since && !was_left)
}

/// Withdraws what has not gone out and is no longer to be said, and queues what is new. Returns the new `told`.
fn tell(
    write: &Transaction<'_>,
    before: &BTreeMap<String, i64>,
    occasions: Vec<Occasion>,
    now: Timestamp,
) -> Result<BTreeMap<String, i64>> {
    let mut told = BTreeMap::new();
    for Occasion { key, notice } in occasions {
        let seq = match (before.get(&key), notice) {
            (Some(&seq), notice) if notice.is_some() || !write.has_notice(seq)? => seq,
            (None, Some((text, delay))) => write.queue_phone_notice(&text, now + delay)?,
            _ => continue,
        };
        told.insert(key, seq);
    }
    let mut withdrawn = before.iter().filter(|(key, _)| !told.contains_key(*key));
    withdrawn.try_for_each(|(_, &seq)| write.remove_notice(seq))?;
    Ok(told)
}

fn fingerprint(view: &PlanView) -> String {
    let card = view.card(|_| true);
    let rows = card.rows.iter().map(|row| Row { live: None, ..row.clone() }).collect();
    // Until the end, the footer is an estimate, which moves with the clock.
    let footer = card.footer.clone().filter(|_| view.standing.has_ended());
    let still = Card { rows, footer, ..card }.to_string();
    PlanId::derive(&[&still, view.standing.as_str(), &super::words::origin(view.plan)]).to_string()
}
