//! How items have ended, for the coordinator and for the workers that build on them.

use crate::plan::{Done, Execution, Item, Plan, Remark};
use crate::text::{list, name, quote};

/// Characters for all the results in one list together.
const RESULTS_BUDGET: usize = 8_000;

pub(super) const ASSUMED: &str = "If such last words show that an item is unfinished or wrong, call plan_write with \
its redo set to the reason.";

/// How each of `items` ended, with what came back.
pub(super) fn outcomes<'a>(plan: &Plan, items: impl Iterator<Item = &'a Item>) -> Vec<String> {
    const MOST: usize = 40;
    let items: Vec<&Item> = items.collect();
    let room = RESULTS_BUDGET / items.len().clamp(1, MOST);
    let tell = |item: &&Item| {
        let last = plan.telling_attempt(item);
        let proof = match plan.done(item, last) {
            Some(Done::Checked) => " (its check passed)",
            Some(Done::Unchecked) => " (its check could not be run)",
            _ if last.is_some_and(|run| plan.was_rejected(run)) => " (rejected)",
            _ => "",
        };
        let files = last.and_then(|run| plan.notes_of(run)).map(|notes| &notes.files).filter(|files| !files.is_empty());
        let files = files
            .map(|files| format!(" Made: {}", list(files.iter().map(|file| quote(file, 300)), (room / 100).max(1))));
        let came_back = last.map(|run| came_back(run, room) + &files.unwrap_or_default());
        format!(
            "- {} {} {}{proof}{}",
            name(&item.id),
            quote(&item.content, 80),
            item.status.as_str(),
            came_back.unwrap_or_default()
        )
    };
    let more = items.len().checked_sub(MOST + 1).map(|more| format!("- and {} more", more + 1));
    items.iter().take(MOST).map(tell).chain(more).collect()
}

fn came_back(run: &Execution, room: usize) -> String {
    let result = run.result.as_ref().map(|result| quote(result, room));
    match (run.remark, result) {
        (Some(Remark::Assumed), Some(words)) => {
            format!(" (assumed: its worker ended without a report). Last words: {words}")
        }
        (Some(Remark::Assumed), None) => " (assumed: its worker ended without a report, and said nothing)".to_owned(),
        (Some(Remark::Interrupted), _) => " (interrupted)".to_owned(),
        (_, Some(result)) => format!(": {result}"),
        (_, None) => String::new(),
    }
}
