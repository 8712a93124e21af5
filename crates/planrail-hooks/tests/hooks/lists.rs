//! The agent's own todo list as the plan.

use planrail_core::view::{Choice, PlanView, Standing};
use serde_json::{Value, json};

use crate::rig::{Terminal, states};

/// Each todo is `WORDS` or `WORDS=STATUS`.
fn restate(terminal: &Terminal, todos: &[&str]) -> String {
    let todo = |todo: &&str| {
        let (content, status) = todo.split_once('=').unwrap_or((todo, "pending"));
        json!({"content": content, "status": status})
    };
    terminal.call(None, "TodoWrite", json!({"todos": Vec::from_iter(todos.iter().map(todo))}), json!({})).unwrap()
}

fn create(terminal: &Terminal, id: &str, subject: &str) -> String {
    terminal.call(None, "TaskCreate", json!({"subject": subject}), json!({"task": {"id": id}})).unwrap()
}

fn update(terminal: &Terminal, id: &str, mut change: Value) -> String {
    change["taskId"] = id.into();
    terminal.call(None, "TaskUpdate", change, json!({"success": true})).unwrap()
}

fn contents(terminal: &Terminal) -> Vec<String> {
    terminal.plans().last().unwrap().items.iter().map(|item| item.content.clone()).collect()
}

#[test]
fn single_changes_build_one_graph_and_only_the_first_is_answered() {
    let terminal = Terminal::asked("Add CSV export.\nKeep it simple.");
    assert!(create(&terminal, "1", "Design").contains("as plan \"Add CSV export\""));
    assert_eq!([create(&terminal, "2", "Test"), create(&terminal, "3", "Test")], ["", ""]);
    assert_eq!(update(&terminal, "2", json!({"addBlockedBy": ["1"], "addBlocks": ["3"]})), "");
    let told = update(&terminal, "2", json!({"status": "in_progress"}));
    assert!(told.starts_with("2 stays pending"), "{told}");
    update(&terminal, "1", json!({"status": "completed"}));
    update(&terminal, "3", json!({"subject": "Ship"}));
    assert_eq!(terminal.states(), "1 completed, 2 ready, 3 blocked");
    update(&terminal, "2", json!({"status": "deleted"}));
    assert_eq!(contents(&terminal), ["Design", "Ship"]);
    update(&terminal, "3", json!({"status": "deleted"}));
    assert_eq!(terminal.states(), "1 completed, 3 cancelled");
}

#[test]
fn a_task_that_follows_the_last_one_joins_its_plan_until_the_result_is_given() {
    let terminal = Terminal::asked("Add CSV export.");
    for id in ["1", "2"] {
        create(&terminal, id, &format!("Step {id}"));
        update(&terminal, id, json!({"status": "completed"}));
    }
    assert_eq!(terminal.stop("Both are done."), None);
    terminal.prompt("Now add a PDF export as well.");
    create(&terminal, "3", "Step 1");
    let plans = Vec::from_iter(terminal.plans().iter().map(|plan| format!("{}: {}", plan.title, states(plan))));
    assert_eq!(plans, ["Add CSV export: 1 completed, 2 completed", "Now add a PDF export as well: 3 ready"]);
}

#[test]
fn a_whole_list_is_followed_through_insertions_and_prunings() {
    let terminal = Terminal::asked("Add CSV export.");
    restate(&terminal, &["Design=in_progress", "Build", "Ship"]);
    restate(&terminal, &["Design=completed", "Review", "Build", "Ship"]);
    restate(&terminal, &["Review=in_progress", "Ship"]);
    assert_eq!(contents(&terminal), ["Design", "Review", "Ship"]);
    assert_eq!(terminal.states(), "t1 completed, t4 in_progress, t3 ready");
    restate(&terminal, &[]);
    assert_eq!(terminal.standing(), Standing::Cleared);
}

#[test]
fn a_stale_list_undoes_nothing_that_a_subagent_or_the_person_did() {
    let terminal = Terminal::asked("Add CSV export.");
    restate(&terminal, &["Design=completed", "Build", "Ship"]);
    terminal.finish(terminal.spawn("Build", "w1").unwrap(), json!({"status": "completed", "agentId": "w1"}));
    terminal.press(Choice::Redo("t1".into()));
    restate(&terminal, &["Design=completed", "Build", "Ship=in_progress"]);
    assert_eq!(terminal.states(), "t1 ready, t2 completed, t3 in_progress");
}

