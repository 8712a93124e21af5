//! The person's word on a plan that waits: asking for it, and taking it from the agent.

use super::Supervisor;
use crate::grant::{Approve, Permit, Resume, Rights};
use crate::plan::Phase;
use crate::prompt::refusal;
use crate::text::brief;
use crate::view::PlanView;
use crate::write::Call;
use crate::{ItemId, PlanId};

type Approved = (Permit<Approve>, ItemId);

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

    /// The items of a write's `approved` that the person can have approved, and a refusal for each of the others.
    pub(super) fn word_of_approval(&self, id: &PlanId, call: &Call, rights: &Rights) -> (Vec<Approved>, Vec<String>) {
        let (mut approved, mut refusals) = (Vec::new(), Vec::new());
        let Some(plan) = self.schedule.plan(id) else { return (approved, refusals) };
        let named =
            |words: &String| plan.items.get(words).or_else(|| plan.items.iter().find(|it| it.content == *words));
        for item in call.approved.iter().filter_map(named).filter(|item| plan.needs_approval(&item.id)) {
            match rights.authorize_approval(plan, &item.id) {
                Ok(permit) => approved.push((permit, item.id.clone())),
                Err(_) => refusals.push(refusal::not_approved(&item.id)),
            }
        }
        (approved, refusals)
    }

    pub(super) fn approve(&mut self, approved: &[Approved]) {
        for (permit, item) in approved {
            self.schedule.approve(permit, item);
            self.watch(permit.plan()).into_iter().for_each(|watch| watch.get_going());
        }
    }
}
