//! What must hold, judged from outside the engine: from its answers, its effects, its plans and the store.
//!
//! A new rule is a file with a [`Rule`], and a line in [`rules`].

mod approvals;
mod budget;
mod counts;
mod durable;
mod ending;
mod proofs;
mod reload;
mod rework;
mod rights;
mod step;
mod stops;
mod turn;
mod work;

use std::fmt;

use planrail_core::steer::Session;
pub use step::{Exchange, Input};
use step::{Step, wakes_and_reasons};
use turn::Turn;

use crate::sidecar::{STORE, Sidecar};
use crate::sight::{Seen, see};
use crate::story::Story;
use crate::tally::Tally;
use crate::world::Chat;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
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
    /// Only the requester or an owner ends a wait or stops a plan, and no chat moves another's.
    Rights,
    /// An item that needs approval starts only on its people's word.
    Approval,
    /// An item with a check is completed, and shown as checked, only on a pass that still holds.
    Proof,
    /// Nothing runs on a rejected or out-of-date result, and no completed item runs again by itself.
    Rework,
    /// Nudges stay within budget.
    Budget,
    /// Every plan ends, or visibly waits for the person.
    Ending,
    /// A reload changes nothing.
    Reload,
    /// No event meets an error or a panic.
    Answered,
}

#[derive(Clone, Debug)]
pub struct Broken(pub Check, pub String);

pub type Verdict = Result<(), Broken>;

/// Each chat has its own of each.
trait Rule {
    fn check(&mut self, step: &Step) -> Verdict;

    fn crashed(&mut self, _with_gateway: bool) {}

    fn clock_jumped(&mut self) {}

    /// Nothing more will happen unless somebody comes back. `stored` is the session as the store has it.
    fn at_rest(&self, _stored: &Session, _chat: &Chat, _sidecar: &Sidecar) -> Verdict {
        Ok(())
    }
}

fn rules(story: &Story) -> Vec<Box<dyn Rule>> {
    let mut rules: Vec<Box<dyn Rule>> = vec![
        Box::<stops::Stops>::default(),
        Box::<rights::Rights>::default(),
        Box::<work::Work>::default(),
        Box::<proofs::Proofs>::default(),
        Box::<rework::Rework>::default(),
        Box::<durable::Durable>::default(),
        Box::<budget::Budget>::default(),
        Box::new(ending::Ending),
    ];
    if story.guards_an_item {
        rules.push(Box::<approvals::Approvals>::default());
    }
    rules
}

pub struct Checks {
    chats: Vec<Watched>,
    reload: reload::Reload,
    steps: u32,
    last_notice: i64,
    findings: Findings,
}

struct Watched {
    /// As last acknowledged.
    plans: Vec<Seen>,
    turn: Turn,
    rules: Vec<Box<dyn Rule>>,
}

#[derive(Default)]
struct Findings {
    only: Option<Check>,
    first: Option<Broken>,
}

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
    pub fn new(story: &Story) -> Checks {
        let chats = (0..story.chats)
            .map(|_| Watched { plans: Vec::new(), turn: Turn::default(), rules: rules(story) })
            .collect();
        Checks { chats, reload: Default::default(), steps: 0, last_notice: 0, findings: Findings::default() }
    }

    /// `digests` are those of the same schedule without reloads.
    pub fn expect(&mut self, only: Option<Check>, digests: Option<Vec<u64>>) {
        (self.findings.only, self.reload.expected) = (only, digests);
    }

    pub fn into_digests(self) -> Vec<u64> {
        self.reload.digests
    }

    pub fn verdict(&self) -> Verdict {
        self.findings.first.clone().map_or(Ok(()), Err)
    }

    pub fn fail(&mut self, check: Check, why: String) {
        self.findings.add(Err(Broken(check, why)));
    }

    pub fn plans(&self, chat: usize) -> &[Seen] {
        &self.chats[chat].plans
    }

    pub fn after(&mut self, exchange: &Exchange, sidecar: &Sidecar, chats: &[Chat], tally: &mut Tally) {
        exchange.answer.error.iter().for_each(|error| self.fail(Check::Answered, error.clone()));
        let store = sidecar.store();
        self.steps += 1;
        let notices = if exchange.has_mail { store.notices_after(self.last_notice).expect(STORE) } else { Vec::new() };
        self.last_notice = notices.last().map_or(self.last_notice, |notice| notice.seq);
        self.findings.add(self.reload.check(exchange, &notices));
        for (number, (watched, chat)) in self.chats.iter_mut().zip(chats).enumerate() {
            let after = sidecar
                .loaded(&chat.key)
                .map(|session| see(session, &chat.workers))
                .filter(|after| *after != watched.plans);
            let input = exchange.input_for(number);
            let writer = input.own().and_then(|hook| watched.turn.follow(hook, self.steps));
            let plans = after.as_deref().unwrap_or(&watched.plans);
            let (wakes, nudged) = wakes_and_reasons(exchange, &chat.key, plans, store);
            let step = Step {
                number: self.steps,
                now: exchange.now,
                input,
                writer,
                turn: &watched.turn,
                answer: exchange.answer,
                heeded: exchange.heeded,
                before: &watched.plans,
                after: plans,
                wakes,
                nudged,
                notices: notices.iter().filter(|notice| notice.route.to.parse() == Ok(number)).count(),
                agent: &chat.agent,
                workers: &chat.workers,
                store,
            };
            counts::count(&step, tally);
            self.findings.add(self.reload.check_plans(&step));
            watched.rules.iter_mut().for_each(|rule| self.findings.add(rule.check(&step)));
            after.into_iter().for_each(|after| watched.plans = after);
        }
    }

    pub fn clock_jumped(&mut self) {
        self.chats.iter_mut().flat_map(|watched| &mut watched.rules).for_each(|rule| rule.clock_jumped());
    }

    pub fn crashed(&mut self, sidecar: &Sidecar, chats: &[Chat], with_gateway: bool) {
        for (watched, chat) in self.chats.iter_mut().zip(chats) {
            watched.rules.iter_mut().for_each(|rule| rule.crashed(with_gateway));
            self.findings.add(durable::came_back(&watched.plans, &stored(sidecar, chat), chat));
        }
    }

    pub fn at_rest(&mut self, sidecar: &Sidecar, chats: &[Chat], tally: &mut Tally) {
        self.findings.add(self.reload.at_rest());
        for (watched, chat) in self.chats.iter().zip(chats) {
            let stored = stored(sidecar, chat);
            counts::count_endings(&stored, tally);
            self.findings.add(durable::came_back(&watched.plans, &stored, chat));
            watched.rules.iter().for_each(|rule| self.findings.add(rule.at_rest(&stored, chat, sidecar)));
        }
    }
}

impl Findings {
    fn add(&mut self, verdict: Verdict) {
        let counts = |broken: &Broken| self.only.is_none_or(|only| only == broken.0);
        self.first = self.first.take().or(verdict.err().filter(counts));
    }
}

fn stored(sidecar: &Sidecar, chat: &Chat) -> Session {
    sidecar.store().session(&chat.key, Default::default()).expect(STORE)
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "broken: {:?}: {}", self.0, self.1)
    }
}
