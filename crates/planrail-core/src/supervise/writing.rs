//! `plan_write` on a steered session: which plan it means, and whether its author may.

use serde_json::Value;

use super::Supervisor;
use super::creating::{Novelty, is_asked_anew};
use super::turn::{Planning, Turn};
use crate::grant::{Denied, Permit, Release, Resume, Revise, Rights};
use crate::host::Reply;
use crate::plan::{Diff, Momentum, Phase, Plan, Reason, Route, Status};
use crate::prompt::{self, refusal};
use crate::schedule::{Author, Change, Hold, Revised, Tracked};
use crate::text::quote;
use crate::write::{Call, Edit, Refusal, changes};
use crate::{ExecutionId, PlanId};

impl Supervisor<'_> {
    pub fn write(&mut self, arguments: &Value, route: Option<Route>) -> Reply {
        let call = Call::read(arguments).inspect(|call| self.take_over_listed_plan(call));
        let written = call.and_then(|call| match self.kept_by_gate(&call) {
            Some(kept) => self.write_in_place_of(&call, (&kept, Novelty::Unknown), route),
            None if self.waits(&call) && call.has_no_changes() => self.wait_in_turn(&call),
            None => self.write_as_coordinator(&call, (arguments, Novelty::Unknown), route),
        });
        written.unwrap_or_else(|refusal| Reply::Refusal(refusal.to_string()))
    }

    /// `call` only names a list, which `arguments` has. Whatever else it says is a change to that list.
    pub(super) fn write_in_place_of(
        &mut self,
        call: &Call,
        (arguments, novelty): (&Value, Novelty),
        route: Option<Route>,
    ) -> Result<Reply, Refusal> {
        let whole = Call::read(arguments)?;
        let made = self.write_as_coordinator(&whole, (arguments, novelty), route.clone())?;
        let (Reply::Answer { text, plans }, Some(change)) = (&made, call.remainder(whole.title().unwrap_or_default()))
        else {
            return Ok(made);
        };
        self.write_as_coordinator(&change, (arguments, Novelty::Unknown), route).or_else(|Refusal(why)| {
            Ok(Reply::Answer {
                text: format!("{text}\nYour changes to it were not taken: {why}"),
                plans: plans.clone(),
            })
        })
    }

    pub fn write_for_parent(&mut self, delegate: &ExecutionId, arguments: &Value) -> Reply {
        let written = Call::read(arguments).and_then(|call| self.write_as_delegate(delegate, call));
        written.unwrap_or_else(|refusal| Reply::Refusal(refusal.to_string()))
    }

    pub(super) fn write_as_coordinator(
        &mut self,
        call: &Call,
        (arguments, novelty): (&Value, Novelty),
        route: Option<Route>,
    ) -> Result<Reply, Refusal> {
        let rights = self.state.rights();
        let target = call.target(self.remembered_plans())?.filter(|_| matches!(novelty, Novelty::Unknown));
        let may_repeat = target.is_some_and(|plan| is_asked_anew(plan, &rights));
        let is_new_title = target.is_none() && matches!(novelty, Novelty::Unknown);
        let (id, change) = match (call.intent(target, may_repeat)?, target.map(|plan| plan.id.clone())) {
            (Edit::Clear, Some(id)) => return self.clear(&id, &rights),
            (Edit::Revise(revision), Some(id)) => (id, Change::List(revision)),
            (Edit::Amend(amendment), Some(id)) => (id, Change::Statuses(amendment)),
            (Edit::Create(revision), _) => {
                let permit = self.authorize_new_plan(call, &rights)?;
                if let Some(reason) = is_new_title.then(|| self.turn_back(call, arguments, &revision)).flatten() {
                    return Ok(Reply::Refusal(reason));
                }
                (self.create(permit, call.title().unwrap_or_default(), novelty, route), Change::List(revision))
            }
            (_, None) => {
                let text = "No plan has that title, so nothing was cleared.".to_owned();
                return Ok(Reply::Answer { text, plans: Vec::new() });
            }
        };
        self.change_plan(id, call, change, &rights)
    }

    fn change_plan(&mut self, id: PlanId, call: &Call, change: Change, rights: &Rights) -> Result<Reply, Refusal> {
        let permit = self.authorize::<Revise>(&id, rights)?;
        // Its workers have the requester's rights, so nobody else gives them work.
        let is_intrusion =
            |plan: &Plan| rights.are_a_bystanders(plan) && (change.rewords(plan) || call.sets_terms(plan));
        if self.schedule.plan(&id).is_some_and(|plan| !plan.items.is_empty() && is_intrusion(plan)) {
            return Err(refusal::write(Denied::NotTheirs));
        }
        let was_stopped = |plan: &Plan| plan.is_stopped() || (plan.is_closed() && plan.was_ever_stopped());
        let revives = (change.has_open_items() || call.asks_for_rework())
            && self.schedule.plan(&id).is_some_and(|plan| was_stopped(plan));
        let revival = revives.then(|| self.authorize::<Release>(&id, rights)).transpose()?;
        if let Some(plan) = self.schedule.plan(&id).filter(|plan| call.resume && plan.is_stopped() && !revives) {
            return Ok(Reply::Refusal(refusal::not_resumed(plan)));
        }
        self.take_up(&id);
        self.go_on_if_started(&id, &change, rights);
        let no_solo = (call.solo && !self.cx.host.abilities.allows_solo).then(|| refusal::NO_SOLO.to_owned());
        if call.solo && no_solo.is_none() {
            self.schedule.go_solo(&permit);
        }
        let not_resumed = self.take_word_to_resume(&id, call, rights);
        let (approved, not_approved) = self.word_of_approval(&id, call, rights);
        self.approve(&approved);
        let mut revised = self.revise(&permit, (call, change), Author::MainAgent, revival);
        // An edit asks for approval anew, but "yes, and make it formal" covers the edit that comes with it.
        self.approve(&approved);
        if let Some(question) = call.waiting_for() {
            self.wait_for_person(&id, question);
        }
        self.note_review(&id, &revised);
        // Such a write is no idle one, though it leaves the list as it was.
        if call.resume || call.solo || !call.approved.is_empty() || call.waiting_for().is_some() {
            revised.applied.diff.get_or_insert_default();
        }
        let turns = self.state.agent.turns();
        self.watch(&id).into_iter().for_each(|watch| watch.written_in(turns));
        if call.is_own_list {
            let mut moved = revised.applied.diff.iter().flat_map(|diff| &diff.moved);
            let plan = self.schedule.plan(&id).filter(|_| moved.any(|item| item.status == Status::Completed));
            let mut lines = prompt::remarks(&revised);
            lines.extend(plan.and_then(|plan| prompt::outdated(plan)));
            return Ok(Reply::Answer { text: lines.join("\n"), plans: vec![id] });
        }
        let mut lines = self.written(&id, &revised);
        lines.extend(no_solo.into_iter().chain(not_resumed).chain(not_approved));
        if self.waits(call) && self.goes_on_waiting(&id) {
            self.schedule.tell(&id, lines.join("\n"));
            return Ok(Reply::Pending);
        }
        lines.extend(self.after_write(&id));
        Ok(Reply::Answer { text: lines.join("\n"), plans: vec![id] })
    }

    /// For an agent that does steps itself, starting one is what a spawn is for a coordinator.
    fn go_on_if_started(&mut self, id: &PlanId, change: &Change, rights: &Rights) {
        let is_started =
            |plan: &&Tracked| self.cx.host.abilities.agent_leads && plan.waits_for_a_word() && change.starts_work(plan);
        if let Some(permit) =
            self.schedule.plan(id).filter(is_started).and_then(|plan| rights.authorize::<Resume>(plan).ok())
        {
            self.release(&permit.to_release());
        }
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

    pub(super) fn authorize<A: crate::grant::Named>(
        &self,
        plan: &PlanId,
        rights: &Rights,
    ) -> Result<Permit<A>, Refusal> {
        self.schedule.plan(plan).ok_or(Denied::Voided).and_then(|plan| rights.authorize(plan)).map_err(refusal::write)
    }

    pub(super) fn clear(&mut self, id: &PlanId, rights: &Rights) -> Result<Reply, Refusal> {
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

    pub(super) fn revise(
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
        let only_tidies =
            self.cx.host.abilities.agent_leads && !self.state.running_turn().is_some_and(|turn| turn.deeds().worked);
        if let Some(watch) = self.watch(id) {
            // Ticking off what was already told to the person is no new work to tell of.
            let answered = watch.since_progress().answered;
            let is_progress = watch.count_progress(completed);
            if is_progress && will_be_judged {
                watch.drop_reminder();
            }
            // What a new list gives as completed was done before there was a plan. A tick can also come late.
            if is_progress && !is_first_list && !(only_tidies && watch.momentum() == Momentum::Rested) {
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
