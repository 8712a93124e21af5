//! `planrail ls`

use std::io::{self, Write};

use anyhow::Result;
use planrail_core::export::{PlanJson, PromiseJson};
use planrail_core::plan::Plan;
use planrail_core::view::PlanView;
use planrail_store::{Query, Store};

use crate::terminal::{self, Output, ledger, table};

const DEFAULT_ROWS: u32 = 40;
const EXAMPLES: &str = "\
Examples:
  planrail ls
  planrail ls backup            Plans with \"backup\" in their title
  planrail ls --promises        What agents said they would do, and whether they did
  planrail ls --json | jq -r '.[] | select(.standing == \"waiting\") | .title'";

/// List plans: those that need you, then those that run, then the rest
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, visible_alias = "list")]
pub struct Args {
    /// Only plans with this text in their title or id
    search: Option<String>,
    /// Print one JSON array
    #[arg(long)]
    json: bool,
    /// List at most this many [default: 40 in a terminal, otherwise all]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<u32>,
    /// List them all, in a terminal too
    #[arg(short, long, conflicts_with = "limit")]
    all: bool,
    /// List agents' promises, and what became of each, in place of plans
    #[arg(long, conflicts_with = "search")]
    promises: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = Store::open_default()?;
    let screenful = (terminal::size().is_some() && !args.all && !args.json).then_some(DEFAULT_ROWS);
    let limit = args.limit.or(screenful).unwrap_or(u32::MAX);
    if args.promises {
        return print_promises(&store, limit, args.json);
    }
    let query = Query { search: args.search.as_deref().unwrap_or_default(), offset: 0, limit };
    if args.json { print_json(&store, query) } else { print_table(&store, query) }
}

fn print_promises(store: &Store, limit: u32, json: bool) -> Result<()> {
    let (mut output, now, promises) = (Output::new(), planrail_store::now(), store.ledger(limit)?);
    if json {
        output.json(&promises.iter().map(PromiseJson::of_entry).collect::<Vec<_>>(), true)?;
        writeln!(output)?;
    } else if promises.is_empty() {
        writeln!(io::stderr(), "No agent has made a promise yet.")?;
    } else {
        let columns = terminal::size().map_or(usize::MAX, |size| size.columns);
        ledger::lines(&promises, now).into_iter().try_for_each(|line| output.line(&line.fit(columns)))?;
    }
    Ok(output.flush()?)
}

fn print_json(store: &Store, query: Query<'_>) -> Result<()> {
    let (mut output, now) = (Output::new(), planrail_store::now());
    let mut empty = true;
    each_readable(store, query, |plan| {
        writeln!(output, "{}", if std::mem::take(&mut empty) { '[' } else { ',' })?;
        Ok(output.json(&PlanJson::new(&PlanView::new(&plan, now)), false)?)
    })?;
    writeln!(output, "{}]", if empty { '[' } else { '\n' })?;
    Ok(output.flush()?)
}

fn print_table(store: &Store, query: Query<'_>) -> Result<()> {
    let (mut output, now) = (Output::new(), planrail_store::now());
    let columns = terminal::size().map_or(usize::MAX, |size| size.columns);
    let mut is_first = true;
    let found = each_readable(store, query, |plan| {
        if std::mem::take(&mut is_first) {
            output.line(&table::heading().fit(columns))?;
        }
        Ok(output.line(&table::row(&PlanView::new(&plan, now), now).fit(columns))?)
    })?;
    output.flush()?;
    let hint = match found {
        _ if found == query.limit && !store.page(Query { offset: found, limit: 1, ..query })?.is_empty() => {
            "There are more: `planrail ls --all` lists every plan."
        }
        0 if query.search.is_empty() => "No plans yet. `planrail demo` shows what one looks like.",
        0 => "No plan matches.",
        _ => return Ok(()),
    };
    Ok(writeln!(io::stderr(), "{hint}")?)
}

/// Names the others on standard error. Returns how many there were of both kinds.
fn each_readable(store: &Store, query: Query<'_>, mut visit: impl FnMut(Plan) -> Result<()>) -> Result<u32> {
    let mut count = 0;
    store.each_of_page(query, |found| {
        count += 1;
        found.map_or_else(|unreadable| Ok(writeln!(io::stderr(), "planrail: {unreadable}")?), &mut visit)
    })?;
    Ok(count)
}
