//! Buttons and `/plan`. They work at once, with no model call, and the agent is told afterwards.

use std::collections::HashSet;

use super::Supervisor;
use super::stops::Reach;
use crate::command::{CommandLine, Verb};
use crate::grant::{Holder, Permit, Steer};
use crate::host::{Reply, Sender};
use crate::limits::TEXT_CHARS;
use crate::plan::{Item, Phase, Plan, Reason, Status, StopReason};
use crate::schedule::Hold;
use crate::text::{brief, clip, gist, list, name, quote};
use crate::view::{Action, Choice, Press, Standing};
use crate::{ItemId, PlanId};

const USAGE: &str = "/plan [PLAN]\n/plan start|pause|resume|cancel [PLAN]\n/plan retry|skip|approve|ask|keep ITEM [PLAN]\n/plan redo ITEM REASON\n/plan list";

impl Supervisor<'_> {
    pub fn command(&mut self, sender: &Sender, line: &CommandLine) -> Reply {
        let done = match line {
            CommandLine::Press(press) => self.obey_press(sender, press),
            CommandLine::Typed { verb: Verb::Help | Verb::List, .. } => Err(USAGE.to_owned()),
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
        let is_proposed = |plans: Vec<&Plan>| plans.iter().any(|plan| Standing::of(plan) == Standing::Proposed);
        let verb =
            if verb == Verb::Approve && self.plans_named(rest).is_ok_and(is_proposed) { Verb::Start } else { verb };
        let mut reason = "";
        let (item, named) = match verb {
            Verb::Redo => {
                let (words, last) = rest.rsplit_once(char::is_whitespace).unwrap_or((rest, ""));
                let plan = self.schedule.plan(&last.into()).map(|plan| vec![&**plan]);
                let words = if plan.is_some() { words } else { rest };
                let item;
                (item, reason) = words.split_once([' ', '\n', '\u{3000}', ':', '：', '，']).unwrap_or((words, ""));
                (item.trim_end_matches(','), plan.map_or_else(|| self.plans_named(""), Ok)?)
            }
            // An item can be named by several words, so those are a plan's name only if there is such a plan.
            Verb::Retry | Verb::Skip | Verb::Approve | Verb::AskFirst | Verb::Keep => {
                match rest.split_once(char::is_whitespace) {
                    Some((item, plan)) if self.plans_named(plan).is_ok() => (item, self.plans_named(plan)?),
                    _ => (rest, self.plans_named("")?),
                }
            }
            _ => ("", self.plans_named(rest)?),
        };
        let mut choices = Vec::new();
        for (plan, _) in self.steered_by(sender, named)? {
            choices.extend(self.commands_for(plan, verb, item).into_iter().map(|command| (plan, command)));
        }
        if choices.iter().any(|(plan, _)| plan.is_active()) {
            choices.retain(|(plan, _)| plan.is_active());
        }
        // Ids come back in every plan, and a result is rejected soon after it is seen.
        if let Some(latest) =
            choices.last().map(|(plan, _)| *plan).filter(|plan| verb == Verb::Redo && !plan.is_active())
        {
            choices.retain(|(plan, _)| plan.id == latest.id);
        }
        match choices.as_slice() {
            [(plan, command)] => Ok(self.obey(&self.authorize_command(sender, plan)?, &command.clone(), reason.trim())),
            [] => Err(self.say("That does not apply to any plan or item now.", "现在没有可以这样操作的计划或步骤。")),
            several => {
                let spell = |(plan, command): &(&Plan, Choice)| {
                    let item = command.item().map(|id| format!(" {id}")).unwrap_or_default();
                    format!("\n/plan {}{item} {} · {}", command.verb(), plan.id, brief(&plan.title, 60))
                };
                let spelt: String = several.iter().take(10).map(spell).collect();
                Err(self.say("Which one?", "请指明是哪一个：") + &spelt)
            }
        }
    }

    /// What a typed command can mean for a plan: what its buttons offer, and a little more.
    fn commands_for(&self, plan: &Plan, verb: Verb, words: &str) -> Vec<Choice> {
        if verb == Verb::Cancel {
            return self.has_something_to_stop(plan).then_some(Choice::Cancel).into_iter().collect();
        }
        let wanted = gist(words);
        let by_number = || plan.items[..].get(words.parse::<usize>().ok()?.checked_sub(1)?);
        let is_named = |item: &Item| match plan.items.get(words).or_else(by_number) {
            Some(named) => named.id == item.id,
            None => gist(&item.content).contains(&wanted),
        };
        let mut commands: Vec<Choice> = Action::offered(plan).into_iter().map(|action| action.choice()).collect();
        if plan.is_active() && plan.phase != Phase::Dormant {
            if matches!(plan.phase, Phase::Waiting { .. }) {
                commands.extend([Choice::Resume, Choice::Pause]);
            }
            let open = plan.items.iter().filter(|item| item.status.is_open() && !words.is_empty());
            for item in open {
                commands.push(Choice::Skip(item.id.clone()));
                commands.extend(plan.needs_approval(&item.id).then(|| Choice::Approve(item.id.clone())));
                commands.extend(Action::offered_for(plan, item).iter().map(Action::choice));
            }
        }
        let completed = plan
            .items
            .iter()
            .filter(|item| item.status == Status::Completed && verb == Verb::Redo && !words.is_empty());
        commands.extend(completed.flat_map(|item| Action::offered_for(plan, item)).map(|action| action.choice()));
        commands.retain(|command| match (verb, command) {
            (Verb::Start | Verb::Resume, Choice::Start | Choice::Resume) | (Verb::Pause, Choice::Pause) => true,
            (Verb::Retry, Choice::Retry(item))
            | (Verb::Skip, Choice::Skip(item))
            | (Verb::Approve, Choice::Approve(item))
            | (Verb::Redo, Choice::Redo(item))
            | (Verb::Keep, Choice::Keep(item))
            | (Verb::AskFirst, Choice::AskFirst(item)) => plan.items.get(item).is_some_and(is_named),
            _ => false,
        });
        // The same command can come from a button and from what only typing offers.
        let mut seen = HashSet::new();
        commands.retain(|command| seen.insert(command.item().cloned()));
        commands
    }

    /// That can be so after its last item has ended: a retry may be on its way.
    fn has_something_to_stop(&self, plan: &Plan) -> bool {
        let may_go_on = (plan.is_active() && plan.phase != Phase::Dormant) || plan.owes_result();
        may_go_on || self.schedule.is_working_on(&plan.id)
    }

    /// By id, by title or by part of a title. No words name them all.
    fn plans_named(&self, words: &str) -> Result<Vec<&Plan>, String> {
        let wanted = gist(words);
        let plans = || self.schedule.plans().map(|plan| &**plan);
        let mut named: Vec<&Plan> = plans().filter(|plan| *plan.id == wanted || gist(&plan.title) == wanted).collect();
        if named.is_empty() {
            named.extend(plans().filter(|plan| gist(&plan.title).contains(&wanted)));
        }
        match (named.is_empty(), words.is_empty()) {
            (false, _) => Ok(named),
            (true, true) => Err(self.say("There is no plan in this chat.", "这个会话里没有计划。")),
            (true, false) => Err(format!("{}\n{USAGE}", self.say("No plan has that name.", "没有这个名字的计划。"))),
        }
    }

    /// Refuses only if the sender may steer none of them.
    fn steered_by<'p>(&self, sender: &Sender, plans: Vec<&'p Plan>) -> Result<Vec<(&'p Plan, Permit<Steer>)>, String> {
        let verdicts = plans.into_iter().map(|plan| Ok((plan, self.authorize_command(sender, plan)?)));
        let (allowed, refused): (Vec<_>, Vec<_>) = verdicts.partition(Result::is_ok);
        if allowed.is_empty() { refused } else { allowed }.into_iter().collect()
    }

    fn authorize_command(&self, sender: &Sender, plan: &Plan) -> Result<Permit<Steer>, String> {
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
        let (id, cx) = (permit.plan(), self.cx);
        let (news, (en, zh)) = match command {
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
        };
        self.schedule.tell(id, format!("The person {news}."));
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
        let text = self.schedule.plan(id).map(|plan| {
            let subject =
                command.item().and_then(|item| plan.items.get(item)).map_or(&plan.title, |item| &item.content);
            format!("{}{}", plan.language().pick(format!("{en}: "), format!("{zh}：")), brief(subject, 80))
        });
        Reply::Answer { text: text.unwrap_or_default(), plans: Vec::new() }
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

    fn say(&self, en: &str, zh: &str) -> String {
        let latest = self.schedule.plans().next_back();
        latest.map_or_else(|| self.language_of_request(), |plan| plan.language()).pick(en, zh).to_owned()
    }
}
