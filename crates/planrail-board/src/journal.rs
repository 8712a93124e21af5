//! A tab's copy of what a subagent said and did, so that each drawing reads only what is new from the store.

use std::cell::{RefCell, RefMut};
use std::collections::HashSet;

use planrail_core::observed::OutputKind;
use planrail_core::plan::{Execution, Plan};
use planrail_core::{ExecutionId, PlanId, Timestamp};
use planrail_store::{Result, Store, StoredOutput};

use crate::plain;

/// A page shows one subagent in detail, and why another failed.
const JOURNALS_KEPT: usize = 2;
/// Steps that were shown stay for their reader, until this many have come since.
const MOST_KEPT_IN_VIEW: usize = 200;

#[derive(Default)]
pub struct Journals(RefCell<Vec<(Key, Journal)>>);

/// With its start, since an execution that was removed and made again numbers its outputs anew.
type Key = (PlanId, ExecutionId, Timestamp);

#[derive(Default)]
pub struct Journal {
    version: i64,
    task: Option<String>,
    result: Option<String>,
    /// In order, with streamed pieces put together again.
    steps: Vec<StoredOutput>,
    titles_of_calls: HashSet<String>,
    /// The position of the first step that was last shown.
    shown_from: Option<i64>,
}

impl Journals {
    pub fn read(&self, store: &Store, plan: &Plan, execution: &Execution) -> Result<RefMut<'_, Journal>> {
        let (key, mut kept) = ((plan.id.clone(), execution.id.clone(), execution.started_at), self.0.borrow_mut());
        let known = kept.iter().position(|(known, _)| *known == key);
        let mut journal = known.map(|index| kept.remove(index).1).unwrap_or_default();
        store.outputs(&plan.id, &execution.id, journal.version)?.into_iter().for_each(|output| journal.add(output));
        kept.insert(0, (key, journal));
        kept.truncate(JOURNALS_KEPT);
        Ok(RefMut::map(kept, |kept| &mut kept[0].1))
    }
}

impl Journal {
    pub fn task(&self) -> Option<&str> {
        self.task.as_deref()
    }

    /// The plan holds only a part of a long one.
    pub fn result<'a>(&'a self, execution: &'a Execution) -> Option<&'a str> {
        self.result.as_deref().or(execution.result.as_deref()).filter(|text| !text.trim().is_empty())
    }

    /// At least the last `count` steps that say something, and whether there are more before them.
    pub fn latest(&mut self, execution: &Execution, count: usize) -> (Vec<&StoredOutput>, bool) {
        let result = self.result(execution).map(str::trim);
        // Agents announce a call as progress too, and stream the text that then comes back as the result.
        let is_news = |StoredOutput { output, .. }: &&StoredOutput| match output.kind {
            OutputKind::Tool => true,
            OutputKind::Progress => !self.titles_of_calls.contains(output.text.trim()),
            _ => ![Some(""), result].contains(&Some(output.text.trim())),
        };
        let (mut earlier, mut steps) = (self.steps.iter().rev().filter(is_news).peekable(), Vec::new());
        let was_shown = |step: &StoredOutput| self.shown_from.is_some_and(|first| step.position >= first);
        while let Some(step) =
            earlier.next_if(|step| steps.len() < count || (was_shown(step) && steps.len() - count < MOST_KEPT_IN_VIEW))
        {
            steps.push(step);
        }
        let has_earlier = earlier.peek().is_some();
        steps.reverse();
        self.shown_from = steps.first().map(|step| step.position);
        (steps, has_earlier)
    }

    fn add(&mut self, mut stored: StoredOutput) {
        self.version = self.version.max(stored.version);
        let output = &mut stored.output;
        match (output.kind, self.steps.last_mut()) {
            (OutputKind::Task, _) => return self.task = Some(stored.output.text),
            (OutputKind::Result, _) => return self.result = Some(stored.output.text),
            (OutputKind::Text | OutputKind::Thought, Some(whole)) if whole.output.kind == output.kind => {
                whole.version = whole.version.max(stored.version);
                return whole.output.text += &output.text;
            }
            (OutputKind::Tool, _) => {
                self.titles_of_calls.insert(output.title.clone());
                output.text = plain::text(&output.text);
            }
            _ => {}
        }
        match self.steps.binary_search_by_key(&stored.position, |step| step.position) {
            Ok(index) => self.steps[index] = stored,
            Err(index) => self.steps.insert(index, stored),
        }
    }
}

#[cfg(test)]
mod tests {
    use planrail_core::observed::Output;

    use super::*;

    #[test]
    fn pieces_join_calls_are_updated_in_place_and_what_was_shown_stays() {
        let (mut journal, at) = (Journal::default(), Timestamp(0));
        let execution = Execution::start("run".into(), "", at);
        let mut last_two_after = |news: Vec<(i64, Output)>| {
            for (position, output) in news {
                journal.add(StoredOutput { position, version: journal.version + 1, output });
            }
            let (steps, has_earlier) = journal.latest(&execution, 2);
            (steps.iter().map(|step| step.output.text.clone()).collect::<Vec<_>>().join("|"), has_earlier)
        };
        let call = |position, answer| (position, Output::tool("id", "Read", None, answer, at));
        let text = |position, text: &str| (position, Output::new(OutputKind::Text, text, at));
        assert_eq!(last_two_after(vec![call(1, "a"), call(2, "b"), text(3, "c")]), ("b|c".into(), true));
        assert_eq!(last_two_after(vec![call(2, "B"), text(4, "d"), call(5, "e")]), ("B|cd|e".into(), true));
    }
}
