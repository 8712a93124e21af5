//! A host with a script in place of a model. It drives the engine and the store as the gateway's sidecar does.

mod script;
mod subagent;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use planrail_core::plan::Plan;
use planrail_core::steer::{
    Child, ConfirmationGate, Effect, Event, Order, Origin, Reply, RunState, Sender, Session, Settings, Spawn, Unsaved,
};
use planrail_core::view::{PlanView, Standing, State};
use planrail_core::{SessionKey, Timestamp};
use planrail_store::Store;
use script::{ANSWER, JOBS, Job, REQUEST};
use subagent::Subagent;

const MAIN: &str = "agent:demo:main";
/// How long the agent takes to act on news, which is how long a person gets to see it.
const THINKING: Duration = Duration::from_millis(1200);

pub struct Demo {
    store: Store,
    session: Session,
    now: Timestamp,
    subagents: Vec<Subagent>,
    turns: u32,
    next_turn: Option<(Timestamp, Origin)>,
    /// Who spoke last, and their words.
    pub said: (&'static str, String),
}

impl Demo {
    /// The person asks, and the agent writes its plan.
    pub fn start(store: Store, now: Timestamp) -> Result<Demo> {
        let settings = Settings { confirmation_gate: ConfirmationGate::Off, ..Settings::default() };
        let session = store.session(&MAIN.into(), Arc::new(settings))?;
        let said = ("you", REQUEST.to_owned());
        let next_turn = Some((now + THINKING, Origin::Person));
        let mut demo = Demo { store, session, now, subagents: Vec::new(), turns: 0, next_turn, said };
        demo.own(Event::TurnBegan { run: demo.run(), origin: Origin::Person, prompt: REQUEST.into(), route: None })?;
        demo.own(Event::Write { arguments: script::plan(), route: None })?;
        Ok(demo)
    }

    /// The plan as it is stored.
    pub fn plan(&self) -> Result<Plan> {
        self.store.latest_plan()?.context("the demo's plan was not stored")
    }

    pub fn is_over(&self) -> bool {
        self.next_turn.is_none() && self.session.next_deadline().is_none() && !self.session.plans().any(Plan::is_active)
    }

    /// Plays what happens at `now`.
    pub fn advance(&mut self, now: Timestamp) -> Result<()> {
        self.now = now;
        self.obey_presses()?;
        for index in 0..self.subagents.len() {
            self.advance_subagent(index)?;
        }
        if let Some((_, origin)) = self.next_turn.take_if(|(at, _)| *at <= now) {
            self.take_turn(origin)?;
        }
        self.own(Event::Tick).map(drop)
    }

    fn obey_presses(&mut self) -> Result<()> {
        for (number, press, _) in self.store.presses()? {
            let reply = self.own(Event::Command { sender: Sender::Owner, order: Order::Press(press) })?;
            if let Reply::Answer { text, .. } | Reply::Refusal(text) = reply {
                self.said = ("planrail", text);
            }
            self.store.write(|write| write.remove_press(number))?;
        }
        Ok(())
    }

    fn advance_subagent(&mut self, index: usize) -> Result<()> {
        let events = self.subagents[index].advance(self.now);
        let (key, has_ended) =
            (self.subagents[index].key.clone(), matches!(events.last(), Some(Event::TurnEnded { .. })));
        events.into_iter().try_for_each(|event| self.send(&key, event).map(drop))?;
        if has_ended {
            self.subagents[index].state = RunState::Succeeded;
            self.list_runs()?;
            self.next_turn.get_or_insert((self.now + THINKING, Origin::Announce));
        }
        Ok(())
    }

