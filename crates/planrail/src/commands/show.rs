//! `planrail show`

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use planrail_core::export::{self, PlanJson};
use planrail_core::plan::Plan;
use planrail_core::view::{PlanView, Standing};
use planrail_store::{Store, now};

use crate::lookup;
use crate::terminal::screen::Screen;
use crate::terminal::{self, Output};

const POLL: Duration = Duration::from_millis(200);
const EXAMPLES: &str = "\
Examples:
  planrail show                       The latest plan
  planrail show 7k2                   By the start of its id
  planrail show \"Move the blog\"       By its title, or a part of it
  planrail show --watch               Follow each plan as it runs
  planrail show --format mermaid > plan.mmd";

/// Show one plan, with its subagents and their results
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An id, the start of one, or a title [default: the latest plan]
    plan: Option<String>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Follow PLAN until it ends or, with no PLAN, follow the latest until Ctrl-C. JSON comes as one line a change
    #[arg(short, long)]
    watch: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Mermaid,
    #[value(alias = "md")]
    Markdown,
}

pub fn run(args: Args) -> Result<()> {
    let store = Store::open_default()?;
    store.sweep(now())?;
    let format = if args.json { Format::Json } else { args.format };
    let named = args.plan.map(|name| lookup::best(&store, &name)).transpose()?;
    match (named, args.watch) {
        (Some(plan), true) => watch(&store, plan, format, Until::Ended)?.map(drop).context("the plan was removed."),
        (None, true) => follow_latest(&store, format),
        (Some(plan), false) => Ok(print(&PlanView::new(&plan, now()), format, true)?),
        (None, false) => {
            let plan =
                store.latest_plan()?.context("there are no plans yet. `planrail demo` shows what one looks like.")?;
            Ok(print(&PlanView::new(&plan, now()), format, true)?)
        }
    }
}

fn print(view: &PlanView<'_>, format: Format, indented: bool) -> io::Result<()> {
    let mut output = Output::new();
    match format {
        Format::Text => terminal::plan::whole(view).iter().try_for_each(|line| output.line(line))?,
        Format::Json => output.json(&PlanJson::new(view), indented).and_then(|()| writeln!(output))?,
        Format::Mermaid => output.write_all(export::mermaid(view).as_bytes())?,
        Format::Markdown => output.write_all(export::markdown(view).as_bytes())?,
    }
    output.flush()
}

/// Stays with a plan while it runs, so that two running plans do not take turns on the screen.
fn follow_latest(store: &Store, format: Format) -> Result<()> {
    let mut shown = None;
    loop {
        store.sweep(now())?;
        match store.latest_plan()? {
            Some(plan) if shown.as_ref().is_none_or(|shown| is_news(&plan, shown)) => {
                shown = watch(store, plan, format, Until::Superseded)?
            }
            _ => std::thread::sleep(POLL),
        }
    }
}

fn is_news(plan: &Plan, shown: &Plan) -> bool {
    plan != shown || Standing::of(plan) != Standing::of(shown)
}

#[derive(PartialEq)]
enum Until {
    Ended,
    /// It has ended, or it rests while another plan moves.
    Superseded,
}

/// Returns the plan as it was last shown, or `None` if it was removed.
fn watch(store: &Store, mut plan: Plan, format: Format, until: Until) -> Result<Option<Plan>> {
    let mut screen = Screen::new();
    let mut changed = true;
    loop {
        let view = PlanView::new(&plan, now());
        if format == Format::Text {
            screen.show(&view, &[])?;
        } else if changed {
            print(&view, format, false)?;
        }
        let may_leave = until == Until::Superseded && view.standing != Standing::Running;
        if view.standing.has_ended() || (may_leave && store.latest_plan()?.is_some_and(|other| other.id != plan.id)) {
            screen.move_on()?;
            return Ok(Some(plan));
        }
        std::thread::sleep(POLL);
        store.sweep(now())?;
        let Some(stored) = store.plan(&plan.id)? else { return Ok(None) };
        changed = is_news(&stored, &plan);
        plan = stored;
    }
}
