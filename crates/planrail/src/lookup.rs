//! From what a person typed to one stored plan.

use std::path::Path;

use anyhow::{Result, anyhow};
use planrail_core::PlanId;
use planrail_core::plan::Plan;
use planrail_core::text::{brief, fold};
use planrail_core::view::Standing;
use planrail_store::{Found, Query, Store, Unreadable};

use crate::terminal::table::ago;

const CANDIDATES: u32 = 10;

/// For reading: the latest of several plans with one title will do, and so will a part of a title.
pub fn best(store: &Store, name: &str) -> Result<Plan> {
    let mut plans = store.find_named(name, CANDIDATES)?;
    if plans.first().is_some_and(|plan| fold(id_and_title(plan).1) == fold(name)) {
        plans.truncate(1);
    } else if plans.is_empty() {
        plans = store.page(Query { search: name, offset: 0, limit: CANDIDATES })?;
    }
    Ok(only(plans, name)??)
}

/// For removing: nothing is guessed, and the plan need not be readable.
pub fn exact(store: &Store, name: &str) -> Result<Found> {
    only(store.find_named(name, CANDIDATES)?, name)
}

/// What [`Store::current_in`] finds in the folder or, with no open plan there, in the nearest above it that has one.
/// The search ends at the top of a repository, and short of the home folder, which is above too much.
pub fn of_folder(store: &Store, folder: &Path, limit: u32) -> Result<Vec<Plan>> {
    let (home, now) = (std::env::home_dir(), planrail_store::now());
    let mut ended = Vec::new();
    for (height, folder) in folder.ancestors().enumerate() {
        if height > 0 && (folder.parent().is_none() || home.as_deref() == Some(folder)) {
            break;
        }
        let plans = store.current_in(folder, limit, now)?;
        if plans.iter().any(|plan| !Standing::of(plan).has_ended()) {
            return Ok(plans);
        }
        if ended.is_empty() {
            ended = plans;
        }
        if folder.join(".git").exists() {
            break;
        }
    }
    Ok(ended)
}

pub fn id_and_title(found: &Found) -> (&PlanId, &str) {
    match found {
        Ok(Plan { id, title, .. }) | Err(Unreadable { id, title, .. }) => (id, title),
    }
}

fn only(plans: Vec<Found>, name: &str) -> Result<Found> {
    let now = planrail_store::now();
    let row = |found: &Found| {
        let (id, title) = id_and_title(found);
        let age = found.as_ref().map_or_else(|_| "unreadable".into(), |plan| ago(plan.updated_at, now));
        format!("\n  {id}  {} ({age})", brief(title, 60))
    };
    match <[Found; 1]>::try_from(plans) {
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
