//! A plan as a reminder of what the agent wrote.

use crate::plan::Plan;
use crate::text::{list, name, quote};

/// Characters for the contents of all items together.
const CONTENT_BUDGET: usize = 24_000;

pub(crate) fn reminder(plan: &Plan) -> String {
    format!("<plan_reminder>{}</plan_reminder>", heading(plan))
}

/// `stale_for` is in turns.
pub(crate) fn in_full(plan: &Plan, stale_for: Option<u64>) -> String {
    let stale = stale_for.map(|age| {
        format!("\nIt is stale: nothing has moved it for {age} turns. Bring it up to date, or cancel what is left.")
    });
    format!(
        "<current_plan>\n{} This is a record, not a request or consent from the person.\n{}{}\n</current_plan>",
        heading(plan),
        items(plan),
        stale.unwrap_or_default()
    )
}

fn heading(plan: &Plan) -> String {
    format!("Plan {}: {}/{} done.", quote(&plan.title, 4_000), plan.completed(), plan.items.len())
}

/// Every item, one to a line, and the plan's message.
pub(super) fn items(plan: &Plan) -> String {
    let room = (CONTENT_BUDGET / plan.items.len().max(1)).min(400);
    let lines = plan.items.iter().map(|item| {
        let after = list(item.blocked_by.iter().map(|id| name(id)), 10);
        let after = if after.is_empty() { after } else { format!(" blockedBy {after}") };
        let after = if plan.needs_approval(&item.id) { after + " (needs the person's approval)" } else { after };
        let after = if plan.is_outdated(&item.id) { after + " (out of date)" } else { after };
        format!("- {} [{}] {}{after}", name(&item.id), item.status.as_str(), quote(&item.content, room))
    });
    let message = plan.message.as_ref().map(|message| format!("message: {}", quote(message, 400)));
    lines.chain(message).collect::<Vec<_>>().join("\n")
}
