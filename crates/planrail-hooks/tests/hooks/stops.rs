//! Which stops are sent back, and which are left alone.

use planrail_core::plan::ExecutionStatus;
use planrail_core::view::{Choice, Standing};
use planrail_hooks::{Agent, Tool};
use serde_json::json;

use crate::rig::Terminal;

const QUITS: &str = "The design is done.";
const PROMISE: &str = "I'll get on with it now.";

fn pushes(stop: impl FnMut() -> Option<String>) -> usize {
    std::iter::from_fn(stop).take(20).count()
}

#[test]
fn open_items_are_pushed_for_twice_and_then_the_plan_is_the_persons() {
    let terminal = Terminal::half_way();
    assert!(terminal.stop(QUITS).unwrap().contains("- b \"Build\""));
    assert_eq!(pushes(|| terminal.run(None, "ls").ok().and_then(|_| terminal.stop(QUITS))), 1);
    assert_eq!(terminal.standing(), Standing::Stalled);
}

#[test]
fn an_empty_promise_is_sent_back_once_with_no_plan() {
    let terminal = Terminal::asked("Fix the failing test in parser.rs.");
    assert_eq!(pushes(|| terminal.stop(PROMISE)), 1);
}

#[test]
fn an_answer_with_no_plan_costs_nothing() {
    let terminal = Terminal::asked("What is 2 + 2?");
    assert_eq!(terminal.stop("It is 4."), None);
    assert_eq!(terminal.prompt("And 3 + 3?"), "");
    assert_eq!(terminal.run(None, "ls"), Ok(String::new()));
}

#[test]
fn the_words_that_end_a_turn_which_finished_the_work_are_its_result() {
    let terminal = Terminal::half_way();
    terminal.mark("b", "completed");
    assert!(!terminal.mark("c", "in_progress").contains("Ready next"));
    terminal.run(None, "make ship").unwrap();
    terminal.mark("c", "completed");
    assert_eq!((terminal.stop(PROMISE), terminal.standing()), (None, Standing::Completed));
}

#[test]
fn a_question_waits_and_only_work_on_the_plan_sets_it_going_again() {
    let terminal = Terminal::half_way();
    terminal.mark("b", "in_progress");
    assert_eq!(terminal.stop("Which database should I use, Postgres or MySQL?"), None);
    assert_eq!(terminal.standing(), Standing::Waiting);
    terminal.prompt("Never mind the export. Fix the typo in the footer.");
    terminal.run(None, "sed -i s/teh/the/ footer").unwrap();
    assert_eq!(terminal.stop("The typo is fixed."), None);
    terminal.prompt("Now the export again, on Postgres.");
    terminal.run(None, "make").unwrap();
    terminal.mark("b", "completed");
    assert!(terminal.stop("It is built.").is_some());
}

#[test]
fn a_late_tick_is_no_reason_to_go_on() {
    let terminal = Terminal::half_way();
    terminal.hook("Interrupt", json!({}));
    terminal.prompt("Leave it there for today, just update your task list.");
    terminal.mark("b", "completed");
    assert_eq!(terminal.stop("The list is up to date."), None);
}

#[test]
fn a_stop_after_a_call_that_was_not_allowed_is_left_alone() {
    for is_allowed in [false, true] {
        let terminal = Terminal::half_way();
        let call = terminal.begin(None, "Bash", json!({"command": "rm -r build"})).unwrap();
        terminal.hook("PermissionRequest", json!({"tool_name": "Bash"}));
        is_allowed.then(|| terminal.finish(call, json!({})));
        terminal.mark("b", "in_progress");
        assert_eq!(terminal.stop(QUITS).is_some(), is_allowed);
    }
}

#[test]
fn after_a_cancel_a_timer_and_a_person_who_pastes_markup_are_free() {
    for prompt in ["Check the deploy.", "<app-header title=\"x\"></app-header> renders blank. Fix it."] {
        let terminal = Terminal::half_way();
        terminal.press(Choice::Cancel);
        terminal.stop_with(QUITS, json!({"session_crons": [{"prompt": "Check the deploy."}]}));
        terminal.prompt(prompt);
        assert!(terminal.run(None, "ls").is_ok(), "{prompt}");
    }
}

