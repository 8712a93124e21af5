//! What a card offers for steering: buttons where a press arrives, and elsewhere commands, with how to give them.

use planrail_core::view::{Button, Card, Language};

use crate::accounts::Account;
use crate::service::{self, Place, Service};

/// What works in one chat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Controls {
    pub takes_presses: bool,
    pub hint: Option<Hint>,
}

/// How a command must be sent, in English and in Chinese.
pub type Hint = (&'static str, &'static str);

/// What to type in place of a card's buttons, in the same rows. The words of an item's id are still unescaped.
#[derive(Default)]
pub struct Commands {
    pub rows: Vec<Vec<String>>,
    pub hint: Option<&'static str>,
}

impl Controls {
    pub fn of(service: &dyn Service, account: &Account, place: &Place, requester: Option<&str>) -> Controls {
        Controls { takes_presses: service.takes_presses(account, place, requester), hint: service.hint(place.is_group) }
    }

    pub fn commands_for(self, card: &Card) -> Commands {
        let rows: Vec<Vec<String>> = card.button_rows().map(|row| row.iter().map(Button::command).collect()).collect();
        Commands { hint: self.hint.filter(|_| !rows.is_empty()).map(|(en, zh)| card.language.pick(en, zh)), rows }
    }
}

impl Commands {
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flatten().map(String::as_str).chain(self.hint)
    }

    /// `text`, with these under it.
    pub fn under(&self, text: &str) -> String {
        format!("{text}\n\n{}", Vec::from_iter(self.lines()).join("\n")).trim_end().to_owned()
    }
}

/// An answer for a person in that channel. If it offers commands that never work there as they stand, it says how they do.
pub fn with_command_hint(channel: &str, answer: String) -> String {
    match service::named(channel).and_then(|service| service.hint(false)).filter(|_| answer.contains("/plan ")) {
        Some((en, zh)) => format!("{answer}\n\n{}", Language::of_text(answer.chars()).pick(en, zh)),
        None => answer,
    }
}
