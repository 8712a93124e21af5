//! A page as named parts, so that a tab is sent only those that changed.
//!
//! In a patch, a part's place in its parent is the comment `<!--#id-->`, and parts come before their parents.
//! `assets/patch.js` puts them together. Nobody's text can pose as such a comment, since all of it is escaped.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use maud::{Markup, PreEscaped};

pub enum Parts {
    /// Every part is written in its place: a document.
    Inline,
    Patched(RefCell<Ledger>),
}

/// What one tab has, as a digest of each part.
#[derive(Default)]
pub struct Ledger {
    sent: HashMap<String, u64>,
    drawn: HashMap<String, u64>,
    patch: String,
}

impl Parts {
    pub fn patched() -> Parts {
        Parts::Patched(RefCell::default())
    }

    /// `markup` is one element, whose `id` is `id`.
    pub fn part(&self, id: &str, markup: Markup) -> Markup {
        match self {
            Parts::Inline => markup,
            Parts::Patched(_) => self.leaf(id, digest(&markup.0), || markup),
        }
    }

    /// A part that holds no other, and is not even drawn unless `version` has changed.
    pub fn leaf(&self, id: &str, version: u64, draw: impl FnOnce() -> Markup) -> Markup {
        let Parts::Patched(ledger) = self else { return draw() };
        let mut ledger = ledger.borrow_mut();
        if ledger.sent.get(id) != Some(&version) {
            ledger.patch += &draw().0;
        }
        ledger.drawn.insert(id.to_owned(), version);
        PreEscaped(format!("<!--#{id}-->"))
    }

    /// The parts that changed since the last call. Those that were not drawn since then are forgotten.
    pub fn take_patch(&self) -> String {
        let Parts::Patched(ledger) = self else { return String::new() };
        let mut ledger = ledger.borrow_mut();
        ledger.sent = std::mem::take(&mut ledger.drawn);
        std::mem::take(&mut ledger.patch)
    }
}

pub fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use maud::html;

    use super::*;

    fn patch(parts: &Parts, rows: &[(&str, &str)]) -> String {
        let rows = html! { @for (id, text) in rows { (parts.part(id, html! { li id=(id) { (text) } })) } };
        parts.part("list", html! { ul #list { (rows) } });
        parts.take_patch()
    }

    #[test]
    fn a_patch_holds_only_what_the_tab_lacks() {
        let parts = Parts::patched();
        assert_eq!(patch(&parts, &[("a", "1")]), r#"<li id="a">1</li><ul id="list"><!--#a--></ul>"#);
        assert_eq!(patch(&parts, &[("a", "1")]), "");
        assert_eq!(patch(&parts, &[("a", "2")]), r#"<li id="a">2</li>"#);
        assert_eq!(patch(&parts, &[]), r#"<ul id="list"></ul>"#);
        assert_eq!(patch(&parts, &[("a", "2")]), r#"<li id="a">2</li><ul id="list"><!--#a--></ul>"#);
    }
}
