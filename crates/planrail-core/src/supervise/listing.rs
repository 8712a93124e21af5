//! The agent's own todo list: which plan it stands for. With `plan_write` beside it, there is still one plan.

use serde_json::Value;

use super::Supervisor;
use super::creating::Novelty;
use crate::PlanId;
use crate::grant::Revise;
use crate::host::Reply;
use crate::plan::{Momentum, Phase, Plan};
use crate::prompt;
use crate::text::gist;
use crate::write::{Call, OwnList};

/// Where a change to the list goes.
enum Home<'a> {
    Plan(&'a Plan),
    NewPlan,
    /// Nowhere, or not yet.
    None,
}

impl Supervisor<'_> {
    /// Returns what the agent has to be told.
    pub fn follow_list(&mut self, mut list: OwnList) -> String {
        let plans = || self.remembered_plans().filter(|plan| plan.phase != Phase::Cleared);
        list.look_for_homes(plans());
        list.renew_tick(plans().rev());
        self.let_go_of_replaced_lists(&list);
        let (plan, title) = match self.home_of(&list) {
            Home::Plan(plan) => (Some(plan), plan.title.clone()),
            Home::NewPlan => (None, self.unused_title(&list.subject)),
            Home::None => return String::new(),
        };
        let (is_new, Some(call)) = (plan.is_none(), list.overlap(plan).write(&title)) else { return String::new() };
        match self.write_as_coordinator(&call, (&Value::Null, Novelty::Unknown), None) {
            Ok(Reply::Answer { text, plans }) if is_new => {
                plans.iter().for_each(|plan| self.set_listed(plan, true));
                prompt::list_followed(self.cx.host, &title, &text)
            }
            Ok(Reply::Answer { text, .. }) => text,
            Ok(_) => String::new(),
            Err(refusal) => refusal.to_string(),
        }
    }

    fn let_go_of_replaced_lists(&mut self, list: &OwnList) {
        let is_replaced = |plan: &Plan| plan.notes.own.listed && plan.is_active() && !self.stands_for(list, plan);
        for id in self.plan_ids(is_replaced) {
            let is_paused = self.schedule.plan(&id).is_some_and(|plan| plan.phase == Phase::Paused);
            if list.is_first() && self.state.has_taken_up(&id) {
                // The agent lost its list with its context, and has taken the plan up by its title.
                self.set_listed(&id, false);
            } else if list.is_restated && !list.is_first() && !is_paused {
                let _ = self.clear(&id, &self.state.rights());
            }
        }
    }

    fn home_of(&self, list: &OwnList) -> Home<'_> {
        let plans = || self.remembered_plans().rev().filter(|plan| plan.phase != Phase::Cleared);
        let shared = || plans().filter(|plan| self.stands_for(list, plan));
        let continued = match (list.adds_work(), list.is_restated) {
            (false, true) => shared().find(|plan| list.overlap(Some(plan)).is_touched()),
            (false, false) => plans().find(|plan| list.overlap(Some(plan)).is_touched()),
            (true, true) => shared().find(|plan| !plan.is_closed()),
            (true, false) => shared().find(|plan| self.is_in_hand(plan)),
        };
        let written = || plans().find(|plan| !plan.notes.own.listed && plan.is_active() && self.is_in_hand(plan));
        match continued.or_else(written) {
            Some(plan) => Home::Plan(plan),
            None if !list.adds_work() => Home::None,
            // An entry that is added to a plan at rest may be for another request. What is started next will tell.
            None if !list.starts_work() && shared().any(|plan| plan.is_active()) => Home::None,
            None => Home::NewPlan,
        }
    }

    /// A whole list of new work, written for another request, has to share more than one stray step.
    fn stands_for(&self, list: &OwnList, plan: &Plan) -> bool {
        let overlap = list.overlap(Some(plan));
        let may_be_another_job = list.is_restated && list.adds_work() && !self.is_in_hand(plan);
        if may_be_another_job { overlap.is_same_job() } else { overlap.is_shared() }
    }

    /// This turn is about it, or nothing has come between since one was.
    fn is_in_hand(&self, plan: &Plan) -> bool {
        let is_going = plan.phase == Phase::Open && plan.notes.own.watch.momentum == Momentum::Going;
        !plan.is_closed() && !plan.is_stopped() && (is_going || self.state.has_taken_up(&plan.id))
    }

    fn unused_title(&self, subject: &str) -> String {
        let is_free = |title: &String| self.schedule.plans().all(|plan| gist(&plan.title) != gist(title));
        let numbered = (2..).map(|number| format!("{subject} ({number})"));
        std::iter::once(subject.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
    }

    fn set_listed(&mut self, plan: &PlanId, is_listed: bool) {
        if let Ok(permit) = self.authorize::<Revise>(plan, &self.state.rights()) {
            self.schedule.follow_own_list(&permit, is_listed);
        }
    }

    /// A whole list under a new title is the plan in hand, written more fully.
    pub(super) fn take_over_listed_plan(&mut self, call: &Call) {
        let is_same_job = |plan: &Plan| self.state.has_taken_up(&plan.id) || call.shares_items_with(plan);
        let is_meant =
            |plan: &&Plan| plan.notes.own.listed && plan.is_active() && plan.phase == Phase::Open && is_same_job(plan);
        let Some(plan) = self.remembered_plans().rfind(is_meant).filter(|_| !call.leaves_list_open()) else { return };
        let named = call.target(self.remembered_plans()).ok().flatten();
        if named.is_none_or(|named| named.id == plan.id || !named.is_active())
            && let Ok(permit) = self.state.rights().authorize::<Revise>(plan)
        {
            let title = call.title().unwrap_or(&plan.title).to_owned();
            self.schedule.take_from_own_list(&permit, &title);
        }
    }
}
