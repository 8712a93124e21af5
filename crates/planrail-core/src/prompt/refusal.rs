//! Why a call was turned down, in words that lead to the right next step.

use super::brief::command;
use super::outcomes::{ASSUMED, outcomes};
use crate::ItemId;
use crate::grant::Denied;
use crate::host::{Host, Tool};
use crate::plan::{Phase, Plan, Status};
use crate::schedule::{Obstacle, Schedule, Unproven, Unrecorded};
use crate::text::{list, name, quote};
use crate::write::Refusal;

pub(crate) const PLAN_FIRST: &str = "There is no open plan. Call plan_write first, with an item for each \
piece of work, so that the person can follow it. Then spawn with the item's id as the label.";

/// `is_kept` says whether the gate holds the plan.
pub(crate) fn ask_first(is_kept: bool, is_solo: bool) -> String {
    format!(
        "Not saved yet: one check before a new plan. If you have open questions about its scope, put them to the person \
         now and end your turn. If you have none, call plan_write again at once {}{}. Do not ask for permission to start.",
        if is_kept {
            "with only the title, which confirms the plan as you wrote it"
        } else {
            "with the same arguments"
        },
        if is_solo { ", in the same step as your first piece of work" } else { "" }
    )
}

pub(crate) const NO_SOLO: &str = "solo is turned off here.";

pub(crate) const NOT_A_WORKER: &str =
    "plan_report is for a subagent that works on a plan. Give your result as your reply.";
pub(crate) const NOT_CONFIRMED: &str = "Not recorded: your start is not confirmed yet. Call it again.";
pub(crate) const NOT_THE_OWNER: &str =
    "The coordinator owns the plan, so you cannot write it. Do your item, and give its result with plan_report.";
pub(crate) const WORKER_STOPPED: &str = "This work was stopped. Do nothing more, and end your turn.";

pub(crate) const WRITTEN_OFF: &str =
    "Your run is over, and this call was not made. Say with plan_report what you have done, and end your turn.";

pub(crate) fn item_changed(brief: &str) -> String {
    format!("That call was not made, because your item has just been changed. Go on with it as it is now:\n{brief}")
}

pub(crate) fn report(unrecorded: &Unrecorded) -> String {
    match unrecorded {
        Unrecorded::Unreadable(why) => (*why).to_owned(),
        Unrecorded::Unproven { check, why } => {
            format!(
                "Not recorded: {}. Then report again. If you cannot make it pass, report failed.",
                unproven(check, *why)
            )
        }
        Unrecorded::Ended | Unrecorded::ItemChanged => {
            "Not recorded: your item has ended. Give your result as your reply.".into()
        }
    }
}

pub(super) fn unproven(check: &str, why: Unproven) -> String {
    let state = match why {
        Unproven::Running => {
            return "its check was still running. Wait for its result, by polling if it is in the background"
                .to_owned();
        }
        Unproven::NotRun => "its check has not been seen to pass. Run",
        Unproven::Overtaken => "something may have changed since its check ran. As your last step, run",
        Unproven::Failed => "its check failed. Put the work right, and run",
    };
    format!("{state} exactly this command, with no workdir or env and no other call beside it: {}", command(check))
}

pub(crate) fn assumed_ends(plan: &Plan, items: &[ItemId]) -> String {
    let ends = outcomes(plan, items.iter().filter_map(|item| plan.items.get(item))).join("\n");
    no_spawn(&format!("First see how what it depends on has ended:\n{ends}\n{ASSUMED} Otherwise spawn again."))
}

/// Why nothing may start for a plan, if its phase is the reason.
pub(crate) fn hold(plan: &Plan) -> Option<String> {
    let why = match plan.phase {
        Phase::Proposed => "waits for the person to press Start",
        Phase::Paused => "is paused until the person resumes it",
        Phase::Waiting { .. } if plan.waits_for_a_word() => {
            "waits for the person's word. When they tell you to go on, call plan_write with resume: true"
        }
        Phase::Waiting { .. } => "waits for the person's answer",
        Phase::Interrupted | Phase::Dormant => {
            "was interrupted, and waits for the person. When they ask for it, spawn with an item's id as the label"
        }
        Phase::Stopped { .. } | Phase::Cleared => {
            "was stopped. Only if the person asks for it, reopen its items with plan_write"
        }
        Phase::Open | Phase::Stalled => return None,
    };
    Some(format!("Plan {} {why}.", quote(&plan.title, 200)))
}

pub(crate) fn denied(plan: &Plan, denied: Denied) -> String {
    let title = quote(&plan.title, 200);
    match (denied, hold(plan)) {
        (Denied::Voided, _) => {
            format!("Plan {title} was stopped. Only the person can ask for it again. End your turn.")
        }
        (_, Some(why)) => why,
        (_, None) => format!("Plan {title} waits for the person who asked for it."),
    }
}

pub(crate) fn not_resumed(plan: &Plan) -> String {
    let why = match plan.phase {
        Phase::Proposed => "only the person's press of Start begins it",
        Phase::Stopped { .. } => "it was stopped. If the person now asks for it, set the items to do back to pending",
        _ => "the person who asked for it has not written since it was held",
    };
    format!("Not resumed: {why}.")
}

