//! From what a person typed to one stored plan.

use anyhow::{Result, anyhow};
use planrail_core::plan::Plan;
use planrail_core::text::brief;
use planrail_store::{Query, Store};

use crate::terminal::table::ago;

const CANDIDATES: u32 = 10;

/// For reading: the latest of several plans with one title will do, and so will a part of a title.
pub fn best(store: &Store, name: &str) -> Result<Plan> {
    let mut plans = store.plans_named(name, CANDIDATES)?;
    if plans.first().is_some_and(|plan| plan.title.eq_ignore_ascii_case(name)) {
        plans.truncate(1);
    } else if plans.is_empty() {
        plans = store.plans(Query { search: name, offset: 0, limit: CANDIDATES })?;
    }
    only(plans, name)
}

/// For removing: nothing is guessed.
pub fn exact(store: &Store, name: &str) -> Result<Plan> {
    only(store.plans_named(name, CANDIDATES)?, name)
}

fn only(plans: Vec<Plan>, name: &str) -> Result<Plan> {
    let now = planrail_store::now();
    let row = |plan: &Plan| format!("\n  {}  {} ({})", plan.id, brief(&plan.title, 60), ago(plan.updated_at, now));
    match <[Plan; 1]>::try_from(plans) {
        Ok([plan]) => Ok(plan),
        Err(none) if none.is_empty() => {
            Err(anyhow!("no plan has the id or title \"{name}\". `planrail ls` lists them."))
        }
        Err(many) => Err(anyhow!(
            "\"{name}\" names more than one plan. Give its id:{}",
            many.iter().map(row).collect::<String>()
        )),
    }
}
