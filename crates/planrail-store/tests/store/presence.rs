//! Who attends a session, and what that makes of its plans.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use planrail_core::Timestamp;
use planrail_core::plan::{Execution, Plan, Status};
use planrail_core::view::{PlanView, Standing};
use planrail_store::{Abandoned, Doing, Listing, Presence, Process, Query, Store, now};

use crate::rig::{plan, save, titles};

const ALL: Query = Query { search: "", offset: 0, limit: 99 };
const DAY: i64 = 86_400_000;

fn here(doing: Doing, project: &str) -> Presence {
    Presence { doing, project: Some(project.into()), ..Presence::new(Process::current(), "test") }
}

fn attend(store: &Store, session: &str, presence: &Presence, now: Timestamp) {
    store.write(|write| write.attend(&session.into(), presence, now)).unwrap();
}

fn open_plan(session: &str, date: Timestamp) -> Plan {
    Plan { session: session.into(), ..plan(session, Status::InProgress, date) }
}

fn read(store: &Store, id: &str) -> Plan {
    store.plan(&id.into()).unwrap().unwrap()
}

fn listed(store: &Store, listing: Listing) -> Vec<String> {
    let mut titles = Vec::from_iter(store.listed(listing).unwrap().into_iter().map(|plan| plan.unwrap().title));
    assert_eq!(store.count_listed(listing).unwrap() as usize, titles.len());
    titles.sort();
    titles
}

