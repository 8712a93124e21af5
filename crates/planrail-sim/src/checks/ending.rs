//! At rest, every plan has ended or visibly waits for the person, and nothing is owed.

use planrail_core::steer::{Outcome, Session};
use planrail_core::view::Standing;

use super::{Rule, Step, Verdict, require};
use crate::sidecar::{STORE, Sidecar};
use crate::world::Chat;

pub struct Ending;

impl Rule for Ending {
    fn check(&mut self, _: &Step) -> Verdict {
        Ok(())
    }

    fn at_rest(&self, stored: &Session, chat: &Chat, sidecar: &Sidecar) -> Verdict {
        let mut undecided = false;
        for plan in stored.plans() {
            let standing = Standing::of(plan);
            require!(Ending, standing.has_ended() || standing.needs_person(), "plan {} is left {standing:?}", plan.id);
            require!(Ending, plan.executions.iter().all(|run| !run.status.is_live()), "plan {} has a ghost", plan.id);
            undecided |= standing == Standing::NeedsDecision;
        }
        require!(Ending, undecided || stored.next_deadline().is_none(), "something is still owed");
        let promises = sidecar.store().promises(u32::MAX).expect(STORE);
        let unsettled =
            promises.iter().any(|promise| promise.session == chat.key && promise.outcome == Outcome::Pushed);
        require!(Ending, !unsettled, "a promise is neither kept nor dropped");
        Ok(())
    }
}
