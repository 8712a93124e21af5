//! The card's buttons, on the board. A press goes through the inbox to the process that owns the plan.

use std::time::Duration;

use maud::{Markup, html};
use planrail_core::Timestamp;
use planrail_core::limits::TEXT_CHARS;
use planrail_core::plan::Item;
use planrail_core::view::{Action, Choice, PlanView};
use planrail_store::Result;

use super::Canvas;
use super::focus::plan_path;

/// The owner looks for presses twice a second, so one that is this old has no owner.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn plan_buttons(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    buttons(canvas, view, None, false)
}

pub fn step_buttons(canvas: &Canvas<'_>, view: &PlanView<'_>, step: &Item) -> Markup {
    buttons(canvas, view, Some(step), false)
}

/// With a box for the reason of a Redo.
pub fn step_form(canvas: &Canvas<'_>, view: &PlanView<'_>, step: &Item) -> Markup {
    buttons(canvas, view, Some(step), true)
}

fn buttons(canvas: &Canvas<'_>, view: &PlanView<'_>, step: Option<&Item>, with_reason: bool) -> Markup {
    let mut actions = view.actions();
    actions.retain(|action| action.choice().item() == step.map(|item| &item.id));
    actions.extend(step.into_iter().flat_map(|item| Action::offered_for(view.plan, item)));
    let warning = canvas.say("Cancel this plan and stop its subagents?", "取消这个计划并停止它的子任务？");
    html! {
        @if !actions.is_empty() {
            form.buttons method="post" action={ (plan_path(&view.plan.id)) "/press" } {
                @if with_reason && actions.iter().any(|action| matches!(action.choice(), Choice::Redo(_))) {
                    @let why = canvas.say("What is wrong with it?", "哪里不对？");
                    input name="reason" maxlength=(TEXT_CHARS) placeholder=(why) aria-label=(why) autocomplete="off";
                }
                @for action in actions {
                    @let command = action.choice();
                    button.primary[matches!(command, Choice::Start | Choice::Resume | Choice::Retry(_) | Choice::Approve(_))]
                        name="press" data-verb=(command.verb()) value=(action.press)
                        data-confirm=[(command == Choice::Cancel).then_some(warning)] {
                        (command.label(canvas.language))
                    }
                }
            }
        }
    }
}

pub fn unanswered(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Result<Markup> {
    let presses = canvas.site.store().presses()?;
    // A press from the future was made before the clock was set back.
    let is_old = |at: Timestamp| canvas.now.since(at).max(at.since(canvas.now)) >= PATIENCE;
    let waiting = presses.iter().any(|(_, press, at)| press.plan == view.plan.id && is_old(*at));
    Ok(html! {
        @if waiting {
            p #unanswered.notice.urgent role="status" {
                (canvas.say("Nobody has picked up your command. Is the OpenClaw gateway running? ",
                            "还没有进程接收你的指令。OpenClaw 网关在运行吗？"))
                code { "planrail doctor" } (canvas.say(" checks.", " 可以检查。"))
            }
        }
    })
}
