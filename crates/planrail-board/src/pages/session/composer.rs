//! The prompt box, with the mode switch and the buttons that stop a turn and restart the agent.

use std::time::Duration;

use maud::{Markup, html};
use planrail_acp::client::{Dialogue, Stage, Subagent};

use crate::pages::Canvas;

/// How long an agent has to stop before a restart is offered.
const TIME_TO_STOP: Duration = Duration::from_secs(5);

pub fn form(canvas: &Canvas<'_>, dialogue: &Dialogue, subagents: &[Subagent]) -> Markup {
    let (modes, has_ended) = (&dialogue.modes, matches!(dialogue.stage, Stage::Ended(_)));
    let is_working = dialogue.stage == Stage::Working;
    let can_stop = is_working || !dialogue.permissions.is_empty() || subagents.iter().any(|it| it.can_be_stopped);
    let is_fixed = dialogue.awaits_plan_approval();
    let hint = match is_working {
        true => canvas.say("Write what to send next", "输入内容，本轮结束后发送"),
        false => canvas.say("Write to the agent", "给智能体发消息"),
    };
    let composer = html! {
        fieldset #composer disabled[has_ended] {
            form #prompting method="post" action="/session/prompt" {
                textarea #prompt name="text" rows="1" placeholder=(hint) aria-label=(canvas.say("Prompt", "提示词"))
                    aria-keyshortcuts="/" data-draft="prompt" autofocus {}
            }
            .controls {
                form method="post" action="/session/mode" {
                    @if !modes.available.is_empty() {
                        label.hint for="mode" { (canvas.say("Mode", "模式")) }
                        select #mode name="mode" disabled[is_fixed] title=[is_fixed.then(|| crate::session::mode_is_fixed(canvas.language))] {
                            @for mode in &modes.available {
                                option value=(mode.id) selected[modes.current.as_ref() == Some(&mode.id)] { (mode.name) }
                            }
                        }
                    }
                }
                form method="post" action="/session/cancel" {
                    @if can_stop { button { (canvas.say("Stop", "停止")) } }
                }
                button.primary form="prompting" { (canvas.say("Send", "发送")) }
            }
        }
    };
    canvas.parts.part("composer", composer)
}

pub fn restart(canvas: &Canvas<'_>, dialogue: &Dialogue) -> Markup {
    let (trouble, has_gone) = match (&dialogue.stage, dialogue.stopping_since()) {
        (Stage::Ended(reason), _) => {
            (format!("{}{reason}", canvas.say("The agent has gone: ", "智能体已退出：")), true)
        }
        (_, Some(since)) if canvas.now.since(since) >= TIME_TO_STOP => {
            (canvas.say("The agent has not stopped.", "智能体还没有停下来。").to_owned(), false)
        }
        _ => return html! {},
    };
    let offer = match dialogue.can_reopen() {
        true => canvas.say("Restart it and load the session", "重启并载入会话"),
        false => canvas.say("Restart it with the plan", "重启并交给它计划"),
    };
    html! {
        form.notice.urgent.restart id=[has_gone.then_some("ended")] method="post" action="/session/restart" {
            p role="alert" { (trouble) }
            @if dialogue.can_restart() { button.primary { (offer) } }
        }
    }
}
