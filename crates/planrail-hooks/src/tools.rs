//! planrail's own tools, for the MCP server of an agent that has hooks.

use planrail_core::Timestamp;
use planrail_store::{Process, Result, Store};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tickets::Ticket;
use crate::tracking::Tracker;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tool {
    PlanWrite,
    PlanRead,
    PlanReport,
    /// Only the plain server offers it.
    TodoWrite,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Served {
    pub text: String,
    pub is_refused: bool,
}

impl Tool {
    const ALL: [Tool; 4] = [Tool::PlanWrite, Tool::PlanRead, Tool::PlanReport, Tool::TodoWrite];

    pub fn name(self) -> &'static str {
        match self {
            Tool::PlanWrite => "plan_write",
            Tool::PlanRead => "plan_read",
            Tool::PlanReport => "plan_report",
            Tool::TodoWrite => "todo_write",
        }
    }

    pub fn named(name: &str) -> Option<Tool> {
        Tool::ALL.into_iter().find(|tool| tool.name() == name)
    }

    /// From an agent's name for it, such as `mcp__planrail__plan_write`.
    pub(crate) fn behind(name: &str) -> Option<Tool> {
        Tool::named(name.rsplit_once("planrail")?.1.trim_start_matches('_'))
    }
}

/// `process` is the agent's. `None` if no hook has told of the call: then the hooks are not running.
pub fn serve_tool(
    store: &Store,
    process: &Process,
    call: (Tool, &Value),
    clock: impl Fn() -> Timestamp,
) -> Result<Option<Served>> {
    if Ticket::place_among(&store.tickets()?, call, process, clock()).is_none() {
        return Ok(None);
    }
    store.write(|store| {
        let (mut tickets, now) = (store.tickets()?, clock());
        let Some(place) = Ticket::place_among(&tickets, call, process, now) else { return Ok(None) };
        let ticket: Ticket = tickets.remove(place);
        store.keep_tickets(&tickets)?;
        let Some(mut tracker) = Tracker::between_hooks(store, &ticket.session, now)? else { return Ok(None) };
        let served = tracker.serve(ticket.subagent.as_deref(), call)?;
        tracker.end().map(|_| Some(served))
    })
}
