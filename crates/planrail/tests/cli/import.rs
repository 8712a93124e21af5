//! `import`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use planrail_core::plan::{Mode, Phase, Plan};
use serde_json::{Value, json};

use crate::home::{Home, assert_has};

pub const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/data");
const PLANS: &str = ".openclaw/agents/main/agent/plans";

pub fn old_plan(session: &str, title: &str, status: &str, updated_at: i64) -> String {
    let items = json!([{"id": "t1", "content": "Do it", "status": status}]);
    json!({"version": "1", "sessionId": session, "title": title, "updatedAt": updated_at, "items": items}).to_string()
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { files(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() })
        .collect()
}

fn stored(home: &Home, title: &str) -> Plan {
    home.store().plans_named(title, 1).unwrap().remove(0)
}

#[test]
fn the_samples_come_in_whole_and_only_once() {
    let home = Home::new();
    assert_eq!(home.run(&["import", SAMPLES]), "Imported 6 plans; 1 empty.\n");
    let first = home.json(&["ls", "--json"]);
    assert_eq!(home.run(&["import", SAMPLES]), "Imported 0 plans; 6 already there; 1 empty.\n");
    assert_eq!(home.json(&["ls", "--json"]), first);

    for content in files(Path::new(SAMPLES)).values() {
        let file: Value = serde_json::from_slice(content).unwrap();
        let items = file.get("items").unwrap_or(&file["todos"]).as_array().unwrap();
        let Some(title) = file.get("title").or(items.first().map(|item| &item["content"])) else { continue };
        let plan = home.json(&["show", "--json", title.as_str().unwrap()]);
        assert_eq!(plan["items"].as_array().unwrap().len(), items.len());
        for (index, item) in items.iter().enumerate() {
            for (field, value) in item.as_object().unwrap().iter().filter(|(field, _)| !field.ends_with("At")) {
                assert_eq!(&plan["items"][index][field], value);
            }
        }
        for time in ["createdAt", "updatedAt"].into_iter().filter(|time| file.get(time).is_some()) {
            assert_eq!(plan[time], file[time]);
        }
    }
}

#[test]
fn an_imported_plan_sleeps_and_is_not_pruned_for_its_age() {
    let home = Home::new();
    home.run(&["import", SAMPLES]);
    let blog = stored(&home, "Move the blog to the new host");
    assert_eq!((blog.mode, &blog.phase, &blog.route), (Mode::Steered, &Phase::Dormant, &None));
    assert_eq!(blog.session.as_str(), "imported:0b9f6c1e-41d2-4a57-9d0e-6f1a2b3c4d01");
    assert!(!home.store().is_card_due(&blog.id).unwrap());
    assert_eq!(stored(&home, "Design the schema").mode, Mode::Observed);
    assert_has(&home.run(&["prune", "--keep-days", "1"]), "Removed 0 plans");
}

