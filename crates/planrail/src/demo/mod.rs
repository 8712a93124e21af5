//! A host with a script in place of a model. The engine and the store are the real ones.

mod script;
mod subagent;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use planrail_core::SessionKey;
use planrail_core::host::{self, Child, Effect, Event, Means, Origin, Reply, RunState, Spawn};
use planrail_core::hosts::openclaw::{self, tool};
use planrail_core::plan::Plan;
use planrail_core::steer::{ConfirmationGate, Settings};
use planrail_core::view::{PlanView, Standing, State};
use planrail_engine::{Engine, Host, Now};
use planrail_store::Store;
use script::{ANSWER, JOBS, Job, REQUEST};
use subagent::Subagent;

const MAIN: &str = "agent:demo:main";
/// How long the agent takes to act on news, which is how long a person gets to see it.
const THINKING: Duration = Duration::from_millis(1200);

pub struct Demo {
    engine: Engine<Stage>,
    now: Now,
    /// Only a person can move the session now.
    is_at_rest: bool,
    subagents: Vec<Subagent>,
    turns: u32,
    next_turn: Option<(Duration, Origin)>,
    /// Who spoke last, and their words.
    pub said: (&'static str, String),
}

struct Stage(Arc<Settings>);

impl Host for Stage {
    fn description(&self, _: &SessionKey) -> host::Host {
        openclaw::HOST
    }

    fn settings(&self, _: &SessionKey) -> &Arc<Settings> {
        &self.0
    }

    fn boot(&self) -> &str {
        "demo"
    }
}

impl Demo {
    /// The person asks, and the agent writes its plan.
    pub fn start(store: Store, now: Now) -> Result<Demo> {
        let settings = Settings { confirmation_gate: ConfirmationGate::Off, ..Settings::default() };
        let engine = Engine::start(store, Stage(Arc::new(settings)), now)?;
        let said = ("you", REQUEST.to_owned());
        let next_turn = Some((now.steady + THINKING, Origin::Person));
        let mut demo = Demo { engine, now, is_at_rest: false, subagents: Vec::new(), turns: 0, next_turn, said };
        demo.own(turn_began(demo.run(), Origin::Person, REQUEST))?;
        demo.own(Event::Write { arguments: script::plan(), route: None })?;
        Ok(demo)
    }

    /// The plan as it is stored.
    pub fn plan(&self) -> Result<Plan> {
        self.engine.store().latest_plan()?.context("the demo's plan was not stored")
    }

    pub fn is_over(&self) -> bool {
        self.next_turn.is_none() && self.is_at_rest
    }

    /// Plays what happens at `now`.
    pub fn advance(&mut self, now: Now) -> Result<()> {
        self.now = now;
        for answer in self.engine.tick(now)? {
            if let Reply::Answer { text, .. } | Reply::Refusal(text) = answer {
                self.said = ("planrail", text);
            }
        }
        self.carry_out_effects()?;
        for index in 0..self.subagents.len() {
            self.advance_subagent(index)?;
        }
        if let Some((_, origin)) = self.next_turn.take_if(|(at, _)| *at <= now.steady) {
            self.take_turn(origin)?;
        }
        // Each frame is drawn from the store, live metrics too.
        self.engine.flush(now)?;
        let session = self.engine.session(now, &MAIN.into())?;
        self.is_at_rest = session.is_none_or(|it| it.next_deadline().is_none() && !it.plans().any(Plan::is_active));
        Ok(())
    }

    fn advance_subagent(&mut self, index: usize) -> Result<()> {
        let events = self.subagents[index].advance(self.now.steady);
        let (key, has_ended) =
            (self.subagents[index].key.clone(), matches!(events.last(), Some(Event::TurnEnded { .. })));
        for event in events {
            if let Reply::Refusal(_) = self.send(&key, event)? {
                let job = self.subagents[index].job.id;
                self.said = ("planrail", format!("The worker for \"{job}\" says done, but its check failed. Refused."));
            }
        }
        if has_ended {
            self.subagents[index].state = RunState::Succeeded;
            self.list_runs()?;
            self.next_turn.get_or_insert((self.now.steady + THINKING, Origin::Announce));
        }
        Ok(())
    }

