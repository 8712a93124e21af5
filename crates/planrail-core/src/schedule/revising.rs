//! What a `plan_write` does to a plan and its workers.

use std::collections::HashSet;
use std::mem::take;

use super::corrections::Corrector;
use super::vetting::{Revised, Vetting};
use super::{Schedule, Tracked};
use crate::grant::{NewPlanPermit, Permit, Revise};
use crate::host::Context;
use crate::plan::{Diff, Fact, Item, Mode, Phase, Plan, Route, Spent, Status, StopReason};
use crate::text::clip;
use crate::write::{Amendment, Call, Revision};
use crate::{ExecutionId, ItemId, PlanId};

const REQUEST_CHARS: usize = 1_000;

/// What is known of a plan before its items.
pub(crate) struct Outset<'a> {
    pub title: &'a str,
    pub route: Option<Route>,
    pub unattended: bool,
    pub request: &'a str,
    pub repeats: Option<&'a PlanId>,
}

pub(crate) enum Change {
    List(Revision),
    Statuses(Amendment),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Author<'a> {
    MainAgent,
    /// Its parent has not seen the write, and still has the result to give.
    Delegate(&'a ExecutionId),
}

impl Change {
    /// Whether it adds an item, or changes the words or the dependencies of one.
    pub fn rewords(&self, plan: &Plan) -> bool {
        let Change::List(revision) = self else { return false };
        let is_same = |old: &Item, new: &Item| {
            (&old.content, &old.agent_task, &old.blocked_by) == (&new.content, &new.agent_task, &new.blocked_by)
        };
        revision.items.iter().any(|new| plan.items.get(&new.id).is_none_or(|old| !is_same(old, new)))
    }

    /// Whether it says that work on an item has begun, or is done.
    pub fn starts_work(&self, plan: &Plan) -> bool {
        let starts = |id: &ItemId, status| {
            matches!(status, Status::InProgress | Status::Completed)
                && plan.items.get(id).is_none_or(|old| old.status != status)
        };
        match self {
            Change::List(revision) => revision.items.iter().any(|item| starts(&item.id, item.status)),
            Change::Statuses(amendment) => amendment.statuses.iter().any(|(id, status)| starts(id, *status)),
        }
    }

    /// Whether it asks for any work.
    pub fn has_open_items(&self) -> bool {
        match self {
            Change::List(revision) => revision.items.iter().any(|item| item.status.is_open()),
            Change::Statuses(amendment) => amendment.statuses.iter().any(|(_, status)| status.is_open()),
        }
    }
}

impl Schedule {
    /// A plan with no items yet.
    pub fn create(
        &mut self,
        cx: Context,
        _: NewPlanPermit,
        Outset { title, route, unattended, request, repeats }: Outset,
    ) -> PlanId {
        *self.plans_created.edit() += 1;
        let id = PlanId::derive(&[cx.key, &cx.now.wall.0.to_string(), &self.plans_created.to_string()]);
        let mut plan = Plan::new(id.clone(), cx.key.clone(), Mode::Steered, cx.host.name, title, cx.now.wall);
        (plan.route, plan.display, plan.notes.own.unattended) = (route, cx.settings.display(), unattended);
        plan.notes.own.request = clip(request, REQUEST_CHARS).into_owned();
        plan.notes.own.repeats = repeats.cloned();
        plan.notes.own.only_watched = cx.host.abilities.agent_leads && !cx.host.abilities.refuses_calls;
        plan.notes.own.spent = Some(Spent::default());
        self.plans.0.push(Tracked::from_elsewhere(plan));
        id
    }

    pub fn reserve_for_owners(&mut self, permit: &Permit<Revise>) {
        self.plans.permitted(permit).into_iter().for_each(|plan| plan.edit_notes().owners_only = true);
    }

    pub fn go_solo(&mut self, permit: &Permit<Revise>) {
        self.plans.permitted(permit).into_iter().for_each(|plan| plan.edit_notes().solo = true);
    }

    pub fn follow_own_list(&mut self, permit: &Permit<Revise>, follows: bool) {
        self.plans.permitted(permit).into_iter().for_each(|plan| plan.edit_notes().listed = follows);
    }

    /// `plan_write` takes over a plan that has followed the agent's own list.
    pub fn take_from_own_list(&mut self, permit: &Permit<Revise>, title: &str) {
        if let Some(plan) = self.plans.permitted(permit).map(Tracked::edit) {
            (plan.title, plan.notes.own.listed) = (title.to_owned(), false);
        }
    }

    /// The last items stay as they were.
    pub fn clear(&mut self, cx: Context, permit: &Permit<Revise>) {
        self.stop_workers(cx, permit.plan(), |_| true);
        if let Some(plan) = self.plans.permitted(permit).filter(|plan| plan.is_active()) {
            plan.enter(Phase::Cleared, cx.now);
        }
    }

