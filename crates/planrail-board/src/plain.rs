//! What a program printed, such as an error or a tool's output. It is never read as Markdown.

use maud::{Markup, html};
use planrail_core::text::brief;

/// How much of a longer text's start and end is shown. An error is at the end.
const HEAD_BYTES: usize = 1_000;
const TAIL_BYTES: usize = 7_000;

/// A box that opens at the end of `printed`.
pub fn output(printed: &str) -> Markup {
    html! { pre.output tabindex="0" { span { (text(printed)) } } }
}

/// `printed` as a terminal would leave it, without its colours. A long one loses its middle.
pub fn text(printed: &str) -> String {
    // By the line, so that a control sequence which never ends hides no more than that.
    let stripped = printed.lines().map(|line| anstream::adapter::strip_str(line).to_string());
    // A progress bar draws over itself.
    let lines = stripped.map(|line| line.rsplit('\r').find(|drawn| !drawn.is_empty()).unwrap_or_default().to_owned());
    let text = lines.collect::<Vec<_>>().join("\n");
    let text = text.trim_start_matches('\n').trim_end();
    // With room for the mark of a cut, so that a text which was cut is not cut again.
    if text.len() <= HEAD_BYTES + TAIL_BYTES + 16 {
        return text.to_owned();
    }
    let boundary = |near: usize| (near..text.len()).find(|at| text.is_char_boundary(*at)).unwrap_or(text.len());
    let (head, tail) = (&text[..boundary(HEAD_BYTES)], &text[boundary(text.len() - TAIL_BYTES)..]);
    let head = head.rsplit_once('\n').map_or(head, |(whole, _)| whole);
    let tail = tail.split_once('\n').filter(|(cut, _)| cut.len() < HEAD_BYTES).map_or(tail, |(_, whole)| whole);
    format!("{head}\n[…]\n{tail}")
}

/// The line of an error that says most: the last of a traceback or a log, where prose has it first.
pub fn gist(printed: &str) -> Option<String> {
    let text = text(printed);
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let first = lines.next()?;
    let (is_prose, lost_its_end) = (first.trim_end().ends_with(['.', '。']), text.ends_with('…'));
    Some(brief(lines.next_back().filter(|_| !is_prose && !lost_its_end).unwrap_or(first), 200))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_and_redrawn_lines_go_and_all_else_stays_as_written() {
        let printed = "10%\r100%\r\n\u{1b}[1;31mError\u{1b}[0m in <a>/__init__.py\n\t中\n";
        assert_eq!(text(printed), "100%\nError in <a>/__init__.py\n\t中");
        assert_eq!(text("data\u{1b}_raw\nError 2"), "data\nError 2");
        assert!(output(printed).0.contains("&lt;a&gt;/__init__.py"));
    }

    #[test]
    fn the_gist_of_a_traceback_is_its_end_and_that_of_prose_its_start() {
        assert_eq!(gist("Traceback:\n  File a.py\nKeyError: 'id'\n\n").unwrap(), "KeyError: 'id'");
        assert_eq!(gist("The disk is full.\n\nI tried twice.").unwrap(), "The disk is full.");
        assert_eq!(gist(" \n"), None);
    }

    #[test]
    fn long_output_keeps_its_start_and_its_end() {
        for filler in ["通过\n", "通过"] {
            let shown = text(&format!("$ make\n{}Error 2", filler.repeat(50_000)));
            assert!(shown.starts_with("$ make\n") && shown.contains("[…]") && shown.ends_with("Error 2"));
            assert!(shown.len() < HEAD_BYTES + TAIL_BYTES + 20);
        }
    }
}
