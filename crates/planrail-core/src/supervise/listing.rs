//! The agent's own todo list: which plan it stands for. With `plan_write` beside it, there is still one plan.

use serde_json::Value;

use super::Supervisor;
use super::creating::Novelty;
use crate::PlanId;
use crate::grant::Revise;
use crate::host::Reply;
use crate::plan::{Phase, Plan};
use crate::text::gist;
use crate::write::{Call, OwnList};

impl Supervisor<'_> {
    /// Returns what the agent has to be told.
    pub fn follow_list(&mut self, list: &OwnList) -> String {
        let rights = self.state.rights();
        let plan = self.plan_for(list);
        let is_new = plan.is_none();
        let title = plan.map_or_else(|| self.unused_title(&list.subject), |plan| plan.title.clone());
        let call = list.overlap(plan).write(&title).filter(|_| !is_new || list.has_new_todos());
        // It has emptied its list, or put another in its place.
        let is_given_up =
            |plan: &Plan| plan.notes.own.listed && plan.is_active() && !list.overlap(Some(plan)).is_shared();
        if list.is_restated {
            self.plan_ids(is_given_up).iter().for_each(|plan| _ = self.clear(plan, &rights));
        }
        let Some(call) = call else { return String::new() };
        match self.write_as_coordinator(&call, (&Value::Null, Novelty::Unknown), None) {
            Ok(Reply::Answer { text, plans }) => {
                let made = self.plan_ids(|plan| plans.contains(&plan.id) && plan.revision == 1 && is_new);
                made.iter().for_each(|plan| self.mark_as_listed(plan));
                if made.is_empty() { text } else { crate::prompt::list_followed(self.cx.host, &title, &text) }
            }
            Ok(_) => String::new(),
            Err(refusal) => refusal.to_string(),
        }
    }

    /// `None` if it takes a new one.
    fn plan_for(&self, list: &OwnList) -> Option<&Plan> {
        let plans = || self.remembered_plans().rev().filter(|plan| plan.phase != Phase::Cleared);
        let is_in_hand = |plan: &Plan| !plan.is_closed() && !plan.is_stopped() && !plan.was_left();
        let continued = plans().find(|plan| {
            let overlap = list.overlap(Some(plan));
            match (list.has_new_todos(), list.is_restated) {
                (false, _) => overlap.is_touched() && (overlap.is_shared() || !list.is_restated),
                (true, true) => overlap.is_shared() && !plan.is_closed(),
                // An entry that is added after the plan was left may be for another request.
                (true, false) => overlap.is_shared() && is_in_hand(plan),
            }
        });
        continued.or_else(|| plans().find(|plan| !plan.notes.own.listed && plan.is_active() && is_in_hand(plan)))
    }

    fn unused_title(&self, subject: &str) -> String {
        let is_free = |title: &String| self.schedule.plans().all(|plan| gist(&plan.title) != gist(title));
        let numbered = (2..).map(|number| format!("{subject} ({number})"));
        std::iter::once(subject.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
    }

    fn mark_as_listed(&mut self, plan: &PlanId) {
        if let Ok(permit) = self.authorize::<Revise>(plan, &self.state.rights()) {
            self.schedule.follow_own_list(&permit);
        }
    }

    /// A whole list under a new title is the plan in hand, written more fully.
    pub(super) fn take_over_listed_plan(&mut self, call: &Call) {
        let is_in_hand = |plan: &&Plan| plan.notes.own.listed && plan.is_active() && !plan.was_left();
        let Some(plan) = self.remembered_plans().rfind(is_in_hand).filter(|_| !call.leaves_list_open()) else { return };
        let is_for_another = call
            .target(self.remembered_plans())
            .is_ok_and(|target| target.is_some_and(|it| it.id != plan.id && it.is_active()));
        let title = call.title().unwrap_or(&plan.title).to_owned();
        if let Some(permit) = self.state.rights().authorize::<Revise>(plan).ok().filter(|_| !is_for_another) {
            self.schedule.take_from_own_list(&permit, &title);
        }
    }
}
