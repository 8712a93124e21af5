//! What the view makes of failures, skips and a plan's owner.

use super::*;
use crate::plan::{Attendance, Doing, Items};

const NOW: Timestamp = Timestamp(600_000);

/// One step is done, the second has these runs, and the third waits for it.
fn plan(mode: Mode, status: Status, runs: &[(ExecutionStatus, i64, i64)]) -> Plan {
    let mut plan = Plan::new("p".into(), "agent:main:main".into(), mode, "test", "Plan", Timestamp(0));
    let last = Item { blocked_by: vec!["b".into()], ..Item::new("c", "Ship", Status::Pending) };
    let items = vec![Item::new("a", "Write", Status::InProgress), Item::new("b", "Build", status), last];
    plan.revise(Items::new(items).unwrap(), Timestamp(0));
    plan.items.set_status("a", Status::Completed, Timestamp(60_000));
    for (at, &(status, start, end)) in runs.iter().enumerate() {
        let run = Execution::start(at.to_string().into(), "builder", Timestamp(start));
        let ended_at = (!status.is_live()).then_some(Timestamp(end));
        plan.executions.push(Execution { item: Some("b".into()), status, ended_at, ..run });
    }
    plan
}

#[test]
fn a_failure_calls_for_attention_until_it_is_tried_again_or_called_off() {
    use ExecutionStatus::*;
    let cases: [(Status, &[_], bool, Option<&str>); 7] = [
        (Status::InProgress, &[(Failed, 0, 1)], true, None),
        (Status::InProgress, &[(Failed, 0, 1), (Running, 1, 0)], false, Some("second attempt")),
        (Status::Completed, &[(Failed, 0, 1), (Completed, 2, 3)], false, Some("second attempt")),
        (Status::Failed, &[(Failed, 0, 1), (Failed, 2, 3), (Failed, 4, 5)], true, Some("third attempt")),
        (Status::InProgress, &[(Cancelled, 0, 1)], false, None),
        (Status::Cancelled, &[(Failed, 0, 1)], false, None),
        // Side by side, so the second is no retry of the first.
        (Status::Completed, &[(Failed, 0, 5), (Completed, 1, 3)], true, None),
    ];
    for (status, runs, calls, note) in cases {
        let plan = plan(Mode::Observed, status, runs);
        let item = &PlanView::new(&plan, NOW).items[1];
        assert_eq!((item.calls_for_attention(), item.retry_note(Language::En).as_deref()), (calls, note), "{runs:?}");
        assert!(item.needs_attention);
    }
}

#[test]
fn work_that_a_restart_interrupted_calls_for_nobody() {
    let mut plan = plan(Mode::Steered, Status::Pending, &[(ExecutionStatus::Failed, 0, 1)]);
    plan.executions[0].remark = Some(Remark::Interrupted);
    assert!(!PlanView::new(&plan, NOW).calls_for_attention());
}

#[test]
fn a_plan_that_is_finished_after_a_skip_is_whole() {
    let mut plan = plan(Mode::Steered, Status::Cancelled, &[]);
    plan.items.set_status("c", Status::Completed, NOW);
    assert_eq!(PlanView::new(&plan, NOW).progress(), "2/3 (66%)", "the agent's own cancelling is no skip");
    plan.items.record_mut("b").unwrap().skipped = true;
    assert_eq!(PlanView::new(&plan, NOW).progress(), "2/2 (100%, 1 skipped)");
}

#[test]
fn there_is_no_estimate_while_a_step_needs_input() {
    let mut plan = plan(Mode::Steered, Status::Pending, &[(ExecutionStatus::Cancelled, 0, 1)]);
    assert!(PlanView::new(&plan, NOW).estimate().is_some());
    plan.executions[0].remark = Some(Remark::NeedsInput);
    assert_eq!(PlanView::new(&plan, NOW).estimate(), None);
}

#[test]
fn the_card_of_a_deserted_plan_stands_still_and_speaks_of_its_own_host() {
    let mut plan = plan(Mode::Steered, Status::InProgress, &[(ExecutionStatus::Running, 60_000, 0)]);
    let card = |plan: &Plan, now| PlanView::new(plan, now).card_text();
    let live = card(&plan, NOW);
    plan.set_attendance(Attendance::Gone(Timestamp(90_000)), None);
    let text = card(&plan, NOW);
    assert!(
        text.contains("◉ Build\n    Interrupted\n") && text.contains("gateway") && !text.contains("left"),
        "{text}"
    );
    assert_eq!(text, card(&plan, Timestamp(NOW.0 * 9)));
    assert_eq!(card(&plan.clone().without_attendance(), NOW), live);
    plan.session = "hook:1".into();
    assert!(card(&plan, NOW).ends_with("Resume that session to go on."));
}

#[test]
fn a_held_call_is_answered_where_the_agent_runs() {
    let mut plan = plan(Mode::Steered, Status::InProgress, &[(ExecutionStatus::Running, 0, 0)]);
    plan.notes.executions.entry("0".into()).or_default().held_calls.insert("call".into());
    assert!(PlanView::new(&plan, NOW).notice().unwrap().contains("gateway"));
    plan.session = "hook:1".into();
    plan.set_attendance(Attendance::Present(Doing::Working), None);
    assert!(PlanView::new(&plan, NOW).notice().unwrap().contains("terminal"));
}
