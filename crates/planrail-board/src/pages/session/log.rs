//! What the person and the agent have said, and the calls that the agent made.

use std::collections::HashMap;

use maud::{Markup, html};
use planrail_acp::client::{Call, Dialogue, Said, Stage};
use planrail_core::view::{ExecutionView, PlanView, State};

use super::call;
use crate::markdown::markdown;
use crate::pages::{Canvas, executions, marks};

/// Older entries are a click away, so a long session draws as fast as a short one.
const PAGE_SIZE: usize = 200;

pub fn all(canvas: &Canvas<'_>, dialogue: &Dialogue, plans: &[PlanView<'_>]) -> Markup {
    let mut runs = HashMap::new();
    for plan in plans {
        let top_level = plan.items.iter().flat_map(|item| &item.executions).chain(&plan.unassigned);
        runs.extend(top_level.map(|run| (run.execution.id.as_str(), (plan, run))));
    }
    let index = canvas.focus.page_index();
    let first = dialogue.log.len().saturating_sub(PAGE_SIZE.saturating_mul(index as usize + 1));
    let log = html! {
        #log data-follows="end" tabindex="0" role="region" aria-label=(canvas.say("Conversation", "对话")) {
            ol {
                @if first > 0 {
                    li.pager { a.button href=(canvas.focus.href_of_page(index + 1)) { (canvas.say("Show earlier", "显示更早的内容")) } }
                }
                @for (position, entry) in dialogue.log.iter().enumerate().skip(first) {
                    @let id = format!("said-{position}");
                    @let run = entry.call().and_then(|call| runs.get(call.id.as_str()));
                    @if let Some((plan, run)) = run {
                        (canvas.parts.part(&id, html! { li.delegated id=(id) { (subagent(canvas, plan, run)) } }))
                    } @else {
                        (canvas.parts.leaf(&id, entry.version, || html! { li id=(id) { (said(canvas, &entry.said)) } }))
                    }
                }
                @for prompt in &dialogue.queue {
                    li { .prompt.queued { (prompt) } p.hint.aside { (canvas.say("Waits for its turn", "排队等待发送")) } }
                }
                @if let Stage::Ended(reason) = &dialogue.stage {
                    li { p #ended.notice.urgent { (canvas.say("The agent has gone: ", "智能体已退出：")) (reason) } }
                } @else if dialogue.log.is_empty() && dialogue.queue.is_empty() {
                    li.empty {
                        h2 { (canvas.say("Nothing has been said yet", "还没有对话")) }
                        p { (canvas.say("When the agent writes a plan, you can watch it run here.",
                                        "智能体写下计划后，可以在这里看着它执行。")) }
                    }
                }
            }
        }
    };
    canvas.parts.part("log", log)
}

/// The execution knows better than its call: an agent may report a failed subagent in a call that completed.
fn subagent(canvas: &Canvas<'_>, plan: &PlanView<'_>, run: &ExecutionView<'_>) -> Markup {
    executions::row(canvas, plan, run, &canvas.focus.href_of_tasks(&plan.plan.id, Some(run.execution)))
}

fn said(canvas: &Canvas<'_>, said: &Said) -> Markup {
    match said {
        Said::Prompt(text) => html! { .prompt { (text) } },
        Said::Reply(text) => html! { .reply { (markdown(text)) } },
        Said::Thought(text) => marks::fold(html! {}, "", canvas.say("Thinking", "思考过程"), markdown(text)),
        Said::Call(call) => tool(canvas, call),
        Said::Stopped(reason) => html! { p.hint.stopped { (stop_reason(canvas, reason)) } },
        Said::Error(text) => html! { p.notice.failed { (text) } },
        Said::Unsent(text) => html! { .prompt.queued { (text) } p.hint.aside { (canvas.say("Not sent", "未发送")) } },
    }
}

fn tool(canvas: &Canvas<'_>, call: &Call) -> Markup {
    let look = call.status.map_or(State::Ready, State::from);
    let body = html! {
        @if let Some(plan) = &call.plan { (markdown(plan)) } @else { (call::arguments(call)) }
        (call::effects(call))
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
        other => other,
    }
}