#[test]
fn a_wholly_new_list_is_another_plan_and_a_word_of_assent_is_no_title() {
    let terminal = Terminal::asked("Add CSV export.");
    restate(&terminal, &["Design=in_progress", "Build"]);
    terminal.stop("Should the export be CSV or TSV?");
    terminal.prompt("Forget that. Upgrade the database driver.");
    terminal.stop("That may break the old reports. Which version do you want?");
    terminal.prompt("Go on.");
    restate(&terminal, &["Bump the version", "Test"]);
    let plans = Vec::from_iter(terminal.plans().iter().map(|plan| (plan.title.clone(), Standing::of(plan))));
    assert_eq!(plans[0], ("Add CSV export".into(), Standing::Cleared));
    assert_eq!(plans[1].0, "Forget that. Upgrade the database driver");
}

#[test]
fn one_common_step_does_not_make_a_new_job_the_old_one() {
    for (next, plans) in [(["Reproduce", "Patch", "Run the tests"], 2), (["Design", "Patch", "Run the tests"], 1)] {
        let terminal = Terminal::asked("Add CSV export.");
        restate(&terminal, &["Design=in_progress", "Build", "Run the tests"]);
        terminal.stop("Should the export be CSV or TSV?");
        terminal.prompt("Forget that. Fix the crash at the login.");
        restate(&terminal, &next);
        assert_eq!(terminal.plans().len(), plans);
        assert_eq!(terminal.plans().iter().filter(|plan| plan.is_active()).count(), 1);
    }
}

#[test]
fn tasks_are_one_plan_though_no_hook_told_of_the_prompt() {
    let terminal = Terminal::of(planrail_hooks::Agent::Claude);
    create(&terminal, "1", "Design");
    create(&terminal, "2", "Build");
    assert_eq!(terminal.plan().items.len(), 2);
}

#[test]
fn with_both_kinds_of_tool_there_is_one_plan() {
    let terminal = Terminal::asked("Add CSV export.");
    restate(&terminal, &["Design=completed", "Build"]);
    terminal.write(json!([{"content": "Design"}, {"content": "Build"}, {"id": "ship", "content": "Ship"}]));
    restate(&terminal, &["Design=completed", "Build=completed", "Look at the logs"]);
    assert_eq!(
        (terminal.plan().title.as_str(), terminal.states().as_str()),
        ("Export", "t1 completed, t2 completed, ship ready")
    );
}

#[test]
fn a_subagents_own_list_is_not_the_plan() {
    let terminal = Terminal::asked("Add CSV export.");
    restate(&terminal, &["Design", "Build"]);
    terminal.spawn("Design", "w1").unwrap();
    terminal.call(Some("w1"), "TodoWrite", json!({"todos": [{"content": "Read"}]}), json!({})).unwrap();
    assert_eq!(terminal.states(), "t1 running, t2 ready");
}

/// Two tasks, the first in progress, and a turn that has ended on a question.
fn at_rest() -> Terminal {
    let terminal = Terminal::asked("Add CSV export.");
    create(&terminal, "1", "Design");
    create(&terminal, "2", "Build");
    update(&terminal, "1", json!({"status": "in_progress"}));
    terminal.run(None, "make").unwrap();
    assert_eq!(terminal.stop("Which database should I use, Postgres or MySQL?"), None);
    terminal
}

#[test]
fn a_task_that_is_added_to_a_plan_at_rest_joins_it_if_that_goes_on() {
    let terminal = at_rest();
    terminal.prompt("Postgres, and add a test.");
    create(&terminal, "3", "Test");
    update(&terminal, "1", json!({"status": "completed"}));
    assert_eq!(terminal.states(), "1 completed, 2 ready, 3 ready");
}

