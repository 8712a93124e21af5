//! What is known of the main agent between its turns.

use crate::record::Memory;

/// After this many refusals in a row, with room to spare, spawning is taken not to work here.
const REFUSALS_TO_GIVE_UP: u32 = 2;

#[derive(Debug)]
pub(super) struct Agent {
    turns: u64,
    /// Grows when it may have lost what it knew: at a compaction and at a restart.
    context: u64,
    has_spawn_tool: bool,
    has_message_tool: bool,
    refused_spawns: u32,
    /// The last subagent to end was spawned in a way whose announcement the host posts.
    announces_aloud: bool,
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

    pub fn announces_aloud(&self) -> bool {
        self.announces_aloud
    }

    pub fn began_turn(&mut self) {
        self.turns += 1;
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

    pub fn expect_announcement(&mut self, private: bool) {
        self.announces_aloud = !private;
    }

    pub fn restore(memory: &Memory) -> Self {
        let Memory { turns, context, refused_spawns, announces_aloud, lacks_spawn, lacks_message, .. } = *memory;
        let (has_spawn_tool, has_message_tool) = (!lacks_spawn, !lacks_message);
        Agent { turns, context, has_spawn_tool, has_message_tool, refused_spawns, announces_aloud }
    }

    pub fn write(&self, memory: &mut Memory) {
        (memory.turns, memory.context) = (self.turns, self.context);
        (memory.lacks_spawn, memory.lacks_message) = (!self.has_spawn_tool, !self.has_message_tool);
        (memory.refused_spawns, memory.announces_aloud) = (self.refused_spawns, self.announces_aloud);
    }
}
