//! `cargo xtask bench`: every script in `bench/`, and one table of what they measured.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use crate::browsers;
use crate::node::Node;
use crate::shell::{self, Run};

#[derive(clap::Args)]
pub struct Args {
    /// Which scripts to run, if not all: `sidecar` is bench/sidecar.mjs
    names: Vec<String>,
    /// Keep up the sidecar's load for ten minutes
    #[arg(long)]
    long: bool,
}

/// One line of a script's output.
#[derive(serde::Deserialize)]
struct Figure {
    work: String,
    value: f64,
    unit: String,
    floor: Option<f64>,
    /// The least for a rate, whose unit ends in `/s`, and the most for anything else.
    target: Option<f64>,
}

/// A missed target is a finding, and only a script that fails is an error.
pub fn run(args: &Args) -> Result<()> {
    let files = shell::sorted_names(&shell::root().join("bench"))?;
    let mut names: Vec<_> = files.iter().filter_map(|file| file.strip_suffix(".mjs")).collect();
    if let Some(unknown) = args.names.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("no benchmark is called {unknown}; there are: {}", names.join(", "));
    }
    names.retain(|name| args.names.is_empty() || args.names.iter().any(|wanted| wanted == name));

    let (node, binary) = (Node::with_packages()?, binary()?);
    let mut rows = vec![["script", "work", "measured", "floor", "target", ""].map(String::from)];
    let mut failed = Vec::new();
    for name in names {
        eprintln!("== {name}");
        let mut script = node.node();
        script.arg(format!("bench/{name}.mjs")).env("PLANRAIL_BIN", &binary);
        script.envs(args.long.then_some(("BENCH_LONG", "1")));
        if name == "board" {
            script.env(browsers::CHROMIUM, browsers::chromium(&node)?);
        }
        match script.read().and_then(|output| figures(&output)) {
            Ok(figures) => rows.extend(figures.iter().map(|figure| figure.row(name))),
            Err(error) => failed.push(format!("{error:#}")),
        }
    }
    print!("{}", table(&rows));
    ensure!(failed.is_empty(), failed.join("\n"));
    Ok(())
}

fn binary() -> Result<PathBuf> {
    if let Some(binary) = std::env::var_os("PLANRAIL_BIN") {
        return Ok(std::path::absolute(binary)?);
    }
    shell::cargo().args(["build", "--locked", "--release", "--package", "planrail"]).run()?;
    Ok(shell::planrail_binary("release"))
}

fn figures(output: &str) -> Result<Vec<Figure>> {
    output
        .lines()
        .map(|line| serde_json::from_str(line).with_context(|| format!("this is no figure: {line}")))
        .collect()
}

impl Figure {
    fn row(&self, script: &str) -> [String; 6] {
        let show =
            |value: Option<f64>| value.map(|value| format!("{} {}", rounded(value), self.unit)).unwrap_or_default();
        let is_met = |target| if self.unit.ends_with("/s") { self.value >= target } else { self.value <= target };
        let verdict = self.target.map_or("", |target| if is_met(target) { "met" } else { "MISSED" });
        [script.into(), self.work.clone(), show(Some(self.value)), show(self.floor), show(self.target), verdict.into()]
    }
}

/// Three significant digits, or all that stand before the point.
fn rounded(value: f64) -> String {
    let decimals = if value.fract() == 0.0 { 0.0 } else { 2.0 - value.abs().log10().floor() };
    format!("{value:.*}", decimals.max(0.0) as usize)
}

/// Markdown, so that it can go into docs/performance.md as it is.
fn table(rows: &[[String; 6]]) -> String {
    let widths: [_; 6] = std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).fold(3, usize::max));
    let line = |cells: &[String; 6]| {
        cells.iter().zip(widths).map(|(cell, width)| format!("| {cell:width$} ")).collect::<String>() + "|\n"
    };
    let mut lines: Vec<_> = rows.iter().map(line).collect();
    lines.insert(1, line(&widths.map(|width| "-".repeat(width))));
    lines.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_must_stay_under_its_target_and_a_rate_above() {
        let output = r#"{"work": "a", "value": 0.12345, "unit": "ms", "floor": 0.05, "target": 0.1}
                        {"work": "b", "value": 12345.6, "unit": "events/s", "target": 10000}
                        {"work": "c", "value": 9, "unit": "events/s", "target": 10}
                        {"work": "d", "value": 0, "unit": "MB"}"#;
        let rows: Vec<_> = figures(output).unwrap().iter().map(|figure| figure.row("")[2..].join("|")).collect();
        let expected = [
            "0.123 ms|0.0500 ms|0.100 ms|MISSED",
            "12346 events/s||10000 events/s|met",
            "9 events/s||10 events/s|MISSED",
            "0 MB|||",
        ];
        assert_eq!(rows, expected);
    }
}
