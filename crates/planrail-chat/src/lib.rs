//! Live plan cards for Telegram, Feishu, Slack and Discord.
//!
//! The [`Courier`] empties the store's outbox. `outbox` decides what goes next and what each answer means for it, with
//! time as an argument. A `service` draws cards, writes requests and reads answers. Only `network` touches a socket.
//! The [`phone`] uses all of that for plans that came from no chat.

mod accounts;
mod client;
mod clock;
mod controls;
mod courier;
mod desk;
mod drawing;
mod http;
mod ledger;
mod network;
mod outbox;
mod pacer;
pub mod phone;
mod probe;
mod service;
#[cfg(test)]
mod tests;
mod trust;

pub use accounts::{Accounts, Missing};
pub use controls::with_command_hint;
pub use courier::{Config, Courier, Error};
pub use ledger::{Ledger, Trouble};
pub use probe::{Presses, Probe, probe, probe_presses};

/// Whether plans in this channel of the gateway get a card.
pub fn has_card(channel: &str) -> bool {
    service::named(channel).is_some()
}
