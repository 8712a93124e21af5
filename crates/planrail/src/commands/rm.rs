//! `planrail rm`

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use planrail_core::plan::Plan;
use planrail_core::text::brief;
use planrail_core::view::{Action, Command, Press};
use planrail_store::{Found, Store};

use super::steer;
use crate::lookup;

/// How long a cancelled plan's card may take to say so.
const PATIENCE: Duration = Duration::from_secs(5);
const EXAMPLES: &str = "\
Examples:
  planrail rm 7k2
  planrail rm \"Move the blog to the new host\"
  planrail rm --force 7k2       Cancel it first, if its agent is still at it";

/// Remove plans, with their history
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An id, the start of one, or a whole title
    #[arg(required = true, value_name = "PLAN")]
    plans: Vec<String>,
    /// Cancel a plan that is still being steered, then remove it
    #[arg(short, long)]
    force: bool,
}

pub fn run(args: Args) -> Result<()> {
    let store = Store::open_default()?;
    store.sweep(planrail_store::now())?;
    let mut plans: Vec<Found> = args.plans.iter().map(|name| lookup::exact(&store, name)).collect::<Result<_>>()?;
    let mut named = std::collections::HashSet::new();
    plans.retain(|plan| named.insert(lookup::id_and_title(plan).0.clone()));
    // Its agent would go on with such a plan, and a gateway would save it again.
    let steered: Vec<(&Plan, Press)> =
        plans.iter().flatten().filter_map(|plan| Some((plan, cancel_button(plan)?))).collect();
    for (plan, cancel) in steered {
        ensure!(
            args.force,
            "\"{}\" has not ended, and is being steered. Use `planrail cancel`, or add --force. Nothing was removed.",
            brief(&plan.title, 60)
        );
        // A gateway that does not answer is not running, and will not find the plan when it starts.
        if steer::send(&store, plan, &cancel)? {
            wait_for_card(&store, plan)?;
        }
    }
    let plans: Vec<_> = plans.iter().map(lookup::id_and_title).collect();
    store.write(|write| plans.iter().try_for_each(|(id, _)| write.remove_plan(id).map(drop)))?;
    for (id, title) in plans {
        writeln!(io::stdout(), "Removed {id}  {}", brief(title, 60))?;
    }
    Ok(())
}

fn cancel_button(plan: &Plan) -> Option<Press> {
    let cancel = Action::offered(plan).into_iter().find(|action| action.command == Command::Cancel);
    cancel.filter(|_| plan.deserted_at().is_none()).map(|action| action.press)
}

fn wait_for_card(store: &Store, plan: &Plan) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline && store.is_card_due(&plan.id)? {
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
