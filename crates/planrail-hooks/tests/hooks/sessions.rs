//! One plan through the life of a session, and beyond it.

use planrail_core::view::{Choice, Standing};
use planrail_hooks::Tool;
use planrail_store::{Process, Store};
use serde_json::json;

use crate::rig::{Terminal, context};

#[test]
fn a_compaction_in_mid_turn_brings_the_plan_back_once() {
    let terminal = Terminal::half_way();
    assert!(context(&terminal.hook("SessionStart", json!({"source": "compact"}))).contains("- b [pending]"));
    assert_eq!(terminal.run(None, "ls").unwrap(), "");
    terminal.hook("PostCompact", json!({}));
    assert!(terminal.run(None, "ls").unwrap().contains("- b [pending]"));
}

#[test]
fn after_a_clear_it_is_the_same_plan_and_it_waits_to_be_asked_for() {
    let mut terminal = Terminal::half_way();
    terminal.hook("SessionEnd", json!({"reason": "clear"}));
    terminal.session = "two";
    terminal.hook("SessionStart", json!({"source": "clear"}));
    assert!(terminal.prompt("What is 2 + 2?").contains("Go on only if the person now asks"));
    assert_eq!(terminal.stop("It is 4."), None);
    terminal.prompt("Finish the export.");
    terminal.mark("b", "completed");
    assert_eq!(terminal.states(), "a completed, b completed, c ready");
    assert_eq!(terminal.plan().resume_command(), Some("claude --resume two"));
}

#[test]
fn a_resume_in_another_process_finds_no_subagent_running() {
    let mut terminal = Terminal::half_way();
    terminal.spawn_in_background("b: Build", "w1");
    terminal.caller.process = Process::current().parent().unwrap();
    terminal.hook("SessionStart", json!({"source": "resume"}));
    assert_eq!(
        (terminal.standing(), terminal.states().as_str()),
        (Standing::Interrupted, "a completed, b ready, c blocked")
    );
    assert!(terminal.prompt("Go on.").contains("<current_plan>"));
}

#[test]
fn a_hook_that_outlives_its_agent_revives_nothing() {
    let terminal = Terminal::half_way();
    terminal.hook("SessionEnd", json!({"reason": "other"}));
    terminal.run(None, "ls").unwrap();
    assert!(terminal.plan().deserted_at().is_some());
}

#[test]
fn a_new_session_hears_only_of_a_plan_that_was_left_and_can_resume_a_paused_one() {
    let mut terminal = Terminal::half_way();
    terminal.press(Choice::Pause);
    let begin = |terminal: &mut Terminal, session| {
        terminal.session = session;
        context(&terminal.hook("SessionStart", json!({"source": "startup"})))
    };
    assert!(!begin(&mut terminal, "two").contains("Export"));
    terminal.session = "one";
    terminal.mark("b", "in_progress");
    terminal.hook("SessionEnd", json!({}));
    assert_eq!(begin(&mut terminal, "three").lines().filter(|line| line.contains("Export")).count(), 1);
    terminal.prompt("Finish the export.");
    assert!(terminal.tool(None, Tool::PlanRead, json!({"plan": "Export"})).contains("Build"));
    assert!(terminal.tool(None, Tool::PlanWrite, json!({"title": "Export", "resume": true})).contains("Ready next: b"));
    assert_eq!((terminal.plan().session.as_str(), terminal.standing()), ("hook:three", Standing::Running));
}

#[test]
fn a_session_with_no_plan_is_listed_while_it_waits_for_the_person() {
    let terminal = Terminal::asked("Set up the database.");
    let asking = || Vec::from_iter(terminal.store.sessions_that_ask(None).unwrap().into_iter().map(|it| it.words));
    let call = terminal.begin(None, "Bash", json!({"command": "secret"})).unwrap();
    terminal.hook("PermissionRequest", json!({"tool_name": "Bash"}));
    assert_eq!(asking(), ["allow Bash?"]);
    terminal.finish(call, json!({}));
    assert!(asking().is_empty());
    terminal.stop("Which database should I use, Postgres or MySQL?");
    assert_eq!(asking(), ["Which database should I use, Postgres or MySQL?"]);
    terminal.prompt("Postgres.");
    assert!(asking().is_empty());
}

#[test]
fn an_answer_through_the_agents_own_question_tool_can_approve() {
    let terminal = Terminal::asked("Mail the report.");
    terminal.write(json!([{"id": "send", "content": "Send", "approval": true}]));
    let approve = || terminal.tool(None, Tool::PlanWrite, json!({"title": "Export", "approved": ["send"]}));
    let ask =
        |response| terminal.call(None, "AskUserQuestion", json!({"questions": [{"question": "Send it?"}]}), response);
    ask(json!({"answers": {}})).unwrap();
    assert!(approve().contains("not approved"));
    ask(json!({"answers": {"Send it?": "Yes"}})).unwrap();
    assert!(!approve().contains("not approved"));
}

#[test]
fn twenty_hooks_at_once_lose_nothing() {
    let terminal = Terminal::asked("Do all of these.");
    let create = |id: usize| {
        let (input, response) = (json!({"subject": format!("Step {id}")}), json!({"task": {"id": id.to_string()}}));
        terminal
            .payload("PostToolUse", json!({"tool_name": "TaskCreate", "tool_input": input, "tool_response": response}))
    };
    let (home, caller, start) = (terminal.home.path(), &terminal.caller, &std::sync::Barrier::new(20));
    std::thread::scope(|scope| {
        for payload in (0..20).map(create) {
            scope.spawn(move || {
                let store = Store::open(home).unwrap();
                start.wait();
                planrail_hooks::answer(&store, caller, &payload, planrail_store::now).unwrap();
            });
        }
    });
    assert_eq!(terminal.plan().items.len(), 20);
}
