//! What a `plan_write` does to a plan and its workers.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::corrections::{Correction, Corrector};
use super::terms::{NewNotes, differ};
use super::{Schedule, Tracked};
use crate::grant::{NewPlanPermit, Permit, Revise};
use crate::host::Context;
use crate::plan::{Diff, Fact, Item, Items, Mode, Notes, Phase, Plan, Route, Spent, Status, StopReason, Touched};
use crate::write::{Amendment, Applied, Call, Revision};
use crate::{ExecutionId, ItemId, PlanId};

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

#[derive(Default)]
pub(crate) struct Revised {
    pub applied: Applied,
    pub corrections: Vec<Correction>,
    /// Completed items that were given new words, and keep their old ones.
    pub kept_words: Vec<ItemId>,
    /// Running items that were edited. Each one's worker is to be told.
    pub redirected: Vec<ItemId>,
}

impl Change {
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
        title: &str,
        route: Option<Route>,
        unattended: bool,
    ) -> PlanId {
        *self.plans_created.edit() += 1;
        let id = PlanId::derive(&[cx.key, &cx.now.wall.0.to_string(), &self.plans_created.to_string()]);
        let mut plan = Plan::new(id.clone(), cx.key.clone(), Mode::Steered, cx.host.name, title, cx.now.wall);
        (plan.route, plan.display, plan.notes.own.unattended) = (route, cx.settings.display(), unattended);
        plan.notes.own.spent = Some(Spent::default());
        self.plans.0.push(Tracked::from_elsewhere(plan));
        id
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
        let Some(plan) = self.plans.permitted(permit) else { return Revised::default() };
        let corrector =
            Corrector { max_attempts: cx.settings.max_attempts, for_person: permit.is_for_person(), witness };
        let (was_active, mut revised, mut reopened) = (plan.is_active(), Revised::default(), Vec::new());
        let changed = plan.rewrite(|plan, touched| {
            (revised, reopened) = apply(plan, touched, (call, change), &corrector, cx);
            revised.applied.diff.as_ref().map(drop)
        });
        changed.into_iter().for_each(|()| plan.stamp(cx.now));
        if let Some(diff) = revised.applied.diff.as_ref().filter(|diff| !diff.is_empty()) {
            plan.record(Fact::Revised { revision: plan.revision, diff: diff.clone() }, cx.now);
            reopened.iter().for_each(|(item, reason)| self.reject(cx, permit.plan(), item, reason));
            self.rebind_workers(cx, permit.plan(), diff);
            self.follow(cx, permit.plan(), diff, author);
            self.stop_what_was_given_up(cx, permit.plan(), diff, was_active && author == Author::MainAgent);
        }
        self.redirect_workers(permit.plan(), &revised.redirected);
        revised
    }

    fn redirect_workers(&mut self, plan: &PlanId, items: &[ItemId]) {
        let Some(plan) = self.plans.get(plan).filter(|_| !items.is_empty()) else { return };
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

/// Also returns the completed items that the write has sent back, with its reasons.
fn apply(
    plan: &mut Plan,
    touched: &mut Touched,
    (call, change): (&Call, Change),
    corrector: &Corrector,
    cx: Context,
) -> (Revised, Vec<(ItemId, String)>) {
    let (mut revised, mut notes, mut reopened) = (Revised::default(), NewNotes::default(), Vec::new());
    let mut correct = |plan: &Plan, list: Option<&Items>, written: &mut Vec<(ItemId, Status)>| {
        let items = list.unwrap_or(&plan.items);
        notes = NewNotes::of(plan, list, &call.terms_for(items));
        written.retain(|(id, status)| !notes.rejected.contains_key(id) || *status == Status::Failed);
        let failed: HashSet<ItemId> =
            written.iter().map(|(id, _)| id.clone()).filter(|id| notes.rejected.contains_key(id)).collect();
        written
            .extend(notes.rejected.keys().filter(|id| !failed.contains(*id)).map(|id| (id.clone(), Status::Pending)));
        written.sort_by_key(|(id, _)| items.position(id));
        revised.corrections = corrector.corrections(plan, (items, &mut notes), written);
        let corrected: HashMap<&ItemId, Status> = revised.corrections.iter().map(|it| (&it.item, it.status)).collect();
        written.iter_mut().for_each(|(id, status)| *status = corrected.get(id).copied().unwrap_or(*status));
        let was_completed = |id: &ItemId| plan.items.get(id).is_some_and(|old| old.status == Status::Completed);
        let left = written.iter().filter(|(id, status)| *status != Status::Completed && was_completed(id));
        reopened = left.map(|(id, _)| (id.clone(), notes.rejected.get(id).cloned().unwrap_or_default())).collect();
        notes.reworded.clone()
    };
    let (mut reworded, mut kept_words) = (Vec::new(), Vec::new());
    let mut applied = match change {
        Change::List(revision) => {
            if !revision.renamed.is_empty() {
                rename(&mut plan.notes, &revision.renamed);
                // An id also stands in the items that depend on it.
                touched.items.extend(plan.items.iter().map(|item| &item.id).chain(revision.renamed.values()).cloned());
                touched.executions.extend(0..plan.executions.len());
                touched.order = true;
            }
            revision.carry_out(plan, cx.now.wall, |plan: &Plan, items: &mut Items| {
                let is_changed = |item: &&Item| plan.items.get(&item.id).is_none_or(|old| old.status != item.status);
                let mut written: Vec<_> =
                    items.iter().filter(is_changed).map(|it| (it.id.clone(), it.status)).collect();
                reworded = correct(plan, Some(items), &mut written);
                written.iter().for_each(|(id, status)| _ = items.set_status(id, *status, cx.now.wall));
                kept_words = keep_words_of_done(plan, items, &reworded);
            })
        }
        Change::Statuses(amendment) => {
            amendment.carry_out(plan, cx.now.wall, |plan, written| reworded = correct(plan, None, written))
        }
    };
    let noted = notes.apply(plan, applied.diff.as_ref().map_or(&[], |diff| &diff.dropped));
    if !noted.is_empty() {
        touched.items.extend(noted);
        applied.diff.get_or_insert_default();
    }
    if let Some(diff) = &applied.diff {
        let mentioned = diff.added.iter().chain(&diff.moved).chain(&diff.edited).map(|item| &item.id);
        touched.items.extend(mentioned.chain(diff.dropped.iter().map(|item| &item.id)).cloned());
        touched.order |= diff.reordered || !diff.added.is_empty() || !diff.dropped.is_empty();
        if !diff.dropped.is_empty() {
            touched.executions.extend((0..plan.executions.len()).filter(|at| plan.executions[*at].item.is_none()));
        }
    }
    let busy = if reworded.is_empty() { HashSet::new() } else { plan.busy_items() };
    reworded.retain(|id| busy.contains(id) && plan.items.get(id).is_some_and(|item| item.status.is_open()));
    reworded.sort();
    reworded.dedup();
    (Revised { applied, kept_words, redirected: reworded, ..revised }, reopened)
}

/// A tick is for the words that the work was done under. Returns the items whose new content was therefore not taken.
fn keep_words_of_done(plan: &Plan, items: &mut Items, reworded: &[ItemId]) -> Vec<ItemId> {
    let busy = if reworded.is_empty() { HashSet::new() } else { plan.busy_items() };
    let mut kept = Vec::new();
    for old in reworded.iter().filter_map(|id| plan.items.get(id)) {
        let Some(new) = items.get(&old.id).filter(|new| new.status == Status::Completed) else { continue };
        if old.status == Status::Completed || busy.contains(&old.id) {
            kept.extend(differ(&old.content, &new.content).then(|| old.id.clone()));
            items.restore_words(old);
        }
    }
    kept
}

/// Follows items that the agent now calls by other ids.
fn rename(notes: &mut Notes, new_ids: &HashMap<ItemId, ItemId>) {
    let follow = |id: ItemId| new_ids.get(&id).cloned().unwrap_or(id);
    let own = &mut notes.own;
    own.queue = take(&mut own.queue).into_iter().map(follow).collect();
    own.unseen = take(&mut own.unseen).into_iter().map(follow).collect();
    own.attempts_allowed = take(&mut own.attempts_allowed).into_iter().map(|(id, n)| (follow(id), n)).collect();
    notes.items = take(&mut notes.items).into_iter().map(|(id, notes)| (follow(id), notes)).collect();
}

fn became(diff: &Diff, status: Status) -> impl Iterator<Item = ItemId> {
    diff.added.iter().chain(&diff.moved).filter(move |item| item.status == status).map(|item| item.id.clone())
}
