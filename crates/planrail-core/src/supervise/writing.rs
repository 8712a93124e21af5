//! `plan_write` on a steered session: which plan it means, and whether its author may.

use planrail_classify::can_read;
use serde_json::Value;

use super::Supervisor;
use super::turn::{Planning, Turn};
use crate::grant::{Denied, Permit, Release, Revise, Rights};
use crate::host::{Origin, Reply};
use crate::plan::{Diff, Momentum, Phase, Plan, Reason, Route, Status, StopReason};
use crate::prompt::{self, refusal};
use crate::schedule::{Author, Change, Hold, Revised, Sequel};
use crate::settings::ConfirmationGate;
use crate::text::{gist, quote};
use crate::write::{Call, Edit, Refusal, Revision, changes};
use crate::{ExecutionId, PlanId};

impl Supervisor<'_> {
    pub fn write(&mut self, arguments: &Value, route: Option<Route>) -> Reply {
        let written = Call::read(arguments).and_then(|call| self.write_as_coordinator(&call, route));
        written.unwrap_or_else(|refusal| Reply::Refusal(refusal.to_string()))
    }

    pub fn write_for_parent(&mut self, delegate: &ExecutionId, arguments: &Value) -> Reply {
        let written = Call::read(arguments).and_then(|call| self.write_as_delegate(delegate, call));
        written.unwrap_or_else(|refusal| Reply::Refusal(refusal.to_string()))
    }

    fn write_as_coordinator(&mut self, call: &Call, route: Option<Route>) -> Result<Reply, Refusal> {
        let rights = self.state.rights();
        let plans = || self.schedule.plans().map(|plan| &**plan);
        let target =
            call.target(plans().filter(|plan| plan.phase != Phase::Stopped { reason: StopReason::SessionReset }))?;
        let may_repeat = target.is_some_and(|plan| is_asked_anew(plan, &rights));
        let (id, change) = match (call.intent(target, may_repeat)?, target.map(|plan| plan.id.clone())) {
            (Edit::Clear, Some(id)) => return self.clear(&id, &rights),
            (Edit::Revise(revision), Some(id)) => (id, Change::List(revision)),
            (Edit::Amend(amendment), Some(id)) => (id, Change::Statuses(amendment)),
            (Edit::Create(revision), target) => match self.create(call, &revision, target.is_none(), route)? {
                Some(id) => (id, Change::List(revision)),
                None => return Ok(Reply::Refusal(refusal::ASK_FIRST.to_owned())),
            },
            (_, None) => {
                let text = "No plan has that title, so nothing was cleared.".to_owned();
                return Ok(Reply::Answer { text, plans: Vec::new() });
            }
        };
        let permit = self.authorize::<Revise>(&id, &rights)?;
        let was_stopped = |plan: &Plan| plan.is_stopped() || (plan.is_closed() && plan.was_ever_stopped());
        let revives = (change.has_open_items() || call.asks_for_rework())
            && self.schedule.plan(&id).is_some_and(|plan| was_stopped(plan));
        let revival = revives.then(|| self.authorize::<Release>(&id, &rights)).transpose()?;
        if let Some(plan) = self.schedule.plan(&id).filter(|plan| call.resume && plan.is_stopped() && !revives) {
            return Ok(Reply::Refusal(refusal::not_resumed(plan)));
        }
        self.take_up(&id);
        let not_resumed = self.take_word_to_resume(&id, call, &rights);
        let (approved, not_approved) = self.word_of_approval(&id, call, &rights);
        self.approve(&approved);
        let mut revised = self.revise(&permit, (call, change), Author::MainAgent, revival);
        // An edit asks for approval anew, but "yes, and make it formal" covers the edit that comes with it.
        self.approve(&approved);
        if let Some(question) = call.waiting_for() {
            self.wait_for_person(&id, question);
        }
        self.note_review(&id, &revised);
        // Such a write is no idle one, though it leaves the list as it was.
        if call.resume || !call.approved.is_empty() || call.waiting_for().is_some() {
            revised.applied.diff.get_or_insert_default();
        }
        let mut lines = self.written(&id, &revised);
        lines.extend(not_resumed.into_iter().chain(not_approved));
        let turns = self.state.agent.turns();
        self.watch(&id).into_iter().for_each(|watch| watch.written_in(turns));
        lines.extend(self.after_write(&id));
        Ok(Reply::Answer { text: lines.join("\n"), plans: vec![id] })
    }

    fn write_as_delegate(&mut self, delegate: &ExecutionId, call: Call) -> Result<Reply, Refusal> {
        let own = self.schedule.plan_of(delegate).ok_or_else(|| Refusal("you have no plan to write to.".into()))?;
        let call = call.or_titled(&own.title);
        let target = call.target(self.schedule.plans().map(|plan| &**plan).filter(|plan| plan.is_active()))?;
        let (id, change) = match (target, call.intent(target, false)?) {
            (Some(plan), Edit::Revise(revision)) => (plan.id.clone(), Change::List(revision)),
            (Some(plan), Edit::Amend(amendment)) => (plan.id.clone(), Change::Statuses(amendment)),
            _ => return Err(refusal::write_of_delegate(own)),
        };
        let is_own = id == own.id;
        let permit = self.authorize::<Revise>(&id, &self.state.consent.agents_rights())?;
        let revised = self.revise(&permit, (&call, change), Author::Delegate(delegate), None);
        let lines = self.written(&id, &revised);
        // Its end will bring a turn only for the plan that it was spawned under.
        if !is_own {
            self.nudge(&id, Reason::WorkerEnded, self.cx.now + self.cx.host.timing.announce);
        }
        Ok(Reply::Answer { text: lines.join("\n"), plans: Vec::new() })
    }

    fn authorize<A: crate::grant::Named>(&self, plan: &PlanId, rights: &Rights) -> Result<Permit<A>, Refusal> {
        self.schedule.plan(plan).ok_or(Denied::Voided).and_then(|plan| rights.authorize(plan)).map_err(refusal::write)
    }

    /// Makes a plan with no items yet. `None` when the gate turns it back.
    fn create(
        &mut self,
        call: &Call,
        revision: &Revision,
        has_new_title: bool,
        route: Option<Route>,
    ) -> Result<Option<PlanId>, Refusal> {
        let (rights, title, gate) =
            (self.state.rights(), call.title().unwrap_or_default(), self.cx.settings.confirmation_gate);
        let namesake = call.target(self.schedule.plans().map(|plan| &**plan))?;
        let permit = rights.authorize_new_plan(namesake).map_err(refusal::write)?;
        let askable = rights.are_a_persons() && revision.items.iter().any(|item| item.status.is_open());
        let passes = !(askable && has_new_title && gate == ConfirmationGate::Once)
            || self.state.gate.edit().passes(title, &revision.items, self.state.agent.turns(), self.cx.now);
        let planning = if passes { Planning::Made } else { Planning::TurnedBack };
        self.state.running_turn_mut().into_iter().for_each(|turn| turn.planned(planning));
        if !passes {
            return Ok(None);
        }
        // What kept spawns from working may have passed.
        self.state.agent.edit().forget_refusals();
        let unattended = self.state.running_turn().is_some_and(|turn| turn.cause().origin == Origin::Unattended);
        let id = self.schedule.create(self.cx, permit, title, self.route_for_new_plan(&rights, route), unattended);
        self.inherit_terms(&id, &rights);
        let is_asked_for = !rights.are_background();
        let (context, pauses) = (self.state.agent.context(), is_asked_for && self.state.consent.request().asks_to_wait);
        let is_proposed = is_asked_for && gate == ConfirmationGate::Approve;
        let is_unread = is_asked_for && !can_read(&self.state.consent.request().text);
        // Nobody is there to press Start for a turn that no person asked for.
        if is_asked_for {
            self.watch(&id).into_iter().for_each(|watch| watch.not_begun());
        }
        if is_proposed {
            self.hold(&id, Hold::Proposed);
            self.spare_alert(&id);
        }
        if let Some(watch) = self.watch(&id) {
            watch.shown_in(context);
            is_unread.then(|| watch.request_unread());
            pauses.then(|| watch.expect_pause());
            // Start is the pause that "show me the plan first" asks for.
            is_proposed.then(|| watch.pass_pause());
        }
        Ok(Some(id))
    }

    /// From the latest plan with the same title, even if that was cleared.
    fn inherit_terms(&mut self, id: &PlanId, rights: &Rights) {
        let title = self.schedule.plan(id).map(|plan| gist(&plan.title));
        let namesake = self.schedule.plans().rfind(|plan| plan.id != *id && Some(gist(&plan.title)) == title);
        let is_forgotten = |plan: &Plan| plan.phase == Phase::Stopped { reason: StopReason::SessionReset };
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

    fn clear(&mut self, id: &PlanId, rights: &Rights) -> Result<Reply, Refusal> {
        let permit = self.authorize::<Revise>(id, rights)?;
        self.take_up(id);
        self.schedule.clear(self.cx, &permit);
        let text = self.schedule.plan(id).map(|plan| match plan.phase {
            Phase::Cleared => changes(plan, None),
            _ => format!("Plan {} has ended, and its card stays as a receipt.", quote(&plan.title, 200)),
        });
        Ok(Reply::Answer { text: text.unwrap_or_default(), plans: Vec::new() })
    }

    fn note_review(&mut self, id: &PlanId, revised: &Revised) {
        let is_edit = |diff: &Diff| {
            *diff != Diff { moved: diff.moved.clone(), ..Diff::default() }
                || diff.moved.iter().any(|item| item.status == Status::Cancelled)
        };
        let is_at_rest = self.state.watches.get(id).is_some_and(|watch| watch.momentum() != Momentum::Going);
        let turn = self.state.running_turn_mut().filter(|turn| turn.deeds().planning != Planning::Made);
        turn.filter(|_| is_at_rest && revised.applied.diff.as_ref().is_some_and(is_edit))
            .into_iter()
            .for_each(Turn::reviewed);
    }

    fn written(&self, id: &PlanId, revised: &Revised) -> Vec<String> {
        self.schedule.plan(id).map(|plan| prompt::written(plan, revised)).unwrap_or_default()
    }

    fn revise(
        &mut self,
        permit: &Permit<Revise>,
        change: (&Call, Change),
        by: Author,
        revival: Option<Permit<Release>>,
    ) -> Revised {
        let id = permit.plan();
        let revised = self.schedule.revise(self.cx, permit, change, by);
        let Some(plan) = self.schedule.plan(id) else { return revised };
        let is_first_list = plan.revision <= 1;
        let (completed, has_open_items) = (plan.completed(), plan.items.iter().any(|item| item.status.is_open()));
        revival.filter(|_| has_open_items).into_iter().for_each(|permit| self.resume(&permit));
        let will_be_judged = self.state.has_taken_up(id);
        if let Some(watch) = self.watch(id) {
            // Ticking off what was already told to the person is no new work to tell of.
            let answered = watch.since_progress().answered;
            let is_progress = watch.count_progress(completed);
            if is_progress && will_be_judged {
                watch.drop_reminder();
            }
            // What a new list gives as completed was done before there was a plan.
            if is_progress && !is_first_list {
                watch.get_going();
            }
            watch.set_answered(answered);
        }
        revised
    }

    fn wait_for_person(&mut self, id: &PlanId, question: &str) {
        let may_wait = |plan: &Plan| {
            plan.is_active() && matches!(plan.phase, Phase::Open | Phase::Stalled | Phase::Waiting { .. })
        };
        if self.schedule.plan(id).is_some_and(|plan| may_wait(plan)) {
            self.hold(id, Hold::Waiting { question: question.to_owned() });
        }
    }
}

/// Only a later request can be for the same job again.
fn is_asked_anew(plan: &Plan, rights: &Rights) -> bool {
    plan.is_closed() && (rights.are_a_persons() || rights.are_background())
}
