//! Sizes past which input is refused.

use crate::plan::Item;

/// Items in one plan.
pub const ITEMS: usize = 1_000;
/// Bytes in one plan's items, as [`plan_bytes`] counts them. It holds for what is written, never for what is stored.
pub const PLAN_BYTES: usize = 16 * 1024 * 1024;
/// Characters in a title, an id, an item's content or a message.
pub const TEXT_CHARS: usize = 4_000;
/// Bytes in an item's `agentTask`.
pub const TASK_BYTES: usize = 64 * 1024;
/// Bytes in one protocol message.
pub const MESSAGE_BYTES: usize = 64 * 1024 * 1024;
/// JSON values in one protocol message. A plan of 1,000 items that each wait for all before them has half as many.
pub const MESSAGE_VALUES: usize = 1_000_000;
/// Characters of a result that a plan keeps. Longer results are cut, not refused.
pub const RESULT_CHARS: usize = 2_000;

/// The size of a list: its ids and texts, and for each dependency the id that it names.
pub fn plan_bytes(items: &[Item]) -> usize {
    let size = |item: &Item| {
        let texts = [&item.active_form, &item.agent_task].into_iter().flatten().map(String::len);
        item.id.len() + item.content.len() + texts.chain(item.blocked_by.iter().map(|id| id.len())).sum::<usize>()
    };
    items.iter().map(size).sum()
}
