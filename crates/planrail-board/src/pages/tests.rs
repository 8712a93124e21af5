//! What the pages say of what a store holds.

use std::sync::Mutex;

use planrail_core::observed::Output;
use planrail_core::plan::{Doing, Execution, ExecutionStatus, Item, Items, Mode, Status};
use planrail_store::{Presence, Process, Store, now};

use super::*;
use crate::live::Changes;

const DAY: i64 = 24 * 60 * 60 * 1000;

struct Rig {
    site: Site,
    _home: tempfile::TempDir,
}

impl Rig {
    fn with(plans: &[&Plan]) -> Rig {
        let home = tempfile::tempdir().unwrap();
        let open = || Store::open(home.path()).unwrap();
        let site = Site {
            store: Mutex::new(open()),
            changes: Changes::watch(open()),
            layouts: Default::default(),
            client: None,
        };
        site.store().write(|store| plans.iter().try_for_each(|plan| store.save_plan(plan))).unwrap();
        Rig { site, _home: home }
    }

    fn attend(&self, session: &str, project: &str, doing: Doing) {
        let (project, resume) = (Some(project.into()), Some("agent --resume <1>".to_owned()));
        let presence = Presence { project, resume, doing, ..Presence::new(Process::current(), "Agent") };
        self.site.store().write(|store| store.attend(&session.into(), &presence, now())).unwrap();
    }

    fn list(&self, query: &str) -> String {
        Visit::new(Page::Plans, Focus::read(query), Language::En).document(&self.site, None).1.0
    }

    fn plan(&self, id: &str, query: &str) -> String {
        Visit::new(Page::Plan(id.into()), Focus::read(query), Language::En).document(&self.site, None).1.0
    }
}

/// Step `b` waits for `a`, which has an attempt for each of `attempts`. Its session has its id.
fn plan(id: &str, status: Status, attempts: &[ExecutionStatus]) -> Plan {
    let mut plan = Plan::new(id.into(), id.into(), Mode::Observed, "Agent", &format!("Plan {id}"), now());
    let second = Item { blocked_by: vec!["a".into()], ..Item::new("b", "Ship", Status::Pending) };
    plan.items = Items::new(vec![Item::new("a", "Build", status), second]).unwrap();
    let attempt = |(index, status): (usize, &ExecutionStatus)| Execution {
        item: Some("a".into()),
        status: *status,
        ended_at: (!status.is_live()).then_some(plan.created_at),
        result: Some("Traceback:\n\u{1b}[31mImportError in __init__.py\u{1b}[0m".into()),
        ..Execution::start(format!("run{index}").into(), "Builder", plan.created_at)
    };
    plan.executions = attempts.iter().enumerate().map(attempt).collect();
    plan
}

#[track_caller]
fn assert_says(page: &str, present: &[&str], absent: &[&str]) {
    present.iter().for_each(|words| assert!(page.contains(words), "no {words} in {page}"));
    absent.iter().for_each(|words| assert!(!page.contains(words), "{words} in {page}"));
}

#[test]
fn work_whose_owner_has_gone_is_interrupted_and_its_page_says_how_to_resume() {
    let rig = Rig::with(&[&plan("p", Status::InProgress, &[ExecutionStatus::Running])]);
    rig.attend("p", "/work/shop", Doing::Working);
    assert_says(&rig.plan("p", "run=run0"), &["is-running"], &["Interrupted", "--resume", "Remove"]);
    rig.site.store().write(|store| store.leave(&"p".into(), now())).unwrap();
    let page = rig.plan("p", "step=a&run=run0");
    assert_says(&page, &["Interrupted", "agent --resume &lt;1&gt;", "Remove"], &["is-running", "Running", "estimate"]);
    assert_says(&rig.list(""), &["needs-you", "Interrupted"], &["is-running"]);
}

#[test]
fn the_list_shows_projects_and_sessions_that_ask_and_filters_both() {
    let rig = Rig::with(&[&plan("one", Status::Pending, &[]), &plan("two", Status::Pending, &[])]);
    rig.attend("one", "/work/shop", Doing::Asking("Run make".into()));
    rig.attend("two", "/work/blog", Doing::Working);
    rig.attend("planless", "/work/blog", Doing::Asking("Edit <a>".into()));
    assert_says(&rig.list(""), &["(2) Plans", "Waiting for you: Run make", "Waiting for you: Edit &lt;a&gt;"], &[]);
    assert_says(&rig.list("project=/work/shop"), &["Plan one", "Run make"], &["Plan two", "Edit"]);
    assert_says(&rig.list("project=/work/blog"), &["Plan two", "Edit"], &["Plan one"]);
    assert_says(&rig.plan("one", ""), &["/?project=", "shop"], &[]);
}

