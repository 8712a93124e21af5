//! What the main agent may do itself, and how that shows.

use planrail_core::steer::{Event, Origin};

use crate::rig::*;

#[test]
fn it_may_plan_spawn_read_and_communicate() {
    let mut rig = Rig::new().planned("a b");
    let allowed = "sessions_list sessions_send sessions_yield session_status subagents agents_list read grep find ls \
                   memory_search memory_get message ask_user automations cron gateway feishu_get_user";
    allowed.split(' ').for_each(|tool| assert!(rig.tool(tool).is_ok(), "{tool}"));
    for tool in ["exec", "write", "edit", "browser", "web_fetch"] {
        says!(rig.tool(tool).unwrap_err(), "sessions_spawn with label \"a\"");
    }
}

#[test]
fn the_list_and_the_mode_are_settings() {
    let mut rig = Rig::with(|settings| settings.coordinator_tools = vec!["web_*".into()]).planned("a b");
    assert_eq!([rig.tool("web_fetch").is_ok(), rig.tool("read").is_ok()], [true, false]);
    Rig::with(|settings| settings.coordinator_mode = false).planned("a b").tool("exec").unwrap();
}

#[test]
fn the_mode_lifts_the_moment_the_last_plan_ends() {
    for end in ["●●", "✕✕"] {
        let mut rig = Rig::new().planned("a b");
        rig.mark(end).unwrap();
        rig.tool("exec").unwrap();
    }
    let mut rig = Rig::new().planned("a b");
    rig.write_plan("Book the trip", "x y").unwrap();
    rig.mark("●●").unwrap();
    rig.tool("exec").unwrap_err();
}

#[test]
fn an_agent_with_no_spawn_tool_does_the_work_itself() {
    let mut rig = Rig::new().told_to_go("a b");
    rig.send(Event::ToolsKnown { can_spawn: false, can_message: true });
    rig.tool("exec").unwrap();
    says!(rig.person("Go on."), "Do the ready items yourself"; not "sessions_spawn");
}

#[test]
fn spawns_that_the_host_always_refuses_lift_the_mode_for_that_plan() {
    let mut rig = Rig::new().planned("a b");
    for _ in 0..2 {
        rig.tool("exec").unwrap_err();
        let spawn = rig.ask_spawn(MAIN, "a", "Go").unwrap();
        rig.send(Event::SpawnReturned { spawn, child: None });
    }
    rig.tool("exec").unwrap();
    rig.mark("●●").unwrap();
    rig.write_plan("Book the trip", "x y").unwrap();
    rig.tool("exec").unwrap_err();
}

#[test]
fn it_may_complete_a_step_that_only_it_can_do() {
    let mut rig = Rig::new().planned("a b:a");
    rig.message("The report is attached.");
    rig.mark("●○").unwrap();
    rig.spawn("b").unwrap();
}

#[test]
fn a_persons_turn_in_mid_plan_has_three_other_calls() {
    let mut rig = Rig::new().planned("a b").running("a");
    rig.person("Add a step. And what is the weather?");
    rig.write_plan(TITLE, "a b c").unwrap();
    assert_eq!([(); 4].map(|()| rig.tool("web_fetch").is_ok()), [true, true, true, false]);
    rig.turn(Origin::Announce);
    rig.tool("web_fetch").unwrap_err();

    let mut rig = Rig::with(|settings| settings.side_calls = 0).planned("a b").running("a");
    rig.person("What is the weather?");
    rig.tool("web_fetch").unwrap_err();
}

#[test]
fn a_heartbeat_has_business_of_its_own() {
    let mut rig = Rig::new().planned("a b").running("a");
    rig.turn(Origin::Heartbeat);
    rig.tool("exec").unwrap();
}

#[test]
fn its_own_item_has_a_live_line_that_stops_with_the_turn() {
    let mut rig = Rig::with(|settings| settings.coordinator_mode = false).planned("a b");
    rig.mark("◉○").unwrap();
    rig.tool("exec").unwrap();
    rig.call(MAIN, "read").unwrap();
    rig.wait(84);
    says!(rig.card(), "Reading a file · 2 steps · 1.4m");
    rig.say("Done.");
    says!(rig.card(); not "2 steps");
}

#[test]
fn calls_for_a_new_subject_do_not_show_under_the_old_plan() {
    let mut rig = Rig::with(|settings| settings.coordinator_mode = false).planned("a b");
    rig.mark("◉○").unwrap();
    rig.person("What is the weather?");
    rig.tool("web_fetch").unwrap();
    rig.write_plan("Book the trip", "x y").unwrap();
    rig.mark("◉○").unwrap();
    rig.tool("exec").unwrap();
    let shown: Vec<bool> = rig.session.plans().map(|plan| plan.items[0].record.own_work.is_some()).collect();
    assert_eq!(shown, [false, true]);
}