#[test]
fn a_plan_that_was_only_asked_for_is_not_started() {
    let terminal = Terminal::asked("Make a plan for CSV export, but don't start yet.");
    terminal.write(json!([{"id": "a", "content": "Design"}, {"id": "b", "content": "Build"}]));
    assert_eq!(terminal.stop("Here is the plan."), None);
    terminal.prompt("Go ahead.");
    terminal.mark("a", "in_progress");
    assert_eq!(terminal.states(), "a in_progress, b ready");
}

#[test]
fn leave_to_begin_is_the_persons_to_give_and_leave_to_continue_is_not_needed() {
    let terminal = Terminal::asked("Just make a plan, don't start");
    terminal.write(json!([{"id": "a", "content": "Design"}, {"id": "b", "content": "Build"}]));
    assert_eq!(terminal.stop("I'll start when you say go."), None);
    assert!(Terminal::half_way().stop("The design is done. Shall I continue?").is_some());
}

#[test]
fn waiting_for_a_subagent_is_not_waiting_for_the_person() {
    let running = json!({"background_tasks": [{"id": "w1", "status": "running"}]});
    let replies =
        [("README is in; waiting for the code.", Standing::Running), ("Postgres or MySQL?", Standing::Waiting)];
    for (reply, standing) in replies {
        let terminal = Terminal::half_way();
        terminal.spawn_in_background("b: Build", "w1");
        terminal.stop_with(reply, running.clone());
        assert_eq!(terminal.standing(), standing, "{reply}");
    }
}

#[test]
fn a_plan_that_waits_in_doubt_goes_on_when_the_agent_starts_a_step_for_the_person() {
    let terminal = Terminal::asked("Add CSV export to the reports page.");
    terminal.write(json!([{"id": "a", "content": "Design"}, {"id": "b", "content": "Build"}]));
    assert_eq!(terminal.stop("Here is the plan."), None);
    assert_eq!(terminal.standing(), Standing::Proposed);
    terminal.prompt("Go ahead.");
    terminal.mark("a", "in_progress");
    assert_eq!(terminal.standing(), Standing::Running);
}

#[test]
fn plan_mode_and_work_in_the_background_are_left_alone() {
    let reasons = [
        json!({"permission_mode": "plan"}),
        json!({"background_tasks": [{"id": "b1", "type": "shell", "status": "running"}]}),
        json!({"session_crons": [{"id": "c1", "prompt": "Check the build."}]}),
    ];
    for (fields, reply) in reasons.iter().flat_map(|fields| [(fields, QUITS), (fields, PROMISE)]) {
        assert_eq!(Terminal::half_way().stop_with(reply, fields.clone()), None, "{fields} {reply}");
    }
}

#[test]
fn a_silent_subagent_in_the_background_is_no_cause_for_a_push() {
    let terminal = Terminal::half_way();
    terminal.spawn_in_background("b: Build", "w1");
    terminal.wait(10 * 60_000);
    assert_eq!(terminal.stop_with(QUITS, json!({"background_tasks": [{"id": "w1", "status": "running"}]})), None);
}

#[test]
fn the_end_of_background_work_is_no_excuse_any_more() {
    let terminal = Terminal::half_way();
    assert_eq!(terminal.stop_with(QUITS, json!({"background_tasks": [{"id": "b1", "status": "running"}]})), None);
    terminal.prompt("<task-notification><task-id>b1</task-id><status>completed</status></task-notification>");
    assert!(terminal.stop_with(QUITS, json!({"background_tasks": []})).is_some());
}

