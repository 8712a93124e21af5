//! What `pause`, `redo` and the like mean, seen in the inbox of a gateway that is down. `e2e/sidecar` has one that is up.

use planrail_core::Timestamp;
use planrail_core::plan::{Item, Mode, Phase, Plan, Status};
use planrail_core::view::Action;
use planrail_store::{Presence, Process, now};

use crate::home::{Home, assert_has};
use crate::plans::with_items;

fn plan(id: &str, title: &str) -> Plan {
    let items = vec![
        Item::new("export", "Export the posts", Status::Completed),
        Item::new("images", "Überprüfe the images", Status::Failed),
        Item::new("links", "Check the links of 99 posts", Status::Failed),
        Item::new("domain", "Switch the domain", Status::Pending),
    ];
    Plan { session: format!("agent:main:{id}").into(), updated_at: now(), ..with_items(id, title, items) }
}

/// The plans of the folder that commands are run in, and one of no folder.
fn with(local: &[Plan]) -> Home {
    let (home, other) = (Home::with(local), plan("9other", "Fix the till"));
    home.save(std::slice::from_ref(&other));
    for (plan, project) in local.iter().map(|plan| (plan, Some(home.path().into()))).chain([(&other, None)]) {
        let presence = Presence { project, ..Presence::new(Process::current(), "openclaw") };
        let session = &plan.session;
        home.store().write(|write| write.attend(session, &presence, now()).and(write.leave(session, now()))).unwrap();
    }
    home
}

/// Empties the inbox: "PLAN VERB ITEM REASON" for each press.
fn presses(home: &Home) -> Vec<String> {
    let store = home.store();
    let spell = |(number, press, _): (i64, planrail_core::view::Press, _)| {
        store.write(|write| write.remove_press(number)).unwrap();
        let choice = Action::pressed(&store.plan(&press.plan).unwrap().unwrap(), &press).unwrap().choice();
        let (item, whole) = (choice.item().map_or("", |id| id), press.to_string());
        format!("{} {} {item} {}", press.plan, choice.verb(), whole.split_once(' ').unzip().1.unwrap_or(""))
            .trim()
            .into()
    };
    store.presses().unwrap().into_iter().map(spell).collect()
}

#[test]
fn a_plan_and_a_step_are_named_as_people_name_them() {
    let home = with(&[plan("7k2m", "Move the blog")]);
    let cases: [(&[&str], &str); 10] = [
        (&["pause"], "7k2m pause"),
        (&["cancel", "till"], "9other cancel"),
        (&["retry", "2"], "7k2m retry images"),
        (&["retry", "links"], "7k2m retry links"),
        (&["retry", "überprüfe", "the"], "7k2m retry images"),
        (&["skip", "the domain"], "7k2m skip domain"),
        (&["retry", "9ot", "3"], "9other retry links"),
        (&["retry", "fix the till", "images"], "9other retry images"),
        (&["redo", "1", "the", "dates are wrong"], "7k2m redo export the dates are wrong"),
        (&["redo", "9other", "export"], "9other redo export"),
    ];
    for (args, press) in cases {
        assert_has(&home.fail(args), "not done yet: the gateway is not running");
        assert_eq!(presses(&home), [press], "{args:?}");
    }
}

#[test]
fn in_doubt_nothing_is_pressed() {
    let home = with(&[plan("7k2m", "Move the blog")]);
    let cases: [(&[&str], &str); 10] = [
        (&["resume"], "is not held. Interrupted: the gateway is not running"),
        (&["retry"], "planrail retry 7k2m 3  # Check the links"),
        (&["skip", "9"], "has no step \"9\""),
        (&["skip", "99"], "has no step \"99\""),
        (&["skip", "till"], "has no step \"till\""),
        (&["retry", "4"], "cannot retry \"Switch the domain\", which is pending"),
        (&["approve"], "has nothing to approve"),
        (&["approve", "domain"], "needs no approval"),
        (&["redo"], "name the step"),
        (&["cancel", ""], "cannot be empty"),
    ];
    for (args, refusal) in cases {
        assert_has(&home.fail(args), refusal);
    }
    assert_eq!(presses(&home), [""; 0]);
    assert_has(&with(&[plan("a1", "One"), plan("b2", "Two")]).fail(&["cancel"]), "more than one");
    let cleared = Plan { phase: Phase::Cleared, ..plan("a1", "One") };
    assert_has(&with(&[cleared]).fail(&["redo", "1"]), "takes no commands: it stands as cleared");
    assert_has(&with(&[]).fail(&["cancel"]), "no plan belongs to this folder");
    assert_has(&with(&[Plan { mode: Mode::Observed, ..plan("a1", "One") }]).fail(&["pause"]), "only watches it");
}

#[test]
fn a_command_that_is_offered_means_its_step_though_the_ids_are_other_numbers() {
    let items = [("2", "Find the cause"), ("3", "Fix the login"), ("4", "Test the login")];
    let items = items.map(|(id, words)| Item::new(id, words, Status::Completed)).to_vec();
    let home = with(&[Plan { items: with_items("", "", items).items, ..plan("7k2m", "Mend it") }]);
    let offer = home.fail(&["redo", "login"]);
    let line = offer.lines().find_map(|line| line.strip_suffix("# Fix the login")).unwrap();
    home.fail(&Vec::from_iter(line.split_whitespace().skip(1)));
    assert_eq!(presses(&home), ["7k2m redo 3"]);
}

#[test]
fn a_plan_that_ended_after_an_open_one_began_can_be_meant_too() {
    let items =
        [("find", "Find the bug"), ("fix", "Fix it")].map(|(id, words)| Item::new(id, words, Status::Completed));
    let ended = Plan { items: with_items("", "", items.to_vec()).items, ..plan("b2", "Fix the login") };
    let open = |began| Plan { created_at: Timestamp(ended.updated_at.0 + began), ..plan("a1", "Move the blog") };
    let home = with(&[open(-1), ended.clone()]);
    for step in ["1", "2"] {
        assert_has(&home.fail(&["redo", step]), &format!("planrail redo b2 {step}"));
    }
    home.fail(&["redo", "the bug"]);
    assert_eq!(presses(&home), ["b2 redo find"]);

    let home = with(&[open(1), ended.clone()]);
    home.fail(&["redo", "1"]);
    assert_eq!(presses(&home), ["a1 redo export"]);
}

#[test]
fn a_plan_that_offers_only_resume_can_be_paused_too() {
    for phase in [Phase::Stalled, Phase::Interrupted] {
        let home = with(&[Plan { phase, ..plan("7k2m", "Move the blog") }]);
        home.fail(&["pause"]);
        assert_eq!(presses(&home), ["7k2m pause"]);
    }
}

#[test]
fn resume_takes_back_a_pause_that_still_waits() {
    let home = with(&[plan("7k2m", "Move the blog")]);
    for _ in 0..2 {
        assert_has(&home.fail(&["pause"]), "within 10 minutes");
    }
    assert_eq!(home.store().presses().unwrap().len(), 1);
    assert_has(&home.run(&["resume"]), "Took back the pause");
    assert_eq!(presses(&home), [""; 0]);
}
