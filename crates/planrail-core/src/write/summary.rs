//! What a write tells its author.

use super::Applied;
use crate::ItemId;
use crate::plan::{Diff, Item, Mention, Phase, Plan, Status};
use crate::text::{list, name, quote};

/// What changed, any unfinished item that went, and what is ready next. `diff` is `None` when nothing changed.
pub fn summary(plan: &Plan, diff: Option<&Diff>) -> String {
    with_next_step(plan, diff, changes(plan, diff))
}

impl Applied {
    /// As [`summary`], and says which items were kept.
    pub(crate) fn summary(&self, plan: &Plan) -> String {
        with_next_step(plan, self.diff.as_ref(), self.changes(plan))
    }

    /// As [`changes`], and says which items were kept.
    pub(crate) fn changes(&self, plan: &Plan) -> String {
        let kept = || self.kept.iter().filter_map(|id| plan.items.get(id));
        let open = unfinished("Left out while unfinished, and kept", kept()).map(|line| {
            format!("{line} Leaving items out does not finish a plan: to give these up, send them as cancelled.")
        });
        let outdated: Vec<String> = kept().filter(|it| !it.status.is_open()).map(|it| name(&it.id)).collect();
        let outdated = (!outdated.is_empty())
            .then(|| format!("Left out while out of date, and kept: {}.", list(outdated.into_iter(), 20)));
        let head = match &self.diff {
            None if !self.kept.is_empty() => as_it_was(plan),
            diff => changes(plan, diff.as_ref()),
        };
        [head].into_iter().chain(open).chain(outdated).collect::<Vec<_>>().join("\n")
    }
}

/// For a write that was not idle, but of which nothing was taken.
pub(crate) fn as_it_was(plan: &Plan) -> String {
    format!("Plan {} is as it was.", quote(&plan.title, 200))
}

fn with_next_step(plan: &Plan, diff: Option<&Diff>, changes: String) -> String {
    let ended = || (!plan.is_active()).then(|| "Every item has ended. Give the person the result.".to_owned());
    let next = ready_next(plan, diff).or_else(ended).filter(|_| plan.phase != Phase::Cleared);
    [changes].into_iter().chain(next).collect::<Vec<_>>().join("\n")
}

pub(crate) fn changes(plan: &Plan, diff: Option<&Diff>) -> String {
    let title = quote(&plan.title, 200);
    let done = plan.items.iter().filter(|item| item.status == Status::Completed).count();
    let progress = format!("{done}/{} done", plan.items.len());
    let mut lines = Vec::new();
    match diff {
        _ if plan.phase == Phase::Cleared => {
            lines.push(format!("Plan {title} cleared."));
            lines.extend(unfinished("Unfinished", plan.items.iter()));
            return lines.join("\n");
        }
        // A plan that is held cannot be acted on.
        None if plan.phase != Phase::Open => lines.push(format!("Plan {title} stands at {progress}.")),
        None => lines.push(format!("Nothing changed in plan {title} ({progress}). Do not write it again: act on it.")),
        Some(diff) => {
            let verb = if diff.added.len() == plan.items.len() && plan.revision == 1 { "created" } else { "updated" };
            lines.push(format!("Plan {title} {verb} ({progress})."));
            let tell = |label: &str, mentions: &[Mention], describe: fn(&Mention) -> String| {
                (!mentions.is_empty()).then(|| format!("{label}: {}.", list(mentions.iter().map(describe), 20)))
            };
            lines.extend(tell("Added", &diff.added, |item| titled(&item.id, &item.content)));
            lines.extend(tell("Now", &diff.moved, |item| format!("{} {}", name(&item.id), item.status.as_str())));
            lines.extend(tell("Edited", &diff.edited, |item| name(&item.id)));
            let dropped = unfinished("Dropped while unfinished", diff.dropped.iter());
            lines.extend(
                dropped.map(|line| {
                    format!("{line} A write replaces the whole list: if these should stay, send them again.")
                }),
            );
        }
    }
    lines.join("\n")
}

/// What is in progress is named only to an author who has moved nothing, and may be picking the plan up.
pub(crate) fn ready_next(plan: &Plan, diff: Option<&Diff>) -> Option<String> {
    let is_at_work = diff.is_some_and(|diff| !diff.moved.is_empty() || !diff.added.is_empty());
    let mut ready = plan.startable();
    ready.retain(|item| item.status != Status::InProgress || !is_at_work);
    let named = list(ready.iter().map(|item| titled(&item.id, &item.content)), 8);
    (!ready.is_empty()).then(|| format!("Ready next: {named}."))
}

fn titled(id: &ItemId, content: &str) -> String {
    format!("{} {}", name(id), quote(content, 50))
}

/// Every id is named, since a model can only put back what it is told about. Only the first few get their words.
fn unfinished<'a>(label: &str, items: impl Iterator<Item = &'a Item>) -> Option<String> {
    let open = items.filter(|item| item.status.is_open()).enumerate();
    let names: Vec<_> =
        open.map(|(n, item)| if n < 20 { titled(&item.id, &item.content) } else { name(&item.id) }).collect();
    (!names.is_empty()).then(|| format!("{label}: {}.", names.join(", ")))
}
