//! The forms that a card falls back through when a service refuses it.

use planrail_core::view::{Card, PlanView};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::controls::{Commands, Controls};
use crate::phone;
use crate::service::Service;

const FOLDED_CHARS: usize = 1_200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    #[default]
    Full,
    /// Far below any limit of size.
    Folded,
    /// No markup, and commands for buttons.
    Plain,
    /// None of the plan's own words.
    Counts,
    PlainCounts,
}

impl Form {
    /// With no `controls` the card is the phone's, where nobody listens.
    pub fn draw(self, service: &dyn Service, view: &PlanView, ticking: bool, controls: Option<Controls>) -> Value {
        let is_plain = matches!(self, Form::Plain | Form::PlainCounts);
        let render = |card: &Card, commands: &Commands| match is_plain {
            true => service.draw_plain(&card.to_string(), commands),
            false => service.draw(card, ticking, commands),
        };
        let draw = |card: &Card| match controls {
            None => {
                let has_words = !matches!(self, Form::Counts | Form::PlainCounts);
                render(&phone::words::card(card, view, has_words), &Commands::default())
            }
            Some(controls) if controls.takes_presses && !is_plain => render(card, &Commands::default()),
            Some(controls) => render(&Card { buttons: Vec::new(), ..card.clone() }, &controls.commands_for(card)),
        };
        let is_short = |card: &Card| card.to_string().chars().count() <= FOLDED_CHARS;
        draw(&match self {
            Form::Full => view.card(|card| service.fits(&draw(card))),
            Form::Folded | Form::Plain => view.card(|card| is_short(card) && service.fits(&draw(card))),
            Form::Counts | Form::PlainCounts => view.card_of_counts(),
        })
    }

    pub fn after_rejection(self) -> Option<Form> {
        match self {
            Form::Full => Some(Form::Folded),
            Form::Folded => Some(Form::Plain),
            Form::Plain | Form::Counts => Some(Form::PlainCounts),
            Form::PlainCounts => None,
        }
    }

    pub fn after_filter(self) -> Option<Form> {
        match self {
            Form::Full | Form::Folded => Some(Form::Counts),
            Form::Plain => Some(Form::PlainCounts),
            Form::Counts | Form::PlainCounts => None,
        }
    }
}
