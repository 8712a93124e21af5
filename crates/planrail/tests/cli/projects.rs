//! Projects and presence in `ls`, `show` and `status`.

use std::io::Write;
use std::process::Stdio;

use planrail_core::plan::{Execution, Item, Mode, Plan, Status};
use planrail_store::{Doing, Presence, Process, now};
use serde_json::json;

use crate::home::{Home, assert_has, success};
use crate::plans::with_items;

/// With its first step done, and a subagent on its second.
pub fn under_way(session: &str, title: &str) -> Plan {
    let items = vec![Item::new("a", "Export", Status::Completed), Item::new("b", "Convert", Status::InProgress)];
    let mut plan =
        Plan { session: format!("hook:{session}").into(), updated_at: now(), ..with_items(session, title, items) };
    plan.executions.push(Execution { item: Some("b".into()), ..Execution::start("run".into(), "converter", now()) });
    plan
}

pub fn attend(home: &Home, session: &str, folder: &str, process: Process, doing: Doing) {
    let project = home.path().join(folder);
    std::fs::create_dir_all(&project).unwrap();
    let resume = Some(format!("agent --resume {session}"));
    let presence = Presence { project: Some(project), doing, resume, ..Presence::new(process, "agent") };
    home.store().write(|write| write.attend(&format!("hook:{session}").into(), &presence, now())).unwrap();
}

fn two_projects() -> Home {
    let home = Home::with(&[under_way("one", "Move the blog"), under_way("two", "Fix the till")]);
    attend(&home, "one", "code/blog", Process::current(), Doing::Working);
    attend(&home, "two", "code/shop", Process::current(), Doing::Working);
    home
}

fn status_in(home: &Home, folder: &str) -> String {
    let folder = home.path().join(folder);
    std::fs::create_dir_all(&folder).unwrap();
    let output = home.command(&["status"]).current_dir(folder).output().unwrap();
    assert_eq!(output.stderr, b"");
    success(output)
}

#[test]
fn ls_and_show_give_the_project_and_ls_filters_by_it() {
    let home = two_projects();
    let listed = home.run(&["ls", "--project", "code/blog/"]);
    assert!(listed.contains("blog            Move the blog") && !listed.contains("till"), "{listed}");
    assert_eq!(home.json(&["ls", "--json", "--project", "code"]).as_array().unwrap().len(), 2);
    assert!(home.json(&["show", "one", "--json"])["project"].as_str().unwrap().ends_with("blog"));
    assert_has(&home.run(&["show", "two"]), "shop · ");
}

#[test]
fn work_whose_owner_was_killed_is_interrupted_in_every_format() {
    let home = Home::with(&[under_way("one", "Move the blog")]);
    let mut agent = home.command(&["classify"]).stdin(Stdio::piped()).spawn().unwrap();
    attend(&home, "one", "blog", Process::with_id(agent.id()).unwrap(), Doing::Working);
    assert_eq!(status_in(&home, "blog"), "◉ 1/2 Move the blog · Convert\n");
    agent.kill().unwrap();
    agent.wait().unwrap();

    assert_eq!(status_in(&home, "blog"), "! 1/2 Interrupted · Move the blog\n");
    assert_has(&home.run(&["ls"]), "interrupted");
    let (text, plan) = (home.run(&["show"]), home.json(&["show", "--json"]));
    assert_has(&text, "converter · Interrupted");
    assert_has(&text, "To go on: agent --resume one");
    assert_has(&home.run(&["show", "--format", "md"]), "(b · Interrupted)");
    let (item, run) = (&plan["items"][1], &plan["items"][1]["executions"][0]);
    assert_eq!(
        json!([plan["standing"], item["interrupted"], run["status"], run["remark"], run["activity"]]),
        json!(["interrupted", true, "paused", "interrupted", null])
    );
    assert_has(&home.run(&["rm", "one"]), "Removed");
}

#[test]
fn ls_lists_a_session_that_asks_and_marks_a_plan_that_a_failure_holds_up() {
    let blocked = Item { blocked_by: vec!["a".into()], ..Item::new("b", "Ship", Status::Pending) };
    let held_up = with_items("p", "Release", vec![Item::new("a", "Build", Status::Failed), blocked]);
    let home = Home::with(&[Plan { mode: Mode::Observed, ..held_up }]);
    attend(&home, "planless", "shop", Process::current(), Doing::Asking("Run \x1b[2Jthe tests".into()));
    let listed = home.run(&["ls"]);
    assert_has(listed.lines().nth(1).unwrap(), "agent · Waiting for you: Run [2Jthe tests");
    assert_has(&listed, "Release  Needs attention");
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_folds_abandoned_plans_away_and_a_pipe_gets_them_all() {
    let idle = Plan { executions: Vec::new(), ..under_way("old", "Forgotten") };
    let home = Home::with(&[crate::rm::aged(2, idle), under_way("new", "Fresh")]);
    let in_terminal = |args: &str| {
        let command = format!("stty cols 100 rows 30; '{}' ls {args}", crate::home::BINARY);
        success(home.program("script").env("TERM", "xterm").args(["-qec", &command, "/dev/null"]).output().unwrap())
    };
    let folded = in_terminal("");
    assert!(folded.contains("1 abandoned plan is left out") && !folded.contains("Forgotten"), "{folded}");
    for listed in [in_terminal("--all"), in_terminal("forgot"), home.run(&["ls"])] {
        assert_has(&listed, "Forgotten");
    }
    assert_eq!(home.json(&["ls", "--abandoned", "--json"]).as_array().unwrap().len(), 1);
}

#[test]
fn status_is_about_the_nearest_project_within_the_repository() {
    let home = two_projects();
    home.write("code/blog/vendored/.git", "");
    assert_eq!(status_in(&home, "code/blog/src/deep"), "◉ 1/2 Move the blog · Convert\n");
    assert_eq!([status_in(&home, "code"), status_in(&home, "code/blog/vendored")], ["", ""]);
}

#[test]
fn status_makes_no_store_and_is_silent_about_a_damaged_one() {
    let home = Home::new();
    assert_eq!(status_in(&home, "blog"), "");
    assert!(!home.file().parent().unwrap().exists());
    home.write("store/planrail.db", "no database".repeat(99));
    assert_eq!(status_in(&home, "blog"), "");
}

#[test]
fn status_reads_past_a_writer_s_lock() {
    let home = two_projects();
    assert_has(&home.store().write(|_| Ok(status_in(&home, "code/shop"))).unwrap(), "Fix the till");
}

#[test]
fn status_shows_the_session_that_an_agent_names_though_its_input_stays_open() {
    let home = two_projects();
    home.store().write(|write| write.link_child(&"hook:cleared".into(), &"hook:two".into())).unwrap();
    let workspace = json!({"current_dir": home.path().join("code/blog")});
    let cases = [
        (json!({"session_id": "two", "workspace": workspace}).to_string(), "Fix the till"),
        (format!("\u{feff}{:#}\r\n", json!({"session_id": "cleared"})), "Fix the till"),
        (json!({"workspace": workspace}).to_string(), "Move the blog"),
        (json!({"session_id": "planless", "workspace": workspace}).to_string(), ""),
        ("no JSON".to_owned(), ""),
    ];
    for (payload, title) in cases {
        let (input, mut writer) = std::io::pipe().unwrap();
        writer.write_all(payload.as_bytes()).unwrap();
        let line = success(home.command(&["status", "--stdin"]).stdin(input).output().unwrap());
        assert!(line.contains(title) && line.is_empty() == title.is_empty(), "{payload}: {line}");
    }
}
