//! The card's buttons, on the board. A press goes through the inbox to whoever steers the plan.

use std::time::Duration;

use maud::{Markup, html};
use planrail_core::limits::TEXT_CHARS;
use planrail_core::plan::Item;
use planrail_core::text::brief;
use planrail_core::view::{Action, Choice, PlanView};
use planrail_core::{PlanId, Timestamp};
use planrail_store::Result;

use super::Canvas;
use super::focus::plan_path;
use crate::commands::is_in_a_terminal;

/// A gateway looks for presses twice a second, so one that is this old is overdue.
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
    let delay = is_in_a_terminal(view.plan).then(|| next_hook(canvas));
    let redone =
        step.filter(|_| with_reason && actions.iter().any(|action| matches!(action.choice(), Choice::Redo(_))));
    html! {
        @if !actions.is_empty() {
            form.buttons method="post" action={ (plan_path(&view.plan.id)) "/press" } data-done=[delay] {
                @if let Some(item) = redone {
                    @let why = canvas.say("What is wrong with it?", "哪里不对？");
                    input name="reason" maxlength=(TEXT_CHARS) placeholder=(why) aria-label=(why) autocomplete="off"
                        data-draft={ "redo " (view.plan.id) " " (item.id) };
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
    let overdue = presses.iter().filter(|(_, press, at)| press.plan == view.plan.id && is_old(*at));
    let buttons = overdue.filter_map(|(_, press, _)| Action::pressed(view.plan, press));
    let names = buttons.map(|action| action.choice().label(canvas.language)).collect::<Vec<_>>();
    Ok(html! {
        @if !names.is_empty() {
            p #unanswered.notice.urgent role="status" {
                (canvas.say("Waiting to be carried out: ", "等待执行：")) strong { (names.join(canvas.say(", ", "、"))) }
                (canvas.say(". ", "。"))
                @if is_in_a_terminal(view.plan) { (next_hook(canvas)) } @else {
                    (canvas.say("The OpenClaw gateway is busy or not running, and will take it when it can. ",
                                "OpenClaw 网关正忙或没有运行，恢复后会处理。"))
                    code { "planrail doctor" } (canvas.say(" checks.", " 可以检查。"))
                }
            }
        }
    })
}

fn next_hook(canvas: &Canvas<'_>) -> &'static str {
    canvas.say("It takes effect at the agent's next hook.", "将在智能体下一次触发钩子时生效。")
}

/// `then` is where the browser goes afterwards.
pub fn remove(canvas: &Canvas<'_>, plan: &PlanId, title: &str, then: Option<&str>) -> Markup {
    let title = brief(title, 80);
    let warning = canvas.language.pick(
        format!("Remove “{title}” and its history? This cannot be undone."),
        format!("删除“{title}”及其历史记录？此操作无法撤销。"),
    );
    html! {
        form.removal method="post" action={ (plan_path(plan)) "/remove" } data-then=[then] {
            button data-confirm=(warning) { (canvas.say("Remove", "删除")) }
        }
    }
}
