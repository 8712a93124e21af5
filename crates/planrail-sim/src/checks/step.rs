//! One thing that planrail has handled, as the checks see it.

use planrail_core::PlanId;
use planrail_core::plan::Fact;
use planrail_core::view::Press;
use planrail_engine::Now;
use planrail_store::{Notice, Store};

use crate::actors::Worker;
use crate::shim::{Cause, Effect, Hook, Line, Person, Place, SPAWN};
use crate::sidecar::STORE;
use crate::sight::Seen;
use crate::story::TITLES;
use crate::world::Chat;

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
    pub now: Now,
    pub input: Input<'a>,
    pub answer: &'a Line,
    pub heeded: bool,
    pub before: &'a [Seen],
    pub after: &'a [Seen],
    pub wakes: usize,
    /// The plans for which a wake was asked, each with the reason in its history.
    pub nudged: Vec<(&'a PlanId, String)>,
    pub notices: usize,
    pub workers: &'a [Worker],
    pub store: &'a Store,
}

impl<'a> Step<'a> {
    /// `after` is `None` when the plans have not changed.
    pub fn new(
        exchange: &Exchange<'a>,
        number: usize,
        chat: &'a Chat,
        before: &'a [Seen],
        after: Option<&'a [Seen]>,
        notices: &[Notice],
        store: &'a Store,
    ) -> Step<'a> {
        let Exchange { now, answer, heeded, .. } = *exchange;
        let input = match exchange.input {
            Input::Hook(Place::Main | Place::Worker(_), _) if exchange.chat != number => Input::Elsewhere,
            input => input,
        };
        let wakes =
            exchange.effects.iter().filter(|it| it.effect == Some(Effect::Wake) && it.session == *chat.key).count();
        let after = after.unwrap_or(before);
        let reason = |plan: &'a Seen| {
            let latest = store.latest_history(&plan.id, 0, 1).expect(STORE).pop().filter(|entry| entry.at == now.wall);
            if let Fact::Pushed { reason } = latest?.fact { Some((&plan.id, reason)) } else { None }
        };
        let nudged = after.iter().filter(|_| wakes > 0).filter_map(reason).collect();
        let notices = notices.iter().filter(|notice| notice.route.to.parse() == Ok(number)).count();
        Step { now, input, answer, heeded, before, after, wakes, nudged, notices, workers: &chat.workers, store }
    }

    /// The hook, if it is of the main agent's session.
    pub fn own(&self) -> Option<&'a Hook> {
        if let Input::Hook(Place::Main, hook) = self.input { Some(hook) } else { None }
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

    /// Whose message this is.
    pub fn writer(&self) -> Option<Person> {
        match self.own()? {
            Hook::Prompt { cause: Cause::Person, sender, .. } => *sender,
            Hook::Received { sender, .. } => Some(*sender),
            _ => None,
        }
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
