//! Buttons and `/plan`. They work at once, with no model call, and the agent is told afterwards.

use super::Supervisor;
use super::stops::Reach;
use super::typed::USAGE;
use crate::command::{CommandLine, Verb};
use crate::grant::{Holder, Permit, Steer};
use crate::host::{Reply, Sender};
use crate::limits::TEXT_CHARS;
use crate::plan::{Phase, Plan, Reason, StopReason};
use crate::schedule::Hold;
use crate::text::{brief, clip, list, name, quote};
use crate::view::{Action, Choice, Press};
use crate::{ItemId, PlanId};

impl Supervisor<'_> {
    pub fn command(&mut self, sender: &Sender, line: &CommandLine) -> Reply {
        let done = match line {
            CommandLine::Press(press) => self.obey_press(sender, press),
            CommandLine::Typed { verb: Verb::Help | Verb::List | Verb::Again, .. } => Err(USAGE.to_owned()),
            CommandLine::Typed { verb: Verb::Show, rest } => self.show(sender, rest),
            CommandLine::Typed { verb, rest } => self.obey_typed(sender, *verb, rest),
        };
        done.unwrap_or_else(Reply::Refusal)
    }

    fn obey_press(&mut self, sender: &Sender, press: &Press) -> Result<Reply, String> {
        let plan = self.schedule.plan(&press.plan).ok_or_else(|| self.say("That plan is gone.", "该计划已不存在。"))?;
        let permit = self.authorize_command(sender, plan)?;
        let cancel = (press.cancels(plan) && self.has_something_to_stop(plan)).then_some(Choice::Cancel);
        let command = cancel.or_else(|| Action::pressed(plan, press).map(|action| action.choice()));
        let command = command.ok_or(plan.language().pick("That button is out of date.", "这个按钮已失效。"))?;
        Ok(self.obey(&permit, &command, press.reason()))
    }

    fn show(&mut self, sender: &Sender, words: &str) -> Result<Reply, String> {
        let mut named = self.plans_named(words)?;
        let latest = named.last().copied();
        named.retain(|plan| plan.is_active());
        named.extend(latest.filter(|_| named.is_empty()));
        let permits: Vec<_> = self.steered_by(sender, named)?.into_iter().map(|(_, permit)| permit).collect();
        permits.iter().for_each(|permit| self.schedule.repost(permit));
        Ok(Reply::Answer { text: String::new(), plans: permits.iter().map(|permit| permit.plan().clone()).collect() })
    }

    fn obey_typed(&mut self, sender: &Sender, verb: Verb, rest: &str) -> Result<Reply, String> {
        let (plan, command, reason) = self.interpret(sender, verb, rest)?;
        let permit = self.authorize_command(sender, plan)?;
        Ok(self.obey(&permit, &command, reason))
    }

    /// That can be so after its last item has ended: a retry may be on its way.
    pub(super) fn has_something_to_stop(&self, plan: &Plan) -> bool {
        let may_go_on = (plan.is_active() && plan.phase != Phase::Dormant) || plan.owes_result();
        may_go_on || self.schedule.is_working_on(&plan.id)
    }

    /// Refuses only if the sender may steer none of them.
    pub(super) fn steered_by<'p>(
        &self,
        sender: &Sender,
        plans: Vec<&'p Plan>,
    ) -> Result<Vec<(&'p Plan, Permit<Steer>)>, String> {
        let verdicts = plans.into_iter().map(|plan| Ok((plan, self.authorize_command(sender, plan)?)));
        let (allowed, refused): (Vec<_>, Vec<_>) = verdicts.partition(Result::is_ok);
        if allowed.is_empty() { refused } else { allowed }.into_iter().collect()
    }

    pub(super) fn authorize_command(&self, sender: &Sender, plan: &Plan) -> Result<Permit<Steer>, String> {
        let consent = &self.state.consent;
        let refusal = plan.language().pick(
            "Only the person who asked for this plan, or an owner, can steer it.",
            "只有发起这个计划的人或管理员可以操作。",
        );
        consent
            .rights(vec![consent.grant(Holder::Person(Some(sender.clone())))])
            .authorize(plan)
            .or(Err(refusal.into()))
    }

    fn obey(&mut self, permit: &Permit<Steer>, command: &Choice, reason: &str) -> Reply {
        let id = permit.plan();
        let (news, (en, zh)) = self.change_item(permit, command, reason);
        self.schedule.tell(id, format!("The person {news}."));
        self.move_plan(permit, command);
        let text = self.schedule.plan(id).map(|plan| {
            let subject =
                command.item().and_then(|item| plan.items.get(item)).map_or(&plan.title, |item| &item.content);
            format!("{}{}", plan.language().pick(format!("{en}: "), format!("{zh}：")), brief(subject, 80))
        });
        Reply::Answer { text: text.unwrap_or_default(), plans: Vec::new() }
    }

    /// Returns what the agent is told of the command, and what the person is, in English and Chinese.
    fn change_item(
        &mut self,
        permit: &Permit<Steer>,
        command: &Choice,
        reason: &str,
    ) -> (String, (&'static str, &'static str)) {
        let (id, cx) = (permit.plan(), self.cx);
        match command {
            Choice::Start => ("started the plan".to_owned(), ("Started", "已开始")),
            Choice::Resume => ("resumed the plan".to_owned(), ("Resumed", "已继续")),
            Choice::Pause => ("paused the plan".to_owned(), ("Paused", "已暂停")),
            Choice::Cancel => ("cancelled the plan".to_owned(), ("Cancelled", "已取消")),
            Choice::Retry(item) => {
                self.schedule.retry(cx, permit, item);
                (format!("asked to retry {}", name(item)), ("Retrying", "正在重试"))
            }
            Choice::Approve(item) => {
                self.schedule.approve(&permit.to_approve(), item);
                (format!("approved {}", name(item)), ("Approved", "已批准"))
            }
            Choice::Redo(item) => {
                self.schedule.redo(cx, permit, item, &clip(reason, TEXT_CHARS));
                let why = if reason.is_empty() { String::new() } else { format!(" ({})", quote(reason, 600)) };
                (format!("sent {} back to be done again{why}", name(item)), ("Redoing", "正在重做"))
            }
            Choice::Keep(item) => {
                self.schedule.keep(cx, permit, item);
                (format!("said that the result of {} stands", name(item)), ("Kept", "已保留"))
            }
            Choice::AskFirst(item) => {
                self.schedule.require_approval(&Permit::to_restrain(id), item);
                (format!("wants to be asked before {} starts", name(item)), ("Will ask you first", "开始前会先问你"))
            }
            Choice::Skip(item) => {
                let freed = list(self.schedule.skip(cx, permit, item).iter().map(|other| name(other)), 8);
                let freed = if freed.is_empty() { freed } else { format!(", so {freed} must do without it") };
                (format!("skipped {}{freed}", name(item)), ("Skipped", "已跳过"))
            }
        }
    }

    /// Holds, stops or releases the plan, and owes it a turn if it is to go on.
    fn move_plan(&mut self, permit: &Permit<Steer>, command: &Choice) {
        let (id, cx) = (permit.plan(), self.cx);
        match command {
            Choice::Cancel => self.cancel(id),
            Choice::Pause => {
                self.hold(id, Hold::Paused);
                self.schedule.count_command(cx, &permit.to_release());
            }
            Choice::AskFirst(_) => {}
            Choice::Start | Choice::Resume => {
                self.resume(&permit.to_release());
                self.schedule.count_command(cx, &permit.to_release());
                self.watch(id).into_iter().for_each(|watch| watch.pass_pause());
                self.go_on(id);
            }
            // One that comes ahead of time says nothing about now.
            Choice::Approve(item) if !self.is_ready(id, item) => {}
            Choice::Retry(_) | Choice::Skip(_) | Choice::Approve(_) | Choice::Redo(_) | Choice::Keep(_) => {
                // Taking a step out of a plan that has not begun is no order to start the rest.
                let is_edit =
                    |plan: &Plan| matches!(command, Choice::Skip(_)) && plan.is_unbegun() && plan.phase != Phase::Open;
                let stays_held = |plan: &Plan| matches!(plan.phase, Phase::Paused | Phase::Proposed) || is_edit(plan);
                if self.schedule.plan(id).is_some_and(|plan| !stays_held(plan)) {
                    self.resume(&permit.to_release());
                }
                self.go_on(id);
            }
        }
    }

    fn is_ready(&self, id: &PlanId, item: &ItemId) -> bool {
        self.schedule.plan(id).is_some_and(|plan| plan.startable().iter().any(|ready| ready.id == *item))
    }

    fn go_on(&mut self, id: &PlanId) {
        self.state.consent.edit().person_commanded();
        let now = self.cx.now.steady;
        let needs_turn = self.schedule.plan(id).is_some_and(|plan| !plan.has_workers() || !plan.startable().is_empty());
        if let Some(watch) = self.watch(id).filter(|_| needs_turn) {
            watch.set_nudge(None);
            watch.owe(Reason::Command, now);
        }
    }

    fn cancel(&mut self, id: &PlanId) {
        let is_last = self.schedule.plans().all(|plan| plan.id == *id || plan.is_closed() || plan.is_stopped());
        self.stop(std::slice::from_ref(id), StopReason::Person, if is_last { Reach::Session } else { Reach::Plans });
    }

    pub(super) fn say(&self, en: &str, zh: &str) -> String {
        let latest = self.schedule.plans().next_back();
        latest.map_or_else(|| self.language_of_request(), |plan| plan.language()).pick(en, zh).to_owned()
    }
}