#[test]
fn a_failure_marks_its_plan_and_gives_its_reason_until_it_is_tried_again() {
    let failed = plan("failed", Status::Failed, &[ExecutionStatus::Failed]);
    let retried = plan("retried", Status::Completed, &[ExecutionStatus::Failed, ExecutionStatus::Completed]);
    let rig = Rig::with(&[&failed, &retried]);
    assert_says(&rig.list("q=failed"), &["Needs attention", "Blocked by a failed step: Build"], &[]);
    assert_says(&rig.plan("failed", ""), &[r#"<span class="doing">ImportError in __init__.py<"#], &["[31m"]);
    for query in ["step=a", "run=run0"] {
        assert_says(
            &rig.plan("failed", query),
            &["Why it failed", "Traceback:\nImportError in __init__.py<"],
            &["[31m"],
        );
    }
    assert_says(&rig.list("q=retried"), &[], &["Needs attention"]);
    assert_says(&rig.plan("retried", "step=a"), &["second attempt"], &["Needs attention", "Why it failed"]);
}

#[test]
fn an_abandoned_plan_is_folded_away_but_can_be_found() {
    let old = Plan { updated_at: Timestamp(now().0 - 2 * DAY), ..plan("old", Status::Pending, &[]) };
    let rig = Rig::with(&[&old, &plan("new", Status::Pending, &[])]);
    assert_says(&rig.list(""), &["Plan new", "1 abandoned plan"], &["Plan old"]);
    assert_says(&rig.list("abandoned=true"), &["Plan old", "/plans/old/remove"], &["Plan new"]);
    assert_says(&rig.list("q=old"), &["Plan old"], &[]);
}

#[test]
fn only_a_chats_plan_speaks_of_a_gateway_when_a_press_waits() {
    for (session, said, unsaid) in [("agent:main", "gateway", "hook"), ("hook:1", "next hook", "gateway")] {
        let plan = Plan { mode: Mode::Steered, session: session.into(), ..plan("p", Status::Pending, &[]) };
        let (rig, pause) = (Rig::with(&[&plan]), PlanView::new(&plan, now()).actions().remove(0).press);
        rig.site.store().write(|store| store.send_press(&pause, Timestamp(now().0 - DAY))).unwrap();
        assert_says(&rig.plan("p", ""), &["Waiting to be carried out", said], &[unsaid, "Remove"]);
    }
}

#[test]
fn a_subagents_page_and_its_updates_do_not_grow_with_its_calls() {
    let sizes = [100, 1000].map(|count| {
        let rig = Rig::with(&[&plan("p", Status::InProgress, &[ExecutionStatus::Running])]);
        let add = |calls: std::ops::Range<u32>| {
            let call = |n: u32| Output::tool(&n.to_string(), "Read", None, &"line\n".repeat(200), now());
            let save = |store: &planrail_store::Transaction<'_>| {
                calls.into_iter().try_for_each(|n| store.save_output(&"p".into(), &"run0".into(), &call(n)))
            };
            rig.site.store().write(save).unwrap();
        };
        let (visit, parts) =
            (Visit::new(Page::Plan("p".into()), Focus::read("run=run0"), Language::En), Parts::spliced());
        [0..count, count..count + 1].map(|calls| {
            add(calls);
            visit.draw(&rig.site, &parts);
            parts.take_patch().into_text().len()
        })
    });
    let [[page, _], [larger_page, update]] = sizes;
    assert!(larger_page < page * 11 / 10 && update < page / 10, "{sizes:?}");
}

#[test]
fn a_chart_too_large_for_mermaid_is_cut_down_and_says_so() {
    let mut plan = plan("p", Status::Pending, &[]);
    let step = |n: usize| Item {
        blocked_by: (n.saturating_sub(2)..n).map(|before| before.to_string().into()).collect(),
        ..Item::new(n.to_string(), "A long name: ".repeat(10), Status::Pending)
    };
    plan.items = Items::new((0..400).map(step).collect()).unwrap();
    let chart = planrail_core::export::mermaid(&PlanView::new(&plan, now()));
    let (comments, code): (Vec<_>, Vec<_>) = chart.lines().partition(|line| line.trim().starts_with("%%"));
    let code = code.join("\n");
    assert_eq!((code.matches("-->").count(), comments.len()), (500, 297));
    assert!(code.encode_utf16().count() <= 50_000);
    assert_says(&code, &["297 of 797 arrows are not drawn", "n398 --> n399"], &["n397 --> n399"]);
}
