//! A new plan: the gate before it, whom it is for, and how it sets out.

use planrail_classify::can_read;
use serde_json::Value;

use super::Supervisor;
use super::turn::Planning;
use crate::PlanId;
use crate::grant::{NewPlanPermit, Permit, Rights};
use crate::host::Origin;
use crate::plan::{Phase, Plan, Route, StopReason};
use crate::prompt::refusal;
use crate::schedule::{Hold, Outset, Sequel};
use crate::settings::ConfirmationGate;
use crate::text::{gist, quote};
use crate::write::{Call, Refusal, Revision};

/// Whether a write is known to be for a new plan.
#[derive(Clone, Copy)]
pub(super) enum Novelty<'a> {
    Unknown,
    /// It takes the steps of this earlier plan.
    Repeats(&'a Plan),
}

impl Supervisor<'_> {
    pub(super) fn authorize_new_plan(&self, call: &Call, rights: &Rights) -> Result<NewPlanPermit, Refusal> {
        let namesake = call.target(self.schedule.plans().map(|plan| &**plan))?;
        rights.authorize_new_plan(namesake).map_err(refusal::write)
    }

    /// Why the gate turns a new title back, if it does.
    pub(super) fn turn_back(&mut self, call: &Call, arguments: &Value, revision: &Revision) -> Option<String> {
        let askable = self.state.rights().are_a_persons() && revision.items.iter().any(|item| item.status.is_open());
        let (title, turn) = (call.title().unwrap_or_default(), self.state.agent.turns());
        let is_gated = askable && self.cx.settings.confirmation_gate == ConfirmationGate::Once;
        if !is_gated || self.state.gate.edit().passes(title, &revision.items, turn, self.cx.now) {
            return None;
        }
        self.state.running_turn_mut().into_iter().for_each(|turn| turn.planned(Planning::TurnedBack));
        let is_kept = self.state.gate.edit().keep(arguments);
        Some(refusal::ask_first(is_kept, call.solo && self.cx.host.abilities.allows_solo))
    }

    /// The call that the gate turned back, if this one confirms it.
    pub(super) fn kept_by_gate(&self, call: &Call) -> Option<Value> {
        let (kept, turn) = self.state.gate.kept(call.title()?, self.cx.now).filter(|_| call.leaves_list_open())?;
        // Once the person has spoken, an empty list may mean that they no longer want it.
        if call.would_clear() && turn != self.state.agent.turns() {
            return None;
        }
        call.target(self.remembered_plans()).ok()?.is_none().then(|| kept.clone())
    }

    pub(super) fn remembered_plans(&self) -> impl DoubleEndedIterator<Item = &Plan> {
        self.schedule.plans().map(|plan| &**plan).filter(|plan| !is_forgotten(plan))
    }

    /// Makes a plan with no items yet, for the turn under way.
    pub(super) fn create(
        &mut self,
        permit: NewPlanPermit,
        title: &str,
        novelty: Novelty,
        route: Option<Route>,
    ) -> PlanId {
        let rights = self.state.rights();
        self.state.running_turn_mut().into_iter().for_each(|turn| turn.planned(Planning::Made));
        // What kept spawns from working may have passed.
        self.state.agent.edit().forget_refusals();
        let (turn, is_asked_for) = (self.state.running_turn(), !rights.are_background());
        let request = match turn.and_then(|turn| turn.job()) {
            Some(job) => &job.task,
            None if is_asked_for => &self.state.consent.request().text,
            None => "",
        };
        let outset = Outset {
            title,
            route: self.route_for_new_plan(&rights, route),
            unattended: turn.is_some_and(|turn| turn.cause().origin == Origin::Unattended),
            request,
            repeats: if let Novelty::Repeats(source) = novelty { Some(&source.id) } else { None },
        };
        let id = self.schedule.create(self.cx, permit, outset);
        match novelty {
            Novelty::Unknown => self.inherit_terms(&id, &rights),
            Novelty::Repeats(source) => self.inherit_pause(&id, source),
        }
        let context = self.state.agent.context();
        self.watch(&id).into_iter().for_each(|watch| watch.shown_in(context));
        // Nobody is there to press Start for a turn that no person asked for.
        if is_asked_for {
            self.await_beginning(&id);
        }
        id
    }

    fn await_beginning(&mut self, id: &PlanId) {
        let request = self.state.consent.request();
        let (pauses, is_unread) = (request.asks_to_wait, !can_read(&request.text));
        let is_proposed = self.cx.settings.confirmation_gate == ConfirmationGate::Approve;
        self.watch(id).into_iter().for_each(|watch| watch.not_begun());
        if is_proposed {
            self.hold(id, Hold::Proposed);
            self.spare_alert(id);
        }
        if let Some(watch) = self.watch(id) {
            is_unread.then(|| watch.request_unread());
            pauses.then(|| watch.expect_pause());
            // Start is the pause that "show me the plan first" asks for.
            is_proposed.then(|| watch.pass_pause());
        }
    }

    /// A pause that the person asked for belongs to the steps, and only the agent can tell where it lies.
    pub(super) fn inherit_pause(&mut self, id: &PlanId, source: &Plan) {
        let (was, request) = (&source.notes.own.watch, &source.notes.own.request);
        if let Some(watch) = self.watch(id) {
            was.request_unread.then(|| watch.request_unread());
            was.wants_check_ins.then(|| watch.expect_pause());
        }
        if was.request_unread || was.wants_check_ins {
            self.schedule.tell(id, format!("The first time, the person asked: {}", quote(request, 2_000)));
        }
    }

    /// From the latest plan with the same title, even if that was cleared.
    fn inherit_terms(&mut self, id: &PlanId, rights: &Rights) {
        let title = self.schedule.plan(id).map(|plan| gist(&plan.title));
        let namesake = self.schedule.plans().rfind(|plan| plan.id != *id && Some(gist(&plan.title)) == title);
        if let Some(earlier) = namesake.filter(|plan| !is_forgotten(plan)) {
            let sequel = if is_asked_anew(earlier, rights) { Sequel::LaterRequest } else { Sequel::SameJob };
            self.schedule.inherit_terms(&Permit::to_restrain(id), &earlier.id.clone(), sequel);
        }
    }

    /// A turn that the host started knows the chat at best, and not who asked.
    fn route_for_new_plan(&self, rights: &Rights, route: Option<Route>) -> Option<Route> {
        let names_requester = |route: &&Route| route.requester.is_some();
        if rights.are_background() || route.as_ref().is_some_and(|it| names_requester(&it) || rights.are_a_persons()) {
            return route;
        }
        let of_turn = self.state.running_turn().and_then(|turn| turn.cause().route.as_ref());
        of_turn.filter(names_requester).or(self.state.request_route()).cloned().or(route)
    }
}

/// Only a later request can be for the same job again.
pub(super) fn is_asked_anew(plan: &Plan, rights: &Rights) -> bool {
    plan.is_closed() && (rights.are_a_persons() || rights.are_background())
}

/// The conversation that it was made in has been started anew.
fn is_forgotten(plan: &Plan) -> bool {
    plan.phase == Phase::Stopped { reason: StopReason::SessionReset }
}
