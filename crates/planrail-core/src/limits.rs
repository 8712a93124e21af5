//! Sizes past which input is refused.

/// Items in one plan.
pub const ITEMS: usize = 1_000;
/// Characters in a title, an id, an item's content or a message.
pub const TEXT_CHARS: usize = 4_000;
/// Bytes in an item's `agentTask`.
pub const TASK_BYTES: usize = 64 * 1024;
/// Bytes in one protocol message.
pub const MESSAGE_BYTES: usize = 64 * 1024 * 1024;
/// Characters of a result that a plan keeps. Longer results are cut, not refused.
pub const RESULT_CHARS: usize = 2_000;
