//! Handing a plan back to the person, when the agent needs them or has left it.

use super::Supervisor;
use crate::PlanId;
use crate::grant::Permit;
use crate::plan::Phase;
use crate::schedule::Hold;
use crate::text::brief;
use crate::view::PlanView;

impl Supervisor<'_> {
    pub(super) fn hold(&mut self, plan: &PlanId, hold: Hold) {
        // The schedule reads whether the plan has begun from its stored watch.
        self.state.watches.follow(self.schedule, self.cx.host);
        let epoch = self.state.consent.edit().next_epoch();
        self.schedule.hold(self.cx, &Permit::to_restrain(plan), hold, epoch);
        self.watch(plan).into_iter().for_each(|watch| watch.came_to_rest());
    }

    /// Nothing shows that the person wants it to go on.
    pub(super) fn wait_in_doubt(&mut self, plan: &PlanId) {
        self.hand_over(plan, Hold::InDoubt { question: String::new() });
    }

    /// The agent owes nothing more.
    pub(super) fn close(&mut self, plan: &PlanId) {
        self.schedule.close(&Permit::to_restrain(plan));
        self.watch(plan);
    }

    /// Its nudges are spent.
    pub(super) fn give_up(&mut self, plan: &PlanId) {
        self.hand_over(plan, Hold::Stalled);
    }

    pub fn interrupt_idle_plans(&mut self) {
        let now = self.cx.now;
        let idle = self.schedule.plans().filter(|plan| plan.idle_deadline(now).is_some_and(|due| due <= now.steady));
        for plan in idle.map(|plan| plan.id.clone()).collect::<Vec<_>>() {
            self.hand_over(&plan, Hold::Interrupted);
        }
    }

    /// No words of the turn are judged, since it did not get to say them.
    pub fn interrupted(&mut self) {
        self.state.consent.edit().break_off();
        self.drop_promise();
        for id in self.plan_ids(|plan| plan.phase == Phase::Open && plan.is_active() && !plan.hangs_on_approval()) {
            self.hold(&id, Hold::Interrupted);
        }
        self.plan_ids(|plan| plan.owes_result() && !plan.has_workers()).iter().for_each(|plan| self.close(plan));
        self.state.turn.edit().iter_mut().for_each(|turn| _ = turn.conclude());
    }

    pub(super) fn hand_over(&mut self, id: &PlanId, hold: Hold) {
        let Some(plan) = self.schedule.plan(id) else { return };
        if plan.is_active() {
            self.hold(id, hold);
            return self.alert(id);
        }
        let news = plan.language().pick(
            "The work has ended, but the agent gave no result. Ask it for one.",
            "工作已结束，但智能体没有给出结果，可以直接问它。",
        );
        self.notify(plan.route.clone(), format!("{}: {news}", brief(&plan.title, 80)));
        self.close(id);
    }

    /// Tells the person, once, that the plan needs them.
    pub(super) fn alert(&mut self, id: &PlanId) {
        let Some(plan) = self.schedule.plan(id) else { return };
        let Some(notice) = PlanView::new(plan, self.cx.now.wall).notice() else { return };
        let (route, text) = (plan.route.clone(), format!("{}: {notice}", brief(&plan.title, 80)));
        if self.watch(id).is_some_and(|watch| watch.alert()) {
            self.notify(route, text);
        }
    }

    /// The person already knows that the plan needs them.
    pub(super) fn spare_alert(&mut self, plan: &PlanId) {
        self.watch(plan).into_iter().for_each(|watch| _ = watch.alert());
    }
}
