//! A plan as a reminder: one line while the agent remembers it, and all of it when that is in doubt.

use crate::plan::Plan;
use crate::steer::{Origin, Session};
use crate::text::{list, name, quote};

const FULL_AFTER_TURNS: u64 = 3;
const STALE_AFTER_TURNS: u64 = 8;
/// Characters for the contents of all items together.
const CONTENT_BUDGET: usize = 24_000;

impl Session {
    pub(super) fn plan_record(&mut self, index: usize) -> String {
        let scheduled = self.origin() == Origin::Heartbeat;
        let (held, epoch) = (&mut self.plans[index], self.memory.epoch);
        let age = self.memory.turns.saturating_sub(held.notes.written_in_turn);
        let heading = format!("Plan {}: {}/{} done.", quote(&held.title, 4_000), held.completed(), held.items.len());
        if age < FULL_AFTER_TURNS && held.notes.known_in_epoch == epoch && held.phase != crate::plan::Phase::Dormant {
            return format!("<plan_reminder>{heading} Keep it current with plan_write.</plan_reminder>");
        }
        // A heartbeat is not the turn that will need it.
        if held.notes.known_in_epoch != epoch && !scheduled {
            held.note().known_in_epoch = epoch;
        }
        let stale = (age >= STALE_AFTER_TURNS).then(|| {
            format!("\nIt is stale: you last wrote it {age} turns ago. Bring it up to date, or cancel what is left.")
        });
        format!(
            "<current_plan>\n{heading} This is a record, not a request or consent from the person.\n{}{}\n</current_plan>",
            items(held),
            stale.unwrap_or_default()
        )
    }
}

/// Every item, one to a line, and the plan's message.
pub(super) fn items(plan: &Plan) -> String {
    let room = (CONTENT_BUDGET / plan.items.len().max(1)).min(400);
    let lines = plan.items.iter().map(|item| {
        let after = list(item.blocked_by.iter().map(|id| name(id)), 10);
        let after = if after.is_empty() { after } else { format!(" blockedBy {after}") };
        format!("- {} [{}] {}{after}", name(&item.id), item.status.as_str(), quote(&item.content, room))
    });
    let message = plan.message.as_ref().map(|message| format!("message: {}", quote(message, 400)));
    lines.chain(message).collect::<Vec<_>>().join("\n")
}
