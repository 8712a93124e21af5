//! A plan as a chat card: the same rows for every channel, folded until they fit.
//!
//! Every text in a card is one bounded line, still unescaped.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use super::{Action, Command, ItemView, Language, LiveLine, PlanView, Standing, cost, duration};
use crate::plan::Status;
use crate::text::brief;

/// Nobody reads more rows than this in a chat, whatever the channel would take.
const MAX_ROWS: usize = 60;
/// Lines are cut shorter before a card shows fewer open items than this.
const MIN_OPEN_ROWS: usize = 12;
/// Items past these have no buttons. `/plan` still reaches them.
const MAX_ITEMS_WITH_BUTTONS: usize = 3;
const BAR_CELLS: usize = 16;
const TEXT_CARD_CHARS: usize = 2_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    pub language: Language,
    pub standing: Standing,
    pub title: String,
    /// How many items show each status, finished ones first.
    pub counts: [(Status, usize); 5],
    /// "████████░░░░░░░░".
    pub bar: String,
    /// "2/4 (50%)".
    pub progress: String,
    pub rows: Vec<Row>,
    /// The agent's own note.
    pub message: Option<String>,
    /// Why the plan is not simply running or done.
    pub notice: Option<String>,
    /// Time: what is left of it by estimate or, once the plan has ended, what it took.
    pub footer: Option<String>,
    pub buttons: Vec<Button>,
}

/// An item, or the count of the folded items of one status.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub status: Status,
    pub text: String,
    pub folded: bool,
    /// What kind of done it is and, on a receipt, its time and tokens.
    pub cost: Option<String>,
    pub live: Option<LiveLine>,
    /// What it waits for, why it failed or, on a receipt, its result. Never beside a live line.
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Button {
    pub label: String,
    pub action: Action,
}

/// Characters allowed for each kind of line.
#[derive(Clone, Copy)]
struct Widths {
    title: usize,
    item: usize,
    note: usize,
    message: usize,
}

const WIDE: Widths = Widths { title: 140, item: 300, note: 160, message: 600 };
const NARROW: Widths = Widths { title: 80, item: 80, note: 50, message: 160 };