#[test]
fn after_esc_or_an_error_another_subject_is_not_pushed_back_to_the_plan() {
    let marker =
        json!({"type": "user", "message": {"content": [{"type": "text", "text": "[Request interrupted by user]"}]}});
    let ways: [&dyn Fn(&Terminal); 4] = [
        &|it| std::fs::write(it.transcript(), format!("{marker}\n")).unwrap(),
        &|it| _ = it.hook("StopFailure", json!({"error": "rate_limit"})),
        &|it| _ = it.hook("Notification", json!({"notification_type": "idle_prompt"})),
        &|it| _ = it.hook("Interrupt", json!({})),
    ];
    for break_off in ways {
        let terminal = Terminal::half_way();
        terminal.spawn("b: Build", "w1").unwrap();
        break_off(&terminal);
        planrail_hooks::look_in(&terminal.store, &terminal.caller.process, || terminal.now()).unwrap();
        assert_eq!(
            (terminal.standing(), terminal.states().as_str()),
            (Standing::Interrupted, "a completed, b ready, c blocked")
        );
        assert_eq!(terminal.plan().executions[0].status, ExecutionStatus::Cancelled);
        terminal.prompt("Rename the README instead.");
        terminal.run(None, "mv README README.md").unwrap();
        assert_eq!(terminal.stop("It is renamed."), None);
        for words in ["Go on.", "Take Postgres."] {
            terminal.prompt(words);
            assert_eq!(pushes(|| terminal.stop(PROMISE)), 1, "{words}");
        }
        terminal.prompt("Go on.");
        terminal.spawn("b: Build", "w2").unwrap();
        assert_eq!(terminal.standing(), Standing::Running);
    }
}

#[test]
fn esc_holds_for_work_that_a_made_up_prompt_opens_until_the_person_is_back() {
    let list = |terminal: &Terminal, statuses: [&str; 2]| {
        let todos = ["Design", "Build"].into_iter().zip(statuses).map(|(it, is)| json!({"content": it, "status": is}));
        terminal.call(None, "TodoWrite", json!({"todos": Vec::from_iter(todos)}), json!({})).unwrap();
    };
    for (had_plan, reply) in
        [true, false].into_iter().flat_map(|it| [QUITS, PROMISE, "Shall I continue?"].map(|reply| (it, reply)))
    {
        let terminal = Terminal::asked("Design the export and build it.");
        if had_plan {
            list(&terminal, ["in_progress", "pending"]);
            list(&terminal, ["completed", "completed"]);
        }
        terminal.hook("Interrupt", json!({}));
        terminal.prompt("<task-notification>\n<task-id>x</task-id>\n</task-notification>");
        list(&terminal, ["completed", "in_progress"]);
        assert_eq!(terminal.stop(reply), None, "{reply}");
        assert_eq!(terminal.standing(), Standing::Interrupted, "{reply}");
        if had_plan {
            terminal.press(Choice::Resume);
        } else {
            terminal.prompt("Go on.");
        }
        assert!(terminal.stop(PROMISE).is_some(), "{reply}");
    }
}

#[test]
fn a_stop_that_follows_esc_is_left_alone() {
    let terminal = Terminal::of(Agent::Gemini);
    terminal.hook("BeforeAgent", json!({"prompt": "Fix the failing test in parser.rs."}));
    std::fs::write(terminal.transcript(), json!({"type": "info", "content": "Request cancelled."}).to_string())
        .unwrap();
    assert!(terminal.hook("AfterAgent", json!({"prompt_response": PROMISE})).is_null());
}

#[test]
fn words_in_mid_turn_interrupt_nothing() {
    let terminal = Terminal::half_way();
    terminal.prompt("Use semicolons, by the way.");
    assert_eq!(terminal.standing(), Standing::Running);
    assert!(terminal.stop(QUITS).is_some());
}

#[test]
fn prompts_that_the_program_makes_up_renew_no_budget_and_approve_nothing() {
    let timer = json!({"session_crons": [{"prompt": "Check the build."}]});
    for made_up in ["<task-notification>\n<task-id>x</task-id>\n</task-notification>", "Check the build."] {
        let terminal = Terminal::asked("Mail the report, but ask me before you send it.");
        terminal.write(json!([{"id": "send", "content": "Send", "approval": true}]));
        terminal.stop_with("May I send it?", timer.clone());
        terminal.prompt(made_up);
        let approve = || terminal.tool(None, Tool::PlanWrite, json!({"title": "Export", "approved": ["send"]}));
        assert!(approve().contains("send is not approved"), "{made_up}");
        terminal.stop("May I send it?");
        terminal.prompt("Yes.");
        approve();
        assert!(terminal.spawn("send: Mail", "w1").is_ok());
    }
}