#[test]
fn another_job_leaves_a_waiting_or_paused_plan_as_it_is() {
    let jobs: [&dyn Fn(&Terminal); 2] = [
        &|terminal| {
            create(terminal, "3", "Rename");
            create(terminal, "4", "Test");
            for (id, status) in [("3", "in_progress"), ("3", "completed"), ("4", "completed")] {
                update(terminal, id, json!({"status": status}));
                terminal.run(None, "make").unwrap();
            }
        },
        &|terminal| {
            terminal.write(json!([{"id": "r", "content": "Rename"}, {"content": "Test", "status": "completed"}]));
            terminal.run(None, "make").unwrap();
            terminal.mark("r", "completed");
        },
    ];
    for (job, is_paused) in jobs.into_iter().flat_map(|job| [(job, false), (job, true)]) {
        let terminal = at_rest();
        is_paused.then(|| terminal.press(Choice::Pause));
        terminal.prompt("Meanwhile, rename the settings page.");
        job(&terminal);
        assert_eq!(terminal.stop("It is renamed."), None);
        let plans = terminal.plans();
        assert_eq!((plans.len(), states(&plans[0]).as_str()), (2, "1 in_progress, 2 ready"));
        assert_eq!(
            (Standing::of(&plans[1]), contents(&terminal)),
            (Standing::Completed, vec!["Rename".into(), "Test".into()])
        );
    }
}

#[test]
fn a_new_session_that_takes_a_plan_up_makes_no_second_one_with_its_own_tasks() {
    let mut terminal = at_rest();
    terminal.hook("SessionEnd", json!({}));
    terminal.session = "two";
    terminal.prompt("Finish the export, on Postgres.");
    terminal.tool(None, planrail_hooks::Tool::PlanWrite, json!({"title": "Add CSV export", "resume": true}));
    create(&terminal, "1", "Work out the design");
    update(&terminal, "1", json!({"status": "in_progress"}));
    assert_eq!(terminal.plans().len(), 1);
}

/// Two finished tasks, of which the person has sent the first back.
fn sent_back() -> Terminal {
    let terminal = Terminal::asked("Add CSV export.");
    for (id, subject) in [("1", "Design"), ("2", "Build")] {
        create(&terminal, id, subject);
        update(&terminal, id, json!({"status": "completed"}));
    }
    assert_eq!(terminal.stop("Both are done."), None);
    terminal.press(Choice::Redo("1".into()));
    terminal
}

#[test]
fn a_step_that_was_sent_back_can_be_finished_with_either_kind_of_tool() {
    let tick = json!({"title": "Add CSV export", "merge": true, "items": [{"id": "1", "status": "completed"}]});
    let ways: [&dyn Fn(&Terminal); 2] =
        [&|terminal| drop(update(terminal, "1", json!({"status": "completed"}))), &|terminal| {
            drop(terminal.tool(None, planrail_hooks::Tool::PlanWrite, tick.clone()))
        }];
    for way in ways {
        let terminal = sent_back();
        let told = terminal.prompt("Go on.");
        assert!(told.contains("mark it with plan_write"), "{told}");
        terminal.run(None, "make").unwrap();
        update(&terminal, "2", json!({"status": "completed"}));
        assert_eq!(terminal.states(), "1 ready, 2 completed");
        way(&terminal);
        assert_eq!(terminal.stop("The design is put right."), None);
        assert_eq!((terminal.plans().len(), terminal.states().as_str()), (1, "1 completed, 2 completed"));
    }
}

#[test]
fn a_tick_does_not_undo_a_redo_that_the_agent_has_not_heard_of() {
    let terminal = Terminal::asked("Add CSV export.");
    create(&terminal, "1", "Design");
    create(&terminal, "2", "Build");
    update(&terminal, "1", json!({"status": "completed"}));
    let call = terminal.begin(None, "TaskUpdate", json!({"taskId": "1", "status": "completed"})).unwrap();
    terminal.press(Choice::Redo("1".into()));
    terminal.finish(call, json!({"success": true}));
    assert_eq!(terminal.states(), "1 ready, 2 ready");
}

