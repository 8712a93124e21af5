//! A plan's graph as a picture that stands alone: no script, no style sheet, no outside font.

use maud::{Markup, html};
use planrail_core::text::one_line;
use planrail_core::view::{ItemView, PlanView, State};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::layout::{Layout, STEP_HEIGHT, STEP_WIDTH};
use crate::pages::needs_attention;

const HEADING: i32 = 40;
/// The room for text in a step, in pixels. SVG does not wrap text.
const LINE: usize = STEP_WIDTH as usize - 24;

pub fn picture(view: &PlanView<'_>, layout: &Layout) -> Markup {
    let (width, height) = (layout.width.max(480), layout.height + HEADING);
    // Bold letters are about as wide as plain ones of a larger size.
    let progress = format!(" · {}", view.progress());
    let heading =
        wrap(&view.plan.title, ((width as usize - 16) * 100 / 17).saturating_sub(breadth(&progress)), 1).concat();
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            font-family="system-ui, sans-serif" font-size="13" fill="#1b1d21" role="img" {
            title { (printable(&view.plan.title)) }
            rect width="100%" height="100%" fill="#fff" {}
            text x="8" y="26" font-size="15" font-weight="600" { (heading) (progress) }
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
    let setback = item.calls_for_attention().then(|| needs_attention(view.language).to_owned());
    let setback = setback.or(item.retry_note(view.language)).map(|note| format!(" · {note}")).unwrap_or_default();
    let state = view.verdict(item).unwrap_or(item.state_label(view.language));
    let state = format!("{} {state}{setback}", item.shown_status().mark());
    html! {
        title { (printable(&item.item.content)) }
        rect width=(STEP_WIDTH) height=(STEP_HEIGHT) rx="8" fill=(paper) stroke=(ink) {}
        @for (line, y) in wrap(&item.item.content, LINE * 100 / 13, 2).iter().zip([24, 42]) { text x="12" y=(y) { (line) } }
        text x="12" y="66" font-size="11" fill=(ink) { (wrap(&state, (LINE + 8) * 100 / 11, 1).concat()) }
    }
}

/// At most `count` lines of `room` in [`breadth`], broken between words where there are any.
fn wrap(text: &str, room: usize, count: usize) -> Vec<String> {
    let text = printable(text);
    let pieces = text.split_word_bounds().flat_map(|word| match breadth(word) > room {
        true => word.graphemes(true).collect(),
        false => vec![word],
    });
    let (mut lines, mut line) = (Vec::new(), String::new());
    for piece in pieces {
        if breadth(&line) + breadth(piece.trim_end()) > room {
            if lines.len() + 1 == count {
                let mut kept: Vec<_> = line.trim_end().graphemes(true).collect();
                while breadth(&kept.concat()) + breadth("…") > room && kept.pop().is_some() {}
                line = kept.concat() + "…";
                break;
            }
            lines.push(std::mem::take(&mut line));
        }
        line += if line.is_empty() { piece.trim_start() } else { piece };
    }
    lines.push(line);
    lines
}

/// In hundredths of the font's size. The reader's font is unknown, so these are for a wide one, DejaVu Sans.
fn breadth(text: &str) -> usize {
    let of = |grapheme: &str| match grapheme.chars().next().unwrap_or(' ') {
        first if grapheme.width() > 1 => {
            if first.is_alphabetic() {
                100
            } else {
                130
            }
        }
        'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | ';' | '\'' | '·' => 32,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '-' | '/' | '!' => 41,
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '…' | '—' => 100,
        'a'..='z' | '0'..='9' | 'à'..='å' | 'ç'..='ÿ' => 64,
        first if first.is_ascii() || first.is_lowercase() => 80,
        _ => 100,
    };
    text.graphemes(true).map(of).sum()
}

/// XML has no way to write control characters, or the two last code points of the first plane.
fn printable(text: &str) -> String {
    one_line(text).replace(['\u{fffe}', '\u{ffff}'], "")
}

#[cfg(test)]
mod tests {
    use super::wrap;

    #[test]
    fn lines_break_between_words_and_hold_fewer_of_the_wider_letters() {
        assert_eq!(wrap("Build the export endpoint now", 500, 2), ["Build the ", "export…"]);
        assert_eq!(wrap("检查所有的备份", 500, 2), ["检查所有的", "备份"]);
        assert_eq!(wrap("aaaaaaaa\u{1b}", 500, 2), ["aaaaaaa", "a"]);
        assert_eq!(wrap(&"W".repeat(20), 500, 2), ["WWWWW", "WWWW…"]);
    }
}
