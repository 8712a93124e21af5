//! What the person and the agent have said, and the calls that the agent made.

use maud::{Markup, html};
use planrail_acp::client::{Call, Client, Dialogue, Entry, Said};
use planrail_core::view::State;

use super::{call, subagents};
use crate::markdown::{markdown, streamed};
use crate::pages::{Canvas, Focus, marks};
use crate::plain;

const PAGE_SIZE: usize = 100;
/// At first, and with each click. So a long session draws as fast as a short one.
const PAGES_SHOWN: usize = 2;

pub fn all(canvas: &Canvas<'_>, client: &Client, dialogue: &Dialogue) -> Markup {
    // Pages are counted from the start, so that one that is being read stays however the log grows.
    let usual = (dialogue.log.len() / PAGE_SIZE).saturating_sub(PAGES_SHOWN - 1);
    let index = canvas.focus.page.map_or(usual, |_| usual.min(canvas.focus.page_index() as usize));
    let (first, is_paged) = (index * PAGE_SIZE, dialogue.log.len() >= PAGE_SIZE);
    let calls = Vec::from_iter(dialogue.log[first..].iter().filter_map(Entry::call));
    let subagents = subagents::rows(canvas, client, dialogue, &calls);
    let earlier = Focus { page: (index.saturating_sub(PAGES_SHOWN) + 1).try_into().ok(), ..canvas.focus.clone() };
    let log = html! {
        #log data-follows="end" data-page=[is_paged.then_some(index + 1)] tabindex="0" role="region"
            aria-label=(canvas.say("Conversation", "对话")) {
            ol {
                @if first > 0 {
                    li.pager { a.button href=(earlier.href()) { (canvas.say("Show earlier", "显示更早的内容")) } }
                }
                @for (position, entry) in dialogue.log.iter().enumerate().skip(first) {
                    @let id = format!("said-{position}");
                    @if let Some(row) = entry.call().and_then(|call| subagents.get(&call.id)) {
                        (canvas.parts.part(&id, html! { li.delegated id=(id) { (row) } }))
                    } @else {
                        (canvas.parts.leaf(&id, entry.version, || html! { li id=(id) { (said(canvas, &id, &entry.said)) } }))
                    }
                }
                @for prompt in &dialogue.queue {
                    li { .prompt.queued { (prompt) } p.hint.aside { (canvas.say("Waits for its turn", "排队等待发送")) } }
                }
                @if dialogue.log.is_empty() && dialogue.queue.is_empty() {
                    li.empty {
                        h2 { (canvas.say("Nothing has been said yet", "还没有对话")) }
                        p { (canvas.say("When the agent writes a plan, you can watch it run here.",
                                        "智能体写下计划后，可以在这里看着它执行。")) }
                        p.hint {
                            (canvas.say("An agent with no todo tool needs ", "没有待办工具的智能体需要 "))
                            code { "planrail acp --with-tools" }
                        }
                    }
                }
            }
        }
    };
    canvas.parts.part("log", log)
}

fn said(canvas: &Canvas<'_>, id: &str, said: &Said) -> Markup {
    match said {
        Said::Prompt(text) => html! { .prompt { (text) } },
        Said::Reply(text) => html! { .reply { (streamed(canvas.parts, id, text)) } },
        Said::Thought(text) => {
            marks::fold(html! {}, "", canvas.say("Thinking", "思考过程"), streamed(canvas.parts, id, text))
        }
        Said::Call(call) => tool(canvas, call),
        Said::Stopped(reason) => html! { p.hint.stopped { (stop_reason(canvas, reason)) } },
        Said::Error(text) => html! { p.notice.failed { (plain::text(text)) } },
        Said::Unsent(text) => html! { .prompt.queued { (text) } p.hint.aside { (canvas.say("Not sent", "未发送")) } },
    }
}

fn tool(canvas: &Canvas<'_>, call: &Call) -> Markup {
    let look = call.status.map_or(State::Ready, State::from);
    let body = html! {
        @if let Some(plan) = &call.plan { (markdown(plan)) } @else { (call::arguments(call)) }
        (call::edits(call))
        @if !call.text.is_empty() { (plain::output(&call.text)) }
    };
    let decision = call.decision.as_deref().unwrap_or_default();
    marks::fold(marks::sign(look, canvas.language), &call::title(canvas, call), decision, body)
}

fn stop_reason<'a>(canvas: &Canvas<'_>, reason: &'a str) -> &'a str {
    match reason {
        "cancelled" => canvas.say("Stopped", "已停止"),
        "max_tokens" => canvas.say("Stopped at the model's limit of tokens", "已达到模型的 token 上限"),
        "max_turn_requests" => canvas.say("Stopped at the limit of requests for one turn", "已达到单轮请求次数上限"),
        "refusal" => canvas.say("The agent refused to go on", "智能体拒绝继续"),
        Said::NEW_SESSION => canvas.say(
            "A new session: the agent could not load the last. An unfinished plan goes with your next prompt",
            "新会话：智能体无法载入上一个会话。未完成的计划会随你的下一条消息发给它",
        ),
        other => other,
    }
}