#[test]
fn what_follows_a_question_titles_only_another_job() {
    for (next, step, title) in [
        ("Yes, use semicolons please, thanks.", "Export with semicolons", "Add CSV export"),
        ("Never mind. Fix the login.", "Find the cause", "Never mind. Fix the login"),
        ("Forget it, and fix the login.", "Trace the login", "Forget it, and fix the login"),
    ] {
        let terminal = Terminal::asked("Add CSV export.");
        terminal.stop("Should the fields be separated by commas or semicolons?");
        terminal.prompt(next);
        restate(&terminal, &[step]);
        restate(&terminal, &[&format!("{step}=completed")]);
        terminal.stop("It is done. Which format do you want next, PDF or Excel?");
        terminal.prompt("Neither. Speed the dashboard up.");
        restate(&terminal, &["Profile the export and the login"]);
        let titles = Vec::from_iter(terminal.plans().into_iter().map(|plan| plan.title));
        assert_eq!(titles, [title, "Neither. Speed the dashboard up"]);
    }
}

#[test]
fn another_jobs_task_does_not_finish_its_namesake_that_was_sent_back() {
    let terminal = sent_back();
    terminal.prompt("Go on.");
    terminal.stop("Which design do you want, a dialog or a page?");
    terminal.prompt("Leave that, and fix the crash at the login.");
    create(&terminal, "3", "Design");
    update(&terminal, "3", json!({"status": "completed"}));
    assert_eq!(Vec::from_iter(terminal.plans().iter().map(states)), ["1 ready, 2 completed", "3 completed"]);
}

#[test]
fn the_tick_of_a_step_that_was_done_again_is_answered_with_what_is_out_of_date() {
    let terminal = Terminal::asked("Add CSV export.");
    create(&terminal, "1", "Design");
    create(&terminal, "2", "Build");
    update(&terminal, "2", json!({"addBlockedBy": ["1"]}));
    terminal.finish(terminal.spawn("1: Design", "w1").unwrap(), json!({"status": "completed", "agentId": "w1"}));
    update(&terminal, "2", json!({"status": "completed"}));
    terminal.stop("Both are done.");
    terminal.press(Choice::Redo("1".into()));
    terminal.prompt("Go on.");
    let told = update(&terminal, "1", json!({"status": "completed"}));
    assert!(told.contains("2 \"Build\"") && told.contains("Decide for each now"), "{told}");
    assert!(!PlanView::new(&terminal.plan(), terminal.now()).calls_for_attention());
}

#[test]
fn a_tick_does_not_undo_a_skip() {
    let terminal = Terminal::asked("Add CSV export.");
    restate(&terminal, &["Design=in_progress", "Build"]);
    terminal.press(Choice::Skip("t1".into()));
    terminal.run(None, "make").unwrap();
    restate(&terminal, &["Design=completed", "Build=in_progress"]);
    assert_eq!(terminal.states(), "t1 cancelled, t2 in_progress");
}

#[test]
fn another_job_that_is_numbered_alike_and_ends_in_the_same_step_is_another_plan() {
    let write = |terminal: &Terminal, steps: &[&str], status: &str| {
        let todos =
            steps.iter().zip(1..).map(|(words, id)| json!({"id": id.to_string(), "content": words, "status": status}));
        terminal.call(None, "TodoWrite", json!({"todos": Vec::from_iter(todos)}), json!({})).unwrap();
    };
    let first = ["Design", "Build", "Run the tests"];
    for next in [&["Patch", "Run the tests"][..], &["Reproduce", "Patch", "Run the tests"]] {
        for (status, reply) in [("completed", "It is all done."), ("pending", "Should the export be CSV or TSV?")] {
            let terminal = Terminal::asked("Add CSV export.");
            write(&terminal, &first, "pending");
            write(&terminal, &first, status);
            terminal.stop(reply);
            let request = if status == "completed" { "Fix the login bug" } else { "Forget that. Fix the login bug" };
            terminal.prompt(request);
            write(&terminal, next, "pending");
            let plans = terminal.plans();
            assert_eq!(Vec::from_iter(plans.iter().map(|plan| plan.title.as_str())), ["Add CSV export", request]);
            assert_eq!(Vec::from_iter(plans[0].items.iter().map(|item| item.content.as_str())), first);
            assert_eq!(contents(&terminal), next);
        }
    }
}
