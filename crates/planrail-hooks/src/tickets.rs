//! Tying a call that reaches the MCP server to its session and subagent. No agent tells the server both reliably, but
//! each tells the hook, just before. So the hook leaves a ticket, and the server takes it.

use std::time::Duration;

use planrail_core::{PlanId, SessionKey, Timestamp};
use planrail_store::{Process, Result, Transaction};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Tool;

/// The person may be asked for leave between the hook and the call.
const LASTS: Duration = Duration::from_secs(12 * 60 * 60);
/// For a ticket that fits only in part.
const LASTS_IN_DOUBT: Duration = Duration::from_secs(30);
const KEPT: usize = 64;

#[derive(Serialize, Deserialize)]
pub(crate) struct Ticket {
    pub session: SessionKey,
    pub subagent: Option<String>,
    call: String,
    tool: Tool,
    arguments: PlanId,
    process: Process,
    at: Timestamp,
}

impl Ticket {
    pub fn new(
        by: (SessionKey, Option<String>),
        call: &str,
        (tool, arguments): (Tool, &Value),
        process: Process,
        at: Timestamp,
    ) -> Ticket {
        Ticket { session: by.0, subagent: by.1, call: call.to_owned(), tool, arguments: mark(arguments), process, at }
    }

    pub fn leave(self, store: &Transaction) -> Result<()> {
        let mut tickets: Vec<Ticket> = store.tickets()?;
        tickets.retain(|old| self.at.since(old.at) < LASTS);
        tickets.push(self);
        store.keep_tickets(&tickets[tickets.len().saturating_sub(KEPT)..])
    }

    /// For a call that is over, and may never have reached the server.
    pub fn withdraw(store: &Transaction, session: &SessionKey, call: &str) -> Result<()> {
        let mut tickets: Vec<Ticket> = store.tickets()?;
        let Some(place) = tickets.iter().position(|it| it.session == *session && it.call == call) else {
            return Ok(());
        };
        tickets.remove(place);
        store.keep_tickets(&tickets)
    }

    /// The agent may have changed the arguments on the way, or run the server in another of its processes. Not both.
    pub fn place_among(
        tickets: &[Ticket],
        (tool, arguments): (Tool, &Value),
        process: &Process,
        now: Timestamp,
    ) -> Option<usize> {
        let arguments = mark(arguments);
        let fit = |ticket: &Ticket| (ticket.process == *process, ticket.arguments == arguments);
        let may_be = |ticket: &Ticket| match fit(ticket) {
            _ if ticket.tool != tool => false,
            (true, true) => true,
            (is_process, is_call) => (is_process || is_call) && now.since(ticket.at) < LASTS_IN_DOUBT,
        };
        tickets
            .iter()
            .zip(0..)
            .filter(|(ticket, _)| may_be(ticket))
            .max_by_key(|(ticket, _)| fit(ticket))
            .map(|(_, place)| place)
    }
}

/// Whatever the order of their keys.
fn mark(arguments: &Value) -> PlanId {
    let mut arguments = arguments.clone();
    arguments.sort_all_objects();
    PlanId::derive(&[&arguments.to_string()])
}
