//! One description of a plan, which the cards, the board and the terminal all draw. No surface derives a state.
//!
//! Text in a view is as its author wrote it. Each surface escapes it for its own markup.

mod action;
mod attention;
mod card;
mod command;
mod cost;
mod estimate;
mod labels;
mod presence;
mod state;
#[cfg(test)]
mod tests;
mod trust;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

pub use action::{Action, Press};
pub use card::{Button, Card, Row};
pub use command::{Choice, Command};
pub use cost::Cost;
pub use labels::duration;
pub use state::{Standing, State};

pub use crate::plan::Language;
use crate::plan::{Execution, ExecutionStatus, Item, Mode, Phase, Plan, Pulse, Remark, Status};
use crate::text::brief;
use crate::{ExecutionId, Timestamp};

/// Deeper executions are drawn beside their parent, so that no input can overflow a renderer's stack.
const MAX_NESTING: usize = 16;

#[derive(Clone, Debug)]
pub struct PlanView<'a> {
    pub plan: &'a Plan,
    pub language: Language,
    pub standing: Standing,
    pub items: Vec<ItemView<'a>>,
    pub unassigned: Vec<ExecutionView<'a>>,
    /// From creation to now, or to the last change once the plan has ended, or to the last sign of an owner that is gone.
    pub elapsed: Duration,
    /// Those of its subagents and, where they were counted, the main agent's.
    pub tokens: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct ItemView<'a> {
    pub item: &'a Item,
    pub state: State,
    pub needs_attention: bool,
    /// The dependencies that are not completed, or are out of date.
    pub waits_for: Vec<&'a Item>,
    /// Present while somebody works on the item.
    pub live: Option<LiveLine>,
    /// How long it took, once it has ended.
    pub took: Option<Duration>,
    pub tokens: Option<u64>,
    /// Top-level executions, oldest first.
    pub executions: Vec<ExecutionView<'a>>,
}

#[derive(Clone, Debug)]
pub struct ExecutionView<'a> {
    pub execution: &'a Execution,
    pub elapsed: Duration,
    pub live: Option<LiveLine>,
    pub children: Vec<ExecutionView<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveLine {
    /// Activity and step count: "Reading a file · 8 steps".
    pub doing: String,
    /// "1.4m", or "耗时 1.4m".
    pub clock: String,
    pub since: Timestamp,
}

impl<'a> PlanView<'a> {
    pub fn new(plan: &'a Plan, now: Timestamp) -> Self {
        let language = plan.display.language.unwrap_or_else(|| Language::of_plan(plan));
        let deserted_at = plan.deserted_at().filter(|_| plan.phase != Phase::Dormant);
        let (is_deserted, now) = (deserted_at.is_some(), deserted_at.map_or(now, |at| at.min(now)));
        let mut forest = Forest { children: HashMap::new(), held: held_executions(plan), language, now, is_deserted };
        let mut roots: HashMap<Option<&str>, Vec<&Execution>> = HashMap::new();
        let known: HashSet<&ExecutionId> = plan.executions.iter().map(|execution| &execution.id).collect();
        for execution in &plan.executions {
            match execution.parent.as_ref().filter(|parent| known.contains(parent)) {
                Some(parent) => forest.children.entry(parent).or_default().push(execution),
                None => {
                    let item = execution.item.as_deref().filter(|item| plan.items.get(item).is_some());
                    roots.entry(item).or_default().push(execution);
                }
            }
        }
        let mut under = |item: Option<&'a str>| forest.grow(roots.remove(&item).unwrap_or_default(), 0);
        let mut items: Vec<_> =
            plan.items.iter().map(|item| ItemView::new(plan, item, under(Some(&item.id)), language, now)).collect();
        let unassigned = under(None);
        let standing = Standing::of(plan);
        if is_deserted {
            items.iter_mut().for_each(|view| view.interrupt(standing));
        }
        let until = if standing.has_ended() { plan.updated_at } else { now };
        let of_agent = plan.notes.own.spent.map(|spent| spent.tokens).filter(|tokens| *tokens > 0);
        let tokens = sum(plan.executions.iter().map(|execution| execution.tokens).chain([of_agent]));
        PlanView { plan, language, standing, items, unassigned, elapsed: until.since(plan.created_at), tokens }
    }

