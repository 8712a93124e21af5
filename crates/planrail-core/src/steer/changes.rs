//! What a session has changed since it was last stored.

use super::{Memory, Promise, Session};
use crate::plan::{Entry, Plan, Route};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unsaved {
    #[default]
    Nothing,
    /// Live metrics, which can wait for a batch.
    Soon,
    /// It must be stored before anybody hears of it.
    Now,
}

#[derive(Debug)]
pub struct Changes<'a> {
    pub memory: Option<&'a Memory>,
    pub plans: Vec<PlanChange<'a>>,
    /// Short messages for the person.
    pub notices: &'a [(Route, String)],
    /// New entries of the ledger, and new outcomes of old ones.
    pub promises: &'a [Promise],
}

#[derive(Debug)]
pub struct PlanChange<'a> {
    pub plan: &'a Plan,
    pub history: &'a [Entry],
    /// More than the live line has changed.
    pub card_due: bool,
    /// The person wants the card back at the bottom of the chat.
    pub repost: bool,
}

impl Session {
    pub fn unsaved(&self) -> Unsaved {
        self.plans.iter().map(|held| held.pending.unsaved).fold(self.unsaved, Ord::max)
    }

    pub fn changes(&self) -> Changes<'_> {
        let plans = self.plans.iter().filter(|held| held.is_unsaved()).map(|held| PlanChange {
            plan: held,
            history: &held.pending.history,
            card_due: held.pending.card_due,
            repost: held.pending.repost,
        });
        Changes {
            memory: (self.unsaved != Unsaved::Nothing).then_some(&self.memory),
            plans: plans.collect(),
            notices: &self.notices,
            promises: &self.promises,
        }
    }

    /// Which parts of one of [`Session::changes`]' plans have changed. `None` when any may have.
    pub fn touched(&self, _plan: &crate::PlanId) -> Option<&crate::plan::Touched> {
        None
    }

    pub fn saved(&mut self) {
        self.unsaved = Unsaved::Nothing;
        self.notices.clear();
        self.promises.clear();
        self.plans.iter_mut().for_each(|held| held.pending = Default::default());
    }

    /// Queues a short message which, unlike an edit of the card, makes a sound.
    pub(super) fn notify(&mut self, route: Option<Route>, text: String) {
        self.remember();
        self.notices.extend(route.map(|route| (route, text)));
    }
}