impl PlanView<'_> {
    /// The fullest card that `fits`. Finished items fold first, then pending ones. If nothing fits, the smallest card
    /// is returned: under 1,000 characters, with counts for rows.
    pub fn card(&self, fits: impl Fn(&Card) -> bool) -> Card {
        let order = self.keeping_order();
        let most = order.len().min(MAX_ROWS);
        let fullest = |widths| {
            let card = self.card_of(&order[..most], widths);
            if fits(&card) {
                return (most, card);
            }
            let sizes: Vec<usize> = (1..most).collect();
            let kept = sizes.partition_point(|&kept| fits(&self.card_of(&order[..kept], widths)));
            (kept, self.card_of(&order[..kept], widths))
        };
        let open = self.items.iter().filter(|view| view.shown_status().is_open()).count();
        let enough = if open == 0 { most } else { open.min(MIN_OPEN_ROWS) };
        match fullest(WIDE) {
            (kept, card) if kept >= enough && kept > 0 => card,
            _ => fullest(NARROW).1,
        }
    }

    /// The card as plain text of at most 2,000 characters, for a channel that has no card.
    pub fn card_text(&self) -> String {
        self.card(|card| card.to_string().chars().count() <= TEXT_CARD_CHARS).to_string()
    }

    /// A card with none of the plan's own words, for when a content filter refuses them.
    pub fn card_of_counts(&self) -> Card {
        let card = self.card_of(&[], NARROW);
        Card {
            title: self.language.pick("Plan", "计划").to_owned(),
            message: None,
            notice: card.notice.as_ref().map(|_| self.standing.label(self.language).to_owned()),
            buttons: self.buttons(1),
            ..card
        }
    }

    /// Positions of the items, the last to fold first.
    fn keeping_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.items.len()).collect();
        order.sort_by_key(|&at| match self.items[at].shown_status() {
            Status::InProgress => (0, Reverse(0)),
            Status::Failed => (1, Reverse(0)),
            Status::Pending if self.plan.needs_approval(&self.items[at].item.id) => (1, Reverse(0)),
            Status::Completed if self.is_in_doubt(&self.items[at]) => (1, Reverse(0)),
            Status::Pending => (2, Reverse(0)),
            Status::Completed | Status::Cancelled => (3, Reverse(at)),
        });
        order
    }

    fn card_of(&self, kept: &[usize], widths: Widths) -> Card {
        use Status::*;
        let mut kept = kept.to_vec();
        kept.sort_unstable();
        let shown: Vec<Row> = kept.iter().map(|&at| self.row(&self.items[at], widths)).collect();
        let counts = [Completed, Cancelled, Failed, InProgress, Pending]
            .map(|status| (status, self.items.iter().filter(|view| view.shown_status() == status).count()));
        let fold = |&(status, all): &(Status, usize)| {
            let folded = all - shown.iter().filter(|row| row.status == status).count();
            let cost = (status == Completed && folded > 0).then(|| self.folded_verdicts(&kept)).flatten();
            (folded > 0).then(|| Row { cost, ..Row::fold(status, folded, folded < all, self.language) })
        };
        let (above, below) = counts.split_at(2);
        let rows = above.iter().filter_map(fold).chain(shown.iter().cloned()).chain(below.iter().filter_map(fold));
        let (completed, all) = self.tally();
        let filled = completed * BAR_CELLS / all.max(1);
        let line = |text: &str| Some(brief(text, widths.message)).filter(|line| !line.is_empty());
        Card {
            language: self.language,
            standing: self.standing,
            title: brief(&self.plan.title, widths.title),
            counts,
            bar: "█".repeat(filled) + &"░".repeat(BAR_CELLS - filled),
            progress: self.progress(),
            rows: rows.collect(),
            message: self.plan.message.as_deref().and_then(line),
            notice: self.notice().as_deref().and_then(line),
            footer: self.footer(),
            buttons: self.buttons(MAX_ITEMS_WITH_BUTTONS),
        }
    }

    fn row(&self, view: &ItemView, widths: Widths) -> Row {
        let status = view.shown_status();
        let text = view.item.active_form.as_deref().filter(|_| status == Status::InProgress && !view.is_interrupted());
        let receipt = self.standing.has_ended();
        let result = || {
            let attempt = view.telling_attempt()?;
            let result = attempt.result.as_deref().filter(|_| receipt && status == Status::Completed)?;
            result.lines().find(|line| line.chars().any(char::is_alphanumeric)).map(str::to_owned)
        };
        let live = view.live.clone().filter(|_| !receipt);
        let said = view.note(self.language).or_else(result).map(|note| brief(&note, widths.note));
        let files = Some(self.files(view)).filter(|files| receipt && !files.is_empty());
        let files = files.map(|files| format!("{}{}", self.language.pick("Made: ", "产出："), files.join(", ")));
        let long = |text: String| brief(&text, widths.item);
        let tokens = view.tokens.filter(|tokens| *tokens > 0).map(|tokens| format!("{} tokens", cost::count(tokens)));
        let cost = [view.took.map(duration), tokens].map(|part| part.filter(|_| receipt && view.took.is_some()));
        Row {
            status,
            text: brief(text.unwrap_or(&view.item.content), widths.item),
            folded: false,
            cost: joined([self.verdict(view).map(str::to_owned)].into_iter().chain(cost)),
            note: joined([self.terms(view).map(long), said, files.map(long)]).filter(|_| live.is_none()),
            live,
        }
    }

    /// Of the completed items that have no row: "check passed: 5 · reported done: 7".
    fn folded_verdicts(&self, kept: &[usize]) -> Option<String> {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        let folded = self.items.iter().enumerate().filter(|(at, _)| kept.binary_search(at).is_err());
        folded.filter_map(|(_, view)| self.verdict(view)).for_each(|verdict| *counts.entry(verdict).or_default() += 1);
        joined(counts.into_iter().map(|(verdict, count)| Some(format!("{verdict}: {count}"))))
    }

    fn footer(&self) -> Option<String> {
        let language = self.language;
        if self.standing.has_ended() {
            let took = format!("{} {}", language.pick("Took", "总耗时"), duration(self.elapsed));
            return joined([Some(took), self.cost_line()]);
        }
        // In whole minutes: a finer guess would claim too much, and cost an edit each time it moved.
        let about =
            |left: String| language.pick(format!("About {left} left (estimate)"), format!("预计还需约 {left}（估算）"));
        self.estimate().map(|left| match (left.as_secs() + 30) / 60 {
            _ if left.as_secs() < 60 => {
                language.pick("Under a minute left (estimate)", "预计不到 1 分钟（估算）").to_owned()
            }
            minutes @ ..60 => about(format!("{minutes}m")),
            _ => about(duration(left)),
        })
    }

    /// With the buttons of more than one item, each names its item.
    fn buttons(&self, items: usize) -> Vec<Button> {
        let (of_items, of_plan): (Vec<_>, Vec<_>) =
            self.actions().into_iter().partition(|action| action.choice().item().is_some());
        let named = items > 1 && of_items.len() > 2;
        let button = |action: Action| {
            let choice = action.choice();
            let verb = choice.label(self.language);
            let label = match choice.item().and_then(|id| self.plan.items.get(id)).filter(|_| named) {
                Some(item) => format!("{verb}{}{}", self.language.pick(": ", "："), brief(&item.content, 20)),
                None => verb.to_owned(),
            };
            Button { label, action }
        };
        of_plan.into_iter().chain(of_items.into_iter().take(2 * items)).map(button).collect()
    }
}

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).reduce(|line, part| format!("{line} · {part}"))
}

