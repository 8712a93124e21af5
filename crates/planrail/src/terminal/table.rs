//! Plans, one a row. The columns are fixed and the title is last, so rows can be printed as they are read.

use std::path::Path;

use planrail_core::Timestamp;
use planrail_core::view::{Language, PlanView, Standing, duration};
use planrail_store::AskingSession;
use unicode_width::UnicodeWidthStr;

use super::line::{BOLD, DIM, Line, PLAIN, WARNING};
use super::plan::standing_style;

const STANDING: usize = 14;
const DONE: usize = 30;
const UPDATED: usize = 37;
const PROJECT: usize = 49;
const PROJECT_WIDTH: usize = 14;

pub struct Table {
    pub width: usize,
    /// While no plan has a project, the column is left out.
    pub has_projects: bool,
    pub now: Timestamp,
}

impl Table {
    pub fn heading(&self) -> Line {
        let columns = [(STANDING, "STANDING"), (DONE, "DONE"), (UPDATED, "UPDATED")];
        let line =
            columns.iter().fold(Line::default().text(BOLD, "ID"), |line, (at, name)| line.tab(*at).text(BOLD, name));
        self.up_to_title(line, |line| line.text(BOLD, "PROJECT")).text(BOLD, "TITLE").fit(self.width)
    }

    pub fn row(&self, view: &PlanView<'_>) -> Line {
        let (plan, (completed, all)) = (view.plan, view.tally());
        let line = self.facts(&plan.id, view.standing, &format!("{completed}/{all}"), plan.updated_at, plan.project());
        let line = line.text(PLAIN, &plan.title);
        if view.standing.has_ended() || !view.calls_for_attention() {
            return line.fit(self.width);
        }
        let mark = Language::En.needs_attention();
        line.fit(self.width.saturating_sub(mark.width() + 2)).gap(2).text(WARNING, mark).fit(self.width)
    }

    /// It has no plan, and so no id.
    pub fn asking(&self, session: &AskingSession) -> Line {
        let line = self.facts("-", Standing::Waiting, "-", session.since, session.project.as_deref());
        let line = line.text(PLAIN, &session.source).gap(1).text(DIM, "·").gap(1);
        line.text(PLAIN, &Language::En.asking(&session.words)).fit(self.width)
    }

    fn facts(&self, id: &str, standing: Standing, done: &str, updated_at: Timestamp, project: Option<&Path>) -> Line {
        let line = Line::default().text(DIM, id).tab(STANDING).text(standing_style(standing), standing.as_str());
        let line = line.tab(DONE).text(PLAIN, done).tab(UPDATED).text(DIM, &ago(updated_at, self.now));
        let name =
            project.map_or("-".into(), |folder| folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy());
        self.up_to_title(line, |line| line.text(DIM, &name).fit(PROJECT + PROJECT_WIDTH))
    }

    fn up_to_title(&self, line: Line, project: impl FnOnce(Line) -> Line) -> Line {
        let line = line.tab(PROJECT);
        if self.has_projects { project(line).tab(PROJECT + PROJECT_WIDTH + 2) } else { line }
    }
}

pub fn ago(then: Timestamp, now: Timestamp) -> String {
    format!("{} ago", duration(now.since(then)))
}
