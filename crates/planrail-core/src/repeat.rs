//! Running a plan again: which earlier plan some words mean, and its steps as a new list.

use serde_json::{Value, json};

use crate::plan::{Item, Plan};
use crate::text::gist;

/// Whether `words` can mean a plan with this id and title.
pub fn may_name(words: &str, id: &str, title: &str) -> bool {
    let wanted = gist(words);
    id == wanted || gist(title).contains(&wanted)
}

/// `plans` are those that the asker may repeat, the latest first. A repeat can have been edited or cut short, so the
/// plan that somebody wrote comes before it. `Err` has the titles of which `words` are a part, if there are several.
pub fn choose(words: &str, mut plans: Vec<Plan>) -> Result<Plan, Vec<String>> {
    let wanted = gist(words);
    let is_exact = |plan: &Plan| *plan.id == wanted || gist(&plan.title) == wanted;
    let has_exact = plans.iter().any(is_exact);
    plans.retain(|plan| {
        !plan.items.is_empty() && if has_exact { is_exact(plan) } else { may_name(words, &plan.id, &plan.title) }
    });
    let mut titles: Vec<String> = plans.iter().map(|plan| plan.title.clone()).collect();
    titles.sort_by_key(|title| gist(title));
    titles.dedup_by_key(|title| gist(title));
    let chosen = plans.into_iter().min_by_key(|plan| plan.notes.own.repeats.is_some());
    chosen.filter(|_| titles.len() == 1).ok_or(titles)
}

/// The arguments of the `plan_write` that would make it anew.
pub(crate) fn arguments(plan: &Plan, title: &str) -> Value {
    let item = |item: &Item| {
        json!({
            "id": item.id,
            "content": item.content,
            "activeForm": item.active_form,
            "blockedBy": item.blocked_by,
            "agentTask": item.agent_task,
            "check": plan.check(&item.id),
            "approval": plan.approval(&item.id).is_some(),
        })
    };
    json!({"title": title, "solo": plan.notes.own.solo, "items": plan.items.iter().map(item).collect::<Value>()})
}
