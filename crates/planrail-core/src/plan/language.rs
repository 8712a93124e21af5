//! The two languages of planrail's own labels.

use serde::{Deserialize, Serialize};

use super::Plan;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    #[default]
    En,
    Zh,
}

impl Language {
    pub fn pick<T>(self, en: T, zh: T) -> T {
        match self {
            Language::En => en,
            Language::Zh => zh,
        }
    }

    /// Chinese when Han characters carry a good part of the text. Kana means Japanese, which gets English labels.
    pub fn of_text(text: impl Iterator<Item = char>) -> Language {
        let (mut han, mut latin) = (0, 0);
        for c in text.take(2_000) {
            match c {
                '\u{3040}'..='\u{30ff}' => return Language::En,
                '\u{3400}'..='\u{9fff}' => han += 1,
                _ => latin += usize::from(c.is_alphabetic()),
            }
        }
        if han * 6 > latin { Language::Zh } else { Language::En }
    }

    pub(crate) fn of_plan(plan: &Plan) -> Language {
        Language::of_text(plan.title.chars().chain(plan.items.iter().flat_map(|item| item.content.chars())))
    }
}
