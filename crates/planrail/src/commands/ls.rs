//! `planrail ls`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use planrail_core::export::{PlanJson, PromiseJson};
use planrail_core::plan::Plan;
use planrail_core::text::fold;
use planrail_core::view::PlanView;
use planrail_store::{Abandoned, Listing, Query, Store};

use crate::terminal::table::Table;
use crate::terminal::{self, Output, ledger};

const DEFAULT_ROWS: u32 = 40;
const EXAMPLES: &str = "\
Examples:
  planrail ls
  planrail ls backup            Plans with \"backup\" in their title
  planrail ls --project .       Those of this folder, and of the folders below it
  planrail ls --promises        What agents said they would do, and whether they did
  planrail ls --json | jq -r '.[] | select(.standing == \"waiting\") | .title'";

/// List plans: those that need you, then those that run, then the rest
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, visible_alias = "list")]
pub struct Args {
    /// Only plans with this text in their title or id
    search: Option<String>,
    /// Only plans of this folder, and of the folders below it
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only plans that are interrupted or idle and untouched for a day, which a terminal otherwise leaves out
    #[arg(long)]
    abandoned: bool,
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
    #[arg(long, conflicts_with_all = ["search", "project", "abandoned"])]
    promises: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = Store::open_default()?;
    let is_a_glance = terminal::size().is_some() && !args.all && !args.json;
    let limit = args.limit.or(is_a_glance.then_some(DEFAULT_ROWS)).unwrap_or(u32::MAX);
    if args.promises {
        return print_promises(&store, limit, args.json);
    }
    let query = Query { search: args.search.as_deref().unwrap_or_default(), offset: 0, limit };
    let now = planrail_store::now();
    store.sweep(now)?;
    let abandoned = match args.abandoned {
        true => Abandoned::Only(now),
        false if is_a_glance && query.search.is_empty() => Abandoned::LeftOut(now),
        false => Abandoned::Included,
    };
    let listing = Listing::new(query).in_project(args.project.as_deref()).with_abandoned(abandoned);
    if args.json { print_json(&store, listing) } else { print_table(&store, listing) }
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

fn print_json(store: &Store, listing: Listing<'_>) -> Result<()> {
    let (mut output, now) = (Output::new(), planrail_store::now());
    let mut empty = true;
    each_readable(store, listing, |plan| {
        writeln!(output, "{}", if std::mem::take(&mut empty) { '[' } else { ',' })?;
        Ok(output.json(&PlanJson::new(&PlanView::new(&plan, now)), false)?)
    })?;
    writeln!(output, "{}]", if empty { '[' } else { '\n' })?;
    Ok(output.flush()?)
}

fn print_table(store: &Store, listing: Listing<'_>) -> Result<()> {
    let (mut output, now) = (Output::new(), planrail_store::now());
    let mut asking = store.sessions_that_ask(listing.project)?;
    let search = fold(listing.query.search);
    asking.retain(|it| !matches!(listing.abandoned, Abandoned::Only(_)) && fold(&it.words).contains(&search));
    let has_projects = !store.projects()?.is_empty() || asking.iter().any(|session| session.project.is_some());
    let table = Table { width: terminal::size().map_or(usize::MAX, |size| size.columns), has_projects, now };
    let mut heading = Some(table.heading());
    let mut print = |row| heading.take().into_iter().chain([row]).try_for_each(|line| output.line(&line));
    asking.iter().try_for_each(|session| print(table.asking(session)))?;
    let found = each_readable(store, listing, |plan| Ok(print(table.row(&PlanView::new(&plan, now)))?))?;
    output.flush()?;

    let folded = match listing.abandoned {
        Abandoned::LeftOut(now) => store.count_listed(listing.with_abandoned(Abandoned::Only(now)))?,
        _ => 0,
    };
    let mut next = listing;
    next.query = Query { offset: found, limit: 1, ..listing.query };
    let is_filtered =
        !search.is_empty() || listing.project.is_some() || matches!(listing.abandoned, Abandoned::Only(_));
    let hint = match found {
        _ if found == listing.query.limit && !store.listed(next)?.is_empty() => {
            Some("There are more: `planrail ls --all` lists every plan.")
        }
        0 if folded > 0 || !asking.is_empty() => None,
        0 if is_filtered => Some("No plan matches."),
        0 => Some("No plans yet. `planrail demo` shows what one looks like."),
        _ => None,
    };
    let plans = if folded == 1 { "plan is" } else { "plans are" };
    let folded = (folded > 0).then(|| format!("{folded} abandoned {plans} left out: see `planrail ls --abandoned`."));
    Ok(hint.into_iter().chain(folded.as_deref()).try_for_each(|hint| writeln!(io::stderr(), "{hint}"))?)
}

/// Names the others on standard error. Returns how many there were of both kinds.
fn each_readable(store: &Store, listing: Listing<'_>, mut visit: impl FnMut(Plan) -> Result<()>) -> Result<u32> {
    let mut count = 0;
    store.each_listed(listing, |found| {
        count += 1;
        found.map_or_else(|unreadable| Ok(writeln!(io::stderr(), "planrail: {unreadable}")?), &mut visit)
    })?;
    Ok(count)
}
