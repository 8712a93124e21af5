//! The agent's requests for permission. One that carries a plan is Plan Mode's request for approval.

use maud::{Markup, html};
use planrail_acp::client::{Dialogue, Permission, Question};
use planrail_core::text::brief;
use planrail_core::view::PlanView;

use super::{call, diff};
use crate::markdown::markdown;
use crate::pages::{Canvas, graph, marks};

pub fn all(canvas: &Canvas<'_>, dialogue: &Dialogue, is_recording: bool, workflow: &Markup) -> Markup {
    let request = |(index, permission): (usize, &Permission)| {
        let (id, is_plan) = (format!("request-{}", permission.serial), permission.call.plan.is_some());
        let body_id = format!("{id}-body");
        let body = canvas.parts.leaf(&body_id, 0, || html! { .asked id=(body_id) { (asked(canvas, permission)) } });
        let is_first_plan = is_plan && dialogue.permissions[..index].iter().all(|other| other.call.plan.is_none());
        let title = match is_plan {
            true => canvas.say("Approve this plan?", "批准这个计划吗？").to_owned(),
            false => call::title(canvas, &permission.call),
        };
        let form = html! {
            form.request.approval[is_plan].tall[is_plan || !permission.questions.is_empty()] id=(id) method="post" action={ "/session/requests/" (permission.serial) } aria-label=(title) {
                header {
                    i.icon.is-attention {}
                    h2.name { (title) }
                    @if !is_plan && permission.questions.is_empty() { span.hint { (asker(canvas, dialogue, permission)) } }
                }
                .body tabindex="0" { (body) @if is_first_plan { (workflow) } }
                (choices(canvas, permission, is_recording))
            }
        };
        canvas.parts.part(&id, form)
    };
    let requests: Vec<_> = dialogue.permissions.iter().enumerate().map(request).collect();
    html! {
        @if !requests.is_empty() {
            (canvas.parts.part("requests", html! { #requests { @for request in requests { (request) } } }))
        }
    }
}

/// The active todos, which go under a plan that awaits approval.
pub fn workflow(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    html! {
        section.supplement {
            h3 { (canvas.say("Todo workflow", "待办工作流")) " " span.tag { (canvas.say("Supplemental", "仅供参考")) } }
            p.hint {
                (canvas.say("The agent's todo list as it stands. It can differ from the text above, which is what you approve.",
                            "这是智能体当前的待办列表，可能与上文不同。你批准的是上文。"))
            }
            (graph::preview(canvas, view))
        }
    }
}

/// Leads from the Tasks dialog back to a plan that awaits approval.
pub fn reminder(canvas: &Canvas<'_>) -> Markup {
    html! { p.notice.urgent { a href=(super::todo::closed(canvas)) { (canvas.say("A plan is waiting for your approval", "有一个计划在等你批准")) } } }
}

fn asker(canvas: &Canvas<'_>, dialogue: &Dialogue, permission: &Permission) -> String {
    let parent = permission.call.parent.as_deref().and_then(|parent| dialogue.title_of(parent));
    match (permission.is_from_subagent, parent.map(|title| brief(title, 60))) {
        (false, _) => canvas.say("The agent asks for permission", "智能体请求许可").to_owned(),
        (true, None) => canvas.say("A subagent asks for permission", "子智能体请求许可").to_owned(),
        (true, Some(title)) => {
            canvas.language.pick(format!("A subagent asks ({title})"), format!("子智能体请求许可（{title}）"))
        }
    }
}

fn asked(canvas: &Canvas<'_>, permission: &Permission) -> Markup {
    if !permission.questions.is_empty() {
        return html! { @for (position, asked) in permission.questions.iter().enumerate() { (question(canvas, &draft(permission), position, asked)) } };
    }
    let Some(plan) = &permission.call.plan else {
        let call = &permission.call;
        // Some agents give a command only as the title, which the heading may cut.
        return html! {
            @if call.input.is_empty() && !call.title.is_empty() { pre tabindex="0" { (call::plain(&call.title)) } }
            (call::arguments(call))
            (call::edits(call))
            @if !call.text.is_empty() { pre tabindex="0" { (call::plain(&call.text)) } }
        };
    };
    html! {
        .plan-text { (markdown(plan)) }
        @if let Some(rejected) = &permission.rejected_plan {
            section.changes {
                h3 { (canvas.say("Changed since the plan that you turned down", "相比你拒绝的计划有这些变化")) }
                @if rejected.lines().eq(plan.lines()) {
                    p { (canvas.say("Nothing: the text is the same.", "没有变化：文本完全相同。")) }
                } @else {
                    (diff::lines(rejected, plan))
                }
            }
        }
        // Markdown has corners, such as link definitions, that are never drawn.
        (marks::fold(html! {}, "", canvas.say("Markdown source", "Markdown 原文"), html! { pre tabindex="0" { (call::plain(plan)) } }))
    }
}

/// Names what is typed into a request, so that it outlasts a reload and turns up in no other.
fn draft(permission: &Permission) -> String {
    format!("request {} {}", permission.serial, permission.call.id)
}

fn question(canvas: &Canvas<'_>, draft: &str, position: usize, question: &Question) -> Markup {
    let own = canvas.say("Or in your own words", "或者自己填写");
    html! {
        fieldset.question.single[!question.takes_several] {
            legend { (question.text) }
            @for (label, description) in &question.suggestions {
                label {
                    input type=(if question.takes_several { "checkbox" } else { "radio" }) name=(position) value=(label);
                    span { (label) " " span.hint { (description) } }
                }
            }
            input type="text" name=(position) placeholder=(own) aria-label=(own) autocomplete="off"
                data-draft={ (draft) " " (position) };
        }
    }
}

fn choices(canvas: &Canvas<'_>, permission: &Permission, is_recording: bool) -> Markup {
    let modest = permission.choices.iter().position(|choice| !choice.rejects && !choice.is_lasting);
    let note = canvas.say("Note: what should change?", "备注：需要改什么？");
    let when =
        canvas.say("Whichever you choose, it is sent when the turn ends.", "无论选哪一项，都会在本轮结束后发送。");
    html! {
        fieldset.choices disabled[is_recording] {
            @if permission.choices.iter().any(|choice| choice.rejects) && permission.questions.is_empty() && !is_recording {
                textarea name="note" rows="1" placeholder=(note) aria-label=(note) title=(when) data-draft=(draft(permission)) {}
            }
            .buttons {
                @for (position, choice) in permission.choices.iter().enumerate() {
                    @let name = brief(&choice.name, 200);
                    // Agents reuse the labels of their terminal.
                    @let escaping = name.strip_suffix("(esc)").filter(|_| choice.rejects);
                    button.primary[modest == Some(position)] name="choice" value=(choice.id)
                        aria-keyshortcuts=[escaping.map(|_| "Escape")] {
                        @if let Some(words) = escaping { (words) span.key { "(esc)" } } @else { (name) }
                    }
                }
            }
        }
    }
}
