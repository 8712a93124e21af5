//! The unreliable line between the gateway and the sidecar. All that comes back over it goes to the checks.

use planrail_core::view::Press;

use super::{Happening, World};
use crate::actors::Prompt;
use crate::checks::{Exchange, Input};
use crate::shim::{Cause, Effect, Hook, Line, Place};
use crate::sidecar::STORE;
use crate::story::{Crash, Dice};

/// No sooner than the engine would read the inbox again.
const INBOX_EVERY_MS: i64 = 2_000;

impl World<'_> {
    pub fn ask(&mut self, hook: Hook) -> Option<Line> {
        self.ask_from(Place::Main, hook)
    }

    /// `None` when planrail gave no answer, and a hook lets the call through.
    pub fn ask_from(&mut self, place: Place, hook: Hook) -> Option<Line> {
        self.deliver(place, hook, true)
    }

    /// Whether a call goes ahead.
    pub fn may(&mut self, place: Place, hook: Hook) -> bool {
        self.ask_from(place, hook).is_none_or(|answer| answer.refusal.is_none())
    }

    /// An event that nothing waits for. It can come late, and so out of order, and it can come twice.
    pub fn tell(&mut self, place: Place, hook: Hook) {
        self.tell_after(0, place, hook);
    }

    pub fn tell_after(&mut self, millis: i64, place: Place, hook: Hook) {
        if self.gateway_is_down {
            return;
        }
        if self.rng.chance(self.story.noise / 2) {
            self.tally.add("events doubled");
            self.after(millis + 1..20_000, Happening::Deliver(place, hook.clone().into()));
        }
        let mut delay = millis..millis + 1;
        if self.rng.chance(self.story.noise) {
            self.tally.add("events late");
            delay.end = self.rng.pick(&[500, 3_000, 20_000]);
        }
        self.after(delay, Happening::Deliver(place, hook.into()));
    }

    /// The board and the command line leave a press in the store.
    pub fn press_on_the_board(&mut self, press: &Press) {
        self.note(format_args!("{press} is pressed on the board"));
        self.sidecar.store().write(|write| write.send_press(press, self.now().wall)).expect(STORE);
        self.read_inbox_soon();
    }

    pub(super) fn read_inbox(&mut self) {
        let presses = self.sidecar.store().presses().expect(STORE);
        if !self.sidecar.is_up() || presses.is_empty() {
            return;
        }
        let (now, presses) = (self.now(), presses.into_iter().map(|(_, press, _)| press).collect::<Vec<_>>());
        self.note(format_args!("the inbox is read"));
        self.sidecar.gateway().engine.serve_inbox(now).expect(STORE);
        self.hear(Input::Presses(&presses), true);
    }

    pub(super) fn read_inbox_soon(&mut self) {
        let wait = INBOX_EVERY_MS - self.steady % INBOX_EVERY_MS;
        self.after(wait..wait + 1, Happening::InboxIsRead);
    }

    pub(super) fn serve_timers(&mut self) {
        let now = self.now();
        self.sidecar.gateway().engine.serve_timers(now).expect(STORE);
        self.hear(Input::Time, true);
    }

    pub(super) fn deliver(&mut self, place: Place, hook: Hook, heeded: bool) -> Option<Line> {
        if self.gateway_is_down {
            return None;
        }
        if !self.sidecar.is_up() {
            self.backlog.extend(hook.is_kept().then_some((self.here, place, hook)));
            return None;
        }
        self.note_event(place, &hook);
        let mut answer = None;
        if self.crash == Some(Crash::BeforeEvent(self.events)) {
            self.crash("crashes before an event");
        } else {
            self.perhaps_reload();
            self.events += 1;
            self.tally.add("events");
            let (line, now) = (hook.line(&self.key_of(place)), self.now());
            self.sidecar.gateway().receive_line(&line, now);
            answer = self.hear(Input::Hook(place, &hook), heeded);
        }
        if answer.is_none() && hook.is_insisted_on() && !self.gateway_is_down {
            self.backlog.push((self.here, place, hook));
        }
        answer
    }

    /// Takes what the sidecar has written, unless it dies first. Returns the answer.
    fn hear(&mut self, input: Input<'_>, heeded: bool) -> Option<Line> {
        let written = self.sidecar.gateway().take_lines();
        let lines = serde_json::Deserializer::from_slice(&written).into_iter().map(|line| line.expect("it is JSON"));
        let mut effects: Vec<Line> = lines.collect();
        let answer = effects.pop_if(|line| line.effect.is_none()).unwrap_or_default();
        effects.iter().filter(|line| line.effect == Some(Effect::Start)).for_each(|line| self.foresee_own_worker(line));
        let dies = matches!(self.crash, Some(Crash::AfterCommit(commit)) if commit < self.sidecar.commits());
        let exchange = Exchange {
            now: self.now(),
            chat: self.here,
            input,
            written: &written,
            answer: &answer,
            effects: &effects,
            heeded: heeded && !dies,
            has_mail: self.sidecar.gateway().engine.take_mail(),
        };
        let before = self.trace.is_some().then(|| self.all_plans());
        self.checks.after(&exchange, &self.sidecar, &self.chats, self.tally);
        before.into_iter().for_each(|before| self.note_outcome(&answer, &effects, &before));
        if dies {
            self.crash("crashes after a commit");
            return None;
        }
        let here = self.here;
        effects.iter().for_each(|effect| self.carry_out(effect));
        self.here = here;
        Some(answer)
    }

    fn carry_out(&mut self, line: &Line) {
        let (parent, chat) = self.place_of(&line.session);
        self.here = chat;
        match line.effect {
            Some(Effect::Wake) if self.rng.chance(self.story.wakes) => {
                let longest = self.rng.pick(&[1_000, 1_000, 30_000, 90_000]);
                self.after(10..longest, Happening::Queue(Prompt::of(Cause::Wake)));
                self.provoke();
            }
            Some(Effect::ListRuns) => self.tell(parent, self.records(parent)),
            Some(Effect::StopChild) => self.stop_worker(self.place_of(&line.child).0),
            Some(Effect::Start) => self.start_own_worker(self.place_of(&line.child).0),
            Some(Effect::Consult) => self.judge_is_asked(&line.run),
            Some(Effect::Wake) | None => {}
        }
    }
}
