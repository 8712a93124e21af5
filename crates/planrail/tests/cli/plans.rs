//! Plans to look at.

use planrail_core::plan::{Execution, ExecutionStatus, Item, Items, Mode, Plan, Remark, Status};
use planrail_core::{PlanId, Timestamp};

pub const START: Timestamp = Timestamp(1_775_400_000_000);

pub fn plan(id: &str, title: &str, status: Status) -> Plan {
    with_items(id, title, vec![Item::new("a", "Do it", status)])
}

pub fn many(count: usize) -> Vec<Plan> {
    let id = |n: usize| PlanId::derive(&[&n.to_string()]);
    (0..count).map(|n| plan(&id(n), &format!("Plan {n}"), Status::Completed)).collect()
}

pub fn with_items(id: &str, title: &str, items: Vec<Item>) -> Plan {
    let mut plan = Plan::new(id.into(), "agent:main:main".into(), Mode::Steered, "openclaw", title, START);
    plan.revise(Items::new(items).unwrap(), START);
    plan
}

/// Ended, so that nothing in it depends on the clock: a retry, an assumed result, a nested and an unassigned run.
pub fn eventful() -> Plan {
    let after = |item: Item, dependency: &str| Item { blocked_by: vec![dependency.into()], ..item };
    let items = vec![
        Item::new("export", "Export the posts", Status::Completed),
        after(Item::new("images", "Convert the images", Status::Failed), "export"),
        after(Item::new("end", "Switch the domain", Status::Cancelled), "images"),
    ];
    let run = |id: &str, item: Option<&str>, status, result: &str| Execution {
        item: item.map(Into::into),
        status,
        ended_at: Some(Timestamp(START.0 + 84_000)),
        result: Some(result.to_owned()),
        ..Execution::start(id.into(), id, START)
    };
    let mut plan = with_items("7k2m9x4qab01", "Move the blog", items);
    plan.message = Some("The converter ran out of memory.".into());
    plan.executions = vec![
        run("exporter", Some("export"), ExecutionStatus::Failed, "Timed out"),
        Execution {
            attempt: 2,
            remark: Some(Remark::Assumed),
            tokens: Some(1200),
            ..run("second exporter", Some("export"), ExecutionStatus::Completed, "212 posts")
        },
        Execution { parent: Some("second exporter".into()), ..run("counter", None, ExecutionStatus::Completed, "212") },
        run("converter", Some("images"), ExecutionStatus::Failed, "Out of memory"),
        run("scout", None, ExecutionStatus::Cancelled, ""),
    ];
    plan.executions[1].pulse.count("read");
    plan
}
