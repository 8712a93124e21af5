//! Running a plan again: which earlier plan some words mean, and its steps as a new list.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::plan::{Item, Plan, Status};
use crate::text::gist;

/// Whether `words` can mean a plan with this id and title.
pub fn may_name(words: &str, id: &str, title: &str) -> bool {
    let wanted = gist(words);
    id == wanted || gist(title).contains(&wanted)
}

/// `plans` are those that the asker may repeat, the latest first. A repeat can have been edited or cut short, so the
/// plan that somebody wrote comes before it. Part of a title starts no work: `Err` has the titles that it might mean.
pub fn choose(words: &str, mut plans: Vec<Plan>) -> Result<Plan, Vec<String>> {
    let wanted = gist(words);
    plans.retain(|plan| !plan.items.is_empty() && may_name(words, &plan.id, &plan.title));
    let titles: BTreeSet<String> = plans.iter().map(|plan| plan.title.clone()).collect();
    let named = plans.into_iter().filter(|plan| *plan.id == wanted || gist(&plan.title) == wanted);
    named.min_by_key(|plan| plan.notes.own.repeats.is_some()).ok_or_else(|| titles.into_iter().collect())
}

/// The arguments of the `plan_write` that would make it anew. What the person skipped stays out. What the agent
/// cancelled may have been unwanted or only needless that time, so they are asked.
pub(crate) fn arguments(plan: &Plan, title: &str) -> Value {
    let item = |item: &Item| {
        json!({
            "id": item.id,
            "content": item.content,
            "activeForm": item.active_form,
            "blockedBy": item.blocked_by,
            "agentTask": item.agent_task,
            "check": plan.check(&item.id),
            "approval": plan.approval(&item.id).is_some() || (item.status == Status::Cancelled && !plan.is_stopped()),
        })
    };
    json!({"title": title, "solo": plan.notes.own.solo, "items": plan.items.iter().filter(|item| !item.record.skipped).map(item).collect::<Value>()})
}
