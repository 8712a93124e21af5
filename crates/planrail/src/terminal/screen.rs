//! Showing a plan as it changes.

use std::io::{self, Write};

use planrail_core::plan::Status;
use planrail_core::view::{PlanView, Standing, State};

use super::line::Line;
use super::{Output, plan};

/// A terminal is repainted in place. A pipe gets the plan anew when more than its clocks and live lines has changed.
///
/// The terminal is left in its normal modes after every frame, so Ctrl-C needs no clean-up.
pub struct Screen {
    output: Output,
    painted: Vec<Line>,
    printed: Option<Outline>,
}

type Outline = (u32, Standing, Vec<(Status, State, usize)>, Vec<Line>);

impl Screen {
    pub fn new() -> Self {
        Screen { output: Output::new(), painted: Vec::new(), printed: None }
    }

    /// `caption` goes under the plan.
    pub fn show(&mut self, view: &PlanView<'_>, caption: &[Line]) -> io::Result<()> {
        match super::size() {
            Some(size) => {
                // The cursor rests on one more row, and cannot go back up to a row that has scrolled away.
                let rows = size.rows.saturating_sub(1);
                let lines = plan::within(view, rows.saturating_sub(caption.len())).into_iter();
                self.repaint(lines.chain(caption.to_vec()).take(rows).map(|line| line.fit(size.columns)).collect())?;
            }
            None => {
                let items = view.items.iter().map(|item| (item.item.status, item.state, item.executions.len()));
                let outline = Some((view.plan.revision, view.standing, items.collect(), caption.to_vec()));
                if outline != self.printed {
                    self.printed = outline;
                    let lines = plan::whole(view).into_iter().chain(caption.to_vec());
                    lines.chain([Line::default()]).try_for_each(|line| self.output.line(&line))?;
                }
            }
        }
        self.output.flush()
    }

    /// Leaves what was shown where it is. The next plan goes under it.
    pub fn move_on(&mut self) -> io::Result<()> {
        self.printed = None;
        if !std::mem::take(&mut self.painted).is_empty() {
            writeln!(self.output)?;
        }
        self.output.flush()
    }

    fn repaint(&mut self, lines: Vec<Line>) -> io::Result<()> {
        const NO_WRAP: &str = "\x1b[?7l";
        const WRAP: &str = "\x1b[?7h";
        const CLEAR_LINE: &str = "\r\x1b[K";
        const CLEAR_BELOW: &str = "\x1b[J";
        if lines == self.painted {
            return Ok(());
        }
        if !self.painted.is_empty() {
            write!(self.output, "\x1b[{}A", self.painted.len())?;
        }
        // Terminals disagree on the width of some characters, and a wrapped line would throw the count of rows off.
        write!(self.output, "{NO_WRAP}")?;
        for line in &lines {
            write!(self.output, "{CLEAR_LINE}")?;
            self.output.line(line)?;
        }
        self.painted = lines;
        write!(self.output, "{CLEAR_BELOW}{WRAP}")
    }
}
