//! Puts the plugin into a gateway, and takes it out again.
//!
//! Every write goes through the `openclaw` command, which validates it and tells a running gateway. The receipt is
//! written first, so that an install that is cut short can still be finished or undone.

pub(crate) mod change;
pub(crate) mod cli;
pub(crate) mod config;
pub(crate) mod copies;
mod gateway;
pub(crate) mod key;
pub(crate) mod needs;
pub(crate) mod package;
mod put_in;
mod receipt;
mod take_out;
pub(crate) mod tool_policy;

use self::key::Key;
pub use self::put_in::install;
pub use self::take_out::uninstall;

pub(crate) const PLUGIN_ID: &str = "planning";

/// The plugin's entry in the gateway's config.
pub(crate) fn entry() -> Key {
    Key::new("plugins.entries").child(PLUGIN_ID)
}