#[test]
fn a_session_key_is_read_from_either_of_the_gateways_formats_and_its_folder_is_not_changed() {
    let home = Home::new();
    home.write(&format!("{PLANS}/1/a.plan.json"), old_plan("id-1", "Today's gateway", "pending", 1));
    home.write(".openclaw/agents/ops/plans/2/a.plan.json", old_plan("id-2", "Older gateway", "pending", 1));
    home.write(".openclaw/agents/ops/sessions/sessions.json", r#"{"agent:ops:main": {"sessionId": "id-2"}}"#);
    let sessions = "PRAGMA journal_mode = WAL;
                    CREATE TABLE session_nodes (session_key TEXT PRIMARY KEY, current_session_id TEXT);
                    INSERT INTO session_nodes VALUES ('agent:main:telegram:group:-100', 'id-1')";
    let database = home.path().join(".openclaw/agents/main/agent/openclaw-agent.sqlite");
    rusqlite::Connection::open(database).unwrap().execute_batch(sessions).unwrap();

    let before = files(&home.path().join(".openclaw"));
    assert_eq!(home.run(&["import"]), "Imported 2 plans.\n");
    assert_eq!(stored(&home, "Today's gateway").session.as_str(), "agent:main:telegram:group:-100");
    assert_eq!(stored(&home, "Older gateway").session.as_str(), "agent:ops:main");
    assert_eq!(files(&home.path().join(".openclaw")), before);
}

#[test]
fn the_folder_wins_over_the_single_file_and_strangers_are_left_out() {
    let home = Home::new();
    home.write(&format!("{PLANS}/0.plan.json"), old_plan("s", "Report", "pending", 9));
    home.write(&format!("{PLANS}/0/a.plan.json"), old_plan("s", "Report", "completed", 1));
    home.write(&format!("{PLANS}/0/b.plan.json.tmp"), old_plan("s", "Unfinished write", "pending", 1));
    home.write(".openclaw/openclaw.json", "{}");
    home.write(".openclaw/workspace/plans/terraform.plan.json", "{}");
    for _ in 0..2 {
        home.run(&["import", ".openclaw"]);
        assert_eq!(home.titles(), ["Report"]);
        assert_eq!(home.json(&["show", "--json"])["standing"], "completed");
    }
}

#[test]
fn a_newer_file_updates_a_plan_until_its_session_takes_it_up() {
    let home = Home::new();
    let import = |status, at| home.run(&["import", &home.write("a.plan.json", old_plan("s", "Report", status, at))]);
    import("pending", 1);
    assert_eq!(import("in_progress", 2), "Imported 0 plans; 1 updated.\n");
    home.save(&[Plan { phase: Phase::Open, ..stored(&home, "Report") }]);
    assert_eq!(import("failed", 3), "Imported 0 plans; 1 already there.\n");
    assert_eq!(home.json(&["show", "--json"])["items"][0]["status"], "in_progress");
}

#[test]
fn a_bad_file_is_named_with_its_cause_and_the_rest_come_in() {
    let home = Home::new();
    let good = old_plan("s", "Good", "pending", 1);
    let cycle = r#"{"todos": [{"id": "a", "content": "A", "blockedBy": ["b"]}, {"id": "b", "content": "B", "blockedBy": ["a"]}]}"#;
    let bad = [
        ("torn", format!("{good}\"}}]}}"), "it is not JSON: trailing characters at line 1"),
        ("cycle", cycle.to_owned(), "blockedBy forms a cycle: a -> b -> a"),
        ("status", old_plan("s", "Odd", "maybe", 1), "items[0].status is \"maybe\""),
        ("later", good.replace("\"1\"", "\"2\""), "its version is \"2\""),
        ("other", "[]".to_owned(), "it has neither items nor todos"),
    ];
    home.write(&format!("{PLANS}/s/z.plan.json"), &good);
    for (name, content, _) in &bad {
        home.write(&format!("{PLANS}/s/{name}.plan.json"), content);
    }
    let errors = home.fail(&["import"]);
    for (name, _, cause) in &bad {
        assert_has(&errors, &format!("{name}.plan.json: {cause}"));
    }
    assert_eq!(home.titles(), ["Good"]);
    assert_has(&home.fail(&["import", "nowhere"]), "nowhere does not exist");
}

#[test]
fn a_file_as_an_editor_saves_it_gives_the_same_plan() {
    let clean = old_plan("s", "整理账单", "pending", 1);
    let indented = serde_json::to_string_pretty(&serde_json::from_str::<Value>(&clean).unwrap()).unwrap();
    let saved = format!("\u{feff}{}\r\n", indented.replace('\n', "\r\n").replace("  ", "\t"));
    let [clean, saved] = [clean, saved].map(|content| {
        let home = Home::new();
        home.run(&["import", &home.write("a.plan.json", content)]);
        home.json(&["show", "--json"])
    });
    assert_eq!(clean, saved);
}

#[test]
fn a_large_folder_shows_progress() {
    let home = Home::new();
    for n in 0..1_100 {
        home.write(&format!(".qwen/todos/{n}.json"), r#"{"todos": [{"content": "Do it"}]}"#);
    }
    let output = home.command(&["import"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "Read 1000 of 1100 files\nRead 1100 of 1100 files\n");
    assert_eq!(String::from_utf8_lossy(&output.stdout), "Imported 1100 plans.\n");
}