    /// The agent starts whatever can start, or gives its answer.
    fn take_turn(&mut self, origin: Origin) -> Result<()> {
        if origin != Origin::Person {
            self.turns += 1;
            self.own(Event::TurnBegan { run: self.run(), origin, prompt: String::new(), route: None })?;
        }
        let plan = self.plan()?;
        let view = PlanView::new(&plan, self.now);
        let jobs_in =
            |wanted| JOBS.iter().zip(&view.items).filter(move |(_, item)| item.state == wanted).map(|(job, _)| job);
        let (ready, failed): (Vec<_>, Vec<_>) = (jobs_in(State::Ready).collect(), jobs_in(State::Failed).collect());
        if matches!(view.standing, Standing::Completed | Standing::Ended) {
            self.said = ("agent", ANSWER.into());
            self.own(Event::ToolCalled { run: self.run(), call: "answer".into(), name: "message".into() })?;
            self.own(Event::MessageSent { call: "answer".into(), text: ANSWER.into() })?;
        } else if let Some(job) = failed.first() {
            self.said = ("agent", format!("The step \"{}\" failed, so I am trying another way.", job.id));
        } else if ready.len() > 1 {
            self.said = ("agent", format!("{} steps are ready. Each gets a subagent of its own.", ready.len()));
        } else if let Some(job) = ready.first().filter(|_| origin != Origin::Person) {
            self.said = ("agent", format!("Nothing holds up \"{}\" any more, so I am starting it.", job.id));
        }
        // With nothing to start, the agent tries to jump ahead, as models do.
        let too_early = jobs_in(State::Blocked).take(usize::from(ready.is_empty() && failed.is_empty()));
        ready.iter().chain(&failed).copied().chain(too_early).try_for_each(|job| self.spawn(job))?;
        self.own(Event::TurnEnded { run: self.run(), error: None }).map(drop)
    }

    fn spawn(&mut self, job: &'static Job) -> Result<()> {
        let number = self.subagents.len();
        let spawn = Spawn { call: format!("spawn-{number}"), label: job.id.into(), task: job.id.into() };
        if let Reply::Refusal(why) = self.own(Event::SpawnAsked { run: self.run(), spawn: spawn.clone() })? {
            // The first sentence says that nothing was started, and the rest says why.
            self.said = ("planrail", why.split_once(". ").map_or(why.as_str(), |(_, cause)| cause).to_owned());
            return Ok(());
        }
        let key = SessionKey::from(format!("agent:demo:subagent:{number}"));
        let earlier = self.subagents.iter().filter(|subagent| subagent.job == job.id).count();
        let attempt = &job.attempts[earlier.min(job.attempts.len() - 1)];
        self.subagents.push(Subagent::new(key.clone(), job.id, attempt, self.now));
        self.own(Event::SpawnReturned { spawn, child: Some(Child { key, private: true }) }).map(drop)
    }

    fn list_runs(&mut self) -> Result<()> {
        self.own(Event::Runs(self.subagents.iter().map(Subagent::record).collect())).map(drop)
    }

    fn run(&self) -> String {
        format!("turn-{}", self.turns)
    }

    fn own(&mut self, event: Event) -> Result<Reply> {
        self.send(&MAIN.into(), event)
    }

    fn send(&mut self, from: &SessionKey, event: Event) -> Result<Reply> {
        let step = self.session.handle(self.now, from, event);
        if self.session.unsaved() != Unsaved::Nothing {
            self.store.commit(&mut self.session, self.now)?;
        }
        for effect in step.effects {
            match effect {
                Effect::Wake { .. } => self.next_turn = Some((self.now, Origin::Wake)),
                Effect::ListRuns { .. } => self.list_runs()?,
                Effect::StopChild { child, .. } => {
                    let stopped = self.subagents.iter_mut().filter(|subagent| subagent.key == child);
                    stopped.for_each(|subagent| subagent.state = RunState::Killed);
                }
            }
        }
        Ok(step.reply)
    }
}

#[cfg(test)]
mod tests {
    use planrail_core::view::{Action, Command};

    use super::*;

    fn play(demo: &mut Demo, seconds: u32) -> Standing {
        (0..seconds * 10).for_each(|_| demo.advance(demo.now + Duration::from_millis(100)).unwrap());
        Standing::of(&demo.plan().unwrap())
    }

    fn press(demo: &Demo, command: &Command) {
        let action = Action::offered(&demo.plan().unwrap()).into_iter().find(|action| action.command == *command);
        demo.store.write(|write| write.send_press(&action.unwrap().press, demo.now)).unwrap();
    }

    #[test]
    fn the_buttons_of_the_board_steer_the_scripted_agent() {
        let start = || Demo::start(Store::in_memory().unwrap(), Timestamp(0)).unwrap();
        let mut paused = start();
        play(&mut paused, 2);
        press(&paused, &Command::Pause);
        assert_eq!((play(&mut paused, 60), paused.subagents.len()), (Standing::Paused, 1));
        press(&paused, &Command::Resume);
        assert_eq!((play(&mut paused, 60), paused.is_over()), (Standing::Completed, true));

        let mut cancelled = start();
        play(&mut cancelled, 6);
        press(&cancelled, &Command::Cancel);
        assert!(play(&mut cancelled, 60).has_ended() && cancelled.is_over());
        assert_eq!(cancelled.subagents.iter().filter(|subagent| subagent.state == RunState::Killed).count(), 3);
    }
}
