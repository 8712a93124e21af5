//! Processes on macOS and Windows, which note the date of a start once, as it happens.

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::{Place, Sighting};

pub(super) fn place() -> Place {
    // A Mac takes a new name from each network that it joins.
    let name = System::host_name().filter(|_| !cfg!(target_os = "macos"));
    Place { machine: name.unwrap_or_else(|| std::env::consts::OS.to_owned()), ..Place::default() }
}

pub(super) fn look(id: u32) -> Sighting {
    let (mut system, id) = (System::new(), Pid::from_u32(id));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, ProcessRefreshKind::nothing());
    match system.process(id).filter(|process| process.status() != ProcessStatus::Zombie) {
        Some(process) => Sighting::Alive {
            started: process.start_time(),
            parent: process.parent().map(Pid::as_u32),
            name: process.name().to_string_lossy().into_owned(),
        },
        None => Sighting::Dead,
    }
}
