//! Whose cards a courier carries. A store can have a courier of each kind, and each sees only its own half of the outbox.

use std::sync::Arc;

use planrail_core::PlanId;
use planrail_core::plan::{Plan, Route};
use planrail_store::{Notice, Result, Store};

use crate::phone::Phone;

#[derive(Clone, Default)]
pub enum Desk {
    /// Plans that came from a chat, whose cards go back there.
    #[default]
    Gateway,
    /// Plans that came from none, whose cards go to the chat that the user has chosen.
    Phone(Arc<Phone>),
}

impl Desk {
    pub fn phone(&self) -> Option<&Phone> {
        if let Desk::Phone(phone) = self { Some(phone) } else { None }
    }

    pub fn is_phone(&self) -> bool {
        self.phone().is_some()
    }

    pub fn due_cards(&self, store: &Store) -> Result<Vec<(PlanId, i64)>> {
        if self.is_phone() { store.due_phone_cards() } else { store.due_cards() }
    }

    pub fn open_cards_saved_since(&self, store: &Store, version: i64) -> Result<Vec<PlanId>> {
        match self {
            Desk::Gateway => store.open_cards_saved_since(version),
            Desk::Phone(_) => store.open_phone_cards_saved_since(version),
        }
    }

    pub fn notices_after(&self, store: &Store, seq: i64) -> Result<Vec<Notice>> {
        let Desk::Phone(phone) = self else { return store.notices_after(seq) };
        let routed = |notice| Notice { route: phone.route.clone(), ..notice };
        Ok(store.phone_notices_after(seq)?.into_iter().map(routed).collect())
    }

    pub fn route_of<'a>(&'a self, plan: &'a Plan) -> Option<&'a Route> {
        self.phone().map(|phone| &phone.route).or(plan.route.as_ref())
    }
}