    pub fn count(&self, status: Status) -> usize {
        self.items.iter().filter(|view| view.item.status == status).count()
    }

    /// Rounded down, so that 100 means every item.
    pub fn percent(&self) -> usize {
        let (completed, all) = self.tally();
        completed * 100 / all.max(1)
    }

    /// How many items are completed, and of how many. One that the person skipped is no longer part of the work.
    pub fn tally(&self) -> (usize, usize) {
        let skipped = self.items.iter().filter(|view| view.item.is_skipped());
        (self.count(Status::Completed), self.items.len() - skipped.count())
    }

    /// "2/4 (50%)". With a step in doubt it is "2/4 (50%, 1 assumed)" or "4/4 (1 assumed)", and never 100%.
    pub fn progress(&self) -> String {
        let (doubts, percent) = (self.doubts(), self.percent());
        let percent = (doubts.is_empty() || percent < 100).then(|| format!("{percent}%"));
        let (completed, all) = self.tally();
        let skipped = Some(self.items.len() - all).filter(|skipped| *skipped > 0);
        let skipped = skipped.map(|count| format!("{count} {}", self.language.pick("skipped", "项已跳过")));
        let parts = Vec::from_iter(percent.into_iter().chain(doubts).chain(skipped));
        format!("{completed}/{all} ({})", parts.join(self.language.pick(", ", "，")))
    }

    /// Why the plan is not simply running or done, in one line.
    pub fn notice(&self) -> Option<String> {
        let say = |en: &str, zh: &str| Some(self.language.pick(en, zh).to_owned());
        if let Some(notice) = self.notice_of_presence() {
            return Some(notice);
        }
        let (approvals, is_in_a_chat) = (self.plan.awaiting_approval(), presence::is_in_a_chat(self.plan));
        match (&self.plan.phase, self.standing) {
            (Phase::Open, _) if !approvals.is_empty() => Some(PlanView::request_for_approval(self.plan, approvals)),
            (_, Standing::Proposed) if self.plan.waits_for_a_word() => {
                say("Not started. Use Start, or tell the agent to go ahead.", "尚未开始：用“开始”，或告诉智能体开始")
            }
            (_, Standing::Waiting) if self.plan.waits_for_a_word() => say(
                "Waiting: it is not clear that you want this to go on. Use Resume, or say so.",
                "等待中：不确定你是否希望继续。用“继续”，或直接说继续",
            ),
            (_, Standing::Running) if !held_executions(self.plan).is_empty() && !is_in_a_chat => say(
                "A subagent waits for approval of a command or tool. Answer it in the agent's terminal.",
                "子任务在等待批准命令或工具：请到智能体的终端答复",
            ),
            (_, Standing::Running) if !held_executions(self.plan).is_empty() => say(
                "A subagent waits for approval of a command or tool. Answer it where the gateway asked.",
                "子任务在等待批准命令或工具：请到网关发出请求的地方答复",
            ),
            (_, Standing::Running | Standing::Idle | Standing::Completed | Standing::Ended) => None,
            (Phase::Waiting { question }, _) if !question.is_empty() => {
                let (label, colon) = (self.standing.label(self.language), self.language.pick(": ", "："));
                Some(format!("{label}{colon}{}", brief(question, 300)))
            }
            (Phase::Stopped { reason }, _) => Some(self.language.stop_reason(*reason).to_owned()),
            (_, Standing::Proposed) => {
                say("Proposed. Nothing runs before you start it.", "待批准：开始之前不会执行任何步骤")
            }
            (_, Standing::Paused) => say("Paused. Nothing new will start.", "已暂停：不会开始新的步骤"),
            (_, Standing::NeedsDecision) if self.plan.has_outdated_items() => {
                say("Needs a decision: redo or keep what is out of date.", "需要决定：重做还是保留已过时的步骤")
            }
            (_, Standing::NeedsDecision) => say("Needs a decision: retry, skip or stop.", "需要决定：重试、跳过或停止"),
            (_, Standing::Stalled) => {
                say("Stalled. Nothing is running: write to go on.", "已停滞：没有任务在运行，发消息即可继续")
            }
            (_, Standing::Interrupted) if !is_in_a_chat => {
                say("Interrupted. Tell the agent to go on.", "已中断：告诉智能体继续即可")
            }
            (_, Standing::Interrupted) => say("Interrupted. Write to go on.", "已中断：发消息即可继续"),
            (_, standing) => Some(standing.label(self.language).to_owned()),
        }
    }

