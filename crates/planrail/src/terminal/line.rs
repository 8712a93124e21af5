//! One line of styled text. It cannot hold a control character, so nothing that an agent wrote can steer the terminal.

use anstyle::{AnsiColor, Style};
use planrail_core::text::one_line;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BUSY: Style = AnsiColor::Cyan.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line(Vec<(Style, String)>);

impl Line {
    pub fn indented(columns: usize) -> Line {
        Line::default().gap(columns)
    }

    pub fn text(mut self, style: Style, text: &str) -> Line {
        self.0.push((style, one_line(text)));
        self
    }

    pub fn gap(mut self, columns: usize) -> Line {
        self.0.push((PLAIN, " ".repeat(columns)));
        self
    }

    /// Adds spaces up to `column`, and at least two.
    pub fn tab(self, column: usize) -> Line {
        let gap = column.saturating_sub(self.width()).max(2);
        self.gap(gap)
    }

    /// Cuts the line to `columns`, ending in `…`.
    pub fn fit(mut self, columns: usize) -> Line {
        if self.width() <= columns {
            return self;
        }
        let mut room = Some(columns.saturating_sub(1));
        for (_, text) in &mut self.0 {
            let fits = |grapheme: &&str| {
                room = room.and_then(|room| room.checked_sub(grapheme.width()));
                room.is_some()
            };
            *text = text.graphemes(true).take_while(fits).collect();
        }
        self.text(DIM, "…")
    }

    pub(super) fn render(&self, colour: bool) -> String {
        let styled = |(style, text): &(Style, String)| match colour && !text.is_empty() {
            true => format!("{style}{text}{style:#}"),
            false => text.clone(),
        };
        self.0.iter().map(styled).collect()
    }

    fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| text.width()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_counts_columns_and_splits_no_character() {
        let fitted = |text, columns| Line::indented(1).text(BOLD, text).text(DIM, "!").fit(columns).render(false);
        assert_eq!(fitted("整理账单", 10), " 整理账单!");
        assert_eq!(fitted("整理账单", 9), " 整理账…");
        assert_eq!(fitted("整理账单", 8), " 整理账…");
        assert_eq!(fitted("a👨‍👩‍👧bc", 5), " a👨‍👩‍👧…");
    }

    #[test]
    fn columns_line_up_after_wide_characters() {
        assert_eq!(Line::default().text(PLAIN, "账单").tab(8).text(PLAIN, "x").render(false), "账单    x");
    }
}
