//! A page as named parts, so that a tab is sent only what changed in each.
//!
//! In a patch, a part's place in its parent is the comment `<!--#id-->`, and parts come before their parents.
//! `assets/patch.js` puts them together. Nobody's text can pose as such a comment, since all of it is escaped.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use maud::{Markup, PreEscaped};
use serde::Serialize;

use crate::splice::{Piece, splice};

pub enum Parts {
    /// Every part is written in its place: a document.
    Inline,
    Patched(RefCell<Ledger>),
}

/// What one tab has.
#[derive(Default)]
pub struct Ledger {
    /// Whether a part that changed is sent as a change to its last HTML, or else whole.
    splices: bool,
    /// The parts of the last drawing that this one has not come to yet.
    sent: HashMap<String, Sent>,
    drawn: HashMap<String, Sent>,
    changed: Vec<(String, Vec<Piece>)>,
    notes: HashMap<String, Box<dyn Any + Send>>,
}

struct Sent {
    version: u64,
    html: String,
    /// The parts that it holds.
    inner: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Patch {
    changed: Vec<(String, Vec<Piece>)>,
    gone: Vec<String>,
}

impl Parts {
    pub fn spliced() -> Parts {
        Parts::Patched(RefCell::new(Ledger { splices: true, ..Ledger::default() }))
    }

    pub fn whole() -> Parts {
        Parts::Patched(RefCell::default())
    }

    /// `markup` is one element, whose `id` is `id`.
    pub fn part(&self, id: &str, markup: Markup) -> Markup {
        match self {
            Parts::Inline => markup,
            Parts::Patched(_) => self.leaf(id, digest(&markup.0), || markup),
        }
    }

    /// A part that is not even drawn unless `version` has changed. The parts that `draw` made stay with it.
    pub fn leaf(&self, id: &str, version: u64, draw: impl FnOnce() -> Markup) -> Markup {
        let Parts::Patched(ledger) = self else { return draw() };
        let is_current = ledger.borrow().sent.get(id).is_some_and(|sent| sent.version == version);
        if is_current {
            ledger.borrow_mut().keep(id);
        } else {
            let html = draw().0;
            ledger.borrow_mut().replace(id, version, html);
        }
        PreEscaped(format!("<!--#{id}-->"))
    }

    /// Takes what an earlier drawing of the part `id` left for the next, to spare it work.
    pub fn recall<T: Any + Default>(&self, id: &str) -> T {
        let Parts::Patched(ledger) = self else { return T::default() };
        ledger.borrow_mut().notes.remove(id).and_then(|note| note.downcast().ok()).map_or_else(T::default, |note| *note)
    }

    /// The note lasts as long as the part.
    pub fn remember(&self, id: &str, note: impl Any + Send) {
        if let Parts::Patched(ledger) = self {
            ledger.borrow_mut().notes.insert(id.to_owned(), Box::new(note));
        }
    }

    /// What changed since the last call. Parts that were not drawn since then are forgotten.
    pub fn take_patch(&self) -> Patch {
        let Parts::Patched(ledger) = self else { return Patch::default() };
        let Ledger { sent, drawn, changed, notes, .. } = &mut *ledger.borrow_mut();
        let gone = sent.drain().map(|(id, _)| id).collect();
        notes.retain(|id, _| drawn.contains_key(id));
        std::mem::swap(sent, drawn);
        Patch { changed: std::mem::take(changed), gone }
    }
}

impl Ledger {
    fn keep(&mut self, id: &str) {
        let Some((id, sent)) = self.sent.remove_entry(id) else { return };
        sent.inner.iter().for_each(|inner| self.keep(inner));
        self.drawn.insert(id, sent);
    }

    fn replace(&mut self, id: &str, version: u64, html: String) {
        let last = self.sent.remove(id).or_else(|| self.drawn.remove(id)).map(|sent| sent.html).unwrap_or_default();
        if last != html {
            self.changed.push((id.to_owned(), splice(if self.splices { &last } else { "" }, &html)));
        }
        let inner = html.split("<!--#").skip(1).filter_map(|rest| Some(rest.split_once("-->")?.0.to_owned())).collect();
        self.drawn.insert(id.to_owned(), Sent { version, html, inner });
    }
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.gone.is_empty()
    }

    /// All that is new in it. Of [`Parts::whole`], that is the HTML of each part that changed.
    pub fn into_text(self) -> String {
        let pieces = self.changed.into_iter().flat_map(|(_, pieces)| pieces);
        pieces.filter_map(|piece| if let Piece::New(text) = piece { Some(text) } else { None }).collect()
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
        parts.take_patch().into_text()
    }

    #[test]
    fn a_patch_holds_only_what_the_tab_lacks() {
        let parts = Parts::whole();
        assert_eq!(patch(&parts, &[("a", "1")]), r#"<li id="a">1</li><ul id="list"><!--#a--></ul>"#);
        assert_eq!(patch(&parts, &[("a", "1")]), "");
        assert_eq!(patch(&parts, &[("a", "2")]), r#"<li id="a">2</li>"#);
        assert_eq!(patch(&parts, &[]), r#"<ul id="list"></ul>"#);
        assert_eq!(patch(&parts, &[("a", "2")]), r#"<li id="a">2</li><ul id="list"><!--#a--></ul>"#);
    }

    #[test]
    fn a_part_that_grew_sends_what_it_gained() {
        let (parts, text) = (Parts::spliced(), "word ".repeat(20_000));
        patch(&parts, &[("a", &text)]);
        assert_eq!(patch(&parts, &[("a", &format!("{text}more"))]), "more</li>");
    }

    #[test]
    fn a_leaf_that_is_not_drawn_keeps_the_parts_in_it() {
        let parts = Parts::whole();
        let draw = |version| {
            parts.leaf("a", version, || html! { p #a { (version) (parts.part("b", html! { b #b {} })) } });
            parts.take_patch()
        };
        draw(1);
        assert!(draw(1).is_empty());
        assert_eq!(draw(2).into_text(), r#"<p id="a">2<!--#b--></p>"#);
    }
}
