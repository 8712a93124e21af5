//! A plan is its requester's and the owners'. Nobody else ends its wait or stops it, and no other chat moves it.

use std::collections::BTreeMap;
use std::time::Duration;

use planrail_core::PlanId;
use planrail_core::host::RunState;
use planrail_core::hosts::openclaw::HOST;
use planrail_core::plan::{Phase, StopReason};

use super::{Input, Rule, Step, Verdict, require};
use crate::actors::Launch;
use crate::shim::{Hook, Person, Place};
use crate::sight::Seen;

#[derive(Default)]
pub struct Rights {
    /// The number of the step.
    held_at: BTreeMap<PlanId, u32>,
    stops: Vec<(Duration, Place, Person)>,
    /// A session that was not in memory cannot tell how long ago a stop was.
    clock_jumped: bool,
}

impl Rule for Rights {
    fn check(&mut self, step: &Step) -> Verdict {
        if let Input::Hook(place, Hook::Stop { sender }) = step.input {
            self.stops.push((step.now.steady, place, *sender));
        }
        if let Some((plan, ..)) = step.allowed_spawn().filter(|(plan, ..)| is_held(plan)) {
            require!(Rights, self.is_answered(plan, step), "a spawn was allowed for a plan that is {:?}", plan.phase);
        }
        for (plan, _, seat) in step.own_starts() {
            let is_theirs = matches!(seat.launch, Launch::Spawned { by, .. } if by.is_none() || by == plan.requester);
            require!(Rights, is_theirs, "a worker got the rights of somebody else's turn");
        }
        for (before, plan) in step.changes() {
            if is_held(plan) && !before.is_some_and(is_held) {
                self.held_at.insert(plan.id.clone(), step.number);
            }
            require!(Rights, !matches!(step.input, Input::Elsewhere), "another chat changed plan {}", plan.id);
            let Some(before) = before.filter(|before| before.phase != plan.phase) else { continue };
            let commanded = step.commander().is_some_and(|person| plan.obeys(person));
            if is_held(before) && before.has_open_items() && plan.phase == Phase::Open {
                let is_answered = before.phase != Phase::Proposed && self.is_answered(before, step);
                require!(Rights, commanded || is_answered, "{:?} was ended, and not by the requester", before.phase);
            }
            if plan.phase == (Phase::Stopped { reason: StopReason::Person }) {
                require!(
                    Rights,
                    commanded || self.was_stopped(plan, step),
                    "plan {} was stopped by a stranger",
                    plan.id
                );
            }
        }
        Ok(())
    }

    fn clock_jumped(&mut self) {
        self.clock_jumped = true;
    }
}

impl Rights {
    /// One of its people has written in this turn, since it was held.
    fn is_answered(&self, plan: &Seen, step: &Step) -> bool {
        step.turn.writers_since(self.held_at[&plan.id]).any(|person| plan.listens_to(person))
    }

    /// A kill shows that the gateway obeyed a stop: anybody's in this chat, or that a slash stop was for this chat.
    fn was_stopped(&self, plan: &Seen, step: &Step) -> bool {
        let killed = plan.runs.iter().any(|run| step.workers[run.worker].state == RunState::Killed);
        let mut recent =
            self.stops.iter().filter(|(at, ..)| self.clock_jumped || step.now.steady - *at <= HOST.timing.stop);
        recent.any(|&(_, place, sender)| match place {
            Place::Slash => plan.obeys(sender) && killed,
            _ => plan.obeys(sender) || killed,
        })
    }
}

fn is_held(plan: &Seen) -> bool {
    matches!(plan.phase, Phase::Waiting { .. } | Phase::Paused | Phase::Proposed)
}
