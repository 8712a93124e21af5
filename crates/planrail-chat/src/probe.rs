//! Trying an account's credentials, for `planrail doctor`.

use crate::client::Client;
use crate::network::Network;
use crate::service::{self, Call, Outcome};
use crate::{Accounts, Missing};

#[derive(Debug, PartialEq)]
pub enum Probe {
    Accepted,
    Refused(String),
    Unanswered(String),
}

/// Asks the service who the bot is. It blocks, and sends nothing to a chat.
pub fn probe(accounts: &Accounts, channel: &str, id: &str) -> Result<Probe, Missing> {
    let (service, account) = (service::named(channel).ok_or(Missing::Account)?, accounts.get(channel, id)?);
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return Ok(Probe::Unanswered(error.to_string())),
    };
    let reply = runtime.block_on(Client::new(&Network::default()).call(service, &account, &Call::Greet));
    Ok(match reply.outcome {
        Outcome::Done => Probe::Accepted,
        Outcome::Unauthorized | Outcome::Expired | Outcome::Barred => Probe::Refused(reply.detail),
        _ => Probe::Unanswered(reply.detail),
    })
}