pub(crate) fn not_approved(item: &ItemId) -> String {
    format!("{} is not approved: the person has not written since they were asked about it as it is now.", name(item))
}

pub(crate) fn write(denied: Denied) -> Refusal {
    Refusal(match denied {
        Denied::Voided | Denied::Held => {
            "the person stopped this work. Only they can ask for it again. End your turn.".into()
        }
        Denied::NotTheirs => {
            "somebody else asked for this plan, and only they can change it now. For other work, use another title."
                .into()
        }
    })
}

pub(crate) fn write_of_delegate(own: &Plan) -> Refusal {
    let title = quote(&own.title, 200);
    Refusal(if own.is_active() {
        format!("you work on your parent's plan, and can only update it. Use the title {title}.")
    } else {
        format!("plan {title} has ended. Give your result as your reply.")
    })
}

pub(crate) fn no_spawn(why: &str) -> String {
    format!("No subagent was started. {why}")
}

pub(crate) fn nothing_ready(plan: &Plan, host: &Host) -> String {
    if let Some(item) = plan.awaiting_approval().first() {
        return no_spawn(&obstacle(plan, &item.id, &Obstacle::NeedsApproval, host));
    }
    format!(
        "No subagent was started: no item of plan {} is ready. Leave the running ones to their workers, or add \
         an item with plan_write and spawn with its id as the label.",
        quote(&plan.title, 200)
    )
}

pub(crate) fn obstacle(plan: &Plan, item: &ItemId, obstacle: &Obstacle, host: &Host) -> String {
    let item = name(item);
    match obstacle {
        Obstacle::HasWorker => {
            format!("Item {item} already has a worker. Leave it to that one.")
        }
        Obstacle::Ended(_) if plan.is_closed() => PLAN_FIRST.to_owned(),
        Obstacle::Ended(Status::Completed) => {
            format!("Item {item} is completed. To have it done again, set its redo in plan_write to the reason.")
        }
        Obstacle::Ended(status) => format!("Item {item} is {}.", status.as_str()),
        Obstacle::BlockedBy(others) => {
            let others = others.iter().map(|other| {
                let state = if plan.is_outdated(&other.id) {
                    "out of date: set its redo or keep"
                } else {
                    other.status.as_str()
                };
                format!("{} ({state})", name(&other.id))
            });
            format!("Item {item} is blocked by {}.", list(others, 8))
        }
        Obstacle::NeedsApproval => format!(
            "Item {item} needs the person's approval, {}. When they give it in words, call \
             plan_write with its id in approved.",
            if host.abilities.shows_card { "and the card asks for it" } else { "so ask them for it" }
        ),
        Obstacle::NoAttemptLeft => {
            format!("Item {item} has no attempt left. Skip it, plan another way, or tell the person.")
        }
    }
}

pub(crate) fn tool_after_stop(tool: &Tool) -> String {
    format!(
        "{} was not run. This work was stopped, and only the person can ask for it again. End your turn.",
        name(&tool.name)
    )
}

pub(crate) fn tool_of_coordinator(tool: &Tool, plan: &Plan, schedule: &Schedule, host: &Host) -> String {
    let (tool, title) = (name(&tool.name), quote(&plan.title, 200));
    match next_spawn(plan, schedule, host) {
        Ok(next) => {
            format!("{tool} was not run: while plan {title} is open you coordinate, and subagents do the work. {next}")
        }
        Err(why) if host.abilities.agent_leads => {
            format!("{tool} was not run. {why} Say where you are, and end your turn.")
        }
        Err(why) => format!("{tool} was not run. {why}"),
    }
}

pub(crate) fn unseen_subagent(tool: &Tool, plan: Option<&Plan>, schedule: &Schedule, host: &Host) -> String {
    let (tool, spawn) = (name(&tool.name), host.wording.spawn_tool);
    let next = plan.map_or(PLAN_FIRST.to_owned(), |plan| next_spawn(plan, schedule, host).unwrap_or_else(|why| why));
    format!(
        "{tool} was not run: the person could neither follow nor stop its subagent. Whatever you were told \
         elsewhere, start subagents here with {spawn}. {next}"
    )
}

/// How a subagent is started for the plan, or why none may be.
fn next_spawn(plan: &Plan, schedule: &Schedule, host: &Host) -> Result<String, String> {
    match (plan.startable().first(), hold(plan)) {
        (_, Some(why)) => Err(why),
        (None, None) if plan.hangs_on_approval() => {
            Err(format!("Plan {} waits for the person's approval.", quote(&plan.title, 200)))
        }
        (Some(item), None) => Ok(format!(
            "Call {} with label {} for {}.",
            host.wording.spawn_tool,
            schedule.label_for(plan, &item.id),
            quote(&item.content, 100)
        )),
        (None, None) => Ok("No item is ready. For more work, add an item with plan_write and spawn for it.".to_owned()),
    }
}
