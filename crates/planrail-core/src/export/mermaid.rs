//! The dependency graph as a Mermaid flowchart.

use crate::plan::{Items, Status};
use crate::text::brief;
use crate::view::PlanView;

/// Past its `maxEdges` or its `maxTextSize` Mermaid draws nothing, and a chart cannot raise either.
const MOST_ARROWS: usize = 500;
const MOST_TEXT: usize = 50_000;
/// Tried in turn until the chart is short enough.
const LABEL_CHARS: [usize; 6] = [120, 60, 30, 15, 7, 1];

/// A plan too large for Mermaid gets shorter labels and fewer arrows, and a note in the chart says so. The other arrows
/// follow as comments, which Mermaid does not count.
pub fn mermaid(view: &PlanView<'_>) -> String {
    let (drawn, left_out) = arrows(&view.plan.items);
    let mut text = String::new();
    for chars in LABEL_CHARS {
        text = chart(view, chars, &drawn, left_out.len());
        if text.encode_utf16().count() <= MOST_TEXT {
            break;
        }
    }
    text + &left_out.iter().map(|(from, to)| format!("  %% n{from} --> n{to}\n")).collect::<String>()
}

type Arrow = (usize, usize);

/// Those to draw, and the rest: first to go are arrows that two others imply, and then those into steps that have ended.
fn arrows(items: &Items) -> (Vec<Arrow>, Vec<Arrow>) {
    let before: Vec<Vec<_>> =
        items.iter().map(|item| item.blocked_by.iter().filter_map(|id| items.position(id)).collect()).collect();
    let mut ranked = Vec::new();
    for (to, item) in items.iter().enumerate() {
        let mut is_implied = vec![false; before.len()];
        before[to].iter().flat_map(|near| &before[*near]).for_each(|far| is_implied[*far] = true);
        ranked.extend(before[to].iter().map(|from| ((is_implied[*from], !item.status.is_open()), (*from, to))));
    }
    if ranked.len() > MOST_ARROWS {
        ranked.sort_by_key(|(rank, _)| *rank);
    }
    let mut drawn: Vec<_> = ranked.into_iter().map(|(_, arrow)| arrow).collect();
    let left_out = drawn.split_off(drawn.len().min(MOST_ARROWS));
    (drawn, left_out)
}

/// Nodes are named by position, because an item's id can be a Mermaid keyword such as `end`.
fn chart(view: &PlanView<'_>, chars: usize, arrows: &[Arrow], left_out: usize) -> String {
    let title = label(&view.plan.title, LABEL_CHARS[0]);
    let mut chart = format!("flowchart TD\n  subgraph plan[\"🗂 {title}\"]\n    direction TB\n");
    for (node, item) in view.items.iter().enumerate() {
        let status = item.shown_status();
        let verdict = view.verdict(item).filter(|_| chars >= LABEL_CHARS[2]);
        let verdict = verdict.map(|verdict| format!(" ({verdict})")).unwrap_or_default();
        let words = label(&item.item.content, chars);
        chart += &format!("    n{node}[\"{} {words}{verdict}\"]:::{}\n", status.mark(), status.as_str());
    }
    for (from, to) in arrows {
        chart += &format!("    n{from} --> n{to}\n");
    }
    chart += "  end\n";
    if left_out > 0 {
        let all = arrows.len() + left_out;
        let note = view.language.pick(
            format!("{left_out} of {all} arrows are not drawn, since Mermaid takes at most {MOST_ARROWS}. The SVG export has all."),
            format!("Mermaid 最多绘制 {MOST_ARROWS} 条连线，{all} 条中有 {left_out} 条未画出。SVG 导出包含全部连线。"),
        );
        chart += &format!("  warning[\"⚠️ {note}\"]\n");
    }
    for status in Status::ALL {
        let (fill, stroke) = colours(status);
        chart += &format!("  classDef {} fill:{fill},stroke:{stroke},color:#1f2328\n", status.as_str());
    }
    chart
}

/// A label can hold HTML, Markdown, maths, icons and directives, so all but the plainest punctuation becomes an entity.
fn label(text: &str, chars: usize) -> String {
    let escape = |c: char| match c.is_ascii_punctuation() && !",.-/?'()".contains(c) {
        true => format!("#{};", u32::from(c)),
        false => c.to_string(),
    };
    brief(text, chars).chars().map(escape).collect()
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