    pub(crate) fn request_for_approval<'i>(plan: &Plan, items: impl IntoIterator<Item = &'i Item>) -> String {
        let language = plan.language();
        format!(
            "{}{}",
            language.pick("Needs your approval: ", "需要你批准："),
            names(&Vec::from_iter(items), 80, language)
        )
    }

    /// The buttons that apply now. An observed plan has none.
    pub fn actions(&self) -> Vec<Action> {
        Action::offered(self.plan)
    }
}

impl<'a> ItemView<'a> {
    fn new(
        plan: &'a Plan,
        item: &'a Item,
        executions: Vec<ExecutionView<'a>>,
        language: Language,
        now: Timestamp,
    ) -> Self {
        let waits_for: Vec<_> = plan.waits_for(item).collect();
        let statuses = || executions.iter().map(|view| view.execution.status);
        let forgiven = |status: &ExecutionStatus| plan.mode == Mode::Steered && *status == ExecutionStatus::Completed;
        let has_failure = statuses()
            .rev()
            .take_while(|status| !forgiven(status))
            .any(|status| matches!(status, ExecutionStatus::Failed | ExecutionStatus::Cancelled));
        let needs_attention = has_failure && !plan.has_made_good(item, executions.last().map(|view| view.execution));
        let record = &item.record;
        let own_work = record.own_work.as_ref().zip(record.started_at);
        let live = (executions.iter().rev().find_map(|view| view.live.clone()))
            .or_else(|| own_work.map(|(pulse, since)| LiveLine::new(pulse, None, since, language, now)));
        ItemView {
            item,
            state: State::derive(item.status, statuses(), !waits_for.is_empty()),
            needs_attention,
            waits_for,
            live,
            took: record.ended_at.zip(record.started_at).map(|(end, start)| end.since(start)),
            tokens: sum(executions.iter().map(ExecutionView::tokens)),
            executions,
        }
    }

    /// Nobody is left to work on it.
    fn interrupt(&mut self, standing: Standing) {
        self.live = None;
        if self.state == State::Running && !self.item.status.is_open() {
            self.state = State::derive(self.item.status, std::iter::empty(), false);
        } else if self.state == State::Running || (self.state == State::InProgress && !standing.has_ended()) {
            self.state = State::Paused;
        }
    }

    /// The status to draw: an item that an execution works on is in progress, whatever the agent last wrote.
    pub fn shown_status(&self) -> Status {
        if matches!(self.state, State::Running | State::Paused) { Status::InProgress } else { self.item.status }
    }

    pub fn last_attempt(&self) -> Option<&'a Execution> {
        self.executions.last().map(|view| view.execution)
    }

    /// The last attempt, if the item rests on it.
    pub(crate) fn telling_attempt(&self) -> Option<&'a Execution> {
        self.last_attempt().filter(|run| self.item.rests_on(run))
    }

    /// What goes under an item that has no live line: what it waits for, why it failed, or its worker's question.
    pub fn note(&self, language: Language) -> Option<String> {
        let last = self.last_attempt();
        let result = || last.and_then(|execution| execution.result.as_deref()).map(|result| brief(result, 200));
        match (self.state, last.and_then(|execution| execution.remark)) {
            _ if self.is_interrupted() => Some(language.interrupted().to_owned()),
            (_, Some(Remark::Unstoppable)) => Some(language.remark(Remark::Unstoppable).to_owned()),
            (State::Cancelled, _) if self.item.record.skipped => Some(language.pick("Skipped", "已跳过").to_owned()),
            (State::Running | State::Completed | State::Cancelled, _) => None,
            (_, Some(Remark::NeedsInput)) => {
                Some(format!("{}{}", language.pick("Needs input: ", "需要答复："), result().unwrap_or_default()))
            }
            (State::Blocked, _) => {
                Some(format!("{}{}", language.pick("Waits for: ", "等待："), names(&self.waits_for, 40, language)))
            }
            (_, Some(Remark::Interrupted)) if self.last_attempt().is_some_and(|run| !run.was_stopped()) => {
                Some(language.remark(Remark::Interrupted).to_owned())
            }
            (State::Failed, _) if self.needs_attention => result(),
            (State::Ready, None)
                if self.needs_attention && last.is_some_and(|run| run.status == ExecutionStatus::Failed) =>
            {
                Some(format!("{}{}", language.pick("To be tried again: ", "将重试："), result()?))
            }
            _ => None,
        }
    }
}

