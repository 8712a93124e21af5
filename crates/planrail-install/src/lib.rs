//! Sets planrail up in terminal agents, checks that, and undoes it.
//!
//! `layout` says which `part` goes into which of an agent's files. Every file is worked out in memory before any is
//! written. planrail knows its own parts by sight, so the `receipt` holds only what they displaced.

mod binary;
mod disk;
mod doctor;
mod document;
mod file;
mod launch;
mod layout;
mod obstacles;
mod part;
mod place;
mod receipt;
mod setup;
#[cfg(test)]
mod tests;

use anyhow::Result;
pub use binary::on_path;
pub use doctor::examine;
use planrail_hooks::Agent;

use crate::launch::{Launch, Shell};
use crate::place::Place;

/// How far an agent is from working with planrail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Absent,
    Found,
    Installed,
}

pub fn presence(agent: Agent) -> Result<Presence> {
    let place = Place::of(agent)?;
    Ok(if setup::is_installed(&place) {
        Presence::Installed
    } else if place.is_in_use() {
        Presence::Found
    } else {
        Presence::Absent
    })
}

/// Gives the agent planrail's hooks and tools, and tells each change and what the user has yet to do.
pub fn install(agent: Agent, observe: bool, tell: &mut dyn FnMut(String)) -> Result<()> {
    let place = Place::of(agent)?;
    let was_found = place.is_in_use();
    let binary = binary::choose(&place)?;
    let launch = Launch { binary: launch::text_of(&binary.path)?, home: launch::chosen_home()?, observe };
    setup::install(&place, &launch, Shell::NATIVE, binary.copy_of.as_deref(), tell)?;
    if !was_found {
        tell(format!("There is no `{}` on PATH yet. It will find planrail when it is installed.", agent.name()));
    }
    obstacles::in_settings(&place).iter().for_each(|found| tell(format!("Warning: {}. {}", found.text, found.fix)));
    obstacles::consent(agent).into_iter().for_each(|consent| tell(consent.to_owned()));
    Ok(())
}

/// Undoes [`install`], and tells each change. Returns whether there was anything to undo.
pub fn uninstall(agent: Agent, tell: &mut dyn FnMut(String)) -> Result<bool> {
    setup::uninstall(&Place::of(agent)?, tell)
}
