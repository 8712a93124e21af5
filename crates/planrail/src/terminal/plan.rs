//! One plan, drawn as lines.

use std::path::Path;

use anstyle::Style;
use planrail_core::plan::{ExecutionStatus, Status};
use planrail_core::text::brief;
use planrail_core::view::{ExecutionView, ItemView, PlanView, Standing, State, duration};

use super::line::{BAD, BOLD, BUSY, DIM, GOOD, Line, PLAIN, WARNING};

const BAR_CELLS: usize = 16;
const INDENT: usize = 4;
const RESULT_CHARS: usize = 300;

/// Everything, with each execution and its result.
pub fn whole(view: &PlanView<'_>) -> Vec<Line> {
    let items = view.items.iter().flat_map(|item| detailed(view, item));
    head(view).into_iter().chain(items).chain(foot(view)).collect()
}

/// As much as `rows` can hold. Executions are left out first, then items that have ended, then the last items.
pub fn within(view: &PlanView<'_>, rows: usize) -> Vec<Line> {
    let all = whole(view);
    if all.len() <= rows {
        return all;
    }
    let (mut lines, foot) = (head(view), foot(view));
    let room = rows.saturating_sub(lines.len() + foot.len() + 1);
    let mut blocks: Vec<_> = view.items.iter().map(|item| (item.shown_status(), short(view, item))).collect();
    let mut excess = blocks.iter().map(|(_, block)| block.len()).sum::<usize>().saturating_sub(room);
    let mut keep = |block: &[Line]| {
        let kept = excess == 0;
        excess = excess.saturating_sub(block.len());
        kept
    };
    blocks.retain(|(status, block)| status.is_open() || keep(block));
    blocks.reverse();
    blocks.retain(|(_, block)| keep(block));
    let hidden = view.items.len() - blocks.len();
    lines.extend(blocks.into_iter().rev().flat_map(|(_, block)| block));
    if hidden > 0 {
        let more = view.language.pick(format!("… and {hidden} more"), format!("… 另有 {hidden} 项"));
        lines.push(Line::default().text(DIM, &more));
    }
    lines.extend(foot);
    lines.truncate(rows);
    lines
}

pub fn standing_style(standing: Standing) -> Style {
    match standing {
        Standing::Running => BUSY,
        Standing::Completed => GOOD,
        _ if standing.needs_person() => WARNING,
        _ => DIM,
    }
}

fn head(view: &PlanView<'_>) -> Vec<Line> {
    let plan = view.plan;
    let filled = view.percent() * BAR_CELLS / 100;
    let mut facts = vec![plan.id.to_string(), plan.source.clone()];
    facts.extend(plan.project().map(folder));
    facts.push(duration(view.elapsed));
    facts.extend(view.cost_line());
    let bar = Line::default().text(GOOD, &"█".repeat(filled)).text(DIM, &"░".repeat(BAR_CELLS - filled));
    let progress = bar.gap(1).text(PLAIN, &view.progress()).gap(2);
    vec![
        Line::default().text(PLAIN, "🗂").gap(1).text(BOLD, &plan.title),
        progress.text(standing_style(view.standing), view.standing.label(view.language)),
        Line::default().text(DIM, &facts.join(" · ")),
        Line::default(),
    ]
}

fn foot(view: &PlanView<'_>) -> Vec<Line> {
    let mut lines = Vec::new();
    if !view.unassigned.is_empty() {
        lines.extend([Line::default(), Line::default().text(BOLD, view.language.pick("Unassigned", "未分配"))]);
        executions(view, &view.unassigned, INDENT, &mut lines);
    }
    for (style, text) in [(PLAIN, view.plan.message.clone()), (WARNING, view.notice())] {
        lines.extend(text.into_iter().flat_map(|text| [Line::default(), Line::default().text(style, &text)]));
    }
    let label = view.language.pick("To go on:", "继续：");
    lines.extend(view.resume_command().map(|command| Line::default().text(PLAIN, label).gap(1).text(BOLD, command)));
    lines
}

/// With `~` for the home folder.
fn folder(path: &Path) -> String {
    let below_home = std::env::home_dir().filter(|_| cfg!(unix)).and_then(|home| path.strip_prefix(home).ok());
    below_home.map_or(path.to_owned(), |rest| Path::new("~").join(rest)).display().to_string()
}

fn detailed(plan: &PlanView<'_>, view: &ItemView<'_>) -> Vec<Line> {
    if view.executions.is_empty() {
        return short(plan, view);
    }
    let mut lines = vec![headline(plan, view)];
    executions(plan, &view.executions, INDENT, &mut lines);
    lines.extend(terms(plan, view));
    // Any other note repeats what the executions say.
    if view.state == State::Blocked || view.item.record.skipped {
        lines.extend(note(plan, view));
    }
    lines
}

fn short(plan: &PlanView<'_>, view: &ItemView<'_>) -> Vec<Line> {
    let live = view.live.as_ref().map(|live| Line::indented(INDENT).text(BUSY, &live.to_string()));
    [headline(plan, view)].into_iter().chain(terms(plan, view)).chain(live.or_else(|| note(plan, view))).collect()
}

fn terms(plan: &PlanView<'_>, view: &ItemView<'_>) -> Option<Line> {
    plan.terms(view).map(|terms| Line::indented(INDENT).text(WARNING, &terms))
}

fn note(plan: &PlanView<'_>, view: &ItemView<'_>) -> Option<Line> {
    view.note(plan.language).map(|note| Line::indented(INDENT).text(DIM, &note))
}

fn headline(plan: &PlanView<'_>, view: &ItemView<'_>) -> Line {
    let status = view.shown_status();
    let (mark, words) = match status {
        Status::Pending => (DIM, PLAIN),
        Status::InProgress => (BUSY, BOLD),
        Status::Completed => (GOOD, PLAIN),
        Status::Cancelled => (DIM, DIM.strikethrough()),
        Status::Failed => (BAD, PLAIN),
    };
    let line = Line::default().text(mark, &status.mark().to_string()).gap(1).text(words, &view.item.content);
    let line = line.gap(2).text(DIM, &format!("[{}]", view.item.id));
    let line = match plan.verdict(view) {
        Some(verdict) => line.gap(2).text(if plan.is_in_doubt(view) { WARNING } else { DIM }, verdict),
        None => line,
    };
    let line = match view.retry_note(plan.language) {
        Some(note) => line.gap(2).text(DIM, &note),
        None => line,
    };
    match view.calls_for_attention() {
        true => line.gap(2).text(WARNING, plan.language.needs_attention()),
        false => line,
    }
}

fn executions(plan: &PlanView<'_>, views: &[ExecutionView<'_>], indent: usize, lines: &mut Vec<Line>) {
    for view in views {
        let execution = view.execution;
        let style = match execution.status {
            ExecutionStatus::Failed => BAD,
            _ if execution.remark.is_some() || view.is_interrupted() => WARNING,
            ExecutionStatus::Running => BUSY,
            _ => DIM,
        };
        lines.push(Line::indented(indent).text(style, &plan.summary_of(view)));
        if let Some(result) = execution.result.as_deref().filter(|result| !result.is_empty()) {
            lines.push(Line::indented(indent).text(DIM, &format!("↳ {}", brief(result, RESULT_CHARS))));
        }
        let made = plan.language.pick("Made:", "产出：");
        lines.extend(
            plan.files_of(execution).iter().map(|file| Line::indented(indent).text(DIM, made).gap(1).text(PLAIN, file)),
        );
        executions(plan, &view.children, indent + INDENT, lines);
    }
}