impl Row {
    fn fold(status: Status, count: usize, more: bool, language: Language) -> Row {
        let name = Card::status_name(status, language);
        let text = match more {
            true => language.pick(format!("{count} more {name}"), format!("另有 {count} 项{name}")),
            false => language.pick(format!("{count} {name}"), format!("{count} 项{name}")),
        };
        Row { status, text, folded: true, cost: None, live: None, note: None }
    }
}

impl Button {
    /// The question to ask first, and its reason, where a press cannot be undone.
    pub fn warning(&self, language: Language) -> Option<(&'static str, &'static str)> {
        (self.action.command == Command::Cancel).then(|| {
            language.pick(
                ("Cancel this plan?", "Running steps stop, and the rest will not start."),
                ("取消这个计划？", "进行中的步骤会停止，其余步骤不再开始。"),
            )
        })
    }

    /// What to type where it cannot be pressed: "/plan retry t2 7hq0c3m9xk2a".
    pub fn command(&self) -> String {
        let (command, press) = (self.action.choice(), &self.action.press);
        let item = command.item().map(|id| format!(" {}", brief(id, 64))).unwrap_or_default();
        format!("/plan {}{item} {}", command.verb(), press.plan)
    }
}

impl Card {
    /// A failure holds the plan up, or is how it ended.
    pub fn is_in_trouble(&self) -> bool {
        let has_failure = self.counts.iter().any(|&(status, count)| status == Status::Failed && count > 0);
        self.standing == Standing::NeedsDecision || (self.standing == Standing::Ended && has_failure)
    }

    /// The buttons in rows: the plan's own, then those of each item.
    pub fn button_rows(&self) -> impl Iterator<Item = &[Button]> {
        self.buttons.chunk_by(|a, b| a.action.choice().item() == b.action.choice().item())
    }

