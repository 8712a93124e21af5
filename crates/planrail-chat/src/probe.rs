//! Trying an account's credentials and buttons, for `planrail doctor`.

use crate::accounts::Account;
use crate::client::Client;
use crate::network::Network;
use crate::service::{self, Call, Outcome, Question, Service};
use crate::{Accounts, Missing};

#[derive(Debug, PartialEq)]
pub enum Probe {
    Accepted,
    Refused(String),
    Unanswered(String),
}

/// What a service says of whether it sends presses of buttons to the gateway.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum Presses {
    Sent,
    NotSent,
    Untold(String),
}

/// Asks the service who the bot is. It blocks, and sends nothing to a chat.
pub fn probe(accounts: &Accounts, channel: &str, id: &str) -> Result<Probe, Missing> {
    let (service, account) = (service::named(channel).ok_or(Missing::Account)?, accounts.get(channel, id)?);
    let reply = match wait_for(Client::new(&Network::default()).call(service, &account, &Call::Greet)) {
        Ok(reply) => reply,
        Err(error) => return Ok(Probe::Unanswered(error.to_string())),
    };
    Ok(match reply.outcome {
        Outcome::Done => Probe::Accepted,
        Outcome::Unauthorized | Outcome::Expired | Outcome::Barred => Probe::Refused(reply.detail),
        _ => Probe::Unanswered(reply.detail),
    })
}

/// `None` for a service that has no way to tell. It blocks, and sends nothing to a chat.
pub fn probe_presses(accounts: &Accounts, channel: &str, id: &str) -> Option<Presses> {
    let (service, account) = (service::named(channel)?, accounts.get(channel, id).ok()?);
    Some(match ask(service, &account, |found| service.ask_about_presses(&account, found))? {
        Ok(true) => Presses::Sent,
        Ok(false) => Presses::NotSent,
        Err(cause) => Presses::Untold(cause),
    })
}

/// [`Client::ask`], blocking.
pub(crate) fn ask(
    service: &dyn Service,
    account: &Account,
    question: impl FnOnce(&str) -> Option<Question>,
) -> Option<Result<bool, String>> {
    let answer = wait_for(Client::new(&Network::default()).ask(service, account, question));
    answer.unwrap_or_else(|error| Some(Err(error.to_string())))
}

fn wait_for<T>(work: impl Future<Output = T>) -> std::io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}
