//! Processes on Linux, from `/proc`. sysinfo adds the time of the boot to a start, and that moves when the clock is set.

use std::fs;
use std::io::ErrorKind;

use super::{Place, Sighting};

pub(super) fn place() -> Place {
    let text = |path| Some(fs::read_to_string(path).ok()?.trim().to_owned()).filter(|text| !text.is_empty());
    let link = |path| fs::read_link(path).unwrap_or_default().to_string_lossy().into_owned();
    Place {
        machine: text("/etc/machine-id").or_else(|| text("/proc/sys/kernel/hostname")).unwrap_or_default(),
        boot: text("/proc/sys/kernel/random/boot_id").unwrap_or_default(),
        // A time namespace shifts the starts that are read in it.
        namespace: link("/proc/self/ns/pid") + &link("/proc/self/ns/time"),
    }
}

pub(super) fn look(id: u32) -> Sighting {
    match fs::read(format!("/proc/{id}/stat")) {
        Ok(stat) => read(&String::from_utf8_lossy(&stat)).unwrap_or(Sighting::Unknown),
        Err(error) if error.kind() == ErrorKind::NotFound => Sighting::Dead,
        Err(_) => Sighting::Unknown,
    }
}

/// The fields are those of `proc_pid_stat(5)`. The name is the only one that can hold spaces and brackets.
fn read(stat: &str) -> Option<Sighting> {
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let mut fields = rest.split_whitespace();
    let (state, parent, started) = (fields.next()?, fields.next()?.parse().ok()?, fields.nth(17)?.parse().ok()?);
    Some(match state {
        "Z" | "X" => Sighting::Dead,
        _ => Sighting::Alive { started, parent: (parent != 0).then_some(parent), name: name.to_owned() },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_brackets_does_not_shift_the_fields() {
        let stat = "7 (a) Z (b) S 3 7 7 0 -1 4194304 90 0 0 0 1 2 0 0 20 0 1 0 4242 2600 300";
        assert!(
            matches!(read(stat), Some(Sighting::Alive { started: 4242, parent: Some(3), name }) if name == "a) Z (b")
        );
    }
}
