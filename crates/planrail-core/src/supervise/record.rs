//! Supervision to and from its part of a session's record.

use super::{Agent, Consent, Gate, Pledge, Supervision, Wakes, Watches};
use crate::kept::{Kept, Unsaved};
use crate::plan::Plan;
use crate::record::Memory;

impl Supervision {
    pub fn restore(memory: &Memory, plans: &[Plan]) -> Self {
        let mut consent = Consent::restore(memory);
        plans.iter().for_each(|plan| consent.catch_up(plan.latest_epoch()));
        Supervision {
            agent: Kept::new(Agent::restore(memory)),
            turn: Kept::new(memory.turn.clone().map(Into::into)),
            consent: Kept::new(consent),
            gate: Kept::new(Gate::restore(memory)),
            pledge: Kept::new(Pledge::restore(memory)),
            wakes: Kept::new(Wakes::restore(memory)),
            consultations: Kept::new(memory.consultations),
            watches: Watches::restore(plans.iter()),
        }
    }

    pub fn adopt(&mut self, plan: &Plan) {
        self.consent.edit().catch_up(plan.latest_epoch());
        self.watches.adopt(plan);
    }

    pub fn write(&self, memory: &mut Memory) {
        memory.turn = self.turn.clone().map(Into::into);
        self.agent.write(memory);
        self.consent.write(memory);
        self.gate.write(memory);
        self.pledge.write(memory);
        self.wakes.write(memory);
        memory.consultations = *self.consultations;
    }

    /// How soon its part of the record must be stored. A watch is stored with its plan.
    pub fn take_unsaved(&mut self) -> Unsaved {
        let Supervision { agent, turn, consent, gate, pledge, wakes, consultations, watches: _ } = self;
        let of_turns = agent.take_unsaved().max(turn.take_unsaved()).max(wakes.take_unsaved());
        let of_turns = of_turns.max(consultations.take_unsaved());
        of_turns.max(consent.take_unsaved()).max(gate.take_unsaved()).max(pledge.take_unsaved())
    }
}
