//! The promise guard and its ledger.

use planrail_core::steer::Outcome::{Dropped, Kept, PushedThenKept};
use planrail_core::steer::{Origin, PromiseGuard};

use crate::rig::*;

const PROMISE: &str = "Got it, I'll check the logs now.";

fn asked() -> Rig {
    asked_under(PromiseGuard::EnforceTaskTurn)
}

fn asked_under(guard: PromiseGuard) -> Rig {
    let mut rig = Rig::with(|settings| settings.promise_guard = guard);
    rig.person("Please check the logs for errors.");
    rig
}

fn sent_back() -> Rig {
    let mut rig = asked();
    says!(rig.draft(PROMISE).unwrap_err(), "Do it now");
    rig.end_pass(PROMISE);
    rig.wait(2);
    rig.again();
    rig
}

#[test]
fn an_empty_promise_is_sent_back_within_the_turn() {
    let mut rig = sent_back();
    rig.tool("exec").unwrap();
    rig.say("There are two errors, both from the cache.");
    rig.is_left_alone();
    assert_eq!((rig.ledger(), rig.notices.len()), (vec![PushedThenKept], 0));
}

#[test]
fn where_it_goes_out_anyway_the_agent_is_woken_with_the_request() {
    let mut rig = asked();
    rig.say(PROMISE);
    insta::assert_snapshot!(rig.woken());
    rig.tool("exec").unwrap();
    rig.say("There are two errors, both from the cache.");
    rig.is_left_alone();
    assert_eq!(rig.ledger(), [PushedThenKept]);
}

#[test]
fn a_model_that_only_promises_is_pushed_once_and_the_person_is_told() {
    let mut woken = asked();
    woken.say(PROMISE);
    woken.woken();
    for mut rig in [sent_back(), woken] {
        rig.draft(PROMISE).unwrap();
        rig.say(PROMISE);
        rig.restart();
        rig.is_left_alone();
        assert_eq!((rig.ledger(), rig.notices.len()), (vec![Dropped], 1));
        says!(rig.notices[0], "Nothing is running");
    }
}

#[test]
fn it_works_in_chinese() {
    let mut rig = Rig::new();
    rig.person("帮我查一下日志里的错误");
    rig.say("收到，我马上去查。");
    rig.woken();
    rig.say("收到，我马上去查。");
    says!(rig.notices[0], "没有任务在运行");
}

#[test]
fn a_reply_that_was_held_back_is_never_lost() {
    let mut rig = sent_back();
    rig.turn_dies();
    assert_eq!((&*rig.notices[0], rig.notices.len()), (PROMISE, 2));
}

#[test]
fn a_tool_a_scheduled_job_or_a_running_subagent_backs_a_promise() {
    let mut delegating = Rig::new().planned("a").running("a");
    delegating.person("Please check the logs for errors.");
    let using = |tool| {
        let mut rig = asked();
        rig.tool(tool).unwrap();
        rig
    };
    for mut rig in [using("exec"), using("automations"), delegating] {
        rig.draft(PROMISE).unwrap();
        rig.say(PROMISE);
        rig.wait(2 * MINUTE);
        assert_eq!((rig.ledger(), rig.wakes.len()), (vec![Kept], 0));
    }
}

#[test]
fn looking_or_a_call_that_never_ran_backs_none() {
    let mut rig = asked();
    rig.tool("read").unwrap();
    rig.call(MAIN, "exec").unwrap();
    rig.draft(PROMISE).unwrap_err();
}

#[test]
fn a_promise_through_the_message_tool_is_still_one() {
    let mut rig = asked();
    rig.message("One moment, checking.");
    rig.say("NO_REPLY");
    says!(rig.woken(), "Do it now");
}

#[test]
fn a_tool_call_typed_out_as_text_is_no_work() {
    let typed = "Let me check the logs.\n<tool_call>{\"name\": \"exec\", \"arguments\": {\"command\": \"tail log\"}}</tool_call>";
    asked().draft(typed).unwrap_err();
}

#[test]
fn off_and_observe_never_push_and_observe_keeps_the_ledger() {
    let modes = [
        (PromiseGuard::Off, vec![]),
        (PromiseGuard::Observe, vec![Dropped]),
        (PromiseGuard::EnforceActivePlan, vec![Dropped]),
    ];
    for (mode, ledger) in modes {
        let mut rig = asked_under(mode);
        rig.draft(PROMISE).unwrap();
        rig.say(PROMISE);
        rig.is_left_alone();
        assert_eq!((rig.ledger(), rig.notices.len()), (ledger, 0), "{mode:?}");
    }
}

#[test]
fn with_a_plan_open_the_two_guards_make_one_push() {
    let mut rig = asked_under(PromiseGuard::EnforceActivePlan);
    rig.write_plan(TITLE, "a b").unwrap();
    rig.say(PROMISE);
    rig.woken();
    rig.dispatch("a b");
    rig.wait(4 * MINUTE);
    assert_eq!((rig.ledger(), rig.wakes.len()), (vec![PushedThenKept], 0));
}

#[test]
fn nothing_is_enforced_when_nothing_was_asked() {
    let mut rig = Rig::new();
    rig.person("Thanks!");
    rig.say(PROMISE);
    rig.turn(Origin::Heartbeat);
    rig.say(PROMISE);
    rig.is_left_alone();
}

#[test]
fn a_stop_or_the_persons_next_message_ends_the_push() {
    let ends: [fn(&mut Rig); 2] = [Rig::stop, |rig| drop(rig.person("Thanks!"))];
    for end in ends {
        let mut rig = asked();
        rig.draft(PROMISE).unwrap_err();
        rig.end_pass(PROMISE);
        end(&mut rig);
        rig.is_left_alone();
        assert_eq!((rig.ledger(), rig.notices.len()), (vec![Dropped], 0));
    }
}

#[test]
fn a_turn_of_the_hosts_own_does_not_use_up_the_push() {
    let mut rig = asked();
    rig.say(PROMISE);
    rig.turn(Origin::Host);
    rig.say("NO_REPLY");
    says!(rig.woken(), "Do it now");
}

#[test]
fn a_promise_whose_plan_stalls_is_dropped_with_one_message() {
    let mut rig = asked();
    rig.write_plan(TITLE, "a b").unwrap();
    rig.say(PROMISE);
    rig.wait(HOUR);
    assert_eq!((rig.ledger(), rig.notices.len()), (vec![Dropped], 1));
}

#[test]
fn a_late_second_pass_whose_beginning_was_missed_earns_no_second_push() {
    let mut rig = asked();
    rig.say(PROMISE);
    rig.tool("exec").unwrap();
    rig.say("There are two errors, both from the cache.");
    rig.wait(HOUR);
    assert_eq!((rig.ledger(), rig.wakes.len()), (vec![PushedThenKept], 1));
}
