//! The plan of a scheduled job. The job's one turn waits for it. What outlasts that turn is wound up with no model, or
//! goes to the session of its chat.

use std::collections::HashSet;

use super::Supervisor;
use super::meaning::Meaning;
use super::turn::Turn;
use crate::PlanId;
use crate::host::Reply;
use crate::plan::{Phase, Plan, Status};
use crate::text::{brief, clip};
use crate::write::{Call, Refusal};

/// Under every chat's limit on a message.
const RESULT_CHARS: usize = 1_800;

impl Supervisor<'_> {
    pub(super) fn waits(&self, call: &Call) -> bool {
        call.wait && self.cx.host.abilities.waits_in_turn
    }

    pub(super) fn wait_in_turn(&mut self, call: &Call) -> Result<Reply, Refusal> {
        let named = call.target(self.remembered_plans()).unwrap_or_else(|_| self.remembered_plans().next_back());
        let id = named.ok_or_else(|| Refusal("no plan has that title.".into()))?.id.clone();
        self.take_up(&id);
        if self.goes_on_waiting(&id) {
            return Ok(Reply::Pending);
        }
        Ok(Reply::Answer { text: self.full_directive(&id).unwrap_or_default(), plans: Vec::new() })
    }

    /// While the turn waits, planrail may start the plan's items.
    pub(super) fn goes_on_waiting(&mut self, id: &PlanId) -> bool {
        let is_pending = self.schedule.plan(id).is_some_and(|plan| self.is_at_work(plan) && !self.needs_decision(plan));
        if self.state.running_turn().is_some_and(|turn| turn.is_waiting() != is_pending) {
            self.state.running_turn_mut().into_iter().for_each(|turn| turn.set_waiting(is_pending));
        }
        is_pending
    }

    /// The job would end before its plan, and with no question.
    pub(super) fn leaves_too_early(&self, turn: &Turn, meaning: Meaning) -> bool {
        let is_left = |plan: &Plan| turn.has_taken_up(&plan.id) && plan.phase == Phase::Open && self.is_at_work(plan);
        self.cx.host.abilities.waits_in_turn
            && meaning != Meaning::Question
            && self.schedule.plans().any(|plan| is_left(plan))
    }

    fn is_at_work(&self, plan: &Plan) -> bool {
        self.schedule.is_working_on(&plan.id) || self.will_start_something(plan)
    }

    /// No turn will come for them.
    pub(super) fn wind_up_jobs_plans(&mut self) {
        if !self.cx.host.abilities.waits_in_turn || !self.state.is_between_turns() {
            return;
        }
        let is_stuck = |plan: &Plan| plan.is_active() && plan.phase == Phase::Open && !plan.hangs_on_approval();
        for id in self.plan_ids(|plan| (plan.owes_result() || is_stuck(plan)) && !self.is_at_work(plan)) {
            match self.schedule.plan(&id).filter(|plan| !plan.is_active()) {
                Some(plan) => {
                    self.notify(plan.route.clone(), result(plan));
                    self.close(&id);
                }
                None => self.give_up(&id),
            }
        }
    }

    pub fn take_over(&mut self, plan: Plan) {
        if self.schedule.plan(&plan.id).is_none() {
            let plan = plan.left_to_chat(self.state.consent.edit().next_epoch());
            let id = plan.id.clone();
            self.state.adopt(&plan);
            self.schedule.adopt(plan, self.cx.key);
            self.watch(&id).into_iter().for_each(|watch| watch.never_shown());
        }
    }
}

/// What the last steps reported, and what failed.
fn result(plan: &Plan) -> String {
    let built_on: HashSet<_> = plan.items.iter().flat_map(|item| &item.blocked_by).collect();
    let told: Vec<_> =
        plan.items.iter().filter(|item| item.status == Status::Failed || !built_on.contains(&item.id)).collect();
    let lines = told.iter().map(|item| {
        let last = plan.telling_attempt(item);
        let said = last.and_then(|run| run.result.as_deref()).unwrap_or_default();
        format!("\n{} {}\n{}", item.status.mark(), brief(&item.content, 80), clip(said, RESULT_CHARS / told.len()))
    });
    clip((brief(&plan.title, 80) + &lines.collect::<String>()).trim_end(), RESULT_CHARS).into_owned()
}
