//! A plan in one short line. What matters most comes first, since the end may be cut.

use planrail_core::plan::Status;
use planrail_core::text::brief;
use planrail_core::view::{PlanView, Standing};

use super::line::{DIM, Line, PLAIN, WARNING};
use super::plan::standing_style;

const TITLE_CHARS: usize = 30;

/// "◉ 1/4 Move the blog · Convert the images +1", or "! 1/4 Paused · Move the blog".
pub fn line(view: &PlanView<'_>) -> Line {
    let (standing, style) = (view.standing, standing_style(view.standing));
    let is_held_up = !standing.has_ended() && view.calls_for_attention();
    let mark = match standing {
        _ if standing.needs_person() || is_held_up => '!',
        Standing::Running => Status::InProgress.mark(),
        Standing::Completed => Status::Completed.mark(),
        _ if standing.has_ended() => Status::Cancelled.mark(),
        _ => Status::Pending.mark(),
    };
    let (completed, all) = view.tally();
    let is_in_doubt = view.items.iter().any(|item| view.is_in_doubt(item));
    let progress = if is_in_doubt { view.progress() } else { format!("{completed}/{all}") };
    let line = Line::default().text(style, &format!("{mark} {progress}")).gap(1);
    let and = |line: Line| line.gap(1).text(DIM, "·").gap(1);
    let line = match standing {
        Standing::Running | Standing::Idle if is_held_up => and(line.text(WARNING, view.language.needs_attention())),
        Standing::Running | Standing::Idle => line,
        _ => and(line.text(style, standing.label(view.language))),
    };
    let mut current = view.items.iter().filter(|item| item.shown_status() == Status::InProgress).map(|view| view.item);
    let Some(item) = current.next().filter(|_| standing == Standing::Running) else {
        return line.text(PLAIN, &view.plan.title);
    };
    let line = and(line.text(PLAIN, &brief(&view.plan.title, TITLE_CHARS)));
    let line = line.text(DIM, item.active_form.as_deref().unwrap_or(&item.content));
    match current.count() {
        0 => line,
        others => line.gap(1).text(DIM, &format!("+{others}")),
    }
}
