//! The person, at the keyboard and on the board.

use planrail_core::view::{Action, Choice};
use planrail_store::Process;
use serde_json::json;

use super::Terminal;
use crate::checks::Verdict;
use crate::sidecar::STORE;
use crate::story::Dice;

impl Terminal<'_> {
    pub(super) fn person_acts(&mut self) -> Verdict {
        let is_waiting = self.subagents.iter().any(|it| !it.in_background);
        match self.rng.u8(..10) {
            0..=2 => self.press(),
            3 if self.is_in_turn => self.escape(),
            4 => self.kill_and_resume(),
            5 if !self.is_in_turn && self.subagents.is_empty() => {
                self.tally.add("clears");
                self.hook("SessionEnd", json!({"reason": "clear"}))?;
                self.session += 1;
                self.hook("SessionStart", json!({"source": "clear"})).map(drop)
            }
            6 if !is_waiting => {
                self.tally.add("compactions");
                self.hook("SessionStart", json!({"source": "compact"})).map(drop)
            }
            // The agent reads it only between two calls.
            _ if is_waiting => Ok(()),
            _ => {
                self.is_in_turn.then(|| self.tally.add("messages in mid-turn"));
                let words = self.rng.pick(&["Go on.", "Postgres.", "What time is it?"]);
                self.person_writes(words)
            }
        }
    }

    pub(super) fn person_writes(&mut self, words: &str) -> Verdict {
        self.truth.person_wrote();
        self.is_in_turn = true;
        self.hook("UserPromptSubmit", json!({"prompt": words})).map(drop)
    }

    fn press(&mut self) -> Verdict {
        let Some(plan) = self.plan() else { return Ok(()) };
        let further = plan.items.iter().flat_map(|item| Action::offered_for(&plan, item));
        let Some(action) = self.rng.choice(Vec::from_iter(Action::offered(&plan).into_iter().chain(further))) else {
            return Ok(());
        };
        self.tally.add("presses");
        self.truth.pressed(&action.choice());
        self.store.write(|write| write.send_press(&action.press, self.now)).expect(STORE);
        // A Cancel must hold even if it is left for the next hook to find.
        if action.choice() != Choice::Cancel || self.rng.bool() {
            planrail_hooks::serve_presses_at(self.store, || self.now).expect(STORE);
        }
        self.note(format_args!("pressed {:?}", action.choice()))
    }

    fn escape(&mut self) -> Verdict {
        self.tally.add("escapes");
        self.is_in_turn = false;
        self.subagents.retain(|it| it.in_background);
        self.truth.broken_off();
        self.hook("Notification", json!({"notification_type": "idle_prompt"})).map(drop)
    }

    /// Any two processes will do, so long as they differ.
    fn kill_and_resume(&mut self) -> Verdict {
        self.tally.add("kills");
        (self.is_in_turn, self.subagents, self.notifications) = Default::default();
        let this = Process::current();
        self.caller.process = if self.caller.process == this { this.parent().expect("it has a parent") } else { this };
        self.hook("SessionStart", json!({"source": "resume"})).map(drop)
    }
}
