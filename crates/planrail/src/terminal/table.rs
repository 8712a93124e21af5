//! Plans, one a row. The columns are fixed and the title is last, so rows can be printed as they are read.

use planrail_core::Timestamp;
use planrail_core::plan::Status;
use planrail_core::view::{PlanView, duration};

use super::line::{BOLD, DIM, Line, PLAIN};
use super::plan::standing_style;

const STANDING: usize = 14;
const DONE: usize = 30;
const UPDATED: usize = 37;
const TITLE: usize = 49;

pub fn heading() -> Line {
    let columns = [(STANDING, "STANDING"), (DONE, "DONE"), (UPDATED, "UPDATED"), (TITLE, "TITLE")];
    columns.iter().fold(Line::default().text(BOLD, "ID"), |line, (column, name)| line.tab(*column).text(BOLD, name))
}

pub fn row(view: &PlanView<'_>, now: Timestamp) -> Line {
    let plan = view.plan;
    let done = format!("{}/{}", view.count(Status::Completed), view.items.len());
    let line = Line::default().text(DIM, &plan.id);
    let line = line.tab(STANDING).text(standing_style(view.standing), view.standing.as_str());
    let line = line.tab(DONE).text(PLAIN, &done).tab(UPDATED).text(DIM, &ago(plan.updated_at, now));
    line.tab(TITLE).text(PLAIN, &plan.title)
}

pub fn ago(then: Timestamp, now: Timestamp) -> String {
    format!("{} ago", duration(now.since(then)))
}
