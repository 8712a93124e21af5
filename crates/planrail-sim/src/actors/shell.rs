//! Commands in the workspace, and the truth about them: who has passed which check, and changed nothing since.

use super::workers::RUN;
use crate::shim::{Call, Hook, Outcome, Place};
use crate::world::World;

impl World<'_> {
    /// Returns whether it was allowed.
    pub fn change_files(&mut self, place: Place) -> bool {
        let call = self.new_call("exec");
        let Some(is_heard) = self.start_command(place, &call) else { return false };
        self.passes(place).clear();
        // No check covers what a subagent's subagent does unseen.
        if let Some(parent) = self.parent_of(place).filter(|parent| is_heard && *parent != Place::Main) {
            self.passes(parent).clear();
        }
        self.tell(place, Hook::returned(call, None));
        true
    }

    /// The shim knows a command for a check only if the sidecar has named it. Returns whether it was allowed.
    pub fn run_check(&mut self, place: Place, command: &str, outcome: Outcome) -> bool {
        let named = self.ask_from(place, Hook::Checks {}).unwrap_or_default().checks;
        let call = Call { check: named.into_iter().find(|check| check == command), ..self.new_call("exec") };
        if self.start_command(place, &call).is_none() {
            return false;
        }
        self.passes(place).retain(|check| check != command);
        self.passes(place).extend((outcome == Outcome::Passed).then(|| command.to_owned()));
        if call.check.is_some() {
            self.ask_from(place, Hook::CheckEnded { call: call.id.clone(), outcome });
        }
        self.tell(place, Hook::returned(call, None));
        true
    }

    /// `None` if it is blocked, and otherwise whether planrail heard of it.
    fn start_command(&mut self, place: Place, call: &Call) -> Option<bool> {
        let run = if place == Place::Main { self.run_id()? } else { RUN.into() };
        match self.ask_from(place, Hook::BeforeTool { run, call: call.clone() }) {
            Some(answer) => answer.refusal.is_none().then_some(true),
            None => Some(false),
        }
    }

    fn parent_of(&mut self, place: Place) -> Option<Place> {
        if let Place::Worker(number) = place { Some(self.chat().workers[number].parent) } else { None }
    }

    fn passes(&mut self, place: Place) -> &mut Vec<String> {
        match place {
            Place::Worker(number) => &mut self.chat().workers[number].passes,
            _ => &mut self.chat().agent.passes,
        }
    }
}
