//! An unfinished plan, for an agent that cannot load the session in which it was written.

use crate::plan::Plan;
use crate::text::{name, quote};

/// Past this the rest of the list is left out, so that a huge plan cannot fill the model's context.
const MOST_BYTES: usize = 32 * 1024;

/// Goes with the person's next prompt.
pub fn handover(plan: &Plan) -> String {
    let mut text = format!(
        "The session before this one was interrupted, and its conversation is lost. It left the plan {} as below. \
         None of its subagents still runs. If you go on with it, keep these items and their ids in your todo list.\n",
        quote(&plan.title, 200)
    );
    for (position, item) in plan.items.iter().enumerate() {
        if text.len() > MOST_BYTES {
            return text + &format!("- and {} more\n", plan.items.len() - position);
        }
        let after = Vec::from_iter(item.blocked_by.iter().map(|id| name(id))).join(", ");
        let after = if after.is_empty() { after } else { format!(", after {after}") };
        text += &format!("- {} ({}{after}): {}\n", name(&item.id), item.status.as_str(), quote(&item.content, 400));
    }
    text
}
