//! Leaving a press for whoever steers the plan, and saying what came of it.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use planrail_core::hosts::terminal::KEY_PREFIX;
use planrail_core::plan::{Phase, Plan};
use planrail_core::text::{brief, one_line};
use planrail_core::view::{Action, Choice, Press};
use planrail_store::Store;

use super::aim::{Order, Verb};

/// An idle gateway reads the inbox every two seconds.
const PATIENCE: Duration = Duration::from_secs(5);

pub(super) fn carry_out(store: &Store, order: &Order) -> Result<()> {
    if let Some(withdrawn) = withdraw_opposite(store, order)? {
        return Ok(writeln!(io::stdout(), "{withdrawn}")?);
    }
    let (plan, action) = order.action()?;
    let (choice, press) = (action.choice(), action.press.because(&order.reason));
    if !send(store, plan, &press)? {
        bail!("{}", still_waiting(plan, &choice));
    }
    let after = store.plan(&plan.id)?.context("the plan was removed meanwhile.")?;
    ensure!(
        has_taken_effect(&after, &choice, &press),
        "the plan had moved on, and was left as it is. See `planrail show {}`.",
        plan.id
    );
    let subject = choice.item().and_then(|id| plan.items.get(id)).map_or(&plan.title, |item| &item.content);
    writeln!(io::stdout(), "{}: {}", done(&choice), brief(subject, 80))?;
    Ok(what_follows(&after, &choice).into_iter().try_for_each(|hint| writeln!(io::stderr(), "{hint}"))?)
}

/// Returns whether the press was taken from the inbox. If not, it stays there.
pub fn send(store: &Store, plan: &Plan, press: &Press) -> Result<bool> {
    store.write(|write| {
        // In the place of an earlier one, which may be too old to count.
        waiting(write, press)?.into_iter().try_for_each(|number| write.remove_press(number))?;
        write.send_press(press, planrail_store::now())
    })?;
    planrail_hooks::serve_presses(store)?;
    crate::phone::summon();
    let deadline = Instant::now() + if plan.deserted_at().is_some() { Duration::ZERO } else { PATIENCE };
    while !waiting(store, press)?.is_empty() {
        if Instant::now() >= deadline {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    Ok(true)
}

fn waiting(store: &Store, press: &Press) -> planrail_store::Result<Vec<i64>> {
    Ok(store.presses()?.into_iter().filter(|(_, other, _)| other == press).map(|(number, ..)| number).collect())
}

/// While nobody reads the inbox, `resume` takes back a `pause` that still waits there, and the other way round.
fn withdraw_opposite(store: &Store, order: &Order) -> Result<Option<String>> {
    let [plan] = order.plans.as_slice() else { return Ok(None) };
    let opposite = |action: &Action| match action.choice() {
        Choice::Pause => order.verb == Verb::Resume,
        Choice::Start | Choice::Resume => order.verb == Verb::Pause,
        _ => false,
    };
    let Some(action) = Action::possible(plan).into_iter().find(opposite) else { return Ok(None) };
    let withdrawn = store.write(|write| {
        let numbers = waiting(write, &action.press)?;
        numbers.iter().try_for_each(|number| write.remove_press(*number)).map(|()| !numbers.is_empty())
    })?;
    let said = || format!("Took back the {} that was waiting: {}", action.choice().verb(), brief(&plan.title, 80));
    Ok(withdrawn.then(said))
}

fn still_waiting(plan: &Plan, choice: &Choice) -> String {
    let (cause, until) = match plan.deserted_at() {
        _ if plan.session.starts_with(KEY_PREFIX) => ("it waits for the agent", "at the agent's next hook"),
        Some(_) => ("the gateway is not running", "when the gateway is back"),
        None => ("the gateway has not answered", "when it does"),
    };
    let limit = if *choice == Choice::Cancel { "" } else { ", if that is within 10 minutes" };
    format!("not done yet: {cause}. The {} is stored, and takes effect {until}{limit}.", choice.verb())
}

/// A press that was stale leaves the inbox too.
fn has_taken_effect(plan: &Plan, choice: &Choice, press: &Press) -> bool {
    let is_stopped = matches!(plan.phase, Phase::Stopped { .. } | Phase::Cleared);
    let is_spent = !is_stopped && Action::pressed(plan, press).is_none();
    match choice {
        Choice::Cancel => is_stopped,
        Choice::Pause => plan.phase == Phase::Paused,
        Choice::Skip(id) => plan.items.get(id).is_some_and(|item| item.record.skipped),
        Choice::Approve(id) if plan.busy_items().contains(id) => true,
        Choice::Approve(_) if Action::possible(plan).iter().any(|action| action.choice() == *choice) => false,
        Choice::Start | Choice::Resume => is_spent && plan.phase != Phase::Paused,
        _ => is_spent && choice.item().is_none_or(|id| plan.items.get(id).is_some()),
    }
}

fn done(choice: &Choice) -> &'static str {
    match choice {
        Choice::Start => "Started",
        Choice::Pause => "Paused",
        Choice::Resume => "Resumed",
        Choice::Cancel => "Cancelled",
        Choice::Retry(_) => "To be tried again",
        Choice::Skip(_) => "Skipped",
        Choice::Approve(_) => "Approved",
        Choice::Redo(_) => "Sent back",
        Choice::Keep(_) => "Kept",
        _ => "Done",
    }
}

/// planrail can neither wake nor stop an agent in a terminal.
fn what_follows(plan: &Plan, choice: &Choice) -> Option<String> {
    let holds = matches!(choice, Choice::Pause | Choice::Cancel);
    match (plan.deserted_at(), plan.resume_command()) {
        _ if !holds && plan.phase == Phase::Paused => {
            Some("The plan is still paused: `planrail resume` lets it go on.".into())
        }
        _ if !plan.session.starts_with(KEY_PREFIX) => None,
        (Some(_), _) if holds => None,
        (Some(_), Some(command)) => Some(format!("Its agent's session has ended. To go on: {}", one_line(command))),
        (Some(_), None) => Some("Its agent's session has ended. Resume that session to go on.".into()),
        (None, _) if holds => {
            Some("The agent is told at its next hook. A call that is under way runs to its end.".into())
        }
        (None, _) => Some("The agent is told at its next hook. If it is waiting at its prompt, write to it.".into()),
    }
}
