//! `rm` and `prune`.

use std::time::Duration;

use planrail_core::Timestamp;
use planrail_core::plan::{Entry, Fact, Mode, Phase, Plan, Status, StopReason};
use planrail_core::view::{Action, Command};

use crate::home::{Home, assert_has, success, wait_for};
use crate::plans::{START, many, plan};

#[test]
fn a_plan_goes_with_its_history_and_no_other_does() {
    let observed = Plan { mode: Mode::Observed, ..plan("b2", "Watched", Status::InProgress) };
    let home = Home::with(&[plan("a1", "Old", Status::Completed), observed, plan("c3", "Kept", Status::Completed)]);
    let entry = Entry { plan: "a1".into(), at: START, fact: Fact::Entered { phase: Phase::Open } };
    home.store().write(|write| write.record(&entry)).unwrap();
    assert_eq!(home.run(&["rm", "a", "Watched"]), "Removed a1  Old\nRemoved b2  Watched\n");
    assert_eq!(home.titles(), ["Kept"]);
    assert_eq!(home.store().history(&entry.plan).unwrap(), []);
}

#[test]
fn nothing_is_removed_on_a_guess() {
    let home = Home::with(&[plan("a1", "Report", Status::Completed), plan("b2", "Report", Status::Completed)]);
    assert_has(&home.fail(&["rm", "Report"]), "more than one plan");
    for name in ["Rep", "", "missing"] {
        assert_has(&home.fail(&["rm", "a1", name]), "no plan has the id or title");
    }
    assert_eq!(home.titles().len(), 2);
}

#[test]
fn a_steered_plan_is_cancelled_by_its_owner_before_it_goes() {
    let active = plan("a1", "Running", Status::InProgress);
    let home = Home::with(std::slice::from_ref(&active));
    assert_has(&home.fail(&["rm", "a1"]), "--force");
    assert_eq!(home.titles(), ["Running"]);

    let store = home.store();
    let child = home.command(&["rm", "--force", "a1"]).spawn().unwrap();
    let (number, press, _) = wait_for(|| store.presses().unwrap().pop());
    assert!(Action::offered(&active).contains(&Action { command: Command::Cancel, press }));
    home.save(&[Plan { phase: Phase::Stopped { reason: StopReason::Person }, ..active }]);
    store.write(|write| write.remove_press(number)).unwrap();
    success(child.wait_with_output().unwrap());
    assert_eq!(home.titles(), [""; 0]);
}

pub fn aged(days: u64, plan: Plan) -> Plan {
    let age = Duration::from_secs(days * 24 * 60 * 60);
    Plan { updated_at: Timestamp(planrail_store::now().0 - age.as_millis() as i64), ..plan }
}

#[test]
fn ended_plans_are_pruned_after_the_stored_period() {
    let home = Home::with(&many(450).into_iter().map(|plan| aged(400, plan)).collect::<Vec<_>>());
    home.save(&[
        aged(91, plan("a", "Ended 91 days ago", Status::Failed)),
        aged(89, plan("b", "Ended 89 days ago", Status::Completed)),
        aged(400, plan("c", "Open", Status::Pending)),
    ]);
    assert_eq!(home.run(&["prune", "--keep-days", "0"]), "Removed 0 plans. Ended plans are kept for ever.\n");
    assert_eq!(home.run(&["prune", "--keep-days", "365"]), "Removed 450 plans. Ended plans are kept for 365 days.\n");
    assert_eq!(home.run(&["prune"]), "Removed 0 plans. Ended plans are kept for 365 days.\n");
    home.run(&["prune", "--keep-days", "90"]);
    assert_eq!(home.titles(), ["Ended 89 days ago", "Open"]);
}