/// A process that attends the session `s`, whose plan has a running subagent.
fn owner(store: &Store) -> Child {
    let child = Command::new(if cfg!(windows) { "cmd" } else { "cat" }).stdin(Stdio::piped()).spawn().unwrap();
    let presence = Presence::new(Process::with_id(child.id()).unwrap(), "test");
    attend(store, "s", &Presence { resume: Some("agent --resume s".into()), ..presence }, now());
    let mut plan = open_plan("s", now());
    plan.executions.push(Execution { item: Some("a".into()), ..Execution::start("run".into(), "work", now()) });
    save(store, &plan);
    child
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_plan_whose_owner_died_stops_at_the_last_sign_of_life_until_another_attends() {
    let store = Store::in_memory().unwrap();
    let child = owner(&store);
    store.write(|write| write.mark_card_due(&"s".into()).and(write.save_card(&"s".into(), 1, &0))).unwrap();
    let (alive, version) = (Timestamp(now().0 + 5_000), store.version().unwrap());
    store.sweep(alive).unwrap();
    assert_eq!(Standing::of(&read(&store, "s")), Standing::Running);
    kill(child);
    let later = Timestamp(alive.0 + DAY);
    store.sweep(later).unwrap();

    let plan = read(&store, "s");
    let view = PlanView::new(&plan, later);
    let (item, run) = (&view.items[0], &view.items[0].executions[0]);
    assert_eq!(
        (view.standing, view.now(), view.resume_command()),
        (Standing::Interrupted, alive, Some("agent --resume s"))
    );
    assert!(item.is_interrupted() && item.live.is_none() && run.is_interrupted());
    assert_eq!(run.elapsed, alive.since(run.execution.started_at));
    assert_eq!(store.presence(&"s".into()).unwrap(), None);
    assert_eq!(store.saved_since(version).unwrap().len(), 1);
    assert!(store.is_card_due(&"s".into()).unwrap());

    attend(&store, "s", &here(Doing::Resting, "/a"), later);
    assert!(PlanView::new(&read(&store, "s"), later).items[0].live.is_some());
    assert_eq!(store.sessions_of(&Process::current()).unwrap(), ["s".into()]);
}

#[test]
fn a_sweep_of_a_locked_store_still_shows_dead_work_as_dead() {
    let home = tempfile::tempdir().unwrap();
    let [store, holder] = [(); 2].map(|()| Store::open(home.path()).unwrap());
    kill(owner(&store));
    holder.write(|_| store.sweep(now())).unwrap();
    assert_eq!(Standing::of(&read(&store, "s")), Standing::Interrupted);
    assert_eq!(Standing::of(&read(&holder, "s")), Standing::Running);
    store.sweep(now()).unwrap();
    assert_eq!(Standing::of(&read(&holder, "s")), Standing::Interrupted);
}

#[test]
fn work_on_one_plan_leaves_the_sessions_others_at_rest() {
    let store = Store::in_memory().unwrap();
    let work_on =
        |id: &str| attend(&store, "s", &Presence { in_hand: Some(id.into()), ..here(Doing::Working, "/a") }, now());
    work_on("older");
    for (id, age) in [("older", 2_000), ("newer", 1_000)] {
        save(&store, &Plan { session: "s".into(), ..open_plan(id, Timestamp(now().0 - age)) });
    }
    for order in [["older", "newer"], ["newer", "older"]] {
        work_on(order[0]);
        assert_eq!(titles(&store), order);
        assert_eq!(order.map(|id| Standing::of(&read(&store, id))), [Standing::Running, Standing::Idle]);
    }
}

#[test]
fn what_the_agent_does_decides_the_standing_and_the_order_through_later_saves() {
    let store = Store::in_memory().unwrap();
    attend(&store, "asks", &here(Doing::Asking("Run the tests".into()), "/a"), now());
    let date = |age: i64| Timestamp(now().0 - age);
    for (id, age) in [("asks", 3_000), ("works", 2_000), ("rests", 1_000)] {
        save(&store, &open_plan(id, date(age)));
    }
    attend(&store, "works", &here(Doing::Working, "/a"), now());
    save(&store, &open_plan("works", date(2_000)));
    assert_eq!(titles(&store), ["asks", "works", "rests"]);
    let standings = ["asks", "works", "rests"].map(|id| Standing::of(&read(&store, id)));
    assert_eq!(standings, [Standing::Waiting, Standing::Running, Standing::Idle]);
    assert_eq!(PlanView::new(&read(&store, "asks"), now()).notice().unwrap(), "Waiting for you: Run the tests");

    let version = store.version().unwrap();
    attend(&store, "works", &here(Doing::Working, "/a"), now());
    assert_eq!(store.version().unwrap(), version);
}

#[test]
fn a_session_that_asks_is_listed_while_it_has_no_plan() {
    let store = Store::in_memory().unwrap();
    for session in ["s", "left"] {
        attend(&store, session, &here(Doing::Asking("Which?".into()), "/a/b"), now());
    }
    store.write(|write| write.leave(&"left".into(), now())).unwrap();
    let asking = |folder: &str| store.sessions_that_ask(Some(Path::new(folder))).unwrap().len();
    assert_eq!([asking("/a"), asking("/c")], [1, 0]);
    save(&store, &open_plan("s", now()));
    assert_eq!(asking("/a"), 0);
}

#[cfg(unix)]
#[test]
fn a_project_holds_the_folders_below_it_and_no_namesake() {
    let store = Store::in_memory().unwrap();
    for folder in ["/p/app", "/p/app/web/", "/p/app-old", "/p/apple"] {
        attend(&store, folder, &here(Doing::Resting, folder), now());
        save(&store, &open_plan(folder, now()));
    }
    let within = |folder: &str| listed(&store, Listing::new(ALL).in_project(Some(Path::new(folder))));
    assert_eq!(within("/p/app/"), ["/p/app", "/p/app/web/"]);
    assert_eq!(within("/").len(), 4);
    assert_eq!(store.projects().unwrap(), ["/p/app", "/p/app-old", "/p/app/web", "/p/apple"].map(Path::new));
}

#[test]
fn only_plans_that_nobody_has_touched_or_waits_on_are_abandoned() {
    let (store, old) = (Store::in_memory().unwrap(), Timestamp(now().0 - 2 * DAY));
    for id in ["idle", "left", "just left", "asks", "works"] {
        save(&store, &open_plan(id, old));
        attend(&store, id, &here(Doing::Resting, "/a"), old);
    }
    save(&store, &open_plan("fresh", now()));
    save(&store, &plan("done", Status::Completed, old));
    attend(&store, "asks", &here(Doing::Asking(String::new()), "/a"), old);
    attend(&store, "works", &here(Doing::Working, "/a"), now());
    store.write(|write| write.leave(&"left".into(), old).and(write.leave(&"just left".into(), now()))).unwrap();
    let with = |abandoned| listed(&store, Listing::new(ALL).with_abandoned(abandoned));
    assert_eq!(with(Abandoned::Only(now())), ["idle", "left"]);
    assert_eq!(with(Abandoned::LeftOut(now())), ["asks", "done", "fresh", "just left", "works"]);
}

#[test]
fn a_search_and_a_name_ignore_case_beyond_ascii() {
    let store = Store::in_memory().unwrap();
    save(&store, &plan("U\u{308}berprüfung", Status::Pending, now()));
    assert_eq!(store.plans(Query { search: "über", ..ALL }).unwrap().len(), 1);
    assert_eq!(store.plans_named("überPRÜFUNG", 9).unwrap().len(), 1);
}
