//! The sessions in memory: loaded when they are needed, ticked when they are due, and let go when idle.

use std::time::Duration;

use planrail_core::SessionKey;
use planrail_core::host::{Event, Reply};
use planrail_core::plan::Plan;
use planrail_core::steer::{Session, Unsaved};
use planrail_store::Result;

use crate::clock::{Clock, duration, millis};
use crate::saving::BATCH_SLACK;
use crate::{Engine, Host, Now};

const KEPT_IDLE: Duration = Duration::from_secs(10 * 60);
/// So that no call waits long behind the timers.
const TIMERS_AT_ONCE: usize = 50;

pub(crate) struct Loaded {
    pub session: Session,
    /// On the steady clock.
    used_at: i64,
    /// The name under which plans were last looked for, to adopt.
    pub adopted_from: Option<SessionKey>,
}

impl<H: Host> Engine<H> {
    /// The part of [`Engine::tick`] that serves the sessions' deadlines and stores their live metrics.
    pub fn serve_timers(&mut self, now: Now) -> Result<()> {
        self.read_clock(now);
        let mut outcome = Ok(());
        for _ in 0..TIMERS_AT_ONCE {
            let Some((at, key)) = self.timers.pop_due(self.clock.steady()) else { break };
            outcome = outcome.and(self.serve_timer(&key, at));
        }
        outcome.and(self.save_batch(self.clock.steady()))
    }

    /// When [`Engine::serve_timers`] has something to do.
    pub fn next_timer(&self) -> Option<Duration> {
        let batch = self.unsaved.first().map(|due| due.saturating_add(millis(BATCH_SLACK)));
        self.timers.first().into_iter().chain(batch).min().map(duration)
    }

    /// Stores a session and drops it from memory. Its deadlines stand.
    pub fn unload(&mut self, now: Now, key: &SessionKey) -> Result<()> {
        self.read_clock(now);
        if self.loaded.get(key).is_some_and(|loaded| loaded.session.unsaved() != Unsaved::Nothing) {
            self.commit(key)?;
        }
        self.let_go(key);
        Ok(())
    }

    fn serve_timer(&mut self, key: &SessionKey, at: i64) -> Result<()> {
        let Some(loaded) = self.load(key)? else { return Ok(()) };
        let (deadline, is_saved) = (loaded.session.next_deadline(), loaded.session.unsaved() == Unsaved::Nothing);
        let idle_from = loaded.used_at.saturating_add(millis(KEPT_IDLE));
        match deadline.map(|deadline| self.clock.steady_at(deadline)) {
            Some(due) if due <= at => return self.apply(key, key, Event::Tick, None).map(drop),
            // Even if it is overdue: sessions are ticked in the order of their deadlines.
            Some(due) => self.timers.set(key, due),
            None if !is_saved => self.timers.set(key, self.clock.after(KEPT_IDLE)),
            None if idle_from > self.clock.steady() => self.timers.set(key, idle_from),
            None => {
                self.let_go(key);
                self.timers.remove(key);
            }
        }
        Ok(())
    }

    /// `None` where planrail is turned off.
    pub(crate) fn load(&mut self, key: &SessionKey) -> Result<Option<&mut Loaded>> {
        let settings = self.host.settings(key);
        if !settings.enabled {
            return Ok(None);
        }
        if !self.loaded.contains_key(key) {
            let session = self.store.session(key, settings.clone()).inspect_err(|_| self.recover(key))?;
            let session = session.on(self.host.description(key));
            let is_told = self.behind.remove(key) || session.is_another_boot(self.host.boot());
            self.loaded.insert(key.clone(), Loaded { session, used_at: self.clock.steady(), adopted_from: None });
            self.set_timer(key);
            if is_told {
                self.apply(key, key, Event::HostStarted { boot: self.host.boot().to_owned() }, None)?;
            }
        }
        Ok(self.loaded.get_mut(key))
    }

    /// The one place where the rules are run.
    pub(crate) fn apply(
        &mut self,
        root: &SessionKey,
        from: &SessionKey,
        event: Event,
        adopted: Option<Plan>,
    ) -> Result<Reply> {
        let (wall, steady) = (self.clock.wall(), self.clock.steady());
        let Some(loaded) = self.load(root)? else { return Ok(Reply::None) };
        adopted.into_iter().for_each(|plan| loaded.session.adopt(plan));
        loaded.used_at = steady;
        let step = loaded.session.step(wall, from, event);
        // With a store that takes no plan, "write a plan first" would block the agent for good. The failure of this
        // commit lets the call through instead.
        self.save(root, matches!(step.reply, Reply::Refusal(_)))?;
        self.set_timer(root);
        self.effects.extend(step.effects.into_iter().map(|effect| (root.clone(), effect)));
        self.hand_over_plans(root)?;
        Ok(step.reply)
    }

    pub(crate) fn read_clock(&mut self, now: Now) {
        let mut moved = Vec::new();
        if let Some(jump) = self.clock.jump(now) {
            // Every session that waits for something has a timer. One that the store fails is recovered by that timer.
            for key in self.timers.keys().cloned().collect::<Vec<_>>() {
                if let Ok(Some(loaded)) = self.load(&key) {
                    loaded.session.clock_moved(jump);
                    moved.push(key);
                }
            }
        }
        self.clock = Clock::new(now);
        // At once, since after a crash a jump forwards would pass for time gone by.
        moved.iter().for_each(|key| _ = self.commit(key));
    }

    pub(crate) fn let_go(&mut self, key: &SessionKey) {
        self.loaded.remove(key);
        self.unsaved.remove(key);
        self.roots.retain(|_, root| root != key);
    }

    fn set_timer(&mut self, key: &SessionKey) {
        let deadline = self.loaded.get(key).and_then(|loaded| loaded.session.next_deadline());
        let due = deadline.map_or_else(|| self.clock.after(KEPT_IDLE), |deadline| self.clock.steady_at(deadline));
        self.timers.set_by(key, due);
    }
}
