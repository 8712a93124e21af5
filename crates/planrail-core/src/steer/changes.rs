//! What a session has changed since it was last stored.

use super::{LedgerEntry, Memory, Promise, Session, Unsaved};
use crate::PlanId;
use crate::plan::{Entry, Plan, Route, Touched};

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
        self.schedule.plans().map(|plan| plan.unsaved()).fold(self.unsaved, Ord::max)
    }

    pub fn changes(&self) -> Changes<'_> {
        let plans = self.schedule.plans().filter(|plan| plan.unsaved() != Unsaved::Nothing).map(|plan| {
            let pending = plan.pending();
            PlanChange { plan, history: &pending.history, card_due: pending.card_due, repost: pending.repost }
        });
        Changes {
            memory: (self.unsaved != Unsaved::Nothing).then(|| self.memory.get_or_init(|| self.record())),
            plans: plans.collect(),
            notices: &self.outbox.notices,
            promises: &self.outbox.promises,
        }
    }

    /// Which parts of one of [`Session::changes`]' plans have changed. `None` when any may have.
    pub fn touched(&self, plan: &PlanId) -> Option<&Touched> {
        self.schedule.plan(plan)?.pending().touched.as_ref()
    }

    /// The promises of [`Session::changes`], each with who judged it.
    pub fn ledger_changes(&self) -> impl Iterator<Item = LedgerEntry> {
        let entries = self.outbox.promises.iter().zip(&self.outbox.judges);
        entries.map(|(promise, judge)| LedgerEntry { promise: promise.clone(), judge: *judge })
    }

    pub fn saved(&mut self) {
        self.unsaved = Unsaved::Nothing;
        self.memory.take();
        self.outbox.notices.clear();
        self.outbox.promises.clear();
        self.outbox.judges.clear();
        self.schedule.plans_saved();
    }

    fn record(&self) -> Memory {
        let mut memory = Memory { clock: self.clock, host_notes: self.host_notes.clone(), ..Memory::default() };
        self.schedule.write(&mut memory);
        self.supervision.write(&mut memory);
        memory
    }
}
