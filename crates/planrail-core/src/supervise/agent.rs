//! What is known of the main agent between its turns.

use crate::host::Means;
use crate::record::{Launch, Memory};

/// After this many refusals in a row, with room to spare, spawning is taken not to work here.
const REFUSALS_TO_GIVE_UP: u32 = 2;

#[derive(Debug)]
pub(super) struct Agent {
    turns: u64,
    /// Grows when it may have lost what it knew: at a compaction and at a restart.
    context: u64,
    has_spawn_tool: bool,
    has_message_tool: bool,
    can_lend_seat: bool,
    is_seen: bool,
    refused_spawns: u32,
    /// Of the last subagent to end.
    last_launch: Launch,
}

impl Agent {
    pub fn turns(&self) -> u64 {
        self.turns
    }

    pub fn context(&self) -> u64 {
        self.context
    }

    pub fn can_spawn(&self) -> bool {
        self.has_spawn_tool && self.refused_spawns < REFUSALS_TO_GIVE_UP
    }

    pub fn can_message(&self) -> bool {
        self.has_message_tool
    }

    pub fn can_lend_seat(&self) -> bool {
        self.can_lend_seat
    }

    pub fn is_seen(&self) -> bool {
        self.is_seen
    }

    pub fn announces_aloud(&self) -> bool {
        self.last_launch == Launch::Aloud
    }

    pub fn expects_announcement(&self) -> bool {
        self.last_launch.is_announced()
    }

    pub fn began_turn(&mut self, means: Means) {
        self.turns += 1;
        (self.can_lend_seat, self.is_seen) = (means.can_lend_seat, means.is_seen);
    }

    pub fn lost_context(&mut self) {
        self.context += 1;
    }

    pub fn has_tools(&mut self, spawn: bool, message: bool) {
        (self.has_spawn_tool, self.has_message_tool) = (spawn, message);
    }

    pub fn spawn_refused(&mut self) {
        self.refused_spawns = self.refused_spawns.saturating_add(1);
    }

    pub fn forget_refusals(&mut self) {
        self.refused_spawns = 0;
    }

    pub fn subagent_ended(&mut self, launch: Launch) {
        self.last_launch = launch;
    }

    pub fn restore(memory: &Memory) -> Self {
        let Memory { turns, context, refused_spawns, lacks_spawn, lacks_message, .. } = *memory;
        let (has_spawn_tool, has_message_tool) = (!lacks_spawn, !lacks_message);
        let last_launch = match (memory.announces_aloud, memory.announces_nothing) {
            (true, _) => Launch::Aloud,
            (false, false) => Launch::Private,
            (false, true) => Launch::Quiet,
        };
        Agent {
            turns,
            context,
            has_spawn_tool,
            has_message_tool,
            can_lend_seat: !memory.lends_no_seat,
            is_seen: !memory.is_unseen,
            refused_spawns,
            last_launch,
        }
    }

    pub fn write(&self, memory: &mut Memory) {
        (memory.turns, memory.context) = (self.turns, self.context);
        (memory.lacks_spawn, memory.lacks_message) = (!self.has_spawn_tool, !self.has_message_tool);
        (memory.refused_spawns, memory.announces_aloud) = (self.refused_spawns, self.announces_aloud());
        (memory.lends_no_seat, memory.is_unseen) = (!self.can_lend_seat, !self.is_seen);
        memory.announces_nothing = !self.expects_announcement();
    }
}
