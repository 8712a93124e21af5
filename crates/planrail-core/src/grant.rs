//! Who may do what. Every change to a plan takes a [`Permit`], and this is the only place that makes one.
//!
//! A grant carries the epoch in which it was given. A stop moves the epoch on, which voids every older grant and every
//! spawn that one of them let through. No other rule has to look for a stop.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use crate::host::Sender;
use crate::plan::{Approval, Epoch, Phase, Plan, StopReason};
use crate::{ItemId, PlanId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub holder: Holder,
    pub epoch: Epoch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Holder {
    /// Somebody has written. `None` is the host's own console, where only its operators can.
    Person(Option<Sender>),
    /// The agent or a subagent, carrying on with what a person asked for earlier.
    Agent,
    /// A heartbeat, which has business of its own.
    Heartbeat,
    /// A run of a scheduled job, which its owner asked for by scheduling it.
    Job,
}

/// The grants of one turn or command. A turn has several when people write while it runs.
#[derive(Clone, Debug)]
pub(crate) struct Rights {
    pub grants: Vec<Grant>,
    /// The epoch that the last stop of the whole session began.
    pub last_stop: Epoch,
}

/// Leave for one kind of change to one plan.
#[derive(Debug)]
pub(crate) struct Permit<A> {
    plan: PlanId,
    epoch: Epoch,
    for_person: bool,
    act: PhantomData<A>,
}

/// Leave to make a plan.
pub(crate) struct NewPlanPermit(());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Denied {
    /// A stop has come since the grant was given.
    Voided,
    /// The plan's phase forbids it.
    Held,
    /// The plan is somebody else's.
    NotTheirs,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Act {
    Revise,
    Start,
    Release,
    Resume,
    Answer,
    Steer,
}

/// An [`Act`] as a type, so that a permit for one cannot be spent on another.
pub(crate) trait Named {
    const ACT: Act;
}

macro_rules! acts {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub(crate) enum $name {}

        impl Named for $name {
            const ACT: Act = Act::$name;
        }
    )*};
}

acts! {
    /// Write the list.
    Revise,
    /// Start a worker.
    Start,
    /// End a hold, or revive a stopped plan.
    Release,
    /// End a pause or a doubt, on the agent's word that the person has said so.
    Resume,
    /// End a wait, because the person has answered through one of the turn's tools.
    Answer,
    /// Give a command.
    Steer
}

/// Hold, close or stop. It starts nothing, so the rules may always do it.
#[derive(Debug)]
pub(crate) enum Restrain {}

/// Let an item start that needs the person's approval.
#[derive(Debug)]
pub(crate) enum Approve {}

/// How a grant stands to one plan.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The person who asked for it, or an owner.
    Requester,
    Bystander,
    Agent,
}

impl Rights {
    pub fn authorize<A: Named>(&self, plan: &Plan) -> Result<Permit<A>, Denied> {
        let verdicts = self.grants.iter().map(|grant| self.judge(grant, plan, A::ACT).map(|role| (grant.epoch, role)));
        let best = verdicts.max_by_key(|verdict| verdict.ok().map(|(epoch, role)| (role == Role::Requester, epoch)));
        let (epoch, role) = best.unwrap_or(Err(Denied::Voided))?;
        Ok(Permit { plan: plan.id.clone(), epoch, for_person: role == Role::Requester, act: PhantomData })
    }

    fn judge(&self, grant: &Grant, plan: &Plan, act: Act) -> Result<Role, Denied> {
        if self.is_void(grant, plan) {
            return Err(Denied::Voided);
        }
        let role = grant.holder.role(plan, act);
        let is_open = plan.phase == Phase::Open && !plan.is_closed();
        let follows_hold = grant.epoch >= plan.notes.own.held_in;
        match (act, role) {
            (Act::Start, _) => match (&plan.phase, role) {
                (Phase::Open, _) | (Phase::Stalled, Role::Requester | Role::Agent) => Ok(role),
                (Phase::Interrupted | Phase::Dormant, Role::Requester) => Ok(role),
                (_, Role::Requester) if plan.waits_for_a_word() && follows_hold => Ok(role),
                _ => Err(Denied::Held),
            },
            // An owner who has every plan proposed wants a press.
            (Act::Resume, Role::Requester) if !follows_hold || plan.phase == Phase::Proposed => Err(Denied::Held),
            (_, Role::Requester) | (Act::Revise | Act::Answer, Role::Agent) => Ok(role),
            // The turn may be the only one that the plan gets, so it can carry the plan on.
            (Act::Revise, Role::Bystander) if is_open => Ok(role),
            (_, Role::Bystander) => Err(Denied::NotTheirs),
            (Act::Release | Act::Resume | Act::Steer, Role::Agent) => Err(Denied::Held),
        }
    }

