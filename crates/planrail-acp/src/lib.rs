//! Plans and subagents read from Agent Client Protocol sessions.
