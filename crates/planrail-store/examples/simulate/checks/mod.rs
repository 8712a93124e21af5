//! What must hold, judged from outside the engine: from its answers, its effects and its plans.

mod budget;
mod stops;
mod work;

use std::fmt;

use planrail_core::steer::{Event, Outcome, Reply};
use planrail_core::view::Standing;

use crate::Tally;
use crate::sidecar::{Handled, Sidecar};
use crate::sight::Seen;
use crate::story::TITLES;
use crate::workers::Worker;

#[derive(Clone, Copy, Debug)]
pub enum Check {
    /// No item starts before its dependencies are completed.
    Order,
    /// No item has two live workers.
    OneWorker,
    /// An item is completed only by the agent's word, or by a worker that succeeded.
    Earned,
    /// Nothing acknowledged is lost.
    Durable,
    /// Nothing acts after a stop, or against a pause or a question.
    Stop,
    /// Pushes stay within budget.
    Budget,
    /// Every plan ends, or waits on a named decision.
    Ending,
}

#[derive(Clone, Debug)]
pub struct Broken(pub Check, pub String);

#[derive(Default)]
pub struct Checks {
    /// As last acknowledged.
    pub plans: Vec<Seen>,
    /// The event in hand comes from the backlog, so its answer goes nowhere.
    pub unheeded: bool,
    work: work::Work,
    stops: stops::Stops,
    budget: budget::Budget,
    broken: Option<Broken>,
}

/// One event that planrail has handled and, where it needed to, stored.
struct Step<'a> {
    /// It happened in the main agent's session.
    own: bool,
    heeded: bool,
    event: &'a Event,
    before: &'a [Seen],
    after: &'a Handled,
    workers: &'a [Worker],
}

type Verdict = Result<(), Broken>;

macro_rules! require {
    ($check:ident, $holds:expr, $($otherwise:tt)+) => {
        match $holds {
            true => {}
            false => return Err($crate::checks::Broken($crate::checks::Check::$check, format!($($otherwise)+))),
        }
    };
}
use require;

impl Checks {
    pub fn verdict(&self) -> Verdict {
        self.broken.clone().map_or(Ok(()), Err)
    }

    pub fn after(&mut self, own: bool, event: &Event, after: &Handled, workers: &[Worker]) {
        let step = Step { own, heeded: !self.unheeded, event, before: &self.plans, after, workers };
        let verdicts = [self.stops.check(&step), self.work.check(&step), self.budget.check(&step)];
        verdicts.into_iter().for_each(|verdict| self.record(verdict));
        self.plans.clone_from(&after.plans);
    }

    pub fn crashed(&mut self) {
        self.work.crashed();
    }

    pub fn restored(&mut self, stored: Vec<Seen>) {
        if stored != self.plans {
            self.record(Err(Broken(Check::Durable, format!("{:?} came back as {stored:?}", self.plans))));
        }
    }

    /// Nothing more will happen unless the person comes back.
    pub fn at_rest(&mut self, sidecar: &mut Sidecar, workers: &[Worker], tally: &mut Tally) {
        sidecar.flush();
        self.restored(sidecar.load());
        let verdict = self.stops.at_rest(workers).and_then(|()| ending(sidecar, tally));
        self.record(verdict);
    }

    fn record(&mut self, verdict: Verdict) {
        self.broken = self.broken.take().or(verdict.err());
    }
}

fn ending(sidecar: &Sidecar, tally: &mut Tally) -> Verdict {
    let mut undecided = false;
    for plan in sidecar.plans() {
        let standing = Standing::of(plan);
        tally.add(standing.as_str());
        require!(Ending, standing.has_ended() || standing.needs_person(), "plan {} is left {standing:?}", plan.id);
        require!(Ending, plan.executions.iter().all(|run| !run.status.is_live()), "plan {} has a ghost", plan.id);
        undecided |= standing == Standing::NeedsDecision;
    }
    require!(Ending, undecided || sidecar.next_deadline().is_none(), "something is still owed");
    let unsettled = sidecar.promises.iter().any(|(_, outcome)| *outcome == Outcome::Pushed);
    require!(Ending, !unsettled, "a promise is neither kept nor dropped");
    Ok(())
}

impl Step<'_> {
    /// Each plan, with how it was before unless it is new.
    fn plans(&self) -> impl Iterator<Item = (Option<&Seen>, &Seen)> {
        self.after.plans.iter().map(|plan| (self.before.iter().find(|before| before.id == plan.id), plan))
    }

    /// The plan and the item that the main agent was just allowed to spawn for, if its label leaves no doubt.
    fn allowed_spawn(&self) -> Option<(&Seen, u8, &str)> {
        let Event::SpawnAsked { spawn, .. } = self.event else { return None };
        let (title, item) = spawn.label.split_once(':')?;
        let mut named = self.before.iter().filter(|plan| TITLES[plan.title] == title);
        let (plan, item) = (named.next()?, item.as_bytes()[0] - b'a');
        let allowed = self.heeded && self.after.reply == Reply::SpawnPrivately;
        (allowed && named.next().is_none() && plan.status(item).is_some()).then_some((plan, item, &spawn.call))
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "broken: {:?}: {}", self.0, self.1)
    }
}
