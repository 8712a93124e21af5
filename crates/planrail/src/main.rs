//! The `planrail` command.

mod commands;
mod demo;
mod lookup;
mod mcp;
mod phone;
mod terminal;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use tracing::level_filters::LevelFilter;

fn main() -> ExitCode {
    let command = commands::Command::parse();
    log_to_stderr();
    command.run().unwrap_or_else(|error| {
        if is_closed_pipe(error.as_ref()) {
            return ExitCode::SUCCESS;
        }
        // An error can quote what an agent or a file said.
        let message = format!("{error:#}").replace(|c: char| c.is_control() && c != '\n', " ");
        // Nobody is left to tell when standard error is closed too.
        let _ = writeln!(io::stderr(), "planrail: {message}");
        ExitCode::FAILURE
    })
}

/// Standard output carries results and protocols, so logs never go there.
fn log_to_stderr() {
    let level = std::env::var("PLANRAIL_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::WARN);
    let logs = tracing_subscriber::fmt().with_writer(io::stderr).log_internal_errors(false);
    logs.with_max_level(level).with_target(false).init();
}

/// The reader has seen enough, as in `planrail ls | head`. Only a bare error counts: one that was given context is about
/// some other pipe.
fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    kind.or_else(|| error.downcast_ref::<serde_json::Error>()?.io_error_kind()) == Some(io::ErrorKind::BrokenPipe)
}
