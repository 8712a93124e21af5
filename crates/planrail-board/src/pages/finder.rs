//! The search for a step, in a plan that has too many to see at once.

use maud::{Markup, html};
use planrail_core::text::fold;
use planrail_core::view::PlanView;

use super::{Canvas, inspector};

const FEWEST_STEPS: usize = 13;
const MATCHES_SHOWN: usize = 8;

pub fn form(canvas: &Canvas<'_>, view: &PlanView<'_>) -> Markup {
    if view.items.len() < FEWEST_STEPS {
        return html! {};
    }
    let search = canvas.focus.q.as_deref().unwrap_or_default();
    let (hint, folded) = (canvas.say("Find a step", "查找步骤"), fold(search));
    let words: Vec<_> = folded.split_whitespace().collect();
    let mut found = Vec::from_iter(view.items.iter().filter(|_| !words.is_empty()).filter(|shown| {
        let text = fold(&format!("{} {} {}", shown.item.content, shown.item.id, shown.state_label(canvas.language)));
        words.iter().all(|word| text.contains(word))
    }));
    found.sort_by_cached_key(|shown| {
        let (id, content) = (fold(&shown.item.id), fold(&shown.item.content));
        (id != folded.trim(), !content.contains(folded.trim()))
    });
    let more = found.len().saturating_sub(MATCHES_SHOWN);
    let form = html! {
        form #finder role="search" {
            (super::search_box(search, hint))
            @if !words.is_empty() {
                ul.found {
                    @for item in found.iter().take(MATCHES_SHOWN) { li { (inspector::link(canvas, view, item)) } }
                    @if found.is_empty() { li.hint { (canvas.say("No step matches", "没有匹配的步骤")) } }
                    @if more > 0 { li.hint { (canvas.language.pick(format!("{more} more"), format!("另有 {more} 项"))) } }
                }
            }
        }
    };
    canvas.parts.part("finder", form)
}
