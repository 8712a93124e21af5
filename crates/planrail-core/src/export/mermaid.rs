//! The dependency graph as a Mermaid flowchart.

use crate::plan::Status;
use crate::text::brief;
use crate::view::PlanView;

const LABEL_CHARS: usize = 120;

/// Nodes are named by position, because an item's id can be a Mermaid keyword such as `end`.
pub fn mermaid(view: &PlanView<'_>) -> String {
    let items = &view.plan.items;
    let mut chart = format!("flowchart TD\n  subgraph plan[\"🗂 {}\"]\n    direction TB\n", label(&view.plan.title));
    for (node, item) in view.items.iter().enumerate() {
        let status = item.shown_status();
        let verdict = view.verdict(item).map(|verdict| format!(" ({verdict})")).unwrap_or_default();
        chart += &format!(
            "    n{node}[\"{} {}{verdict}\"]:::{}\n",
            status.mark(),
            label(&item.item.content),
            status.as_str()
        );
    }
    for (node, item) in items.iter().enumerate() {
        for dependency in item.blocked_by.iter().filter_map(|id| items.position(id)) {
            chart += &format!("    n{dependency} --> n{node}\n");
        }
    }
    chart += "  end\n";
    for status in Status::ALL {
        let (fill, stroke) = colours(status);
        chart += &format!("  classDef {} fill:{fill},stroke:{stroke},color:#1f2328\n", status.as_str());
    }
    chart
}

/// A label can hold HTML, Markdown, maths, icons and directives, so all but the plainest punctuation becomes an entity.
fn label(text: &str) -> String {
    let escape = |c: char| match c.is_ascii_punctuation() && !",.-/?'()".contains(c) {
        true => format!("#{};", u32::from(c)),
        false => c.to_string(),
    };
    brief(text, LABEL_CHARS).chars().map(escape).collect()
}

fn colours(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Pending => ("#ffffff", "#818b98"),
        Status::InProgress => ("#ddf4ff", "#0969da"),
        Status::Completed => ("#dafbe1", "#1a7f37"),
        Status::Cancelled => ("#eff2f5", "#818b98"),
        Status::Failed => ("#ffebe9", "#cf222e"),
    }
}
