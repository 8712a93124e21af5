//! Choosing what the coordinator is told at the start of a pass and after a write. [`crate::prompt`] has the words.

use std::time::Duration;

use super::Supervisor;
use super::nudging::same_chat;
use super::watch::CheckIns;
use crate::PlanId;
use crate::grant::{Resume, Rights};
use crate::host::Origin;
use crate::plan::{Momentum, Phase, Plan, Reason};
use crate::prompt::{self, Audience, Directive, Dispatch, Pause, Voice, record};
use crate::text::gist;

/// Further plans are only named, so that the prompt stays bounded.
const PLANS_IN_FULL: usize = 10;
const RESULT_IS_FRESH: Duration = Duration::from_secs(60 * 60);
const FULL_AFTER_TURNS: u64 = 3;
const STALE_AFTER_TURNS: u64 = 8;

impl Supervisor<'_> {
    pub(super) fn brief_coordinator(&mut self) -> String {
        let Some(turn) = self.state.running_turn() else { return String::new() };
        let (rights, cause, reason, host) = (self.state.rights(), turn.cause().clone(), turn.reason(), self.cx.host);
        let mut open = self.plan_ids(|plan| plan.is_active() || plan.owes_result());
        open.reverse();
        open.sort_by_key(|plan| !turn.has_taken_up(plan));
        let others = open.split_off(open.len().min(PLANS_IN_FULL));

        let mut parts = self.stopped_plans(&rights);
        let echoes_stop = !parts.is_empty() && !rights.are_a_persons();
        for id in &open {
            parts.extend(self.plan_record(id, cause.origin));
            let is_its_business = |plan: &Plan| !rights.are_background() || plan.notes.own.unattended;
            if self.schedule.plan(id).is_some_and(|plan| is_its_business(plan)) {
                // What a turn cannot act on is kept for one that can.
                let news = if cause.has_tools { self.schedule.take_news(id) } else { Default::default() };
                parts.extend(self.directive(id, &rights).map(|directive| directive.in_full(news)));
            }
        }
        parts.extend(prompt::also_open(others.iter().filter_map(|plan| Some(&**self.schedule.plan(plan)?))));

        let is_wake = cause.origin == Origin::Wake;
        if is_wake && (!open.is_empty() || reason == Some(Reason::EmptyPromise)) {
            let request = (reason == Some(Reason::EmptyPromise)).then(|| &*self.state.consent.request().text);
            // A terminal shows all this to the person too, who should first read why.
            parts.insert(if host.abilities.shows_card { parts.len() } else { 0 }, prompt::wake(host, reason, request));
        } else if open.is_empty() && !echoes_stop {
            if (is_wake || cause.is_private_announcement()) && self.schedule.plans().next().is_some() {
                parts.push(prompt::nothing_to_do(host));
            } else if !is_wake && cause.origin != Origin::Announce && cause.has_tools {
                parts.extend(self.just_finished(&rights).map(prompt::just_finished));
                parts.extend(Some(host.wording.plan_available.to_owned()).filter(|words| !words.is_empty()));
            }
        }
        parts.join("\n")
    }

    /// Each plan that the agent has lost from its context, or of which it lacks news.
    pub fn brief_between_prompts(&mut self) -> String {
        let (rights, context) = (self.state.rights(), self.state.agent.context());
        let mut parts = Vec::new();
        for id in self.plan_ids(|plan| !plan.is_closed()).iter().rev().take(PLANS_IN_FULL) {
            let Some((plan, watch)) = self.schedule.plan(id).zip(self.state.watches.get(id)) else { continue };
            let has_news = !plan.notes.own.news.is_empty() || !plan.notes.own.unseen.is_empty();
            let is_lost = plan.is_active() && watch.known().in_context != context;
            if has_news && matches!(plan.phase, Phase::Stopped { .. }) {
                parts.push(prompt::stopped(plan, self.cx.host));
                self.schedule.take_news(id);
            } else if has_news || is_lost {
                parts.extend(is_lost.then(|| self.plan_record(id, Origin::Host)).flatten());
                let news = self.schedule.take_news(id);
                parts.extend(self.directive(id, &rights).map(|directive| directive.in_full(news)));
            }
        }
        parts.join("\n")
    }

    pub(super) fn full_directive(&mut self, id: &PlanId) -> Option<String> {
        let news = self.schedule.take_news(id);
        self.directive(id, &self.state.rights()).map(|directive| directive.in_full(news))
    }

    /// The result of a write has already said what is ready.
    pub(super) fn after_write(&mut self, id: &PlanId) -> Vec<String> {
        let news = self.schedule.take_news(id);
        self.directive(id, &self.state.rights()).map(|directive| directive.after_write(news)).unwrap_or_default()
    }

    fn directive(&self, id: &PlanId, rights: &Rights) -> Option<Directive<'_>> {
        let (plan, watch) = (self.schedule.plan(id)?, self.state.watches.get(id)?);
        let cause = self.state.running_turn().map(|turn| turn.cause());
        let woken = cause.filter(|cause| cause.origin == Origin::Wake);
        let audience = match cause {
            _ if rights.speak_for(plan) => Audience::Requester,
            _ if rights.are_a_persons() => Audience::Bystander,
            Some(cause) if cause.is_private_announcement() => Audience::ChatUnasked,
            _ if woken.is_some_and(|cause| !same_chat(plan.route.as_ref(), cause.route.as_ref())) => {
                Audience::OtherChat
            }
            _ if woken.is_some() => Audience::ChatUnasked,
            _ => Audience::Chat,
        };
        Some(Directive {
            cx: self.cx,
            schedule: self.schedule,
            plan,
            audience,
            voice: match cause {
                Some(cause) if cause.private && self.state.agent.can_message() => Voice::Messages,
                Some(cause) if cause.private => Voice::None,
                _ => Voice::Reply,
            },
            has_tools: cause.is_none_or(|cause| cause.has_tools),
            coordinates: self.coordinates(plan),
            dispatch: match self.state.would_dispatch(self.cx, plan) {
                true if self.state.dispatches(self.cx, plan) => Dispatch::ByPlanrail,
                true => Dispatch::AfterFirstSpawn,
                false => Dispatch::ByAgent,
            },
            pause: match watch.check_ins() {
                // The approvals may be all that they asked for.
                CheckIns::PauseAhead if plan.has_approvals() => Pause::Possible,
                CheckIns::PauseAhead => Pause::Ahead,
                CheckIns::Unread => Pause::Possible,
                CheckIns::NotAsked | CheckIns::Welcome => Pause::None,
            },
            is_going: watch.momentum() == Momentum::Going,
            may_resume: rights.authorize::<Resume>(plan).is_ok(),
            may_approve: plan.awaiting_approval().iter().any(|item| rights.authorize_approval(plan, &item.id).is_ok()),
            answered: watch.since_progress().answered,
        })
    }

    /// One line while the agent remembers the plan, and all of it when that is in doubt.
    fn plan_record(&mut self, id: &PlanId, origin: Origin) -> Option<String> {
        let (plan, known) = (self.schedule.plan(id)?, self.state.watches.get(id)?.known());
        let (context, age) =
            (self.state.agent.context(), self.state.agent.turns().saturating_sub(known.written_in_turn));
        if age < FULL_AFTER_TURNS && known.in_context == context && plan.phase != Phase::Dormant {
            return Some(record::reminder(plan));
        }
        // One that is held or at work is as it should be.
        let is_left = plan.phase == Phase::Open && !plan.has_workers() && !plan.hangs_on_approval();
        let left_for = age.min(self.state.agent.turns().saturating_sub(known.moved_in_turn));
        let text = record::in_full(plan, (is_left && left_for >= STALE_AFTER_TURNS).then_some(left_for));
        // A heartbeat is not the turn that will need it.
        if known.in_context != context && origin != Origin::Heartbeat {
            self.watch(id)?.shown_in(context);
        }
        Some(text)
    }

    /// The plan whose result the person may be writing about.
    fn just_finished(&self, rights: &Rights) -> Option<&Plan> {
        let (now, latest) = (self.cx.now, self.schedule.plans().next_back()?);
        let is_fresh = now.since(latest.active_at(now)) < RESULT_IS_FRESH;
        (is_fresh && !latest.is_stopped() && !latest.was_ever_stopped() && rights.speak_for(latest)).then_some(latest)
    }

    fn stopped_plans(&mut self, rights: &Rights) -> Vec<String> {
        let (now, host, for_person) = (self.cx.now, self.cx.host, rights.are_a_persons());
        let stopped = self.schedule.plans().rev().filter(|plan| matches!(plan.phase, Phase::Stopped { .. }));
        // Its title now means the plan that was asked for since.
        let stopped = stopped.filter(|plan| {
            self.schedule
                .plans()
                .rfind(|other| gist(&other.title) == gist(&plan.title))
                .is_some_and(|latest| latest.id == plan.id)
        });
        // The host goes on announcing the ends of a stopped plan's workers for some time.
        let told = stopped.filter(|plan| {
            !plan.is_closed() || (!for_person && now.since(plan.active_at(now)) < host.timing.stop_echo)
        });
        let told = told.take(PLANS_IN_FULL).map(|plan| match for_person {
            true if rights.speak_for(plan) => (Some(plan.id.clone()), prompt::stopped_for_requester(plan)),
            true => (None, prompt::stopped_for_bystander(plan)),
            false => (None, prompt::stopped(plan, host)),
        });
        let (seen, parts): (Vec<_>, Vec<_>) = told.unzip();
        seen.iter().flatten().for_each(|plan| _ = self.schedule.take_news(plan));
        parts
    }
}
