//! A plan is its requester's and the owners'. Nobody else ends its wait or stops it, and no other chat moves it.

use std::time::Duration;

use planrail_core::host::RunState;
use planrail_core::hosts::openclaw::HOST;
use planrail_core::plan::{Phase, StopReason};

use super::{Input, Rule, Step, Verdict, require};
use crate::shim::{Hook, Person, Place};
use crate::sight::Seen;

#[derive(Default)]
pub struct Rights {
    stops: Vec<(Duration, Place, Person)>,
    /// A session that was not in memory cannot tell how long ago a stop was.
    clock_jumped: bool,
}

impl Rule for Rights {
    fn check(&mut self, step: &Step) -> Verdict {
        if let Input::Hook(place, Hook::Stop { sender }) = step.input {
            self.stops.push((step.now.steady, place, *sender));
        }
        for (before, plan) in step.changes() {
            require!(Rights, !matches!(step.input, Input::Elsewhere), "another chat changed plan {}", plan.id);
            let Some(before) = before.filter(|before| before.phase != plan.phase) else { continue };
            let commanded = step.commander().is_some_and(|person| plan.obeys(person));
            let was_held = matches!(before.phase, Phase::Waiting { .. } | Phase::Paused | Phase::Proposed);
            if was_held && before.has_open_items() && plan.phase == Phase::Open {
                let answered = step.writer().is_some_and(|person| plan.listens_to(person));
                require!(Rights, commanded || answered, "{:?} was ended, and not by the requester", before.phase);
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
