//! Telling which item a spawn is for, with no help from the agent.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::Schedule;
use crate::ItemId;
use crate::host::Spawn;
use crate::plan::{Item, Plan};
use crate::text::{gist, quote};

/// Fewer letters than this can turn up in any task by chance.
const DISTINCTIVE: usize = 12;

/// How surely a spawn names an item. The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    TitleAndId,
    Label,
    WholeTask,
    StartOfTask,
    InsideTask,
}

impl Schedule {
    /// The item that the label or the task names, whether or not it may start.
    pub fn named_item(&self, spawn: &Spawn) -> Option<(&Plan, ItemId)> {
        let (label, task) = (spawn.label.trim(), gist(&spawn.task));
        let mut best = None;
        for plan in self.plans() {
            let free = self.free_items(plan);
            let free: HashSet<&ItemId> = free.iter().map(|item| &item.id).collect();
            let title = gist(&plan.title);
            // Ids such as `t1` come back in every plan, so a plan that is over needs more than that.
            let over = plan.is_closed() || plan.is_stopped();
            for item in plan.items.iter() {
                let is_free = free.contains(&item.id);
                let by_task = match_task(&task, item).filter(|(found, _)| {
                    // A brief often mentions the steps around its own.
                    *found == Match::WholeTask || is_free || (*found == Match::StartOfTask && item.status.is_open())
                });
                let Some(found) = match_label(label, &title, item).or(by_task.map(|(found, _)| found)) else {
                    continue;
                };
                let rank = (
                    over,
                    found,
                    by_task.is_none(),
                    plan.was_left(),
                    !is_free,
                    Reverse(by_task.map(|(_, length)| length)),
                );
                if best.as_ref().is_none_or(|(best, _, _)| rank < *best) {
                    best = Some((rank, &**plan, &item.id));
                }
            }
        }
        let ((over, found, ..), plan, item) = best?;
        let others_open = self.plans().any(|plan| plan.is_active());
        (!over || !others_open || matches!(found, Match::TitleAndId | Match::WholeTask)).then(|| (plan, item.clone()))
    }

    /// The item just marked `in_progress` or, failing that, the first that is ready, in the first of `plans` that has one.
    pub fn next_item<'a>(&self, plans: &[&'a Plan]) -> Option<(&'a Plan, ItemId)> {
        let queued = plans.iter().find_map(|plan| {
            let free = self.free_items(plan);
            let item = plan.notes.own.queue.iter().find(|id| free.iter().any(|item| item.id == **id))?;
            Some((*plan, item.clone()))
        });
        queued.or_else(|| plans.iter().find_map(|plan| Some((*plan, self.free_items(plan).first()?.id.clone()))))
    }

    /// The label that names an item beyond doubt, as it stands in a prompt.
    pub fn label_for(&self, plan: &Plan, item: &ItemId) -> String {
        let shared =
            self.plans().any(|other| other.id != plan.id && other.is_active() && other.items.get(item).is_some());
        quote(&if shared { format!("{}:{item}", plan.title) } else { item.to_string() }, usize::MAX)
    }
}

fn match_label(label: &str, title: &str, item: &Item) -> Option<Match> {
    let id = item.id.as_str();
    let before_id = label.strip_suffix(id).and_then(|rest| rest.trim_end().strip_suffix([':', '：']));
    if before_id.is_some_and(|rest| gist(rest) == title) {
        return Some(Match::TitleAndId);
    }
    let leads = label
        .strip_prefix(id)
        .is_some_and(|rest| rest.starts_with([':', '：']) || rest.starts_with(" -") || rest.starts_with(" ("));
    let same_words = !label.is_empty() && label.len() * 2 >= item.content.len() && gist(label) == gist(&item.content);
    (label.eq_ignore_ascii_case(id) || leads || same_words).then_some(Match::Label)
}

/// With the length of the words that matched.
fn match_task(task: &str, item: &Item) -> Option<(Match, usize)> {
    let compare = |words: &String| {
        let words = gist(words);
        let found = match task.find(&words)? {
            _ if words.len() == task.len() => Match::WholeTask,
            _ if words.len() < DISTINCTIVE => return None,
            0 => Match::StartOfTask,
            _ => Match::InsideTask,
        };
        Some((found, words.len()))
    };
    item.agent_task.iter().chain([&item.content]).filter_map(compare).min_by_key(|(found, _)| *found)
}
