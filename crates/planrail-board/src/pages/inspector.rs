//! What is under the graph: the selected step in full, or else the tree of all tasks; and the Unassigned group.

use std::collections::HashSet;

use maud::{Markup, html};
use planrail_core::text::brief;
use planrail_core::view::{ItemView, PlanView, State, duration};

use super::{Canvas, executions, marks, outputs, steering};

pub fn panels(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let selected = canvas.focus.step.as_ref().and_then(|id| view.plan.items.position(id));
    html! {
        (selected.map_or_else(|| tasks(canvas, view), |position| step(canvas, view, &view.items[position])))
        @if !view.unassigned.is_empty() {
            @let why = html! { span.hint { (canvas.say("Tied to no step", "未关联到任何步骤")) } };
            (canvas.panel("unassigned", canvas.say("Unassigned", "未分配"), why, executions::tree(canvas, view, &view.unassigned)))
        }
    }
}

/// The steps that have subagents or await a decision: trouble first, then what runs.
fn tasks(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    let approvals: HashSet<_> = view.plan.awaiting_approval().into_iter().map(|item| &item.id).collect();
    let awaits_decision = |item: &ItemView<'_>| {
        item.state == State::Failed || approvals.contains(&item.item.id) || view.plan.is_outdated(&item.item.id)
    };
    let listed = |(_, item): &(usize, &ItemView<'_>)| !item.executions.is_empty() || awaits_decision(item);
    let mut items: Vec<_> = view.items.iter().enumerate().filter(listed).collect();
    items.sort_by_key(|(_, item)| (!item.calls_for_attention() && !awaits_decision(item), item.live.is_none()));
    let task = |position: usize, item: &ItemView<'_>| {
        let id = format!("task-{position}");
        let buttons = awaits_decision(item).then(|| steering::step_buttons(canvas, view, item.item));
        let head = html! { .head { (link(canvas, view, item)) (buttons.unwrap_or_default()) } };
        canvas.parts.part(&id, html! { li id=(id) { (head) (executions::tree(canvas, view, &item.executions)) } })
    };
    let body = html! {
        @if items.is_empty() {
            p.hint { (canvas.say("No subagent has worked on a step yet.", "还没有子智能体执行过步骤。")) }
        } @else {
            ul.tasks.scrolls { @for (position, item) in items { (task(position, item)) } }
        }
    };
    let hint = html! { span.hint { (canvas.say("Select a step to look inside it", "选择一个步骤以查看详情")) } };
    canvas.panel("tasks", canvas.say("Tasks", "任务"), hint, body)
}

fn step(canvas: &Canvas<'_>, view: &PlanView<'_>, shown: &ItemView<'_>) -> Markup {
    let (item, language) = (shown.item, canvas.language);
    let position = |id: &str| view.plan.items.position(id);
    let before: Vec<_> = item.blocked_by.iter().filter_map(|id| position(id)).map(|at| &view.items[at]).collect();
    let after: Vec<_> = view.items.iter().filter(|other| other.item.blocked_by.contains(&item.id)).collect();
    let failure = executions::failure(view, shown);
    // Its state, its neighbours or its failure say the rest.
    let is_plain =
        shown.state == State::Blocked || shown.is_interrupted() || (shown.state == State::Failed && failure.is_some());
    let line = shown.live.as_ref().map(ToString::to_string).or_else(|| shown.note(language)).filter(|_| !is_plain);
    let body = html! {
        .body data-shows=(item.id) {
            p.content { (item.content) }
            .facts {
                (marks::step_state(view, shown))
                (marks::setback(shown, language))
                span { (canvas.say("Status ", "状态 ")) code { (item.status.as_str()) } }
                span { "id " code { (item.id) } }
                @if let Some(took) = shown.took { span { (canvas.say("Took ", "耗时 ")) (duration(took)) } }
                @if let Some(count) = shown.tokens { span { (marks::tokens(count, language)) } }
                (steering::step_form(canvas, view, item))
            }
            @if let Some(terms) = view.terms(shown) { p.hint { (terms) } }
            @if let Some(line) = line { p.hint { (line) } }
            @if let Some(attempt) = failure { (outputs::reason(canvas, view, attempt)) }
            @for (title, items) in [(canvas.say("Waits for", "依赖于"), before), (canvas.say("Needed by", "被依赖"), after)] {
                @if !items.is_empty() {
                    h3 { (title) }
                    ul.neighbours { @for other in items { li { (link(canvas, view, other)) } } }
                }
            }
            @if !view.files(shown).is_empty() {
                h3 { (canvas.say("Made", "产出")) }
                ul.files { @for file in view.files(shown) { li { code { (file) } } } }
            }
            @if let Some(check) = view.plan.check(&item.id) {
                h3 { (canvas.say("Check", "检查")) }
                pre tabindex="0" { (check) }
            }
            @if let Some(task) = &item.agent_task {
                h3 { (canvas.say("Brief for the subagent", "子智能体的任务说明")) }
                pre tabindex="0" { (task) }
            }
            @if !shown.executions.is_empty() {
                h3 { (canvas.say("Subagents", "子智能体")) }
                (executions::tree(canvas, view, &shown.executions))
            }
        }
    };
    canvas.panel(
        "inspector",
        canvas.say("Step", "步骤"),
        marks::close(&canvas.focus.href_of_step(None), language),
        body,
    )
}

pub fn link(canvas: &Canvas<'_>, view: &PlanView<'_>, item: &ItemView<'_>) -> Markup {
    html! {
        a.row href=(canvas.focus.href_of_step(Some(&item.item.id))) {
            span.name { (brief(&item.item.content, 200)) }
            (marks::setback(item, canvas.language))
            (marks::step_state(view, item))
        }
    }
}
