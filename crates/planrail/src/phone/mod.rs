//! A card in the user's own chat, for plans that come from no chat.

use planrail_core::finding::Finding;

/// For a process that has changed a plan, and is about to end.
pub fn summon() {}

/// For a process that may change plans for as long as it lives.
pub fn accompany() {}

pub fn examine(_report: &mut dyn FnMut(Finding)) {}
