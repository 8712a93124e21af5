//! What a step adds to the tally.

use planrail_core::steer::Session;
use planrail_core::view::Standing;

use super::{Input, Step};
use crate::shim::{Hook, Place, SPAWN};
use crate::story::NEWS;
use crate::tally::Tally;

pub fn count(step: &Step, tally: &mut Tally) {
    let stands_by = |person| step.before.iter().any(|plan| !plan.listens_to(person));
    match (step.own(), step.is_refused()) {
        (Some(Hook::Command { .. }), false) => tally.add("commands obeyed"),
        (Some(Hook::Command { .. }), true) => tally.add("commands refused"),
        (Some(Hook::Draft { .. }), true) => tally.add("drafts sent back"),
        (Some(Hook::BeforeTool { call, .. }), true) if call.name == SPAWN => tally.add("spawns refused"),
        (Some(Hook::Prompt { sender: Some(person), .. }), _) if stands_by(*person) => tally.add("bystanders' turns"),
        (Some(Hook::Consulted { .. }), _) => tally.add("verdicts"),
        (Some(Hook::Stop { .. }), _) => tally.add("stops"),
        _ if matches!(step.input, Input::Hook(Place::Slash, _)) => tally.add("stops from elsewhere"),
        _ => {}
    }
    if step.changes().any(|(before, plan)| {
        before.is_some_and(|it| it.awaits_approval) && !plan.awaits_approval && plan.has_open_items()
    }) {
        tally.add("waits for approval ended");
    }
    for (before, plan) in step.changes() {
        for item in plan.items.iter().filter(|item| before.and_then(|it| it.item(item.id)) != Some(item)) {
            match (item.outdated, item.done) {
                (true, _) => tally.add("results out of date"),
                (false, Some(done)) => tally.add_kind("items done, ", done.as_str()),
                (false, None) => {}
            }
        }
    }
    if step.wakes > 0 {
        tally.add("wakes");
    }
    if step.changes().any(|(before, plan)| before.is_none() && plan.title == NEWS) {
        tally.add("plans made by a heartbeat");
    }
}

pub fn count_endings(stored: &Session, tally: &mut Tally) {
    stored.plans().for_each(|plan| tally.add_kind("plans left ", Standing::of(plan).as_str()));
}
