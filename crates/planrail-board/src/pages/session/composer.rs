//! The prompt box, with the mode switch and the button that stops a turn.

use maud::{Markup, html};
use planrail_acp::client::{Dialogue, Stage};

use crate::pages::Canvas;

pub fn form(canvas: &Canvas<'_>, dialogue: &Dialogue) -> Markup {
    let (modes, has_ended) = (&dialogue.modes, matches!(dialogue.stage, Stage::Ended(_)));
    let is_working = dialogue.stage == Stage::Working;
    let hint = match is_working {
        true => canvas.say("Write what to send after this turn", "输入内容，本轮结束后发送"),
        false => canvas.say("Write to the agent", "给智能体发消息"),
    };
    let composer = html! {
        fieldset #composer disabled[has_ended] {
            form #prompting method="post" action="/session/prompt" {
                textarea #prompt name="text" rows="1" placeholder=(hint) aria-label=(canvas.say("Prompt", "提示词"))
                    aria-keyshortcuts="/" autofocus {}
            }
            .controls {
                form method="post" action="/session/mode" {
                    @if !modes.available.is_empty() {
                        label.hint for="mode" { (canvas.say("Mode", "模式")) }
                        select #mode name="mode" {
                            @for mode in &modes.available {
                                option value=(mode.id) selected[modes.current.as_ref() == Some(&mode.id)] { (mode.name) }
                            }
                        }
                    }
                }
                form method="post" action="/session/cancel" {
                    @if is_working || !dialogue.permissions.is_empty() { button { (canvas.say("Stop", "停止")) } }
                }
                button.primary form="prompting" { (canvas.say("Send", "发送")) }
            }
        }
    };
    canvas.parts.part("composer", composer)
}
