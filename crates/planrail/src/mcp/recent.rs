//! The plans that a client's call can be about. Only those that it is about are read.

use std::cell::RefCell;

use planrail_core::observed::Origin;
use planrail_core::plan::Plan;
use planrail_core::text::gist;
use planrail_core::{PlanId, SessionKey};
use planrail_store::{Found, Heading, Result, Store};

/// A call looks through this many of the session's plans at most.
const REMEMBERED: usize = 32;

pub struct Recent {
    session: SessionKey,
    /// Kept by id, because a proxy moves a plan to the ACP session that it sees it in.
    known: Vec<PlanId>,
    written_last: Option<PlanId>,
    kept: Option<Kept>,
}

/// The plan that was written last. It need not be read again while nobody else has changed it.
pub struct Kept {
    plan: Plan,
    mark: Option<Mark>,
}

/// Changes with each save of a plan, and with the store's file.
type Mark = (u32, (i64, i64));

impl Kept {
    /// `plan` is as `store` has it now.
    pub fn new(store: &Store, plan: Plan) -> Result<Kept> {
        let replacements = store.replacements()?;
        Ok(Kept { mark: store.heading(&plan.id)?.map(|heading| (replacements, heading.recency)), plan })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }
}

/// The one that this client wrote last, then the others by their last change.
pub struct Plans<'a> {
    store: &'a Store,
    latest_first: Vec<Heading>,
    /// Handed out once, in the place of a read.
    kept: RefCell<Option<Plan>>,
}

impl Recent {
    pub fn new(session: SessionKey) -> Recent {
        Recent { session, known: Vec::new(), written_last: None, kept: None }
    }

    pub fn note_write(&mut self, kept: Kept) {
        let plan = &kept.plan.id;
        if !self.known.contains(plan) {
            self.known.push(plan.clone());
        }
        self.written_last = Some(plan.clone());
        self.kept = Some(kept);
    }

    /// For plans that are shown: the kept one lacks what the store adds as it reads, such as who attends it.
    pub fn look_afresh<'a>(&mut self, store: &'a Store) -> Result<Plans<'a>> {
        self.kept = None;
        self.look(store)
    }

    pub fn look<'a>(&mut self, store: &'a Store) -> Result<Plans<'a>> {
        let mut headings = store.headings(&self.session, REMEMBERED as u32)?;
        for id in &self.known {
            if !headings.iter().any(|heading| heading.id == *id) {
                headings.extend(store.heading(id)?);
            }
        }
        headings.sort_by_key(|it| std::cmp::Reverse((Some(&it.id) == self.written_last.as_ref(), it.recency)));
        headings.truncate(REMEMBERED);
        self.known = headings.iter().map(|heading| heading.id.clone()).collect();
        let mark = Some(store.replacements()?).zip(headings.first().map(|heading| heading.recency));
        let is_first = |kept: &Kept| headings.first().is_some_and(|heading| heading.id == kept.plan.id);
        let kept = self.kept.take().filter(|kept| is_first(kept) && kept.mark == mark).map(|kept| kept.plan);
        Ok(Plans { store, latest_first: headings, kept: kept.into() })
    }
}

impl Plans<'_> {
    /// The latest with this title that `fits`.
    pub fn titled(&self, title: &str, fits: impl Fn(&Plan) -> bool) -> Result<Option<Plan>> {
        let title = gist(title);
        Ok(self.latest(1, |heading| gist(&heading.title) == title, fits)?.pop())
    }

    /// The latest `count` of them, oldest first.
    pub fn active(&self, count: usize) -> Result<Vec<Plan>> {
        self.latest(count, |heading| !heading.has_ended, Plan::is_active)
    }

    /// The latest active one, else the latest.
    pub fn current(&self) -> Result<Option<Plan>> {
        match self.active(1)?.pop() {
            None => Ok(self.latest(1, |_| true, |_| true)?.pop()),
            active => Ok(active),
        }
    }

    fn latest(
        &self,
        count: usize,
        may_fit: impl Fn(&Heading) -> bool,
        fits: impl Fn(&Plan) -> bool,
    ) -> Result<Vec<Plan>> {
        let candidates = self.latest_first.iter().filter(|heading| may_fit(heading));
        let found = candidates.filter_map(|heading| match self.read(&heading.id) {
            Ok(found) => found.filter(|plan| is_from_tools(plan) && fits(plan)).map(Ok),
            Err(error) => Some(Err(error)),
        });
        let mut plans = found.take(count).collect::<Result<Vec<_>>>()?;
        plans.reverse();
        Ok(plans)
    }

    fn read(&self, id: &PlanId) -> Result<Option<Plan>> {
        match self.kept.borrow_mut().take_if(|plan| plan.id == *id) {
            None => Ok(self.store.find(id)?.and_then(Found::ok)),
            kept => Ok(kept),
        }
    }
}

pub fn is_from_tools(plan: &Plan) -> bool {
    plan.provenance.origin == Origin::Tools
}
