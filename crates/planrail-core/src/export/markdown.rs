//! A plan as a Markdown task list.

use crate::plan::Status;
use crate::text::one_line;
use crate::view::{ExecutionView, ItemView, PlanView, State};

pub fn markdown(view: &PlanView<'_>) -> String {
    let language = view.language;
    let standing = view.notice().unwrap_or_else(|| view.standing.label(language).to_owned());
    let mut page = format!("# {}\n\n{} · {}\n\n", literal(&view.plan.title), view.progress(), literal(&standing));
    for item in &view.items {
        page += &task(view, item);
        let names: Vec<_> = item.item.blocked_by.iter().map(|id| literal(id)).collect();
        if !names.is_empty() {
            page += &format!("  - {}{}\n", language.pick("After: ", "依赖："), names.join(", "));
        }
        page += &executions(view, &item.executions, 1);
    }
    if !view.unassigned.is_empty() {
        let heading = language.pick("Unassigned", "未分配");
        page += &format!("\n## {heading}\n\n{}", executions(view, &view.unassigned, 0));
    }
    if let Some(message) = &view.plan.message {
        page += &format!("\n> {}\n", literal(message));
    }
    page
}

fn task(plan: &PlanView<'_>, view: &ItemView<'_>) -> String {
    let language = plan.language;
    let tick = if view.item.status == Status::Completed { 'x' } else { ' ' };
    let mut tags = vec![literal(&view.item.id)];
    if view.state != State::Completed {
        tags.push(view.state_label(language).to_owned());
    }
    tags.extend(plan.verdict(view).map(str::to_owned).into_iter().chain(plan.terms(view).map(|terms| literal(&terms))));
    tags.extend(view.retry_note(language));
    if view.calls_for_attention() {
        tags.push(language.needs_attention().to_owned());
    }
    format!("- [{tick}] {} ({})\n", literal(&view.item.content), tags.join(" · "))
}

fn executions(plan: &PlanView<'_>, views: &[ExecutionView<'_>], depth: usize) -> String {
    let line = |view: &ExecutionView<'_>| {
        let result = view.execution.result.as_deref().filter(|result| !result.is_empty());
        let result = result.map(|result| format!(" → {result}")).unwrap_or_default();
        let files: String = plan.files_of(view.execution).iter().map(|file| format!(" · {file}")).collect();
        let text = literal(&format!("{}{result}{files}", plan.summary_of(view)));
        format!("{}- {text}\n{}", "  ".repeat(depth), executions(plan, &view.children, depth + 1))
    };
    views.iter().map(line).collect()
}

/// The text on one line, with nothing in it that Markdown would read as markup.
fn literal(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut could_open_list = true;
    for c in one_line(text).chars() {
        if "\\`*_[]<>&|~#$".contains(c) || (could_open_list && "-+.)".contains(c)) {
            escaped.push('\\');
        }
        could_open_list &= c.is_ascii_digit();
        escaped.push(c);
    }
    escaped
}
