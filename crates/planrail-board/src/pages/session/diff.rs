//! How one text differs from another, line by line.

use std::time::Duration;

use maud::{Markup, html};
use similar::{ChangeTag, TextDiff};

use super::call::plain;

const CONTEXT_LINES: usize = 2;
/// After this the diff is still right, though no longer the shortest.
const PATIENCE: Duration = Duration::from_millis(50);

pub fn lines(old: &str, new: &str) -> Markup {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    html! {
        .diff {
            @for (index, group) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
                @if index > 0 { hr; }
                @for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
                    @let line = plain(change.value());
                    @match change.tag() {
                        ChangeTag::Equal => span { (line) },
                        ChangeTag::Delete => del { (line) },
                        ChangeTag::Insert => ins { (line) },
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_added_at_the_end_does_not_change_the_one_before() {
        assert_eq!(super::lines("a", "a\r\n<b>").0, r#"<div class="diff"><span>a</span><ins>&lt;b&gt;</ins></div>"#);
    }
}
