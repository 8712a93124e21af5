//! The file is removed, moved or replaced while connections have it open. Windows does not allow that.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};

use planrail_core::Timestamp;
use planrail_core::plan::Status;
use planrail_core::steer::Event;
use planrail_store::{Store, now};
use serde_json::json;
use tempfile::TempDir;

use crate::rig::{Agent, plan, save, steps, titles};

/// A store with the plans `saved` and `unsaved`, of which only the first is in `backup.db`.
struct Scene {
    folder: TempDir,
    store: Store,
}

impl Scene {
    fn new() -> Scene {
        let folder = TempDir::new().unwrap();
        let scene = Scene { store: Store::open(&folder.path().join("home")).unwrap(), folder };
        scene.add("saved");
        scene.store.back_up(&scene.path("backup.db")).unwrap();
        scene.add("unsaved");
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn add(&self, title: &str) {
        // Plans of one millisecond are listed in no set order.
        static DATE: AtomicI64 = AtomicI64::new(0);
        save(&self.store, &plan(title, Status::Pending, Timestamp(DATE.fetch_add(1, Ordering::Relaxed))));
    }

    /// What a process that starts now would find.
    fn found_in(&self, home: &str) -> Vec<String> {
        let store = Store::open(&self.path(home)).unwrap();
        store.check().unwrap();
        titles(&store)
    }
}

#[test]
fn the_next_write_goes_to_the_file_that_is_there_now() {
    type Mishap = fn(&Path, &Path) -> std::io::Result<()>;
    let mishaps: [(&str, Mishap, &[&str]); 6] = [
        ("file removed", |file, _| fs::remove_file(file), &["next"]),
        ("folder removed", |file, _| fs::remove_dir_all(file.parent().unwrap()), &["next"]),
        ("file moved away", |file, backup| fs::rename(file, backup), &["next"]),
        ("backup moved in", |file, backup| fs::rename(backup, file), &["next", "saved"]),
        ("backup copied over", |file, backup| fs::copy(backup, file).map(drop), &["next", "saved"]),
        ("log removed", |file, _| fs::remove_file(file.with_extension("db-wal")), &["next", "unsaved", "saved"]),
    ];
    for (name, mishap, expected) in mishaps {
        let scene = Scene::new();
        let other = Store::open(&scene.path("home")).unwrap();
        mishap(scene.store.path(), &scene.path("backup.db")).unwrap();
        scene.add("next");
        assert_eq!(titles(&other), expected, "{name}");
        assert_eq!(scene.found_in("home"), expected, "{name}");
        assert_eq!(scene.store.replacements().unwrap(), 1, "{name}");
    }
}

#[test]
fn a_restored_backup_is_not_harmed_when_the_old_connection_closes() {
    let Scene { folder, store } = Scene::new();
    fs::copy(folder.path().join("backup.db"), store.path()).unwrap();
    drop(store);
    assert_eq!(titles(&Store::open(&folder.path().join("home")).unwrap()), ["saved"]);
}

#[test]
fn a_file_that_is_moved_away_takes_its_last_commits_along() {
    let scene = Scene::new();
    fs::create_dir(scene.path("moved")).unwrap();
    fs::rename(scene.store.path(), scene.path("moved/planrail.db")).unwrap();
    scene.add("next");
    assert_eq!(scene.found_in("moved"), ["unsaved", "saved"]);
}

#[test]
fn a_write_that_the_removal_overtakes_is_not_confirmed() {
    let scene = Scene::new();
    let outcome = scene.store.write(|write| {
        fs::remove_file(write.path()).unwrap();
        write.save_plan(&plan("lost", Status::Pending, now()))
    });
    assert!(outcome.unwrap_err().to_string().contains("removed or replaced"));
}

#[test]
fn reading_makes_no_new_file() {
    let scene = Scene::new();
    let version = scene.store.data_version().unwrap();
    fs::remove_dir_all(scene.path("home")).unwrap();
    assert_ne!(scene.store.data_version().unwrap(), version);
    assert_eq!((titles(&scene.store).len(), scene.path("home").exists()), (0, false));
}

#[test]
fn a_session_of_the_old_file_is_refused_until_it_is_loaded_anew() {
    let scene = Scene::new();
    let mut agent = Agent::new(&scene.store);
    agent.write(json!({"title": "Audit", "items": steps(3)}));
    let child = agent.spawn("s1").unwrap();
    fs::copy(scene.path("backup.db"), scene.store.path()).unwrap();
    agent.send_from(&child, Event::ToolCalled { run: "r".into(), call: "c".into(), name: "read".into() });
    let write = Event::Write { arguments: json!({"title": "Audit", "message": "Lost?"}), route: None };
    agent.session.handle(agent.now, &agent.session.key().clone(), write);
    for _ in 0..2 {
        assert!(scene.store.commit(&mut agent.session, agent.now).is_err());
    }
    assert_eq!(titles(&scene.store), ["saved"]);
    Agent::new(&scene.store).write(json!({"title": "Anew", "items": steps(3)}));
    assert!(scene.found_in("home").contains(&"Anew".to_owned()));
}

#[test]
fn checkpoints_of_others_are_not_taken_for_a_replacement() {
    let scene = Scene::new();
    let other = Store::open(&scene.path("home")).unwrap();
    for round in 0..20 {
        scene.add(&format!("plan {round}"));
        match round % 3 {
            0 => other.wipe().unwrap(),
            1 => drop(other.check().unwrap()),
            _ => {
                let foreign = rusqlite::Connection::open(other.path()).unwrap();
                foreign.execute_batch("PRAGMA wal_checkpoint(TRUNCATE); UPDATE retention SET days = days + 1").unwrap();
            }
        }
    }
    assert_eq!((scene.store.replacements().unwrap(), other.replacements().unwrap()), (0, 0));
    assert_eq!(titles(&other).len(), 22);
}
