//! Subagents' output on its way to the store.

use super::{Output, OutputKind, Session, Urgency};
use crate::{ExecutionId, limits};

/// Only a store that is out of order lets this much gather. Past it output is dropped, and a line says so.
const MOST_BYTES: usize = limits::MESSAGE_BYTES;
const GAP: &str = "Some output is missing here, because planrail could not store it.";

impl Session {
    /// How many bytes of output have not been taken yet.
    pub fn backlog(&self) -> usize {
        self.unsaved_bytes
    }

    /// The output of subagents that have no plan yet. Their [`super::Delta`] will have only what comes after it.
    pub fn take_waiting_outputs(&mut self) -> Vec<(ExecutionId, Output)> {
        self.unplaced.clone().into_iter().flat_map(|run| self.take_outputs(run)).collect()
    }

    /// The same for a retelling that this session will absorb, less what absorbing would leave out.
    pub fn take_retold_outputs(&self, retelling: &mut Session) -> Vec<(ExecutionId, Output)> {
        let mut outputs = Vec::new();
        for run in 0..retelling.runs.len() {
            let is_known = self.knows(&retelling.runs[run].execution.id);
            retelling.runs[run].gave_outputs |= !retelling.runs[run].unsaved.is_empty();
            outputs.extend(retelling.take_outputs(run).into_iter().filter(|(_, it)| !is_known || it.can_be_retold()));
        }
        outputs
    }

    pub(super) fn take_outputs(&mut self, run: usize) -> Vec<(ExecutionId, Output)> {
        let outputs = self.runs.take_outputs(run);
        self.unsaved_bytes = self.unsaved_bytes.saturating_sub(outputs.iter().map(weight).sum());
        outputs.into_iter().map(|output| (self.runs[run].execution.id.clone(), output)).collect()
    }

    pub(super) fn keep(&mut self, run: usize, mut output: Output) {
        let unsaved = &mut self.runs[run].unsaved;
        if self.unsaved_bytes > MOST_BYTES {
            if unsaved.last().is_some_and(|last| last.text == GAP) {
                return;
            }
            output = Output::new(OutputKind::Progress, GAP, output.at);
        }
        // Qwen Code announces each tool call in a line of progress.
        if let Some(line) = unsaved.pop_if(|last| last.kind == OutputKind::Progress && last.text == output.title) {
            self.unsaved_bytes = self.unsaved_bytes.saturating_sub(weight(&line));
        }
        let is_piece = matches!(output.kind, OutputKind::Text | OutputKind::Thought);
        match unsaved.last_mut().filter(|last| is_piece && last.kind == output.kind) {
            Some(last) => {
                self.unsaved_bytes += output.text.len();
                last.text.push_str(&output.text);
            }
            None => {
                self.unsaved_bytes += weight(&output);
                unsaved.push(output);
            }
        }
        self.touch(self.runs[run].plan, Urgency::Soon);
    }
}

fn weight(output: &Output) -> usize {
    size_of::<Output>() + output.text.len() + output.title.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Timestamp;
    use crate::observed::{Moment, News, Report};

    #[test]
    fn output_that_nobody_takes_is_bounded_and_one_line_marks_the_gap() {
        let mut session = Session::new("s".into(), "test");
        session.report(Report::new("x".into(), News::Announced), Moment::default());
        let text = |text: &str| Output::new(OutputKind::Text, text, Timestamp(0));
        let piece = "w".repeat(MOST_BYTES / 2);
        [&piece, &piece, "lost", "lost too"].into_iter().for_each(|piece| session.output("x", text(piece)));
        let taken = session.take_waiting_outputs();
        assert_eq!((taken.len(), taken[0].1.text.len(), &*taken[1].1.text), (2, MOST_BYTES, GAP));

        session.output("x", text("kept"));
        assert_eq!(session.take_waiting_outputs()[0].1.text, "kept");
    }
}
