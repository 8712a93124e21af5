//! One thing that planrail has handled, as the checks see it.

use planrail_core::PlanId;
use planrail_core::plan::Fact;
use planrail_core::view::Press;
use planrail_engine::Now;
use planrail_store::Store;

use super::Turn;
use crate::actors::{Agent, Launch, Worker};
use crate::shim::{Effect, Hook, Line, Person, Place, SPAWN};
use crate::sidecar::STORE;
use crate::sight::Seen;
use crate::story::TITLES;

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Hook(Place, &'a Hook),
    /// From the inbox, for any chat.
    Presses(&'a [Press]),
    Time,
    /// A hook of another chat.
    Elsewhere,
}

/// What went over the line.
pub struct Exchange<'a> {
    pub now: Now,
    pub chat: usize,
    pub input: Input<'a>,
    pub written: &'a [u8],
    pub answer: &'a Line,
    pub effects: &'a [Line],
    /// The answer reaches the one who asked: it is not for the backlog, and no crash takes it.
    pub heeded: bool,
    pub has_mail: bool,
}

/// An exchange, as far as it concerns one chat.
pub struct Step<'a> {
    /// Counts from 1, so that it is known what came before a stop or a hold.
    pub number: u32,
    pub now: Now,
    pub input: Input<'a>,
    /// Whose new message this is.
    pub writer: Option<Person>,
    pub turn: &'a Turn,
    pub answer: &'a Line,
    pub heeded: bool,
    pub before: &'a [Seen],
    pub after: &'a [Seen],
    pub wakes: usize,
    /// The plans for which a wake was asked, each with the reason in its history.
    pub nudged: Vec<(&'a PlanId, String)>,
    pub notices: usize,
    pub agent: &'a Agent,
    pub workers: &'a [Worker],
    pub store: &'a Store,
}

impl<'a> Input<'a> {
    /// The hook, if it is of the main agent's session.
    pub fn own(self) -> Option<&'a Hook> {
        if let Input::Hook(Place::Main, hook) = self { Some(hook) } else { None }
    }
}

impl<'a> Exchange<'a> {
    pub fn input_for(&self, chat: usize) -> Input<'a> {
        match self.input {
            Input::Hook(Place::Main | Place::Worker(_), _) if self.chat != chat => Input::Elsewhere,
            input => input,
        }
    }
}

pub fn wakes_and_reasons<'a>(
    exchange: &Exchange,
    session: &str,
    plans: &'a [Seen],
    store: &Store,
) -> (usize, Vec<(&'a PlanId, String)>) {
    let wakes = exchange.effects.iter().filter(|it| it.effect == Some(Effect::Wake) && it.session == session).count();
    let reason = |plan: &'a Seen| {
        let latest = store.latest_history(&plan.id, 0, 1).expect(STORE).pop().filter(|it| it.at == exchange.now.wall);
        if let Fact::Pushed { reason } = latest?.fact { Some((&plan.id, reason)) } else { None }
    };
    (wakes, plans.iter().filter(|_| wakes > 0).filter_map(reason).collect())
}

impl<'a> Step<'a> {
    pub fn own(&self) -> Option<&'a Hook> {
        self.input.own()
    }

    pub fn is_refused(&self) -> bool {
        self.answer.refusal.is_some()
    }

    /// Each plan that has changed, with how it was before unless it is new.
    pub fn changes(&self) -> impl Iterator<Item = (Option<&'a Seen>, &'a Seen)> {
        let (all_before, has_changed) = (self.before, !std::ptr::eq(self.before, self.after));
        let pairs = self.after.iter().filter(move |_| has_changed);
        let pairs = pairs.map(move |plan| (all_before.iter().find(|before| before.id == plan.id), plan));
        pairs.filter(|(before, plan)| *before != Some(plan))
    }

    /// What planrail has just started: each plan and item, with the worker whose rights it takes.
    pub fn own_starts(&self) -> impl Iterator<Item = (&'a Seen, u8, &'a Worker)> {
        let workers = self.workers;
        self.changes().flat_map(move |(before, plan)| {
            plan.runs.iter().skip(before.map_or(0, |before| before.runs.len())).filter_map(move |run| {
                let Launch::Asked { seat } = workers[run.worker].launch else { return None };
                Some((plan, run.item.expect("planrail starts a worker only for an item"), &workers[seat]))
            })
        })
    }

    /// Who may have had a command obeyed. Whoever can write to the inbox is an owner.
    pub fn commander(&self) -> Option<Person> {
        match self.input {
            Input::Hook(Place::Main, Hook::Command { sender, .. }) if !self.is_refused() => Some(*sender),
            Input::Presses(presses) if self.after.iter().any(|plan| presses.iter().any(|it| it.plan == plan.id)) => {
                Some(Person::Olga)
            }
            _ => None,
        }
    }

    /// The id of the call, if the main agent was just allowed to spawn for some plan.
    pub fn allowed_call(&self) -> Option<&'a str> {
        let Hook::BeforeTool { call, .. } = self.own()? else { return None };
        (call.name == SPAWN && self.heeded && self.answer.private).then_some(&call.id)
    }

    /// That plan and its item too, if the label leaves no doubt.
    pub fn allowed_spawn(&self) -> Option<(&'a Seen, u8, &'a str)> {
        let Hook::BeforeTool { call, .. } = self.own()? else { return None };
        let (title, item) = call.label.split_once(':')?;
        let mut named = self.before.iter().filter(|plan| TITLES[plan.title] == title);
        let (plan, item) = (named.next()?, item.as_bytes()[0] - b'a');
        (named.next().is_none() && plan.status(item).is_some()).then_some((plan, item, self.allowed_call()?))
    }
}
