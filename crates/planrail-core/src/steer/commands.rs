//! Buttons and `/plan`. They work at once, with no model call, and the agent is told afterwards.

use super::held::Held;
use super::order::Verb;
use super::pushes::Reason;
use super::{Order, Origin, Reply, Sender, Session};
use crate::plan::{Fact, Item, Phase, Status, StopReason};
use crate::text::{brief, gist, list, name};
use crate::view::{Action, Command, Language};

const USAGE: &str = "/plan [PLAN]\n/plan start|pause|resume|cancel [PLAN]\n/plan retry|skip ITEM [PLAN]";

impl Session {
    pub(super) fn command(&mut self, sender: &Sender, order: &Order) -> Reply {
        let done = match order {
            Order::Press(press) => {
                let index =
                    self.position(&press.plan).ok_or_else(|| self.say("That plan is gone.", "该计划已不存在。"));
                index.and_then(|index| {
                    self.check_sender(index, sender)?;
                    let action = Action::offered(&self.plans[index]).into_iter().find(|action| action.press == *press);
                    let stale = self.plans[index].language().pick("That button is out of date.", "这个按钮已失效。");
                    Ok(self.obey(index, &action.ok_or(stale)?.command))
                })
            }
            Order::Typed { verb: Verb::Help, .. } => Err(USAGE.to_owned()),
            Order::Typed { verb: Verb::Show, rest } => self.show(sender, rest),
            Order::Typed { verb, rest } => self.obey_typed(sender, *verb, rest),
        };
        done.unwrap_or_else(Reply::Refusal)
    }

    fn show(&mut self, sender: &Sender, words: &str) -> Result<Reply, String> {
        let mut named = self.plans_named(words)?;
        let latest = named.last().copied();
        named.retain(|index| self.plans[*index].is_active());
        named.extend(latest.filter(|_| named.is_empty()));
        let named = self.steered_by(sender, named)?;
        for index in &named {
            self.plans[*index].note();
            self.plans[*index].pending.repost = true;
        }
        Ok(Reply::Answer {
            text: String::new(),
            plans: named.iter().map(|index| self.plans[*index].id.clone()).collect(),
        })
    }

    fn obey_typed(&mut self, sender: &Sender, verb: Verb, rest: &str) -> Result<Reply, String> {
        let (item, named) = match verb {
            // An item can be named by several words, so those are a plan's name only if there is such a plan.
            Verb::Retry | Verb::Skip => match rest.split_once(char::is_whitespace) {
                Some((item, plan)) if self.plans_named(plan).is_ok() => (item, self.plans_named(plan)?),
                _ => (rest, self.plans_named("")?),
            },
            _ => ("", self.plans_named(rest)?),
        };
        let mut choices = Vec::new();
        for index in self.steered_by(sender, named)? {
            choices.extend(commands_for(&self.plans[index], verb, item).into_iter().map(|command| (index, command)));
        }
        if choices.iter().any(|(index, _)| self.plans[*index].is_active()) {
            choices.retain(|(index, _)| self.plans[*index].is_active());
        }
        match choices.as_slice() {
            [(index, command)] => Ok(self.obey(*index, command)),
            [] => Err(self.say("That does not apply to any plan or item now.", "现在没有可以这样操作的计划或步骤。")),
            several => {
                let spell = |(index, command): &(usize, Command)| {
                    let (plan, item) = (&self.plans[*index], command.item().map(|id| format!(" {id}")));
                    format!(
                        "\n/plan {}{} {} · {}",
                        command.verb(),
                        item.unwrap_or_default(),
                        plan.id,
                        brief(&plan.title, 60)
                    )
                };
                Err(self.say("Which one?", "请指明是哪一个：")
                    + &several.iter().take(10).map(spell).collect::<String>())
            }
        }
    }

    /// By id, by title or by part of a title. No words name them all.
    fn plans_named(&self, words: &str) -> Result<Vec<usize>, String> {
        let wanted = gist(words);
        let find =
            |fits: &dyn Fn(&Held) -> bool| (0..self.plans.len()).filter(|index| fits(&self.plans[*index])).collect();
        let exact: Vec<usize> = find(&|held| held.id.as_str() == wanted || gist(&held.title) == wanted);
        let named = if exact.is_empty() { find(&|held| gist(&held.title).contains(&wanted)) } else { exact };
        match (named.is_empty(), words.is_empty()) {
            (false, _) => Ok(named),
            (true, true) => Err(self.say("There is no plan in this chat.", "这个会话里没有计划。")),
            (true, false) => Err(format!("{}\n{USAGE}", self.say("No plan has that name.", "没有这个名字的计划。"))),
        }
    }

    fn steered_by(&self, sender: &Sender, mut plans: Vec<usize>) -> Result<Vec<usize>, String> {
        let refusal = plans.iter().find_map(|index| self.check_sender(*index, sender).err());
        plans.retain(|index| sender.may_steer(self.plans[*index].route.as_ref()));
        refusal.filter(|_| plans.is_empty()).map_or(Ok(plans), Err)
    }

