//! The store on a bad day: each fault gives a clear error, and nothing stored is lost.

use std::fs;

use planrail_core::plan::Status;
use planrail_store::Error;
use rusqlite::Connection;

use crate::home::{BINARY, Home, assert_has, success};
use crate::import::{SAMPLES, old_plan};
use crate::plans::plan;

fn with_one_plan() -> Home {
    Home::with(&[plan("a1", "Kept", Status::Completed)])
}

fn assert_refused_untouched(home: &Home, message: &str) {
    let before = fs::read(home.file()).unwrap();
    for args in [&["ls"][..], &["show"], &["rm", "a1"], &["import", SAMPLES], &["prune"]] {
        let error = home.fail(args);
        assert_has(&error, "planrail.db");
        assert_has(&error, message);
    }
    assert!(fs::read(home.file()).unwrap() == before, "the file was changed");
}

#[test]
fn a_newer_store_is_refused_untouched_even_by_a_process_that_has_it_open() {
    let home = with_one_plan();
    let open = home.store();
    Connection::open(home.file()).unwrap().pragma_update(None, "user_version", 1_000).unwrap();
    assert!(matches!(open.write(|write| write.remove_plan(&"a1".into())), Err(Error::Newer(_))));
    drop(open);
    assert_refused_untouched(&home, "newer planrail");
}

#[test]
fn a_damaged_store_is_refused_untouched() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|file| file[..100].fill(b'x'), |file| file.truncate(file.len() / 2), |file| file[4_096..].fill(0xff)];
    for damage in damages {
        let home = with_one_plan();
        let mut file = fs::read(home.file()).unwrap();
        damage(&mut file);
        fs::write(home.file(), file).unwrap();
        assert_refused_untouched(&home, "is damaged");
    }
}

#[test]
fn a_locked_store_can_be_read_and_says_why_it_cannot_be_written() {
    let home = with_one_plan();
    let other = Connection::open(home.file()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_has(&home.fail(&["rm", "a1"]), "held by another program");
    assert_eq!(home.titles(), ["Kept"]);
    drop(other);
    home.run(&["rm", "a1"]);
}

#[test]
fn processes_that_meet_a_new_store_together_lose_no_write() {
    let home = Home::new();
    let (writers, files) = (8, 250);
    for n in 0..writers * files {
        home.write(&format!("{}/{n}.plan.json", n % writers), old_plan("s", &format!("Plan {n}"), "pending", 1));
    }
    let commands = (0..writers).flat_map(|n| [home.command(&["import", &n.to_string()]), home.command(&["ls", "-n1"])]);
    let children: Vec<_> = commands.map(|mut command| command.spawn().unwrap()).collect();
    children.into_iter().for_each(|child| drop(success(child.wait_with_output().unwrap())));
    assert_eq!(home.titles().len(), writers * files);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;
    use std::path::Path;

    use super::*;
    use crate::home::{BINARY, failure};

    const NOBODY: u32 = 65_534;

    fn chmod(path: &Path, mode: u32) {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn only_its_owner_can_read_the_store() {
        let home = Home::new();
        let _in_use = home.store();
        let folder = home.path().join("store");
        let modes: Vec<_> =
            fs::read_dir(&folder).unwrap().map(|f| f.unwrap().metadata().unwrap().mode() & 0o777).collect();
        assert_eq!((folder.metadata().unwrap().mode() & 0o777, modes), (0o700, vec![0o600; 3]));
    }

    #[test]
    fn a_read_only_folder_is_named_with_its_fix() {
        let home = with_one_plan();
        let folder = home.path().join("store");
        // Root ignores permissions, so the command runs as nobody, from a copy that nobody can reach.
        success(home.program("cp").args([BINARY, "planrail"]).output().unwrap());
        chmod(home.path(), 0o755);
        chmod(&home.file(), 0o444);
        chmod(&folder, 0o555);
        for store in [folder.clone(), folder.join("new")] {
            let mut command = home.program(home.path().join("planrail"));
            if folder.metadata().unwrap().uid() == 0 {
                command.uid(NOBODY).gid(NOBODY);
            }
            let error = failure(command.env("PLANRAIL_HOME", store).args(["rm", "a1"]).output().unwrap());
            assert_has(&error, "Fix its permissions, or set PLANRAIL_HOME");
        }
        chmod(&folder, 0o700);
        chmod(&home.file(), 0o600);
        assert_eq!(home.titles(), ["Kept"]);
    }

    /// A limit on file size makes the kernel refuse a write part-way, as a full disk does, and needs no mount.
    #[test]
    fn a_write_that_finds_no_room_loses_nothing() {
        let home = with_one_plan();
        for n in 0..150 {
            home.write(&format!("old/{n}.plan.json"), old_plan("s", &format!("{n:03000}"), "pending", 1));
        }
        let limited = ["-c", "trap '' XFSZ; ulimit -f 256; exec \"$0\" import old", BINARY];
        assert_has(&failure(home.program("sh").args(limited).output().unwrap()), "free space");
        assert_eq!(home.titles(), ["Kept"]);
        assert_eq!(home.run(&["import", "old"]), "Imported 150 plans.\n");
    }

    #[test]
    fn doctor_finds_that_there_is_no_room() {
        let home = with_one_plan();
        let limited = ["-c", "trap '' XFSZ; ulimit -f 256; PATH= exec \"$0\" doctor", BINARY];
        let output = home.program("sh").args(limited).output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stdout), "free space");
        assert!(!output.status.success());
        assert_eq!(home.titles(), ["Kept"]);
    }
}

#[test]
fn a_tilde_that_no_shell_expanded_is_the_home_folder() {
    let home = Home::new();
    let output = home.program(BINARY).arg("ls").env("PLANRAIL_HOME", "~/plans").output().unwrap();
    assert!(output.status.success() && home.path().join("plans/planrail.db").exists());
}
