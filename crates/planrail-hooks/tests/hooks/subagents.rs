//! Subagents and their steps, and checks.

use planrail_core::plan::{Done, ExecutionStatus};
use planrail_core::view::{PlanView, Standing};
use planrail_hooks::Tool;
use serde_json::{Value, json};

use crate::rig::{Terminal, context};

fn ended(id: &str) -> Value {
    json!({"status": "completed", "agentId": id, "content": [{"text": "Built."}], "totalTokens": 110})
}

#[test]
fn a_subagent_needs_no_plan() {
    let terminal = Terminal::asked("Where is the parser?");
    let call = terminal.spawn("Look around", "w1").unwrap();
    assert_eq!(terminal.run(Some("w1"), "ls"), Ok(String::new()));
    assert!(terminal.tool(Some("w1"), Tool::PlanReport, json!({"status": "done"})).contains("no item"));
    terminal.finish(call, ended("w1"));
    assert!(terminal.plans().is_empty());
}

#[test]
fn a_subagent_that_names_no_step_completes_none() {
    let terminal = Terminal::half_way();
    terminal.mark("b", "in_progress");
    let call = terminal.spawn("Find the reports page", "w1").unwrap();
    assert_eq!(terminal.run(Some("w1"), "ls"), Ok(String::new()));
    assert_eq!(terminal.finish(call, ended("w1")), "");
    assert_eq!(terminal.states(), "a completed, b in_progress, c blocked");
    assert_eq!(terminal.plan().executions[0].item, None);
}

#[test]
fn each_way_to_label_a_subagent_names_its_step() {
    for label in ["b", "b: Build it", "[todo:b] Build it", "Build it [todo:b]", "Build", "b_retry"] {
        let terminal = Terminal::half_way();
        assert_eq!(terminal.finish(terminal.spawn(label, "w1").unwrap(), ended("w1")), "", "{label}");
        assert_eq!(terminal.states(), "a completed, b completed, c ready", "{label}");
        assert_eq!(terminal.plan().executions[0].tokens, Some(110));
    }
}

#[test]
fn subagents_that_begin_together_are_told_apart_by_the_agents_own_files() {
    let terminal = Terminal::asked("Do both.");
    terminal.write(json!([{"id": "a", "content": "One"}, {"id": "b", "content": "Two"}]));
    let calls = ["a", "b"].map(|id| terminal.begin(None, "Agent", json!({"description": id})).unwrap());
    let folder = terminal.transcript().with_extension("").join("subagents");
    std::fs::create_dir_all(&folder).unwrap();
    for id in ["w1", "w2"] {
        assert_eq!(
            context(&terminal.hook("SubagentStart", json!({"agent_id": id, "agent_type": "general-purpose"}))),
            ""
        );
    }
    std::fs::write(folder.join("agent-w1.meta.json"), json!({"toolUseId": calls[1]["tool_use_id"]}).to_string())
        .unwrap();
    assert!(terminal.run(Some("w1"), "ls").unwrap().contains("is b: \"Two\""));
    assert_eq!(terminal.states(), "a ready, b running");
    terminal.finish(calls[0].clone(), ended("w2"));
    assert_eq!(terminal.states(), "a completed, b running");
}

#[test]
fn a_spawn_that_was_not_allowed_is_no_attempt() {
    let terminal = Terminal::half_way();
    terminal.begin(None, "Agent", json!({"description": "b: Build"})).unwrap();
    assert!(terminal.stop("The design is done.").is_some());
    assert_eq!(terminal.plan().executions, []);
    terminal.spawn("b: Build", "w1").unwrap();
    assert_eq!(terminal.states(), "a completed, b running, c blocked");
}

#[test]
fn a_failure_in_the_background_is_told_with_its_notification() {
    let terminal = Terminal::half_way();
    terminal.spawn_in_background("b: Build", "w1");
    assert_eq!(terminal.stop_with("It runs.", json!({"background_tasks": [{"id": "w1", "status": "running"}]})), None);
    assert_eq!(terminal.standing(), Standing::Running);
    let told = terminal.prompt("<task-notification><task-id>w1</task-id><status>failed</status><summary>API Error</summary></task-notification>");
    assert!(told.contains("failed: \"API Error\""), "{told}");
}

