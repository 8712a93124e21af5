//! `planrail doctor`

use std::io::{self, Write};
use std::process::ExitCode;

use planrail_hooks::Agent;
use planrail_install::Presence;
use planrail_openclaw::doctor::{self, Finding, Verdict};

use crate::terminal::Output;
use crate::terminal::line::{BAD, BOLD, DIM, GOOD, Line, PLAIN, WARNING};

const SUBJECT_COLUMN: usize = 6;
const TEXT_COLUMN: usize = 20;
const EXAMPLES: &str = "\
Examples:
  planrail doctor
  planrail doctor > /dev/null || echo 'planrail needs a look'";

/// Check the set-up, and name the fix for each problem
///
/// Checks the store, each terminal agent's set-up and whether its hooks have fired, and the card on your phone. If there
/// is an `openclaw` on PATH, it checks the gateway, the plugin, each agent's tools and runtime, and each chat account.
/// The exit status is 1 if there is a problem. A warning leaves it 0.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(Args {}: Args) -> anyhow::Result<ExitCode> {
    let mut output = Output::new();
    let (mut problems, mut warnings) = (0, 0);
    // The exit status is the answer, so it must not depend on whether anyone reads the findings.
    let mut report = |finding: Finding| {
        problems += usize::from(matches!(finding.verdict, Verdict::Problem { .. }));
        warnings += usize::from(finding.as_warning().is_some());
        let _ = print(&mut output, &finding);
    };
    let has_planrail = |agent| planrail_install::presence(agent).is_ok_and(|found| found == Presence::Installed);
    if Agent::ALL.into_iter().any(has_planrail) {
        doctor::examine_if_used(&mut report);
    } else {
        doctor::examine(&mut report);
    }
    planrail_install::examine(&mut report);
    crate::phone::examine(&mut report);
    let summary = match problems {
        0 => "All is well.".to_owned(),
        1 => "1 problem.".to_owned(),
        _ => format!("{problems} problems."),
    };
    let summary = match warnings {
        0 => summary,
        1 => format!("{summary} 1 warning."),
        _ => format!("{summary} {warnings} warnings."),
    };
    let _ = writeln!(output, "\n{summary}").and_then(|()| output.flush());
    Ok(if problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn print(output: &mut Output, finding: &Finding) -> io::Result<()> {
    let (style, mark) = match finding.verdict {
        Verdict::Well => (GOOD, "ok"),
        Verdict::Unchecked if finding.as_warning().is_some() => (WARNING, "warn"),
        Verdict::Unchecked => (DIM, "skip"),
        Verdict::Problem { .. } => (BAD, "FAIL"),
    };
    let head = Line::default().text(style, mark).tab(SUBJECT_COLUMN).text(BOLD, &finding.subject).tab(TEXT_COLUMN);
    output.line(&head.text(PLAIN, finding.as_warning().unwrap_or(&finding.text)))?;
    if let Verdict::Problem { fix } = &finding.verdict {
        output.line(&Line::indented(TEXT_COLUMN).text(BOLD, "Fix:").gap(1).text(PLAIN, fix))?;
    }
    output.flush()
}
