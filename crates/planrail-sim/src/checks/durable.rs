//! What planrail has acknowledged is in the store, and on its way to the card.

use std::collections::BTreeMap;

use planrail_core::PlanId;
use planrail_core::steer::Session;

use super::{Rule, Step, Verdict, require};
use crate::sidecar::{STORE, Sidecar};
use crate::sight::{Seen, see};
use crate::world::Chat;

#[derive(Default)]
pub struct Durable {
    /// How many changes each card was last known to be due.
    cards: BTreeMap<PlanId, i64>,
}

impl Rule for Durable {
    fn check(&mut self, step: &Step) -> Verdict {
        for (_, plan) in step.changes() {
            let due = step.store.due_cards().expect(STORE).into_iter().find(|(id, _)| *id == plan.id);
            let changes = due.map_or(0, |(_, changes)| changes);
            let earlier = self.cards.insert(plan.id.clone(), changes).unwrap_or_default();
            require!(Durable, changes > earlier, "plan {} changed, and no card is due", plan.id);
        }
        Ok(())
    }

    /// The store is given only the parts that changed, and must end up with every field.
    fn at_rest(&self, stored: &Session, chat: &Chat, sidecar: &Sidecar) -> Verdict {
        for (held, stored) in sidecar.loaded(&chat.key).into_iter().flat_map(Session::plans).zip(stored.plans()) {
            require!(Durable, held == stored, "{held:?} is stored as {stored:?}");
        }
        Ok(())
    }
}

pub fn came_back(acknowledged: &[Seen], stored: &Session, chat: &Chat) -> Verdict {
    let stored = see(stored, &chat.workers);
    require!(Durable, stored == acknowledged, "{acknowledged:?} came back as {stored:?}");
    Ok(())
}
