//! The order of plans is that of their changes, wherever the clock has been.

use std::time::Duration;

use planrail_core::Timestamp;
use planrail_core::plan::Status;
use planrail_store::{Store, now};

use crate::rig::{plan, save, titles};

const HOUR: Duration = Duration::from_secs(60 * 60);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[test]
fn a_plan_that_is_saved_after_the_clock_was_set_back_is_the_latest() {
    let store = Store::in_memory().unwrap();
    let mut first = plan("first", Status::Pending, now() + HOUR);
    save(&store, &first);
    save(&store, &plan("second", Status::Pending, now()));
    assert_eq!(titles(&store), ["second", "first"]);
    assert_eq!(store.latest_plan().unwrap().unwrap().title, "second");
    let open = store.open_plans(&first.session).unwrap();
    assert_eq!(Vec::from_iter(open.iter().map(|plan| &*plan.title)), ["first", "second"]);

    (first.revision, first.updated_at) = (2, now());
    save(&store, &first);
    assert_eq!(titles(&store), ["first", "second"]);
}

#[test]
fn an_imported_plan_falls_into_its_place() {
    let store = Store::in_memory().unwrap();
    for (id, date) in [("new", now()), ("oldest", Timestamp(1)), ("old", Timestamp(2))] {
        save(&store, &plan(id, Status::Pending, date));
    }
    assert_eq!(titles(&store), ["new", "old", "oldest"]);
}

#[test]
fn a_plan_from_a_clock_that_ran_far_ahead_keeps_no_later_one_from_being_pruned() {
    let store = Store::in_memory().unwrap();
    save(&store, &plan("ahead", Status::Completed, now() + 10_000 * DAY));
    save(&store, &plan("later", Status::Completed, now()));
    assert_eq!([89, 91].map(|days| store.prune(now() + days * DAY).unwrap()), [0, 1]);
    assert_eq!(titles(&store), ["ahead"]);
}
