//! Drawing plans in a terminal, or for a pipe.

pub mod ledger;
pub mod line;
pub mod plan;
pub mod screen;
pub mod status;
pub mod table;

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anstream::{AutoStream, ColorChoice};
use line::Line;
use serde::Serialize;

/// Standard output, buffered. Finish with `flush`, or a failed write goes unseen.
pub struct Output {
    stream: BufWriter<AutoStream<StdoutLock<'static>>>,
    colour: bool,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

impl Output {
    pub fn new() -> Self {
        let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        // Escapes always pass, because a terminal without colour still has its cursor moved.
        Output { stream: BufWriter::new(AutoStream::always(io::stdout().lock())), colour }
    }

    pub fn line(&mut self, line: &Line) -> io::Result<()> {
        writeln!(self.stream, "{}", line.render(self.colour))
    }

    /// With no line break after it.
    pub fn json(&mut self, value: &impl Serialize, indented: bool) -> io::Result<()> {
        let json = if indented { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) }?;
        // JSON lets these control characters stand bare, and terminals obey them.
        let mut rest = json.as_str();
        while let Some((at, control)) = rest.char_indices().find(|(_, c)| ('\u{7f}'..='\u{9f}').contains(c)) {
            write!(self.stream, "{}\\u{:04x}", &rest[..at], u32::from(control))?;
            rest = &rest[at + control.len_utf8()..];
        }
        self.stream.write_all(rest.as_bytes())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// `None` when standard output is not a terminal that can move its cursor.
pub fn size() -> Option<Size> {
    if !io::stdout().is_terminal() || std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return None;
    }
    let (width, height) = terminal_size::terminal_size_of(io::stdout())?;
    Some(Size { columns: width.0.into(), rows: height.0.into() })
}