impl ExecutionView<'_> {
    /// Its label and how it stands, in one line: "audit · Completed · 8 steps · 1.4m".
    pub fn summary(&self, language: Language) -> String {
        self.summary_as(self.state_label(language), language)
    }

    fn summary_as(&self, state: &str, language: Language) -> String {
        let Execution { label, attempt, pulse, remark, .. } = self.execution;
        let attempt = language.pick(format!("attempt {attempt}"), format!("第 {attempt} 次"));
        let mut parts = vec![label.clone(), if self.execution.attempt > 1 { attempt } else { String::new() }];
        if let Some(live) = &self.live {
            parts.push(live.to_string());
        } else {
            parts.push(state.to_owned());
            parts.extend((pulse.steps > 0).then(|| language.steps(pulse.steps)));
            parts.push(duration(self.elapsed));
            parts.extend(remark.map(|remark| language.remark(remark).to_owned()));
        }
        parts.retain(|part| !part.is_empty());
        parts.join(" · ")
    }

    /// Its own and those of the executions under it.
    pub fn tokens(&self) -> Option<u64> {
        sum(self.children.iter().map(ExecutionView::tokens).chain([self.execution.tokens]))
    }
}

impl LiveLine {
    /// `instead` takes the place of the activity.
    fn new(pulse: &Pulse, instead: Option<&str>, since: Timestamp, language: Language, now: Timestamp) -> Self {
        let activity = instead.map_or_else(|| language.activity(&pulse.activity), str::to_owned);
        let doing = match pulse.steps {
            0 => activity,
            steps => format!("{activity} · {}", language.steps(steps)),
        };
        LiveLine { doing, clock: format!("{}{}", language.pick("", "耗时 "), duration(now.since(since))), since }
    }
}

impl std::fmt::Display for LiveLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} · {}", self.doing, self.clock)
    }
}

struct Forest<'a> {
    children: HashMap<&'a ExecutionId, Vec<&'a Execution>>,
    held: HashSet<&'a ExecutionId>,
    language: Language,
    now: Timestamp,
    is_deserted: bool,
}

impl<'a> Forest<'a> {
    fn grow(&mut self, mut executions: Vec<&'a Execution>, depth: usize) -> Vec<ExecutionView<'a>> {
        let mut views = Vec::with_capacity(executions.len());
        while let Some(&execution) = executions.get(views.len()) {
            let mut children = self.children.remove(&execution.id).unwrap_or_default();
            if depth >= MAX_NESTING {
                executions.append(&mut children);
            }
            let Execution { pulse, remark, started_at, .. } = execution;
            let running = execution.status == ExecutionStatus::Running && !self.is_deserted;
            let held = self.held.contains(&execution.id).then(|| self.language.held_call());
            let instead = held.or(remark.map(|remark| self.language.remark(remark)));
            views.push(ExecutionView {
                execution,
                elapsed: execution.ended_at.unwrap_or(self.now).since(*started_at),
                live: running.then(|| LiveLine::new(pulse, instead, *started_at, self.language, self.now)),
                children: self.grow(children, depth + 1),
            });
        }
        views
    }
}

/// Those that wait for approval of a call, and the top-level ones above them: a card shows no others.
fn held_executions(plan: &Plan) -> HashSet<&ExecutionId> {
    let held =
        plan.executions.iter().filter(|run| run.status == ExecutionStatus::Running && plan.has_held_call(&run.id));
    held.flat_map(|run| [run].into_iter().chain(plan.root_of(&run.id))).map(|run| &run.id).collect()
}

/// The first few, and how many more there are.
fn names(items: &[&Item], width: usize, language: Language) -> String {
    let names: Vec<_> = items.iter().take(3).map(|item| brief(&item.content, width)).collect();
    let more = Some(items.len() - names.len()).filter(|more| *more > 0);
    names.join(language.pick(", ", "、")) + &more.map(|more| format!(" +{more}")).unwrap_or_default()
}

fn sum(counts: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    counts.flatten().reduce(u64::saturating_add)
}