#[test]
fn a_push_that_comes_back_as_a_prompt_is_not_the_persons() {
    let terminal = Terminal::of(Agent::Gemini);
    terminal.hook("BeforeAgent", json!({"prompt": "Fix the failing test in parser.rs."}));
    let mut replies = String::new();
    let count = pushes(|| {
        replies += PROMISE;
        let reason = terminal.hook("AfterAgent", json!({"prompt_response": replies}))["reason"].as_str()?.to_owned();
        terminal.hook("BeforeAgent", json!({"prompt": reason}));
        Some(reason)
    });
    assert_eq!(count, 1);
}

#[test]
fn a_pause_ties_the_turn_that_was_at_work_and_no_later_one() {
    let terminal = Terminal::half_way();
    terminal.press(Choice::Pause);
    assert!(terminal.run(None, "make").unwrap_err().contains("is paused"));
    assert!(terminal.spawn("Look around", "w1").is_err());
    assert!(terminal.call(None, "Read", json!({}), json!({})).is_ok());
    assert_eq!(terminal.stop(QUITS), None);
    terminal.prompt("Rename the README.");
    assert!((0..10).all(|_| terminal.run(None, "ls").is_ok()) && terminal.spawn("Look around", "w2").is_ok());
    assert!(terminal.spawn("b: Build", "w3").unwrap_err().contains("is paused"));
}

#[test]
fn a_cancel_reaches_the_agent_and_its_subagents_at_their_next_hooks() {
    let terminal = Terminal::half_way();
    terminal.spawn_in_background("b: Build", "w1");
    terminal.press(Choice::Cancel);
    planrail_hooks::serve_presses_at(&terminal.store, || terminal.now()).unwrap();
    assert_eq!(terminal.standing(), Standing::Stopped);
    assert!(terminal.run(Some("w1"), "make").unwrap_err().contains("was stopped"));
    assert!(terminal.run(None, "make").unwrap_err().contains("was stopped"));
    assert_eq!(terminal.stop(PROMISE), None);
    terminal.prompt("Rename the README.");
    assert!(terminal.run(None, "ls").is_ok() && terminal.spawn("Look around", "w2").is_ok());
}

#[test]
fn the_agent_cannot_give_the_persons_commands_from_its_shell() {
    let terminal = Terminal::half_way();
    for command in ["planrail approve b", "cd x&&/usr/bin/planrail  resume", "ls\n'planrail' skip 2"] {
        assert!(terminal.run(None, command).unwrap_err().contains("only they run it"), "{command}");
    }
    assert!(
        ["planrail ls", "echo run planrail approve", "cat > notes <<END\nplanrail resume\nEND"]
            .iter()
            .all(|command| terminal.run(None, command).is_ok())
    );
}

#[test]
fn a_redo_is_told_after_the_next_call() {
    let terminal = Terminal::half_way();
    terminal.press(Choice::Redo("a".into()));
    assert!(terminal.run(None, "ls").unwrap().contains("sent a back to be done again"));
    assert_eq!(terminal.run(None, "ls").unwrap(), "");
}

#[test]
fn one_that_only_watches_prints_nothing_and_offers_no_button() {
    let mut terminal = Terminal::of(Agent::Claude);
    terminal.caller.steers = false;
    assert!(terminal.hook("SessionStart", json!({})).is_null());
    terminal.prompt("Add CSV export.");
    terminal.write(json!([{"id": "a", "content": "Design"}, {"id": "b", "content": "Build", "blockedBy": ["a"]}]));
    assert!(terminal.spawn("b: Too early", "w1").is_ok());
    assert_eq!(terminal.stop(PROMISE), None);
    assert!(planrail_core::view::Action::offered(&terminal.plan()).is_empty());
}