    pub fn revise(
        &mut self,
        cx: Context,
        permit: &Permit<Revise>,
        (call, change): (&Call, Change),
        author: Author,
    ) -> Revised {
        let agent = if let Author::Delegate(id) = author { Some(id) } else { None };
        let witness = self.witness_of(agent).cloned().unwrap_or_default();
        let (max_attempts, running) = (cx.settings.max_attempts, self.words_at_work(permit.plan()));
        let corrector = Corrector { max_attempts, for_person: permit.is_for_person(), witness, running };
        let Some(plan) = self.plans.permitted(permit) else { return Revised::default() };
        let (was_active, mut revised) = (plan.is_active(), Revised::default());
        let changed = plan.rewrite(|plan, touched| {
            revised = Vetting::new(call, corrector, cx.now.wall).apply(change, plan, touched);
            revised.applied.diff.as_ref().map(drop)
        });
        changed.into_iter().for_each(|()| plan.stamp(cx.now));
        if let Some(diff) = revised.applied.diff.as_ref().filter(|diff| !diff.is_empty()) {
            plan.record(Fact::Revised { revision: plan.revision, diff: diff.clone() }, cx.now);
            if !revised.reworded.is_empty() {
                plan.supersede(&revised.reworded.iter().collect());
            }
            self.reject(cx, permit.plan(), &revised.rejections);
            self.rebind_workers(cx, permit.plan(), diff);
            self.follow(cx, permit.plan(), diff, author);
            self.stop_what_was_given_up(cx, permit.plan(), diff, was_active && author == Author::MainAgent);
            // The write's result says what may start.
            self.plans.permitted(permit).into_iter().for_each(Tracked::follow_approvals);
        }
        self.redirect_workers(permit.plan(), &revised.redirected);
        revised
    }

    fn redirect_workers(&mut self, plan: &PlanId, items: &[ItemId]) {
        let Some(plan) = self.plans.get(plan).filter(|_| !items.is_empty()) else { return };
        let items: HashSet<&ItemId> = items.iter().collect();
        for (id, worker) in self.workers.edit() {
            let is_its = plan.execution(id).and_then(|run| run.item.as_ref()).is_some_and(|item| items.contains(item));
            if let Some(evidence) = worker.evidence_mut().filter(|_| is_its) {
                evidence.item_changed = true;
            }
        }
    }

    fn follow(&mut self, cx: Context, plan: &PlanId, diff: &Diff, author: Author) {
        let Some(plan) = self.plans.get_mut(plan) else { return };
        let mut queue = take(&mut plan.edit_notes().queue);
        queue.retain(|id| plan.items.get(id).is_some_and(|item| item.status == Status::InProgress));
        queue.extend(became(diff, Status::InProgress));
        plan.edit_notes().queue = queue;
        for item in &diff.moved {
            if item.status.is_open() {
                plan.allow_attempt(&item.id, cx.settings.max_attempts);
            } else if author != Author::MainAgent {
                // The parent's own stale list must not undo it.
                plan.edit_notes().unseen.insert(item.id.clone());
            }
        }
        if plan.is_active() {
            plan.edit_notes().closed = false;
        }
    }

    fn stop_what_was_given_up(&mut self, cx: Context, id: &PlanId, diff: &Diff, may_stop_plan: bool) {
        let Some(plan) = self.plans.get_mut(id) else { return };
        let any_became = |status| became(diff, status).next().is_some();
        let cancels_rest = may_stop_plan && !plan.is_active() && any_became(Status::Cancelled);
        // Cancelling what proved needless, while ticking off the rest, is a finish.
        if cancels_rest && (plan.has_workers() || !any_became(Status::Completed)) {
            return self.stop_plan(cx, id, StopReason::Agent, &[]);
        }
        // Otherwise a worker that always hangs could be failed and spawned again for ever.
        for item in became(diff, Status::Failed) {
            if plan.busy_items().contains(&item) {
                plan.spend_attempt(&item, cx.settings.max_attempts);
            }
        }
        let given_up: Vec<ItemId> = became(diff, Status::Cancelled).chain(became(diff, Status::Failed)).collect();
        if !given_up.is_empty() {
            self.stop_workers(cx, id, |item| item.is_some_and(|item| given_up.contains(item)));
        }
        self.count_own_work(id, |_| {});
    }
}

fn became(diff: &Diff, status: Status) -> impl Iterator<Item = ItemId> {
    diff.added.iter().chain(&diff.moved).filter(move |item| item.status == status).map(|item| item.id.clone())
}
