//! The main agent's spawns: which plan and item each is for, and whether it may go ahead.

use super::Supervisor;
use crate::grant::{Permit, Resume, Rights, Start};
use crate::host::{Child, Reply, Spawn};
use crate::plan::{Epoch, Phase, Plan, Status};
use crate::prompt::refusal;
use crate::record::Launch;
use crate::schedule::{Obstacle, Target};
use crate::{ItemId, PlanId};

/// The item is `None` for a delegate.
type Place = (Permit<Start>, Option<ItemId>);

impl Supervisor<'_> {
    pub fn spawn_asked(&mut self, run: String, spawn: &Spawn) -> Reply {
        self.call_began(run, spawn.call.clone());
        self.schedule.cancel_reservation(&spawn.call);
        match self.place(spawn, &self.state.rights()) {
            Ok(None) => Reply::None,
            Ok(Some((permit, item))) => {
                self.take_up(permit.plan());
                let refusable = item.as_ref().filter(|_| self.cx.host.abilities.refuses_calls);
                if let Some(reason) = refusable.and_then(|item| self.tell_assumed_ends(&permit, item)) {
                    self.call_ended(&spawn.call, false);
                    return Reply::Refusal(reason);
                }
                self.end_doubt(permit.plan());
                let reply = self.manner_of_spawn(permit.plan(), item.is_some());
                self.schedule.reserve(self.cx, &permit, item, spawn, matches!(reply, Reply::Spawn { quiet: true, .. }));
                reply
            }
            // It is placed when it returns.
            Err(_) if !self.cx.host.abilities.refuses_calls => Reply::None,
            Err(reason) => {
                self.call_ended(&spawn.call, false);
                Reply::Refusal(reason)
            }
        }
    }

    /// The end of a delegate is always announced, since it has no report to stand for its reply.
    fn manner_of_spawn(&self, plan: &PlanId, has_item: bool) -> Reply {
        let abilities = self.cx.host.abilities;
        let Some(plan) = self.schedule.plan(plan).filter(|_| abilities.rewrites_calls) else { return Reply::None };
        let would_dispatch = self.state.would_dispatch(self.cx, plan);
        // A host can take silence for a failure, when nothing more is to come of a turn.
        let will_reply = abilities.waits_in_turn || self.state.rights().are_a_persons();
        match plan.notes.own.unattended {
            _ if has_item && (would_dispatch || abilities.waits_in_turn) => {
                Reply::Spawn { quiet: will_reply, lends_seat: would_dispatch && self.may_lend_seat(plan) }
            }
            true => Reply::None,
            false => Reply::SpawnPrivately,
        }
    }

    pub fn spawn_returned(&mut self, spawn: &Spawn, child: Option<&Child>) {
        self.call_ended(&spawn.call, child.is_some());
        let Some(child) = child else {
            if self.schedule.cancel_reservation(&spawn.call) && self.schedule.is_idle() {
                self.state.agent.edit().spawn_refused();
            }
            return;
        };
        self.state.agent.edit().forget_refusals();
        let is_known = self.schedule.plan_of(&child.key.as_str().into()).is_some();
        if !is_known && !self.schedule.has_reservation(&spawn.call) {
            match self.place_in_hindsight(spawn) {
                Some(target) => self.schedule.reserve_in_hindsight(self.cx, target, spawn),
                // The host announces the end of a subagent that no plan has as it always does.
                None if !child.private => self.state.agent.edit().subagent_ended(Launch::Aloud),
                None => {}
            }
        }
        if let Some(plan) = self.schedule.spawn_accepted(self.cx, &spawn.call, child) {
            self.worker_started(&plan);
        } else if self.cx.host.abilities.agent_leads {
            self.helper_started();
        }
    }

    /// The child holds its item like any other, so that a retry makes no second worker beside it.
    pub fn spawn_in_doubt(&mut self, spawn: &Spawn, child: &Child) {
        self.spawn_returned(spawn, Some(child));
        self.schedule.doubt_start(self.cx, &child.key.as_str().into());
    }

    /// Nothing is built on an end that is only assumed before the agent has seen the worker's last words.
    fn tell_assumed_ends(&mut self, permit: &Permit<Start>, item: &ItemId) -> Option<String> {
        let assumed = self.schedule.take_unheard_ends(permit, item);
        let plan = self.schedule.plan(permit.plan()).filter(|_| !assumed.is_empty())?;
        Some(refusal::assumed_ends(plan, &assumed))
    }

    /// The person has written since, and the agent takes that for the word.
    fn end_doubt(&mut self, id: &PlanId) {
        let doubted = self.schedule.plan(id).filter(|plan| plan.waits_for_a_word());
        if let Some(permit) = doubted.and_then(|plan| self.state.rights().authorize::<Resume>(plan).ok()) {
            self.resume(&permit.to_release());
        }
    }

    /// For a spawn that went ahead while planrail was down.
    fn place_in_hindsight(&self, spawn: &Spawn) -> Option<Target> {
        let turn = self.state.turn.as_ref();
        let rights = turn.map_or_else(|| self.state.rights(), |turn| self.state.rights_of(turn));
        let named = || self.schedule.named_item(spawn).map(|(plan, item)| (plan.id.clone(), Some(item)));
        let open = || Some((self.schedule.plans().rfind(|plan| plan.is_active())?.id.clone(), None));
        let (plan, item) = match self.place(spawn, &rights) {
            Ok(place) => place.map(|(permit, item)| (permit.plan().clone(), item))?,
            Err(_) => named().or_else(open)?,
        };
        // Only its requester can undo a plan's stop. For anybody else, the spawn is as void as one from before it.
        let is_void = self.schedule.plan(&plan).is_some_and(|plan| plan.is_closed() && !rights.speak_for(plan));
        Some(Target { plan, item, epoch: if is_void { Epoch::default() } else { rights.latest_epoch() } })
    }

    /// `None` is a spawn that is no business of any plan.
    fn place(&self, spawn: &Spawn, rights: &Rights) -> Result<Option<Place>, String> {
        let taken = |plan: &Plan| self.state.has_taken_up(&plan.id);
        let unplanned = rights.are_background() && !self.schedule.plans().any(|plan| taken(plan) && plan.is_active());
        // A job that runs every day may well repeat the words of yesterday's plan.
        let leads = self.cx.host.abilities.agent_leads;
        let is_history = |plan: &Plan| match leads {
            true => !plan.is_active() && plan.is_closed() && !taken(plan),
            false => unplanned && plan.is_closed() && !plan.is_stopped(),
        };
        if let Some((plan, item)) = self.schedule.named_item(spawn).filter(|(plan, _)| !is_history(plan)) {
            let permit = rights.authorize(plan).map_err(|denied| refusal::no_spawn(&refusal::denied(plan, denied)))?;
            return match self.schedule.obstacle(self.cx, &permit, &item) {
                // A second pair of hands, or of eyes.
                Some(Obstacle::HasWorker | Obstacle::Ended(Status::Completed)) if leads => Ok(Some((permit, None))),
                Some(obstacle) => Err(refusal::no_spawn(&refusal::obstacle(plan, &item, &obstacle, self.cx.host))),
                None => Ok(Some((permit, Some(item)))),
            };
        }
        match (unplanned, leads) {
            (true, _) => Ok(None),
            (false, true) => self.place_helper(rights),
            (false, false) => self.place_unnamed(rights).map(Some),
        }
    }

    /// It helps with the plan in hand, if there is one. That is no way round a hold or a stop of what the turn was doing.
    fn place_helper(&self, rights: &Rights) -> Result<Option<Place>, String> {
        let in_hand =
            |plan: &Plan| self.state.has_taken_up(&plan.id) && (plan.is_active() || rights.are_void_for(plan));
        let Some(plan) = self.schedule.plans().rfind(|plan| in_hand(plan)) else {
            let open = self.schedule.plans().rfind(|plan| plan.has_workers() && plan.phase == Phase::Open);
            return Ok(open.and_then(|plan| Some((rights.authorize(plan).ok()?, None))));
        };
        if plan.hangs_on_approval() {
            return Err(refusal::nothing_ready(plan, self.cx.host));
        }
        let permit = rights.authorize(plan).map_err(|denied| refusal::no_spawn(&refusal::denied(plan, denied)))?;
        Ok(Some((permit, None)))
    }

    /// This turn's plans come first. One that was left long ago has to be named.
    fn place_unnamed(&self, rights: &Rights) -> Result<Place, String> {
        let offers_work =
            |plan: &&Plan| plan.is_active() && refusal::hold(plan).is_none() && rights.authorize::<Start>(plan).is_ok();
        let mut open: Vec<&Plan> = self.schedule.plans().map(|plan| &**plan).filter(offers_work).collect();
        let Some(latest) = open.iter().copied().max_by_key(|plan| self.state.has_taken_up(&plan.id)) else {
            let held =
                self.schedule.plans().rev().filter(|plan| !plan.is_closed()).find_map(|plan| refusal::hold(plan));
            return Err(refusal::no_spawn(held.as_deref().unwrap_or(refusal::PLAN_FIRST)));
        };
        open.sort_by_key(|plan| !self.state.has_taken_up(&plan.id));
        let (plan, item) = match self.schedule.next_item(&open) {
            _ if latest.hangs_on_approval() => return Err(refusal::nothing_ready(latest, self.cx.host)),
            _ if !self.cx.settings.coordinator_mode => (latest, None),
            Some((plan, item)) => (plan, Some(item)),
            None => return Err(refusal::nothing_ready(latest, self.cx.host)),
        };
        let permit = rights.authorize(plan).map_err(|denied| refusal::no_spawn(&refusal::denied(plan, denied)))?;
        Ok((permit, item))
    }
}
