//! Telling one process from every other, and whether it still lives.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod system;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

static HERE: LazyLock<Place> = LazyLock::new(system::place);

/// A process id with the time at which that process started, so that a later one with the same id is not taken for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Process {
    id: u32,
    /// In the system's own units, which setting the clock does not move. `None` if the system would not say.
    started: Option<u64>,
    #[serde(flatten)]
    place: Place,
}

/// Where an id has its meaning. A part that a system does not have is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
struct Place {
    machine: String,
    boot: String,
    namespace: String,
}

/// What the system says of an id.
enum Sighting {
    Alive {
        started: u64,
        parent: Option<u32>,
        name: String,
    },
    Dead,
    /// Such as when this process may open no more files.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    Unknown,
}

impl Process {
    pub fn current() -> Process {
        let id = std::process::id();
        Process::with_id(id).unwrap_or_else(|| Process { id, started: None, place: HERE.clone() })
    }

    /// The process that has this id now, if there is a live one.
    pub fn with_id(id: u32) -> Option<Process> {
        let Sighting::Alive { started, .. } = system::look(id) else { return None };
        Some(Process { id, started: Some(started), place: HERE.clone() })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    /// `None` for the first process, and once this one has died.
    pub fn parent(&self) -> Option<Process> {
        // Windows goes on naming a parent that has died, whose id a younger process may have by now.
        Process::with_id(self.sighted()?.0?).filter(|parent| parent.started <= self.started)
    }

    /// The name of its program, such as `bash` or `node`. Linux cuts it to 15 bytes, and a program can change it.
    pub fn name(&self) -> Option<String> {
        self.sighted().map(|(_, name)| name)
    }

    /// False only when it is known to have ended. A zombie has, and so has one from before a reboot. One in another
    /// container or on another machine cannot be seen from here, and counts as alive.
    pub fn is_alive(&self) -> bool {
        let (there, here) = (&self.place, &*HERE);
        if there.boot != here.boot {
            return there.machine != here.machine || there.boot.is_empty() || here.boot.is_empty();
        }
        if !self.is_in_sight() {
            return true;
        }
        match system::look(self.id) {
            Sighting::Alive { started, .. } => self.started == Some(started),
            Sighting::Dead => false,
            Sighting::Unknown => true,
        }
    }

    /// Names it in the store.
    pub(crate) fn key(&self) -> String {
        let Place { machine, boot, namespace } = &self.place;
        let system = if boot.is_empty() { machine } else { boot };
        format!("{} {} {system} {namespace}", self.id, self.started.unwrap_or_default())
    }

    fn is_in_sight(&self) -> bool {
        let (there, here) = (&self.place, &*HERE);
        // A boot names its machine too, and outlasts a change of the machine's name.
        let is_this_system = there.boot == here.boot && (!here.boot.is_empty() || there.machine == here.machine);
        self.started.is_some() && is_this_system && there.namespace == here.namespace
    }

    fn sighted(&self) -> Option<(Option<u32>, String)> {
        match self.is_in_sight().then(|| system::look(self.id))? {
            Sighting::Alive { started, parent, name } if self.started == Some(started) => Some((parent, name)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_a_reused_id() -> Process {
        let current = Process::current();
        Process { started: current.started.map(|started| started - 1), ..current }
    }

    #[test]
    fn a_process_whose_id_was_given_to_another_is_dead() {
        assert!(Process::current().is_alive());
        assert!(!with_a_reused_id().is_alive());
        assert_eq!(with_a_reused_id().name(), None);
    }

    #[test]
    fn one_that_cannot_be_seen_from_here_is_not_declared_dead() {
        let elsewhere = |place| Process { place, ..with_a_reused_id() };
        assert!(elsewhere(Place { namespace: "another".into(), ..HERE.clone() }).is_alive());
        assert!(elsewhere(Place { machine: "another".into(), boot: "another".into(), ..HERE.clone() }).is_alive());
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn one_from_before_a_reboot_is_dead() {
        assert!(!Process { place: Place { boot: "earlier".into(), ..HERE.clone() }, ..Process::current() }.is_alive());
    }

    #[cfg(unix)]
    #[test]
    fn a_child_knows_its_parent_and_is_dead_before_it_is_reaped() {
        let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        let process = Process::with_id(child.id()).unwrap();
        assert_eq!(process.parent(), Some(Process::current()));
        while process.name().unwrap() != "sleep" {
            std::thread::yield_now();
        }
        child.kill().unwrap();
        while process.is_alive() {
            std::thread::yield_now();
        }
        child.wait().unwrap();
    }
}