    /// Only what the person has written since they were asked can be their answer.
    pub fn authorize_approval(&self, plan: &Plan, item: &ItemId) -> Result<Permit<Approve>, Denied> {
        let permit = self.authorize::<Release>(plan)?;
        let answers = matches!(plan.approval(item), Some(Approval::Asked(epoch)) if permit.epoch >= epoch);
        if answers { Ok(permit.cast()) } else { Err(Denied::Held) }
    }

    /// `namesake` is the latest plan with the same title.
    pub fn authorize_new_plan(&self, namesake: Option<&Plan>) -> Result<NewPlanPermit, Denied> {
        let may = |grant: &Grant| {
            namesake.is_none_or(|plan| {
                let by_person = matches!(plan.phase, Phase::Stopped { reason } if reason != StopReason::Agent);
                let asks_anew = match grant.holder {
                    Holder::Person(_) => true,
                    Holder::Job => plan.notes.own.unattended,
                    Holder::Agent | Holder::Heartbeat => false,
                };
                !self.is_void(grant, plan) && (asks_anew || !by_person)
            })
        };
        if self.valid().any(may) { Ok(NewPlanPermit(())) } else { Err(Denied::Voided) }
    }

    /// The person who asked for the plan, or an owner, has written, and has not stopped it since.
    pub fn speak_for(&self, plan: &Plan) -> bool {
        self.authorize::<Release>(plan).is_ok()
    }

    /// Only people who may not steer the plan have spoken, so what is said in reply is not about it.
    pub fn are_a_bystanders(&self, plan: &Plan) -> bool {
        self.grants.iter().all(|grant| grant.holder.role(plan, Act::Release) == Role::Bystander)
    }

    pub fn are_void_for(&self, plan: &Plan) -> bool {
        self.grants.iter().all(|grant| self.is_void(grant, plan))
    }

    pub fn are_void(&self) -> bool {
        self.valid().next().is_none()
    }

    /// Somebody has written since the last stop.
    pub fn are_a_persons(&self) -> bool {
        self.valid().any(|grant| matches!(grant.holder, Holder::Person(_)))
    }

    /// The turn has business of its own, and is not held to the session's plans unless it takes them up.
    pub fn are_background(&self) -> bool {
        !self.are_a_persons() && self.valid().any(|grant| matches!(grant.holder, Holder::Heartbeat | Holder::Job))
    }

    pub fn latest_epoch(&self) -> Epoch {
        self.grants.iter().map(|grant| grant.epoch).max().unwrap_or_default()
    }

    fn valid(&self) -> impl Iterator<Item = &Grant> {
        self.grants.iter().filter(|grant| grant.epoch >= self.last_stop)
    }

    /// A stop of the session leaves other people's plans alone until they are over.
    fn is_void(&self, grant: &Grant, plan: &Plan) -> bool {
        grant.epoch < plan.notes.own.stopped_in || (grant.epoch < self.last_stop && plan.is_closed())
    }
}

impl Holder {
    fn role(&self, plan: &Plan, act: Act) -> Role {
        let Holder::Person(sender) = self else { return Role::Agent };
        // A command can come from any chat, but a turn is in the plan's own session.
        let has_no_requester = act != Act::Steer
            && !plan.notes.own.owners_only
            && plan.route.as_ref().is_none_or(|route| route.requester.is_none());
        let may_steer = sender.as_ref().is_none_or(|sender| sender.may_steer(plan.route.as_ref()));
        if may_steer || has_no_requester { Role::Requester } else { Role::Bystander }
    }
}

impl<A> Permit<A> {
    pub fn plan(&self) -> &PlanId {
        &self.plan
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// It may be what the person asked for, so the limits on the agent do not hold.
    pub fn is_for_person(&self) -> bool {
        self.for_person
    }

    fn cast<B>(&self) -> Permit<B> {
        Permit { plan: self.plan.clone(), epoch: self.epoch, for_person: self.for_person, act: PhantomData }
    }
}

impl Permit<Restrain> {
    pub fn to_restrain(plan: &PlanId) -> Self {
        Permit { plan: plan.clone(), epoch: Epoch::default(), for_person: false, act: PhantomData }
    }
}

impl Permit<Steer> {
    pub fn to_release(&self) -> Permit<Release> {
        self.cast()
    }

    pub fn to_approve(&self) -> Permit<Approve> {
        self.cast()
    }
}

impl Permit<Resume> {
    pub fn to_release(&self) -> Permit<Release> {
        self.cast()
    }
}

impl Permit<Answer> {
    pub fn to_release(&self) -> Permit<Release> {
        self.cast()
    }
}
