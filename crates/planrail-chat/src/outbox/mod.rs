//! What goes out next. The store is the truth; this holds only the cards and notices that have something to do.
//!
//! Call [`Outbox::read`] when the store may have changed, make the calls that [`Outbox::take`] gives, and hand each
//! answer to [`Outbox::settle`].

mod card;
mod job;
mod line;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use planrail_core::plan::Route;
use planrail_core::{PlanId, Timestamp};
use planrail_store::{Notice, Result, Store};

use self::card::CardJob;
pub(crate) use self::job::STALE;
use self::job::{JobId, Task};
use self::line::Line;
use crate::Config;
use crate::accounts::Account;
use crate::clock::Jump;
use crate::desk::Desk;
use crate::service::{self, Call, Place, Reply, Service};

pub struct Outbox<'a> {
    store: &'a Store,
    desk: &'a Desk,
    config: Config,
    /// By channel and account id.
    lines: BTreeMap<(&'static str, String), Line<'a>>,
    last_version: i64,
    last_notice: i64,
    /// Of the store, when this was made.
    replacements: u32,
}

/// One call to make.
pub struct Errand {
    pub service: &'static dyn Service,
    pub account: Arc<Account>,
    pub call: Call,
    account_id: String,
    job: JobId,
    chat: String,
}

impl<'a> Outbox<'a> {
    pub fn new(store: &'a Store, desk: &'a Desk) -> Self {
        let (config, lines) = Default::default();
        let replacements = store.replacements().unwrap_or_default();
        Outbox { store, desk, config, lines, last_version: 0, last_notice: 0, replacements }
    }

    /// The store's file was replaced, so what this knows is of another.
    pub fn is_outdated(&self) -> bool {
        self.store.replacements().is_ok_and(|replacements| replacements != self.replacements)
    }

    /// Every wait keeps its length.
    pub fn follow(&mut self, jump: Jump) {
        self.lines.values_mut().for_each(|line| line.follow(jump));
    }

    pub fn read(&mut self, config: Config, now: Timestamp) {
        self.config = config;
        warn_of(self.read_cards(now));
        warn_of(self.read_notices());
        for line in self.lines.values_mut() {
            line.configure(&self.config, now);
        }
    }

    /// The calls that may start now, and when to ask again if no answer or change comes first.
    pub fn take(&mut self, now: Timestamp, with_ticks: bool) -> (Vec<Errand>, Option<Timestamp>) {
        let mut errands = Vec::new();
        let wake = self.lines.values_mut().filter_map(|line| line.take(now, with_ticks, &mut errands)).min();
        (errands, wake)
    }

    pub fn settle(&mut self, errand: &Errand, reply: Reply, now: Timestamp) {
        if let Some(line) = self.lines.get_mut(&(errand.service.name(), errand.account_id.clone())) {
            line.settle(errand, reply, now);
        }
    }

    fn read_cards(&mut self, now: Timestamp) -> Result<()> {
        for (plan, changes) in self.desk.due_cards(self.store)? {
            if self.card(&plan).is_none_or(|card| !card.knows_of(changes)) {
                warn_of(self.read_card(&plan, now));
            }
        }
        // A live line can appear with no mark, and after a restart nothing says which cards were ticking.
        let version = self.store.version()?;
        for plan in self.desk.open_cards_saved_since(self.store, self.last_version)? {
            match self.card(&plan) {
                Some(card) => card.wake(now),
                None => warn_of(self.read_card(&plan, now)),
            }
        }
        self.last_version = version;
        Ok(())
    }

    fn read_card(&mut self, id: &PlanId, now: Timestamp) -> Result<()> {
        let (store, desk) = (self.store, self.desk);
        let Some((stored, plan)) = card::load(store, id)? else {
            // The phone's courier stays for as long as a card is due.
            return if desk.is_phone() { card::let_go(store, id) } else { Ok(()) };
        };
        if let Some(card) = self.card(id) {
            card.learn(&stored, &plan);
            return Ok(());
        }
        let found = desk.route_of(&plan).map(|route| self.find(route)).transpose()?.flatten();
        match found {
            Some((line, place)) => line.add(place, Task::Card(Box::new(CardJob::new(stored, &plan, now)))),
            None => card::let_go(store, id)?,
        }
        Ok(())
    }

    fn read_notices(&mut self) -> Result<()> {
        for notice in self.desk.notices_after(self.store, self.last_notice)? {
            let Notice { seq, .. } = notice;
            match self.find(&notice.route)? {
                Some((line, place)) => line.add(place, Task::notice(notice)),
                None => self.store.write(|write| write.remove_notice(seq))?,
            }
            self.last_notice = seq;
        }
        Ok(())
    }

    fn card(&mut self, plan: &PlanId) -> Option<&mut CardJob> {
        let id = JobId::Card(plan.clone());
        self.lines.values_mut().find_map(|line| line.card(&id))
    }

    /// `None` for a route that can have no card.
    fn find(&mut self, route: &Route) -> Result<Option<(&mut Line<'a>, Place)>> {
        let Some(service) = service::named(&route.channel) else { return Ok(None) };
        let Some(place) = service.place(route) else {
            tracing::warn!(channel = service.name(), to = route.to, "no card: the route names no chat");
            return Ok(None);
        };
        let id = self.config.accounts.id(service.name(), route.account.as_deref());
        let line = match self.lines.entry((service.name(), id.clone())) {
            Entry::Occupied(line) => line.into_mut(),
            Entry::Vacant(slot) => slot.insert(Line::open(self.store, self.desk, service, id)?),
        };
        Ok(Some((line, place)))
    }
}

/// What the store failed to give or keep is still there to try at the next reading.
fn warn_of(result: Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%error, "cards are held up");
    }
}
