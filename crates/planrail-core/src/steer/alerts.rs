//! Handing a plan back to the person, when the agent needs them or has left it.

use std::time::Duration;

use super::Session;
use super::held::Held;
use crate::Timestamp;
use crate::plan::Phase;
use crate::text::brief;
use crate::view::PlanView;

pub(super) const IDLE: Duration = Duration::from_secs(24 * 60 * 60);

impl Session {
    /// The pushes are spent.
    pub(super) fn give_up(&mut self, index: usize) {
        if self.plans[index].is_active() {
            self.plans[index].enter(Phase::Stalled, self.now);
            self.alert(index);
        } else {
            self.close_undelivered(index);
        }
    }

    fn close_undelivered(&mut self, index: usize) {
        let held = &mut self.plans[index];
        held.close();
        let news = held.language().pick(
            "The work has ended, but the agent gave no result. Ask it for one.",
            "工作已结束，但智能体没有给出结果，可以直接问它。",
        );
        let (route, text) = (held.route.clone(), format!("{}: {news}", brief(&held.title, 80)));
        self.notify(route, text);
    }

    /// Tells the person, once, that the plan needs them.
    pub(super) fn alert(&mut self, index: usize) {
        let held = &mut self.plans[index];
        if let Some(notice) = PlanView::new(held, self.now).notice().filter(|_| !held.notes.alerted) {
            held.note().alerted = true;
            let (route, text) = (held.route.clone(), format!("{}: {notice}", brief(&held.title, 80)));
            self.notify(route, text);
        }
    }

    pub(super) fn interrupt_idle_plans(&mut self) {
        for index in 0..self.plans.len() {
            if self.plans[index].idle_deadline().is_some_and(|deadline| deadline <= self.now) {
                self.interrupt(index);
            }
        }
    }

    pub(super) fn interrupt(&mut self, index: usize) {
        let held = &mut self.plans[index];
        if held.is_active() {
            held.enter(Phase::Interrupted, self.now);
            self.alert(index);
        } else {
            self.close_undelivered(index);
        }
    }
}

impl Held {
    pub(super) fn idle_deadline(&self) -> Option<Timestamp> {
        let own_work = || self.items.iter().any(|item| item.record.own_work.is_some());
        let idle = self.phase == Phase::Open && !self.is_closed() && !self.has_workers() && !own_work();
        idle.then(|| self.updated_at + IDLE)
    }
}