    fn check_sender(&self, index: usize, sender: &Sender) -> Result<(), String> {
        let held = &self.plans[index];
        let refusal = held.language().pick(
            "Only the person who asked for this plan, or an owner, can steer it.",
            "只有发起这个计划的人或管理员可以操作。",
        );
        if sender.may_steer(held.route.as_ref()) { Ok(()) } else { Err(refusal.to_owned()) }
    }

    fn obey(&mut self, index: usize, command: &Command) -> Reply {
        let (held, now) = (&mut self.plans[index], self.now);
        let (news, answer) = match command {
            Command::Start => {
                held.reopen(now);
                ("started the plan".to_owned(), ("Started", "已开始"))
            }
            Command::Resume => {
                held.reopen(now);
                held.note().pause_ahead = false;
                ("resumed the plan".to_owned(), ("Resumed", "已继续"))
            }
            Command::Pause => {
                held.enter(Phase::Paused, now);
                ("paused the plan".to_owned(), ("Paused", "已暂停"))
            }
            Command::Cancel => ("cancelled the plan".to_owned(), ("Cancelled", "已取消")),
            Command::Retry(item) => {
                held.allow_attempt(item, &self.settings);
                held.mark(item, Status::Pending, now);
                (format!("asked to retry {}", name(item)), ("Retrying", "正在重试"))
            }
            Command::Skip(item) => {
                let freed = held.items.iter().filter(|other| other.blocked_by.contains(item));
                let freed = list(freed.map(|other| name(&other.id)).collect::<Vec<_>>().into_iter(), 8);
                held.edit().items.skip(item, now);
                held.note().unseen.insert(item.clone());
                held.record(Fact::Marked { item: item.clone(), status: Status::Cancelled }, now);
                let freed = if freed.is_empty() { freed } else { format!(", so {freed} must do without it") };
                (format!("skipped {}{freed}", name(item)), ("Skipped", "已跳过"))
            }
        };
        held.tell(format!("The person {news}."));
        let subject = command.item().and_then(|item| held.items.get(item)).map_or(&held.title, |item| &item.content);
        let text = held
            .language()
            .pick(format!("{}: {}", answer.0, brief(subject, 80)), format!("{}：{}", answer.1, brief(subject, 80)));
        match command {
            Command::Cancel => self.cancel(index),
            Command::Pause => held.edit().commands += 1,
            Command::Start | Command::Resume => {
                held.edit().commands += 1;
                self.go_on(index);
            }
            Command::Retry(item) | Command::Skip(item) => {
                if !matches!(held.phase, Phase::Paused | Phase::Proposed) {
                    held.reopen(now);
                }
                held.note().closed = false;
                self.stop_workers(index, |other| other == Some(item));
                self.go_on(index);
            }
        }
        Reply::Answer { text, plans: Vec::new() }
    }

    fn go_on(&mut self, index: usize) {
        self.remember().halted = false;
        let held = &mut self.plans[index];
        held.edit().updated_at = self.now;
        if !held.has_workers() || !held.startable().is_empty() {
            held.note().push = None;
            held.push(Reason::Command, self.now);
        }
    }

    fn cancel(&mut self, index: usize) {
        self.stop_plan(index, StopReason::Person);
        if self.plans.iter().all(|held| held.is_closed() || held.is_called_off()) {
            self.halt();
        } else if let Some(turn) = self.turn_mut().filter(|turn| turn.origin == Origin::Person) {
            // What the person asked before the press cannot bring the plan back.
            turn.origin = Origin::Host;
        }
    }

    fn say(&self, en: &str, zh: &str) -> String {
        let of_request =
            || self.settings.display().language.unwrap_or(Language::of_text(self.memory.request.text.chars()));
        self.plans.last().map_or_else(of_request, |held| held.language()).pick(en, zh).to_owned()
    }
}

/// What a typed command can mean for a plan: what its buttons offer, and a little more.
fn commands_for(held: &Held, verb: Verb, words: &str) -> Vec<Command> {
    let wanted = gist(words);
    let by_id = held.items.get(words);
    let by_number = || held.items[..].get(words.parse::<usize>().ok()?.checked_sub(1)?);
    let is_named = |item: &Item| match by_id.or_else(by_number) {
        Some(named) => named.id == item.id,
        None => gist(&item.content).contains(&wanted),
    };
    let mut commands: Vec<Command> = Action::offered(held).into_iter().map(|action| action.command).collect();
    if held.is_active() && held.phase != Phase::Dormant {
        commands.extend(matches!(held.phase, Phase::Waiting { .. }).then_some(Command::Resume));
        let open = held.items.iter().filter(|item| item.status.is_open() && !words.is_empty());
        commands.extend(open.map(|item| Command::Skip(item.id.clone())));
    }
    commands.retain(|command| match (verb, command) {
        (Verb::Start | Verb::Resume, Command::Start | Command::Resume) => true,
        (Verb::Pause, Command::Pause) | (Verb::Cancel, Command::Cancel) => true,
        (Verb::Retry, Command::Retry(item)) | (Verb::Skip, Command::Skip(item)) => {
            held.items.get(item).is_some_and(is_named)
        }
        _ => false,
    });
    commands
}
