//! Whether a session's agent works, rests, or waits for the person.

use planrail_core::plan::Doing;

#[derive(Default)]
pub struct Turns {
    /// The client's prompts that have no answer yet.
    prompts: u32,
    /// The agent has begun a turn of its own accord.
    has_own: bool,
    /// Oldest first.
    asks: Vec<Ask>,
}

/// An open request to the person.
pub struct Ask {
    pub request: String,
    pub call: Option<String>,
    /// What it asks for, in a few words.
    pub words: String,
    /// All that the person would turn down with it.
    pub proposal: String,
    /// The options that say no.
    pub rejections: Vec<String>,
}

impl Turns {
    pub fn doing(&self) -> Doing {
        match self.asks.first() {
            Some(ask) => Doing::Asking(ask.words.clone()),
            None if self.is_in_one() => Doing::Working,
            None => Doing::Resting,
        }
    }

    pub fn is_in_one(&self) -> bool {
        self.prompts > 0 || self.has_own
    }

    pub fn prompted(&mut self) {
        self.prompts = self.prompts.saturating_add(1);
    }

    pub fn answered(&mut self) {
        self.prompts = self.prompts.saturating_sub(1);
    }

    pub fn set_own(&mut self, has_own: bool) {
        self.has_own = has_own;
    }

    pub fn ask(&mut self, ask: Ask) {
        self.asks.push(ask);
    }

    pub fn take_ask(&mut self, request: &str) -> Option<Ask> {
        self.asks.iter().position(|ask| ask.request == request).map(|position| self.asks.remove(position))
    }

    /// Nobody need answer for a call that has ended. Returns whether anybody was asked.
    pub fn drop_asks_for(&mut self, call: &str) -> bool {
        let before = self.asks.len();
        self.asks.retain(|ask| ask.call.as_deref() != Some(call));
        self.asks.len() < before
    }
}