#[test]
fn a_failed_attempt_is_not_the_result_of_a_step_that_the_agent_then_did_itself() {
    let terminal = Terminal::asked("Fix the build.");
    terminal.write(json!([{"id": "a", "content": "Fix", "check": "make test"}]));
    let told = terminal.finish(terminal.spawn("a: Fix", "w1").unwrap(), ended("w1"));
    assert!(told.contains("did not run its check") && told.contains("finish it yourself"), "{told}");
    terminal.run(None, "make test").unwrap();
    let (written, read) =
        (terminal.mark("a", "completed"), terminal.tool(None, Tool::PlanRead, json!({"plan": "Export"})));
    assert!(!written.contains("\n- a"), "{written}");
    let plan = terminal.plan();
    let view = PlanView::new(&plan, terminal.now());
    assert!(!view.calls_for_attention());
    for told in [read, view.card(|_| true).to_string()] {
        assert!(told.contains("check passed") && !told.contains("did not run"), "{told}");
    }
}

#[test]
fn an_end_that_went_missing_is_read_off_the_list_of_background_tasks() {
    let terminal = Terminal::half_way();
    terminal.spawn_in_background("b: Build", "w1");
    assert!(terminal.stop_with("It is built.", json!({"background_tasks": []})).is_some());
    assert_eq!(terminal.plan().executions[0].status, ExecutionStatus::Failed);
}

#[test]
fn the_main_agents_check_counts_only_if_it_passed_last_and_in_the_project() {
    let terminal = Terminal::asked("Fix the build.");
    terminal.write(json!([{"id": "a", "content": "Fix", "check": "make test"}]));
    let run = |fields: Value, response| {
        let mut call = json!({"tool_name": "Bash", "tool_input": {"command": "make test"}, "tool_use_id": terminal.now().0.to_string()});
        call.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        terminal.hook("PreToolUse", call.clone());
        terminal.finish(call, response);
        terminal.mark("a", "completed")
    };
    assert!(run(json!({"cwd": "/elsewhere"}), json!({})).contains("has not been seen to pass"));
    assert!(run(json!({}), json!({"returnCodeInterpretation": "No matches found"})).contains("its check failed"));
    assert!(run(json!({}), json!({"backgroundTaskId": "b1"})).contains("still running"));
    terminal.run(None, "make test").unwrap();
    terminal.run(None, "rm Makefile").unwrap();
    assert!(terminal.mark("a", "completed").contains("may have changed"));
    terminal.run(None, &format!("cd '{}' && make test", terminal.home.path().display())).unwrap();
    terminal.mark("a", "completed");
    let plan = terminal.plan();
    assert_eq!(plan.done(plan.items.get("a").unwrap(), None), Some(Done::Checked));
}

#[test]
fn a_check_that_the_person_does_not_allow_leaves_its_step_unchecked() {
    let terminal = Terminal::asked("Fix the build.");
    terminal.write(json!([{"id": "a", "content": "Fix", "check": "make test"}]));
    terminal.begin(None, "Bash", json!({"command": "make test"})).unwrap();
    terminal.hook("PermissionRequest", json!({"tool_name": "Bash"}));
    assert_eq!(terminal.standing(), Standing::Waiting);
    terminal.mark("a", "completed");
    let plan = terminal.plan();
    assert_eq!(plan.done(plan.items.get("a").unwrap(), None), Some(Done::Unchecked));
}

#[test]
fn a_subagent_that_is_given_more_to_do_makes_another_attempt() {
    let terminal = Terminal::half_way();
    let call = terminal.spawn("b: Build", "w1").unwrap();
    terminal.tool(Some("w1"), Tool::PlanReport, json!({"status": "failed", "result": "No compiler."}));
    terminal.finish(call, ended("w1"));
    terminal.hook("SubagentStart", json!({"agent_id": "w1", "agent_type": "general-purpose"}));
    assert_eq!(terminal.states(), "a completed, b running, c blocked");
    terminal.hook("SubagentStop", json!({"agent_id": "w1", "last_assistant_message": "Built for real."}));
    let results = Vec::from_iter(terminal.plan().executions.into_iter().filter_map(|run| run.result));
    assert_eq!(results, ["No compiler.", "Built for real."]);
}
