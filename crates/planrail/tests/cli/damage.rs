//! One bad row costs one plan.

use planrail_core::plan::{Plan, Status};
use rusqlite::Connection;

use crate::home::{Home, assert_has, success};
use crate::plans::{START, eventful, plan};

const DAMAGES: [&str; 6] = [
    "UPDATE plans SET doc = '{\"mode\":' WHERE id = ?",
    "UPDATE plans SET doc = json_set(doc, '$.phase', 'unheard_of') WHERE id = ?",
    "UPDATE items SET doc = '[]' WHERE plan = ? AND id = 'images'",
    "DELETE FROM items WHERE plan = ? AND id = 'images'",
    "UPDATE items SET doc = json_set(doc, '$.blocked_by', json('[\"end\"]')) WHERE plan = ? AND id = 'export'",
    "UPDATE executions SET doc = '' WHERE plan = ? AND place = 2",
];

fn doctor(home: &Home) -> String {
    String::from_utf8(home.command(&["doctor"]).env("PATH", "").output().unwrap().stdout).unwrap()
}

#[test]
fn a_damaged_plan_is_named_and_can_be_removed_and_the_others_are_shown() {
    for damage in DAMAGES {
        let damaged = Plan { updated_at: START + std::time::Duration::from_secs(1), ..eventful() };
        let home = Home::with(&[plan("a1", "Kept", Status::Completed), damaged.clone()]);
        assert_eq!(Connection::open(home.file()).unwrap().execute(damage, [damaged.id.as_str()]), Ok(1));

        let listed = home.command(&["ls"]).output().unwrap();
        let warning = String::from_utf8(listed.stderr.clone()).unwrap();
        assert_has(&success(listed), "Kept");
        for said in [warning, home.fail(&["show", "Move the blog"]), doctor(&home)] {
            assert_has(&said, "7k2m9x4qab01 \"Move the blog\" cannot be read");
            assert_has(&said, "planrail rm 7k2m9x4qab01");
        }
        assert_eq!(home.titles(), ["Kept"]);
        assert_has(&home.run(&["show"]), "Kept");

        assert_has(&home.run(&["rm", "7k2m"]), "Removed 7k2m9x4qab01  Move the blog");
        assert!(!doctor(&home).contains("cannot be read"), "{damage}");
    }
}

#[test]
fn a_damaged_row_of_history_costs_no_plan_and_doctor_counts_it() {
    let home = Home::with(&[eventful()]);
    let insert = "INSERT INTO history (plan, at, fact) SELECT id, 0, '{' FROM plans";
    Connection::open(home.file()).unwrap().execute(insert, []).unwrap();
    assert_has(&home.run(&["show"]), "Move the blog");
    assert_has(&doctor(&home), "1 row of `history` cannot be read");
}

#[test]
fn a_plan_that_was_damaged_in_format_1_does_not_hold_up_the_migration() {
    for doc in ["'{'", "json_set(doc, '$.items[1]', 7)", "json_set(doc, '$.items[1].id', 'bills')"] {
        let home = Home::new();
        home.write("store/planrail.db", include_bytes!("releases/0.1.0.db"));
        let damage = format!("UPDATE plans SET doc = {doc} WHERE title = 'November report'");
        assert_eq!(Connection::open(home.file()).unwrap().execute(&damage, []), Ok(1));
        assert_eq!(home.titles().len(), 1);
        assert_has(&doctor(&home), "\"November report\" cannot be read");
    }
}
