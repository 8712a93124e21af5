//! What befalls the sidecar and the gateway: crashes, reloads and a clock that jumps.

use planrail_core::host::RunState;

use super::{Happening, World};
use crate::actors::Prompt;
use crate::shim::{Cause, configuration};
use crate::sidecar::STORE;
use crate::story::{Crash, Dice, Trial};

const HOUR: i64 = 60 * 60 * 1000;
const TWO_DAYS: i64 = 48 * HOUR;

impl World<'_> {
    pub(super) fn start_sidecar(&mut self) {
        self.note(format_args!("the sidecar starts"));
        (self.gateway_is_down, self.events) = (false, 0);
        self.sidecar.start(&configuration(self.story, self.boot), self.now());
        self.read_inbox_soon();
        for (chat, place, hook) in std::mem::take(&mut self.backlog) {
            self.here = chat;
            self.deliver(place, hook, false);
        }
    }

    pub(super) fn crash(&mut self, kind: &'static str) {
        self.tally.add(kind);
        self.note(format_args!("THE SIDECAR DIES"));
        self.sidecar.die();
        self.crash = self.rng.chance(25).then(|| Crash::draw(&mut self.rng));
        let takes_gateway = self.rng.bool();
        self.checks.crashed(&self.sidecar, &self.chats, takes_gateway);
        if takes_gateway { self.crash_gateway() } else { self.after(1..3_000, Happening::SidecarStarts) }
    }

    fn crash_gateway(&mut self) {
        self.tally.add("crashes of the gateway");
        self.note(format_args!("THE GATEWAY DIES TOO"));
        (self.gateway_is_down, self.boot) = (true, self.boot + 1);
        self.backlog.clear();
        self.agenda.retain(|_, (_, happening)| matches!(happening, Happening::PersonActs(_) | Happening::ClockJumps));
        let down = if self.rng.chance(5) { TWO_DAYS } else { self.rng.i64(2_000..60_000) };
        self.after(down..down + 1, Happening::SidecarStarts);
        let here = self.here;
        for chat in 0..self.chats.len() {
            self.here = chat;
            self.lose_work(down);
        }
        self.here = here;
    }

    /// When it is back, the gateway may resume a turn that was cut short, and announce the workers that it lost.
    fn lose_work(&mut self, down: i64) {
        self.chat().queued.clear();
        self.chat().verdict = None;
        let resumes = self.chat().turn.take().is_some() && self.rng.bool();
        let mut announces = false;
        for worker in self.chats[self.here].workers.iter_mut().filter(|worker| worker.state.is_live()) {
            (worker.state, announces) = (self.rng.pick(&[RunState::Failed, RunState::Lost]), self.rng.bool());
        }
        for (cause, _) in [(Cause::Restart, resumes), (Cause::Announce, announces)].into_iter().filter(|it| it.1) {
            self.after(down + 1..down + 40_000, Happening::Queue(Prompt::of(cause)));
        }
    }

    pub(super) fn perhaps_reload(&mut self) {
        if self.reload_rng.chance(self.story.reloads) {
            self.tally.add("reloads");
            self.note(format_args!("    (after a reload)"));
            self.sidecar.reload(self.now());
        }
    }

    pub(super) fn jump(&mut self) {
        let by = self.rng.pick(&[5_000, HOUR, TWO_DAYS]) * self.rng.pick(&[-1, 1]);
        // To a sidecar that is down, a jump forwards is time gone by, which a long crash covers.
        if by > 0 && !self.sidecar.is_up() {
            return;
        }
        // A reload forgets when the inbox was last empty, and a session at rest hears of a jump only if it is in memory.
        if self.story.trial == Trial::Reloads {
            if !self.sidecar.store().presses().expect(STORE).is_empty() {
                return;
            }
            let now = self.now();
            self.chats.iter().for_each(|chat| _ = self.sidecar.gateway().engine.session(now, &chat.key).expect(STORE));
        }
        self.tally.add("jumps of the clock");
        self.note(format_args!("THE CLOCK JUMPS by {by} ms"));
        self.lead += by;
        self.checks.clock_jumped();
        if self.sidecar.is_up() {
            self.serve_timers();
        }
    }
}
