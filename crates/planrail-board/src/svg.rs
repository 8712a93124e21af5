//! A plan's graph as a picture that stands alone: no script, no style sheet, no outside font.

use maud::{Markup, html};
use planrail_core::text::one_line;
use planrail_core::view::{ItemView, PlanView, State};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::layout::{Layout, STEP_HEIGHT, STEP_WIDTH};
use crate::pages::needs_attention;

const HEADING: i32 = 40;
/// How many narrow characters fit on a line of a step. SVG does not wrap text.
const LINE: usize = 28;

pub fn picture(view: &PlanView<'_>, layout: &Layout) -> Markup {
    let (width, height) = (layout.width.max(480), layout.height + HEADING);
    let heading = wrap(&view.plan.title, width as usize / 9 - 16, 1).concat();
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            font-family="system-ui, sans-serif" font-size="13" fill="#1b1d21" role="img" {
            title { (printable(&view.plan.title)) }
            rect width="100%" height="100%" fill="#fff" {}
            text x="8" y="26" font-size="15" font-weight="600" { (heading) " · " (view.progress()) }
            g transform={ "translate(0 " (HEADING) ")" } {
                g fill="none" stroke="#9aa0a8" stroke-width="1.5" {
                    @for arrow in &layout.arrows { path d={ (arrow.path) "m-6 -4l6 4l-6 4" } {} }
                }
                @for (item, (x, y)) in view.items.iter().zip(&layout.corners) {
                    g transform={ "translate(" (x) " " (y) ")" } { (step(view, item)) }
                }
            }
        }
    }
}

fn step(view: &PlanView<'_>, item: &ItemView<'_>) -> Markup {
    let (ink, paper) = match item.state {
        State::Running | State::InProgress => ("#1d5fd6", "#eef4ff"),
        State::Completed => ("#187a45", "#eff8f2"),
        State::Failed => ("#c22f2f", "#fdf1f0"),
        State::Paused => ("#8f5a00", "#fff7e6"),
        State::Ready | State::Blocked | State::Cancelled => ("#5f6570", "#fff"),
    };
    html! {
        title { (printable(&item.item.content)) }
        rect width=(STEP_WIDTH) height=(STEP_HEIGHT) rx="8" fill=(paper) stroke=(ink) {}
        @for (line, y) in wrap(&item.item.content, LINE, 2).iter().zip([24, 42]) { text x="12" y=(y) { (line) } }
        text x="12" y="66" font-size="11" fill=(ink) {
            (item.shown_status().mark()) " " (view.verdict(item).unwrap_or(item.state.label(view.language)))
            @if item.needs_attention { " · " (needs_attention(view.language)) }
        }
    }
}

/// At most `count` lines of `width` columns, broken between words where there are any.
fn wrap(text: &str, width: usize, count: usize) -> Vec<String> {
    let text = printable(text);
    let pieces = text.split_word_bounds().flat_map(|word| match word.width() > width {
        true => word.graphemes(true).collect(),
        false => vec![word],
    });
    let (mut lines, mut line) = (Vec::new(), String::new());
    for piece in pieces {
        if line.width() + piece.width() > width {
            if lines.len() + 1 == count {
                line = format!("{}…", line.trim_end());
                break;
            }
            lines.push(std::mem::take(&mut line));
        }
        line += if line.is_empty() { piece.trim_start() } else { piece };
    }
    lines.push(line);
    lines
}

/// XML has no way to write control characters, or the two last code points of the first plane.
fn printable(text: &str) -> String {
    one_line(text).replace(['\u{fffe}', '\u{ffff}'], "")
}

#[cfg(test)]
mod tests {
    use super::wrap;

    #[test]
    fn lines_break_between_words_and_count_wide_characters_twice() {
        assert_eq!(wrap("Build the export endpoint now", 10, 2), ["Build the ", "export…"]);
        assert_eq!(wrap("检查所有的备份", 10, 2), ["检查所有的", "备份"]);
        assert_eq!(wrap("aaaaaaa\u{1b}", 5, 2), ["aaaaa", "aa"]);
    }
}