    /// The agent starts whatever can start, or gives its answer.
    fn take_turn(&mut self, origin: Origin) -> Result<()> {
        if origin != Origin::Person {
            self.turns += 1;
            self.own(turn_began(self.run(), origin, ""))?;
        }
        let plan = self.plan()?;
        let view = PlanView::new(&plan, self.now.wall);
        let jobs_in =
            |wanted| JOBS.iter().zip(&view.items).filter(move |(_, item)| item.state == wanted).map(|(job, _)| job);
        let (ready, failed): (Vec<_>, Vec<_>) = (jobs_in(State::Ready).collect(), jobs_in(State::Failed).collect());
        if matches!(view.standing, Standing::Completed | Standing::Ended) {
            self.said = ("agent", ANSWER.into());
            self.own(Event::ToolCalled { run: self.run(), call: "answer".into(), tool: tool("message".into()) })?;
            self.own(Event::MessageSent { call: "answer".into(), text: ANSWER.into() })?;
        } else if let Some(job) = failed.first() {
            self.said = ("agent", format!("The step \"{}\" did not pass its check, so I am retrying it.", job.id));
        } else if ready.len() > 1 {
            self.said = ("agent", format!("{} steps are ready. Each gets a subagent of its own.", ready.len()));
        } else if let Some(job) = ready.first().filter(|_| origin != Origin::Person) {
            self.said = ("agent", format!("Nothing holds up \"{}\" any more, so I am starting it.", job.id));
        }
        // With nothing to start, the agent tries to jump ahead, as models do.
        let too_early = jobs_in(State::Blocked).take(usize::from(ready.is_empty() && failed.is_empty()));
        ready.iter().chain(&failed).copied().chain(too_early).try_for_each(|job| self.spawn(job))?;
        self.own(Event::TurnEnded { run: self.run(), failed: false }).map(drop)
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
        let earlier = self.subagents.iter().filter(|subagent| subagent.job.id == job.id).count();
        let attempt = &job.attempts[earlier.min(job.attempts.len() - 1)];
        self.subagents.push(Subagent::new(key.clone(), job, attempt, self.now.steady));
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
        let reply = self.engine.handle(self.now, from, event)?.reply;
        self.carry_out_effects().map(|()| reply)
    }

    fn carry_out_effects(&mut self) -> Result<()> {
        for (_, effect) in self.engine.effects().collect::<Vec<_>>() {
            match effect {
                Effect::Wake { .. } => self.next_turn = Some((self.now.steady, Origin::Wake)),
                Effect::ListRuns { .. } => self.list_runs()?,
                Effect::StopChild { child, .. } => {
                    let stopped = self.subagents.iter_mut().filter(|subagent| subagent.key == child);
                    stopped.for_each(|subagent| subagent.state = RunState::Killed);
                }
                other => bail!("the demo cannot carry out {other:?}"),
            }
        }
        Ok(())
    }
}

fn turn_began(run: String, origin: Origin, prompt: &str) -> Event {
    Event::TurnBegan { run, origin, sender: None, prompt: prompt.into(), route: None, means: Means::ALL }
}

#[cfg(test)]
mod tests {
    use planrail_core::Timestamp;
    use planrail_core::view::{Action, Command};

    use super::*;

    fn play(demo: &mut Demo, seconds: u32) -> Standing {
        let frame = Duration::from_millis(100);
        for _ in 0..seconds * 10 {
            demo.advance(Now { wall: demo.now.wall + frame, steady: demo.now.steady + frame }).unwrap();
        }
        Standing::of(&demo.plan().unwrap())
    }

    fn press(demo: &Demo, command: &Command) {
        let action = Action::offered(&demo.plan().unwrap()).into_iter().find(|action| action.command == *command);
        demo.engine.store().write(|write| write.send_press(&action.unwrap().press, demo.now.wall)).unwrap();
    }

    #[test]
    fn the_buttons_of_the_board_steer_the_scripted_agent() {
        let now = Now { wall: Timestamp(0), steady: Duration::ZERO };
        let start = || Demo::start(Store::in_memory().unwrap(), now).unwrap();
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
