//! `backup`, and `prune --wipe`.

use std::fs;

use planrail_core::plan::Status;
use rusqlite::Connection;

use crate::home::{Home, assert_has};
use crate::import::SAMPLES;
use crate::plans::{many, plan};

#[test]
fn a_backup_taken_while_the_store_is_in_use_is_whole() {
    let (home, restored) = (Home::new(), Home::new());
    let _in_use = home.store();
    home.save(&many(20));
    assert_has(&home.run(&["backup", "copy.db"]), "copy.db");
    let copy = home.path().join("copy.db");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&copy.metadata().unwrap()) & 0o777, 0o600);
    restored.write("store/planrail.db", fs::read(copy).unwrap());
    assert_eq!(restored.json(&["ls", "--json"]), home.json(&["ls", "--json"]));
    restored.run(&["import", SAMPLES]);
    let mode = Connection::open(restored.file()).unwrap().query_row("PRAGMA journal_mode", [], |row| row.get(0));
    assert_eq!(mode, Ok("wal".to_owned()));
}

#[test]
fn a_backup_overwrites_nothing_and_leaves_nothing_when_it_fails() {
    let home = Home::with(&many(1));
    let taken = home.write("taken", "precious");
    for target in [&taken, "store/planrail.db"] {
        assert_has(&home.fail(&["backup", target]), "exists already");
    }
    assert_has(&home.fail(&["backup", "no/such/folder.db"]), "no backup was written to no/such/folder.db");
    assert_eq!(fs::read_to_string(taken).unwrap(), "precious");
    assert_eq!((fs::read_dir(home.path()).unwrap().count(), home.titles().len()), (2, 1));
}

#[test]
fn a_wipe_leaves_no_text_of_a_removed_plan_in_the_file_or_its_log() {
    let home = Home::new();
    let mut server = crate::mcp::Server::start(&home);
    server.write(serde_json::json!({"title": "Kept", "items": ["Stay"]}));
    // Recent, or the server could prune it as it starts.
    home.save(&[crate::rm::aged(0, plan("a1", "The combination of the safe", Status::Completed))]);
    let is_on_disk = || {
        let mut files = fs::read_dir(home.path().join("store")).unwrap().map(|file| fs::read(file.unwrap().path()));
        files.any(|bytes| String::from_utf8_lossy(&bytes.unwrap()).contains("combination"))
    };
    home.run(&["rm", "a1"]);
    assert!(is_on_disk());
    home.run(&["prune", "--wipe"]);
    assert!(!is_on_disk());
    assert_eq!(server.write(serde_json::json!({"message": "Still here."}))["revision"], 2);
}