    pub fn status_name(status: Status, language: Language) -> &'static str {
        match status {
            Status::Pending => language.pick("pending", "待处理"),
            Status::InProgress => language.pick("in progress", "进行中"),
            Status::Completed => language.pick("completed", "已完成"),
            Status::Cancelled => language.pick("cancelled", "已取消"),
            Status::Failed => language.pick("failed", "失败"),
        }
    }

    /// One line for a chat list or a notification: "2/4 (50%) · Fix the market monitor".
    pub fn summary(&self) -> String {
        let standing = self.notice.as_ref().map(|_| format!(" · {}", self.standing.label(self.language)));
        format!("{}{} · {}", self.progress, standing.unwrap_or_default(), self.title)
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "🗂 {}\n{} {}\n", self.title, self.bar, self.progress)?;
        for row in &self.rows {
            write!(f, "\n{} {}", row.status.mark(), row.text)?;
            row.cost.iter().try_for_each(|cost| write!(f, " · {cost}"))?;
            row.live.iter().try_for_each(|live| write!(f, "\n    {live}"))?;
            row.note.iter().try_for_each(|note| write!(f, "\n    {note}"))?;
        }
        let below: Vec<&str> =
            [&self.message, &self.notice, &self.footer].into_iter().flatten().map(|s| &**s).collect();
        if !below.is_empty() {
            write!(f, "\n\n{}", below.join("\n"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Timestamp;
    use crate::plan::{Activity, Item, Items, Mode, Plan, Pulse};

    fn plan(items: impl IntoIterator<Item = (String, Status)>) -> Plan {
        let mut plan = Plan::new("p".into(), "s".into(), Mode::Steered, "test", "Fix the monitor", Timestamp(0));
        let items = items.into_iter().enumerate().map(|(at, (text, status))| Item::new(format!("t{at}"), text, status));
        plan.revise(Items::new(items.collect()).unwrap(), Timestamp(0));
        plan
    }

    #[test]
    fn the_text_card_shows_progress_and_the_live_line() {
        use Status::*;
        let items = [("Find why", Completed), ("Fix it", Completed), ("Gold", InProgress), ("News", Pending)];
        let mut plan = plan(items.map(|(text, status)| (text.to_owned(), status)));
        let record = plan.items.record_mut("t2").unwrap();
        record.started_at = Some(Timestamp(0));
        record.own_work = Some(Pulse { activity: Activity::Reading, steps: 8 });
        assert_eq!(
            PlanView::new(&plan, Timestamp(84_000)).card_text(),
            "🗂 Fix the monitor\n████████░░░░░░░░ 2/4 (50%)\n\n● Find why · reported done\n● Fix it · reported done\n◉ Gold\n    \
             Reading a file · 8 steps · 1.4m\n○ News"
        );
    }

    #[test]
    fn finished_items_fold_before_open_ones() {
        let status = |at| if at < 990 { Status::Completed } else { Status::Pending };
        let plan = plan((0..1_000).map(|at| (format!("Step {at} {}", "x".repeat(100)), status(at))));
        let text = PlanView::new(&plan, Timestamp(0)).card_text();
        assert!(text.chars().count() <= TEXT_CARD_CHARS);
        assert_eq!(text.matches("○ Step").count(), 10);
        assert!(text.contains("more completed · reported done: 984\n● Step 98"), "{text}");
    }

    #[test]
    fn the_smallest_card_is_small_whatever_the_plan() {
        let mut plan = plan((0..1_000).map(|at| ("x".repeat(400), Status::ALL[at % 5])));
        plan.title = "t".repeat(4_000);
        plan.message = Some("m".repeat(4_000));
        plan.phase = crate::plan::Phase::Waiting { question: "q".repeat(4_000) };
        let card = PlanView::new(&plan, Timestamp(0)).card(|_| false);
        assert!(card.to_string().chars().count() < 1_000);
        assert!(card.rows.iter().all(|row| row.folded));
    }
}
