//! The person's word on a plan that waits: asking for it, and taking it from the agent.

use super::Supervisor;
use crate::PlanId;
use crate::grant::{Permit, Resume, Rights};
use crate::plan::Phase;
use crate::prompt::refusal;
use crate::text::brief;
use crate::view::PlanView;
use crate::write::Call;

impl Supervisor<'_> {
    pub(super) fn ask_for_approvals(&mut self) {
        for (id, items) in self.schedule.follow_approvals() {
            let epoch = self.state.consent.edit().next_epoch();
            self.schedule.approval_asked(&Permit::to_restrain(&id), &items, epoch);
            let Some(plan) = self.schedule.plan(&id) else { continue };
            let request = PlanView::request_for_approval(plan, items.iter().filter_map(|item| plan.items.get(item)));
            self.notify(plan.route.clone(), format!("{}: {request}", brief(&plan.title, 80)));
        }
    }

    /// Acts on a write's `resume`, and returns why not.
    pub(super) fn take_word_to_resume(&mut self, id: &PlanId, call: &Call, rights: &Rights) -> Option<String> {
        let is_held = |phase: &Phase| matches!(phase, Phase::Proposed | Phase::Paused | Phase::Waiting { .. });
        let plan = self.schedule.plan(id).filter(|plan| call.resume && plan.is_active() && is_held(&plan.phase))?;
        let Ok(permit) = rights.authorize::<Resume>(plan) else { return Some(refusal::not_resumed(plan)) };
        self.resume(&permit.to_release());
        self.schedule.count_command(self.cx, &permit.to_release());
        None
    }

    /// Acts on a write's `approved`, and returns what it could not approve.
    pub(super) fn take_word_of_approval(&mut self, id: &PlanId, call: &Call, rights: &Rights) -> Vec<String> {
        let mut refusals = Vec::new();
        for item in &call.approved {
            let Some(plan) = self.schedule.plan(id) else { break };
            let named = plan.items.get(item).or_else(|| plan.items.iter().find(|known| known.content == *item));
            let Some(item) = named.map(|item| item.id.clone()).filter(|item| plan.needs_approval(item)) else {
                continue;
            };
            match rights.authorize_approval(plan, &item) {
                Ok(permit) => {
                    self.schedule.approve(&permit, &item);
                    self.watch(id).into_iter().for_each(|watch| watch.get_going());
                }
                Err(_) => refusals.push(refusal::not_approved(&item)),
            }
        }
        refusals
    }
}
